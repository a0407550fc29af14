// The search box, and the search of the texts.

import { byId, setValue } from "./dom.js";
import { fold } from "./fold.js";
import { parseQuery } from "./query.js";
import { adjust, chosen, subscribe } from "./state.js";
import { markRows, nRows, texts, titles } from "./store.js";

const HELP = [
  "pin: words that start with pin",
  '"top up": these whole words',
  "late OR lost: either word",
  "*pin: any part of a word",
  "-pin: texts without pin",
];

export const searchedColumns = [titles, texts].filter(Boolean);

const foldedColumns = new Map();

function foldedLevels(column) {
  if (!foldedColumns.has(column)) foldedColumns.set(column, column.levels.map(fold));
  return foldedColumns.get(column);
}

export const chosenQuery = () => parseQuery(chosen("q"));

function termMask({ find, isExcluded }, columns) {
  const found = new Uint8Array(nRows);
  for (const column of columns) {
    const levels = foldedLevels(column);
    const isFound = new Uint8Array(levels.length);
    for (let i = 0; i < levels.length; i++) isFound[i] = find(levels[i]) ? 1 : 0;
    markRows(found, column, isFound);
  }
  return isExcluded ? found.map((flag) => 1 - flag) : found;
}

/** Mark the rows that satisfy a query. Each term may match in any of the columns. */
export function searchMask(query, columns = searchedColumns) {
  const mask = new Uint8Array(nRows).fill(1);
  for (const alternatives of query) {
    const [found, ...others] = alternatives.map((term) => termMask(term, columns));
    for (const other of others) for (let row = 0; row < nRows; row++) found[row] |= other[row];
    for (let row = 0; row < nRows; row++) mask[row] &= found[row];
  }
  return mask;
}

/** Bind the search box to the state. The key "/" focuses it. */
export function startSearch() {
  const box = byId("search");
  box.title = HELP.join("\n");
  box.oninput = () => adjust({ q: box.value, doc: "" });
  subscribe(() => setValue(box, chosen("q")));
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input:not([type=checkbox]), select");
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    box.focus();
  });
  // Fold the texts after the first paint, so that neither that nor the first key has to wait.
  requestAnimationFrame(() => setTimeout(() => searchedColumns.forEach(foldedLevels)));
}
