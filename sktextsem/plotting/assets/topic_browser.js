
const SIDE = 600;
const { terms } = content;
const slider = byId("relevance");

let topic = null; // a position in `themes`, or null for all topics
let pinnedTerm = null;

// The map

function topicCircle(theme, index) {
  const r = SIDE * theme.radius;
  const size = Math.min(17, 170 / Math.sqrt(themes.length));
  const fitted = (text, size) => {
    const [letters, room] = [[...text], Math.max(3, Math.floor((3.3 * r + 16) / size))];
    return letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : text;
  };
  const name = r > 19 && (theme.name ?? theme.words[0]);
  const circle = shape(
    "g",
    {
      transform: `translate(${SIDE * theme.x} ${SIDE * (1 - theme.y)})`,
      "font-size": size,
      role: "button",
      tabindex: 0,
    },
    shape("title", {}, `${theme.id}: ${themeName(theme)} (${percent(theme.share)})`),
    shape("circle", { class: "outline", r: r + 2 }),
    shape("circle", { class: "disc", r, fill: theme.color, stroke: theme.color }),
    shape("text", { class: name ? "id above" : "id" }, fitted(theme.id, size)),
    name && shape("text", { class: "name", y: 9, "font-size": 12 }, fitted(name, 12)),
  );
  circle.onclick = () => showTopic(topic === index ? null : index);
  circle.onkeydown = (event) => event.key === "Enter" && circle.onclick();
  return circle;
}

/** Size the discs by the topics' shares of a term, or of all tokens for null. */
function showSpread(term) {
  const spread = new Map(term === null ? [] : terms.spreads[term]);
  const largest = themes.reduce((a, b) => (a.share >= b.share ? a : b));
  // A whole term would cover the map at the tokens' scale.
  const fullRadius = Math.min(largest.radius / Math.sqrt(largest.share), 0.14);
  [...byId("map").children].forEach((circle, index) => {
    const share = spread.get(index) ?? 0;
    const radius = term === null ? themes[index].radius : fullRadius * Math.sqrt(share);
    circle.querySelector(".disc").setAttribute("r", SIDE * radius);
  });
  const leading = [...spread].sort((a, b) => b[1] - a[1]).slice(0, 6);
  byId("spread").replaceChildren(
    term === null ? "" : element("b", { class: "clip", dir: "auto" }, terms.words[term]),
    ...leading.map(([index, share]) => fill(themeTag(themes[index]), {}, [percent(share)])),
  );
  byId("map-note").textContent =
    term === null
      ? "Area is a topic's share of the tokens. Near topics use similar words; circles are " +
        "nudged apart. Click a topic, or point at a word to see its spread."
      : "Area is each topic's share of this word.";
}

// The bars

/** Rank a topic's candidates by relevance (Sievert and Shirley, 2014). */
function relevantTerms(weight) {
  const { terms: candidates, counts, logProbability, logLift } = terms.topics[topic];
  return candidates
    .map((term, i) => ({
      term,
      count: counts[i],
      relevance: weight * logProbability[i] + (1 - weight) * logLift[i],
    }))
    .sort((a, b) => b.relevance - a.relevance)
    .slice(0, content.nWords);
}

function termBar({ term, count }, longest) {
  const total = terms.totals[term];
  const amount = (value) => (value < 9.95 ? value.toFixed(1) : whole(value));
  const bar = (kind, value) =>
    element("span", { class: kind, style: `width: ${(100 * value) / longest}%` });
  const hasTopic = count !== undefined;
  const row = element(
    "button",
    { class: "term", value: term, "aria-pressed": term === pinnedTerm },
    element("span", { class: "word clip", dir: "auto", title: terms.words[term] }, terms.words[term]),
    element("span", { class: "bars" }, bar("total", total), hasTopic && bar("own", count)),
    element("span", { class: "number note" }, hasTopic && `${amount(count)} of `, amount(total)),
  );
  row.onpointerenter = row.onfocus = () => showSpread(term);
  row.onpointerleave = row.onblur = () => showSpread(pinnedTerm);
  row.onclick = () => {
    pinnedTerm = pinnedTerm === term ? null : term;
    for (const other of byId("terms").children) {
      other.setAttribute("aria-pressed", Number(other.value) === pinnedTerm);
    }
    showSpread(pinnedTerm);
  };
  return row;
}

function showTerms() {
  const weight = slider.valueAsNumber;
  const shown = topic === null ? terms.salient.map((term) => ({ term })) : relevantTerms(weight);
  const longest = Math.max(...shown.map(({ term }) => terms.totals[term]));
  byId("weight").textContent = `λ = ${weight.toFixed(2)}`;
  byId("terms").replaceChildren(...shown.map((entry) => termBar(entry, longest)));
}

// Choosing a topic

function showTopic(index) {
  topic = index;
  pinnedTerm = null;
  const theme = themes[index];
  byId("topic").value = index ?? "";
  byId("heading").textContent = theme
    ? `Topic ${theme.id}: ${themeName(theme)} (${percent(theme.share)} of tokens)`
    : "The words that best tell topics apart";
  byId("term-pane").style.setProperty("--topic", theme?.color ?? "");
  byId("key-topic").hidden = slider.disabled = !theme;
  [...byId("map").children].forEach((circle, i) => circle.setAttribute("aria-pressed", i === index));
  showTerms();
  showSpread(null);

  const rows = [...documents.theme.keys()].filter((row) =>
    theme ? documents.theme[row] === index : documents.theme[row] !== documents.theme[row - 1],
  );
  const heading = theme ? `Top documents of topic ${theme.id}` : "Each topic's top document";
  byId("status").textContent = rows.length ? heading : "No document has this as its largest topic";
  showDocuments(rows, { withTheme: !theme });
}

/** Step through the topics in a ring that includes the overview. */
function step(by) {
  const stops = themes.length + 1;
  const index = ((topic ?? themes.length) + by + stops) % stops;
  showTopic(index === themes.length ? null : index);
}

byId("map").append(...themes.map(topicCircle));
byId("topic").append(
  element("option", { value: "" }, "All topics"),
  ...themes.map((theme, i) => element("option", { value: i }, `${theme.id}: ${themeName(theme)}`)),
);
byId("documents").hidden = !documents.position.length;
slider.value = content.relevanceWeight;
showTopic(null);

slider.oninput = showTerms;
byId("topic").onchange = ({ target }) => showTopic(target.value ? Number(target.value) : null);
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
document.body.dataset.ready = "";
