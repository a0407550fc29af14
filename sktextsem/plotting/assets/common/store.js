// The documents. A row is a document's place in these arrays. A column lists its distinct cells
// once, in order, as `levels`; `codes` gives each row's level.

import { content } from "./content.js";

export const { themes, documents } = content;
export const { columns } = documents;
export const nRows = documents.position.length;
export const titles = columns.find(({ role }) => role === "title");
export const texts = columns.find(({ role }) => role === "text");
export const metadata = columns.filter(({ role }) => role === "metadata");
export const strengthName = documents.isShare ? "Share" : "Typicality";

export const cellOf = (column, row) => column.levels[column.codes[row]];

export const themeOf = (row) => themes[documents.theme[row]];

/** Count some rows by their codes, which lie below `nCodes`. */
export function tally(rows, codes, nCodes) {
  const counts = new Int32Array(nCodes);
  for (let i = 0; i < rows.length; i++) counts[codes[rows[i]]] += 1;
  return counts;
}
