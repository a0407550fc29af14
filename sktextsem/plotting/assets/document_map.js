
const PAGE_LENGTH = 50;
const search = byId("search");
const chosenThemes = new Set();
const strongestFirst = (a, b) => documents.strength[b] - documents.strength[a] || a - b;
const allRows = documents.position.map((_, row) => row).sort(strongestFirst);

let source = null; // Bokeh's data source, once the maps are drawn
let filtered = null; // the selection that this script, and not a tool, last gave it
let listed = allRows;
let nShown = PAGE_LENGTH;

// Searching

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const searchable = documents.position.map((_, row) =>
  folded(documents.columns.map((column) => column.cells[row]).join(" ")).replace(/\s+/g, " "),
);

function searchTerms() {
  const terms = search.value.match(/"[^"]+"|[^\s"]+/g) ?? [];
  return terms.map((term) => term.replaceAll('"', ""));
}

function searchPattern() {
  const escaped = searchTerms().map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return escaped.length ? new RegExp(`(${escaped.join("|")})`, "iu") : null;
}

// Selecting

/** Select what is in the chosen themes and holds every term of the search. */
function selectByFilters() {
  const terms = searchTerms().map(folded);
  const isFiltered = terms.length > 0 || chosenThemes.size > 0;
  const rows = allRows.filter(
    (row) =>
      (!chosenThemes.size || chosenThemes.has(documents.theme[row])) &&
      terms.every((term) => searchable[row].includes(term)),
  );
  if (source) {
    source.selected.indices = isFiltered ? [...rows] : [];
    filtered = source.selected.indices;
  }
  list(rows, isFiltered);
}

/** Follow a lasso, box or click on a map, which replaces the filters. */
function selectByTool() {
  if (!source || source.selected.indices === filtered) return;
  search.value = "";
  chosenThemes.clear();
  const rows = [...source.selected.indices].sort(strongestFirst);
  list(rows.length ? rows : allRows, rows.length > 0);
}

function list(rows, isSelection) {
  listed = rows;
  nShown = PAGE_LENGTH;
  const all = `${whole(allRows.length)} ${content.sampledFrom ? "sampled " : ""}documents`;
  byId("status").textContent = isSelection ? `${whole(rows.length)} of ${all}` : `All ${all}`;
  byId("makeup").replaceChildren(...(isSelection ? largestThemes(rows) : []));
  byId("clear").disabled = !isSelection;
  byId("download").disabled = !rows.length;
  byId("maps").classList.toggle("no-match", !rows.length);
  for (const card of byId("themes").children) {
    card.setAttribute("aria-pressed", chosenThemes.has(Number(card.value)));
  }
  showTable();
  byId("table").parentElement.scrollTop = 0;
}

function largestThemes(rows) {
  const sizes = themes.map(() => 0);
  for (const row of rows) sizes[documents.theme[row]] += 1;
  const present = [...sizes.keys()].filter((theme) => sizes[theme]);
  return present.sort((a, b) => sizes[b] - sizes[a]).slice(0, 5).map((theme) => {
    const share = percent(sizes[theme] / rows.length);
    return fill(themeTag(themes[theme]), { title: themeName(themes[theme]) }, [share]);
  });
}

function showTable() {
  showDocuments(listed.slice(0, nShown), { pattern: searchPattern() });
  byId("more").hidden = nShown >= listed.length;
  byId("more").textContent = `Show more (${whole(listed.length - nShown)} left)`;
}

// The summary

function themeCard(theme, index, largestShare) {
  const style = `width: ${(100 * theme.share) / largestShare}%; background: ${theme.color}`;
  const words = theme.words.slice(theme.name === null ? namingWords(theme).length : 0).join(", ");
  const hint = [themeName(theme), theme.words.join(", "), theme.example].filter(Boolean);
  const card = element(
    "button",
    { class: "card", value: index, title: hint.join("\n\n") },
    themeTag(theme),
    element(
      "span",
      { class: "size" },
      element("span", { class: "track" }, element("span", { style })),
      element("span", { class: "number note" }, `${whole(theme.size)} · ${percent(theme.share)}`),
    ),
    element("span", { class: "words clamp", dir: "auto" }, words),
    theme.example && element("span", { class: "example note clip", dir: "auto" }, theme.example),
  );
  card.onclick = () => {
    if (!chosenThemes.delete(index)) chosenThemes.add(index);
    selectByFilters();
  };
  return card;
}

function showSummary() {
  const largestShare = Math.max(...themes.map((theme) => theme.share ?? 0));
  const isUnassignedDrawn = documents.theme.includes(themes.length - 1);
  const shown = isUnassignedDrawn ? themes : themes.slice(0, -1);
  byId("themes").append(...shown.map((theme, i) => themeCard(theme, i, largestShare)));
}

function showNotes() {
  for (const [method, quality] of Object.entries(content.trustworthiness)) {
    byId(method).querySelector(".note").textContent = `trustworthiness ${quality.toFixed(3)}`;
  }
  if (content.perplexity) {
    byId("perplexity").textContent = `perplexity ${Number(content.perplexity.toFixed(1))}`;
  }
  if (content.sampledFrom) {
    byId("sample").textContent =
      `The maps, search and table hold a stratified sample: ${whole(allRows.length)} of ` +
      `${whole(content.sampledFrom)} documents.`;
  }
  byId("reading").textContent = [
    "Each point is a document, and near points are alike",
    content.metric === "jensenshannon" ? "by Jensen-Shannon distance." : "by Euclidean distance.",
    documents.isShare ? "Its area is the share of its largest topic." : "",
    "Trustworthiness is 1 when neighbours on a map are true neighbours, and about 0.5 by chance.",
    "The gaps between t-SNE's islands mean little.",
  ].join(" ");
}

// Hovering

function showTooltip(row) {
  const tooltip = byId("tooltip");
  tooltip.hidden = row === undefined;
  if (tooltip.hidden) return;
  const theme = themes[documents.theme[row]];
  const line = (kind, ...parts) => element("div", { class: `${kind} clamp`, dir: "auto" }, ...parts);
  const strength = `${strengthName} ${percent(documents.strength[row])}`;
  tooltip.replaceChildren();
  fill(tooltip, {}, [
    titles && line("title", titles.cells[row]),
    texts && line("text", excerpt(row)),
    themeTag(theme),
    line("note", theme.words.join(", ")),
    line("note", `Row ${documents.position[row]} · ${strength}`),
    ...metadata.slice(0, 8).map(({ name, cells }) =>
      line("", element("span", { class: "note" }, `${name}: `), cells[row]),
    ),
  ]);
  placeTooltip();
}

let pointer = { clientX: 0, clientY: 0 };

function placeTooltip() {
  const { offsetWidth, offsetHeight, style } = byId("tooltip");
  const beside = (at, size, room) => Math.max(8, at + size + 22 > room ? at - size - 14 : at + 14);
  style.left = `${beside(pointer.clientX, offsetWidth, innerWidth)}px`;
  style.top = `${beside(pointer.clientY, offsetHeight, innerHeight)}px`;
}

// Downloading

function csvCell(value) {
  // A spreadsheet would run a text that starts like a formula.
  const isFormula = /^[=+\-@\t\r]/.test(value) && Number.isNaN(Number(value));
  return `"${isFormula ? "'" : ""}${String(value).replaceAll('"', '""')}"`;
}

function download() {
  const names = documents.columns.map((column) => column.name);
  const lines = listed.map((row) => [
    documents.position[row],
    themes[documents.theme[row]].id,
    themeName(themes[documents.theme[row]]),
    documents.strength[row],
    ...documents.columns.map((column) => column.cells[row]),
  ]);
  const table = [["Row", "Theme", "Theme name", strengthName, ...names], ...lines];
  // Excel needs the byte order mark to read UTF-8.
  const text = `\ufeff${table.map((line) => line.map(csvCell).join(",")).join("\r\n")}\r\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: "documents.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

showSummary();
showNotes();
list(allRows, false);

search.hidden = !documents.columns.length;
search.oninput = selectByFilters;
byId("download").onclick = download;
byId("clear").onclick = () => {
  search.value = "";
  chosenThemes.clear();
  selectByFilters();
};
byId("more").onclick = () => {
  nShown += 4 * PAGE_LENGTH;
  showTable();
};
byId("maps").addEventListener("pointermove", (event) => (pointer = event), true);
for (const plot of document.querySelectorAll(".plot")) plot.onpointerleave = () => showTooltip();
document.addEventListener("map-hover", ({ detail }) => showTooltip([...detail].pop()));
document.addEventListener("map-select", selectByTool);
document.addEventListener("map-ready", ({ detail }) => {
  source = detail;
  selectByFilters();
  document.body.dataset.ready = "";
});
