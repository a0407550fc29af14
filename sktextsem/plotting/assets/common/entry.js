// One document in a list: its title, text, themes and metadata.

import { button, element, isolated } from "./dom.js";
import { percent } from "./format.js";
import { excerpt, findMatches, marked } from "./highlight.js";
import { themeTag } from "./markers.js";
import {
  documents,
  getCell,
  getTheme,
  getThemes,
  metadata,
  strengthName,
  texts,
  titles,
} from "./store.js";

const TEXT_LENGTH = 260;
const CELL_LENGTH = 80;
const STRENGTH_HINT = documents.isShare
  ? "The share of the document that its largest topic takes"
  : `Higher for a document that fits its ${documents.isMultilabel ? "first " : ""}theme better`;

/** Return a row's text, without a first line that repeats its title. */
export function getBody(row) {
  const [text, title] = [getCell(texts, row), titles && `${getCell(titles, row)}\n`];
  return title && text.startsWith(title) ? text.slice(title.length).trimStart() : text;
}

/** Make a view of a cell that switches between an excerpt and the whole text. */
function cellView(node, column, text, getSearchTerms) {
  const length = column.role === "metadata" ? CELL_LENGTH : TEXT_LENGTH;
  const spans = findMatches(text, getSearchTerms(column));
  const show = (isOpen) =>
    node.replaceChildren(...(isOpen ? marked(text, spans) : excerpt(text, spans, length)));
  return { node, show, isLong: text.length > length };
}

function cellViews(row, getSearchTerms) {
  const block = (column, text) =>
    cellView(element("p", { class: column.role, dir: "auto" }), column, text, getSearchTerms);
  const blocks = [
    titles && block(titles, getCell(titles, row)),
    texts && block(texts, getBody(row)),
  ];
  const facts = metadata
    .filter((column) => getCell(column, row))
    .map((column) => ({
      column,
      ...cellView(isolated(), column, getCell(column, row), getSearchTerms),
    }));
  return [blocks.filter(Boolean), facts];
}

/**
 * Make the list item for a row. `getSearchTerms(column)` returns the terms to highlight. If
 * `onTheme` is given, each theme's name becomes a button that calls `onTheme`.
 */
export function entry(row, { getSearchTerms = () => [], isOpen = false, onTheme = null } = {}) {
  const [blocks, facts] = cellViews(row, getSearchTerms);
  const cells = [...blocks, ...facts];
  const main = getTheme(row);
  const position = documents.position[row];
  const fact = (attributes, ...parts) => element("span", attributes, ...parts);
  const tag = (theme, place) =>
    onTheme
      ? button(
          `theme ${row} ${place}`,
          { onclick: (event) => onTheme(theme, event) },
          themeTag(theme),
        )
      : themeTag(theme);
  const toggle = button(`open ${row}`, { class: "link more", onclick: () => show(!isShown()) });
  const item = element(
    "li",
    { class: "entry", "data-row": position },
    blocks.map(({ node }) => node),
    element(
      "div",
      { class: "facts note" },
      [main, ...getThemes(row).filter((theme) => theme !== main)].map(tag),
      facts.map(({ column, node }) => fact({ class: "fact" }, isolated(column.name), ": ", node)),
      !main.isRest &&
        fact({ title: STRENGTH_HINT }, `${strengthName} ${percent(documents.strength[row])}`),
      fact({ title: "The position in the data, from 0" }, `Row ${position}`),
      cells.some(({ isLong }) => isLong) && toggle,
    ),
  );
  const isShown = () => item.classList.contains("open");

  function show(isWhole) {
    item.classList.toggle("open", isWhole);
    toggle.setAttribute("aria-expanded", isWhole);
    toggle.textContent = isWhole ? "Show less" : "Read all";
    for (const cell of cells) cell.show(isWhole);
  }

  // A click expands a text but never collapses it, so that words can be selected.
  for (const { node, isLong } of blocks) {
    node.classList.toggle("long", isLong);
    node.onclick = () => isLong && !isShown() && getSelection().isCollapsed && show(true);
  }
  show(isOpen);
  return item;
}
