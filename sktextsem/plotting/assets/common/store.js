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

/** Return a row's main theme. */
export const getTheme = (row) => themes[documents.theme[row]];

// The indices of all of a row's themes are in `themeCodes`, from `themeStarts[row]` up to
// `themeStarts[row + 1]`. Every row has at least one, which may stand for no theme.
export const themeCodes = documents.allThemes.codes;
export const themeStarts = new Int32Array(nRows + 1);
documents.allThemes.lengths.forEach((length, row) => {
  themeStarts[row + 1] = themeStarts[row] + length;
});

/** List a row's themes, in the order in which its text mentions them. */
export const getThemes = (row) =>
  themeCodes.slice(themeStarts[row], themeStarts[row + 1]).map((code) => themes[code]);

/** Count the rows with each code, from 0 to `nCodes - 1`. */
export function countByCode(rows, codes, nCodes) {
  const counts = new Int32Array(nCodes);
  for (let i = 0; i < rows.length; i++) counts[codes[rows[i]]] += 1;
  return counts;
}
