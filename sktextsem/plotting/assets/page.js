"use strict";

const content = JSON.parse(document.getElementById("content").textContent);
const { themes, documents } = content;

const byId = (id) => document.getElementById(id);
const whole = (number) => Math.round(number).toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;

/** Set attributes and add children. Strings become text nodes, never markup. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(node, attributes, children);
}

const MARKERS = {
  circle: "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0",
  square: "M-5-5H5V5H-5Z",
  triangle: "M0-6L6.5 5H-6.5Z",
  diamond: "M0-7L5 0L0 7L-5 0Z",
  inverted_triangle: "M0 6L6.5-5H-6.5Z",
  plus: "M-2-6H2V-2H6V2H2V6H-2V2H-6V-2H-2Z",
  star: "M0-7L1.9-2.3L6.8-2L3 1.2L4.2 6L0 3.3L-4.2 6L-3 1.2L-6.8-2L-1.9-2.3Z",
};

/** Give the first words, up to three, that fit in a theme's name. */
const namingWords = ({ words }) =>
  words.slice(0, 3).filter((_, i) => !i || words.slice(0, i + 1).join(", ").length <= 21);
const themeName = (theme) => theme.name ?? namingWords(theme).join(", ");

function themeTag(theme) {
  const marker = shape("path", { d: MARKERS[theme.marker], fill: theme.color });
  return element(
    "span",
    { class: "theme" },
    shape("svg", { viewBox: "-7 -7 14 14", "aria-hidden": true }, marker),
    element("b", { class: "clip" }, theme.id),
    element("span", { class: "name clip", dir: "auto" }, themeName(theme)),
  );
}

const columnsOf = (role) => documents.columns.filter((column) => column.role === role);
const [titles] = columnsOf("title");
const [texts] = columnsOf("text");
const metadata = columnsOf("metadata");
const strengthName = documents.isShare ? "Share" : "Typicality";

/** Split a text into strings and marks, by a pattern with one group. */
function highlighted(text, pattern) {
  if (!pattern) return [text];
  return text.split(pattern).map((part, i) => (i % 2 ? element("mark", {}, part) : part));
}

/** Start a text after its title, or shortly before its first match. */
function excerpt(row, pattern) {
  const [full, title] = [texts.cells[row], `${titles?.cells[row]}\n`];
  const text = titles && full.startsWith(title) ? full.slice(title.length) : full;
  const at = pattern ? text.search(pattern) : 0;
  const start = at > 100 ? text.indexOf(" ", at - 50) + 1 : 0;
  const from = start > at || (at > 100 && !start) ? at : start;
  return (from ? "… " : "") + text.slice(from, from + 600);
}

function documentRow(row, pattern, withTheme) {
  const cell = (kind, ...children) => element("td", { class: kind }, ...children);
  const block = (kind, text) =>
    element("div", { class: `${kind} clamp`, dir: "auto" }, ...highlighted(text, pattern));
  const text = texts && block("text", excerpt(row, pattern));
  const line = element(
    "tr",
    { tabindex: 0 },
    cell("number note", String(documents.position[row])),
    withTheme && cell("", themeTag(themes[documents.theme[row]])),
    cell("number", percent(documents.strength[row])),
    (titles || texts) && cell("document", titles && block("title", titles.cells[row]), text),
    ...metadata.map((column) => cell("metadata", block("", column.cells[row]))),
  );
  const toggle = () => {
    const isOpen = line.classList.toggle("open");
    if (!text) return;
    const shown = isOpen ? texts.cells[row] : excerpt(row, pattern);
    text.replaceChildren(...highlighted(shown, pattern));
  };
  // A click that ends a drag is someone copying text.
  line.onclick = () => getSelection().isCollapsed && toggle();
  line.onkeydown = (event) => event.key === "Enter" && toggle();
  return line;
}

function showDocuments(rows, { pattern = null, withTheme = true } = {}) {
  const heading = (name, attributes = {}) => element("th", attributes, name);
  const meaning = documents.isShare
    ? "The share of the document that its largest topic takes"
    : "The share of the theme that lies at least as far from its centre";
  const head = element(
    "tr",
    {},
    heading("Row", { class: "number", title: "The position in the data, from 0" }),
    withTheme && heading("Theme"),
    heading(strengthName, { class: "number", title: meaning }),
    (titles || texts) && heading("Document"),
    ...metadata.map((column) => heading(column.name)),
  );
  byId("table").replaceChildren(
    element("thead", {}, head),
    element("tbody", {}, ...rows.map((row) => documentRow(row, pattern, withTheme))),
  );
}

byId("subtitle").textContent = content.subtitle;
byId("table-note").textContent = [
  texts && "Click a row to read it all.",
  documents.cutAt && `Texts are cut at ${whole(documents.cutAt)} characters.`,
].filter(Boolean).join(" ");

// In a notebook, the frame follows the page's height.
if (window.frameElement) {
  new ResizeObserver(() => {
    requestAnimationFrame(() => {
      window.frameElement.style.height = `${document.body.offsetHeight + 1}px`;
    });
  }).observe(document.body);
}
