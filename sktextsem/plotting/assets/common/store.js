// The documents, in the format that `_content.py` defines. A row is an index into their arrays.
// Columns are dictionary-encoded: `levels` has the distinct values in sort order, and `codes[row]`
// is an index into `levels`.

import { content } from "./content.js";

export const { themes, documents } = content;
export const { columns } = documents;
export const nRows = documents.position.length;
export const titles = columns.find(({ role }) => role === "title");
export const texts = columns.find(({ role }) => role === "text");
export const metadata = columns.filter(({ role }) => role === "metadata");
export const strengthName = documents.isShare ? "Share" : "Typicality";

export const getCell = (column, row) => column.levels[column.codes[row]];

export const getTheme = (row) => themes[documents.theme[row]];

/** Count the rows with each code, from 0 to `nCodes - 1`. */
export function countByCode(rows, codes, nCodes) {
  const counts = new Int32Array(nCodes);
  for (let i = 0; i < rows.length; i++) counts[codes[rows[i]]] += 1;
  return counts;
}
