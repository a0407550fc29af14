// One document in a list: its title, text, themes and metadata.

import { button, element, isolated } from "./dom.js";
import { percent } from "./format.js";
import { excerpt, findMatches } from "./highlight.js";
import { themeTag } from "./markers.js";
import { documents, getCell, getTheme, getThemes, metadata, texts, titles } from "./store.js";

// Longer cells are shortened: on the screen until the reader opens them, and on paper for good.
const SCREEN_LENGTHS = { title: 200, text: 600, metadata: 80 };
const PRINT_LENGTHS = { title: 500, text: 3000, metadata: 500 };
// A cell that is too long anyway is cut to this part of its limit, to keep the list easy to scan.
const EXCERPT_PART = 0.5;

/** Return the length of a text's first line if it repeats the title, or else 0. */
function repeatedTitleLength(row) {
  const [text, title] = [getCell(texts, row), titles && `${getCell(titles, row)}\n`];
  if (!title || !text.startsWith(title)) return 0;
  return text.length - text.slice(title.length).trimStart().length;
}

/** Make a view of a cell, which `show(isWhole)` fills with an excerpt or the whole text. */
function cellView(column, row, { getQuery, passages, lengths }) {
  const isText = column === texts;
  const start = isText ? repeatedTitleLength(row) : 0;
  const text = getCell(column, row).slice(start);
  const marks = {
    matches: findMatches(text, getQuery(column)),
    passages: isText ? passages.map(([from, to, kind]) => [from - start, to - start, kind]) : [],
  };
  const isLong = text.length > lengths[column.role];
  const length = isLong ? EXCERPT_PART * lengths[column.role] : Infinity;
  const node =
    column.role === "metadata" ? isolated() : element("p", { class: column.role, dir: "auto" });
  const show = (isWhole) =>
    node.replaceChildren(...excerpt(text, isWhole ? Infinity : length, marks));
  return { column, node, show, isLong };
}

function themeTags(row, onTheme) {
  const main = getTheme(row);
  const tag = (theme, place) =>
    onTheme
      ? button(
          `theme ${row} ${place}`,
          { onclick: (event) => onTheme(theme, event) },
          themeTag(theme),
        )
      : themeTag(theme);
  return [main, ...getThemes(row).filter((theme) => theme !== main)].map(tag);
}

/**
 * Make the list item for a row. `getQuery(column)` returns the query whose matches to highlight,
 * and `passages` lists the [start, end, class] of the passages to highlight. If `onTheme` is given,
 * each theme's name becomes a button that calls it.
 */
export function entry(
  row,
  { getQuery = () => [], passages = [], isOpen = false, isPrinted = false, onTheme = null } = {},
) {
  const options = { getQuery, passages, lengths: isPrinted ? PRINT_LENGTHS : SCREEN_LENGTHS };
  const viewsOf = (columns) =>
    columns.filter((one) => one && getCell(one, row)).map((one) => cellView(one, row, options));
  const [blocks, facts] = [viewsOf([titles, texts]), viewsOf(metadata)];
  const cells = [...blocks, ...facts];
  const position = documents.position[row];
  const fact = (attributes, ...parts) => element("span", attributes, ...parts);
  const toggle = button(`open ${row}`, { class: "link more", onclick: () => show(!isShown()) });
  const item = element(
    "li",
    { class: "entry", "data-row": position },
    blocks.map(({ node }) => node),
    element(
      "div",
      { class: "facts note" },
      element("span", { class: "tags" }, themeTags(row, onTheme)),
      facts.map(({ column, node }) => fact({ class: "fact" }, isolated(column.name), ": ", node)),
      documents.isShare &&
        !getTheme(row).isRest &&
        fact({}, `Share of this topic: ${percent(documents.strength[row])}`),
      fact({ title: "The position in the data, from 0" }, `Row ${position}`),
      cells.some(({ isLong }) => isLong) && (isPrinted ? element("b", {}, "Shortened") : toggle),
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
