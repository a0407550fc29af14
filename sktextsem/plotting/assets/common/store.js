// The documents, in the format that `_content.py` defines. A row is an index into their arrays.
// Columns are dictionary-encoded: `levels` has the distinct values in sort order, and `codes[row]`
// is an index into `levels`.

import { content } from "./content.js";

export const { themes, documents } = content;
export const { columns, passages } = documents;
export const nRows = documents.position.length;
export const titles = columns.find(({ role }) => role === "title");
export const texts = columns.find(({ role }) => role === "text");
export const metadata = columns.filter(({ role }) => role === "metadata");

for (const [index, theme] of themes.entries()) theme.index = index;

export const getCell = (column, row) => column.levels[column.codes[row]];

/** Return a row's main theme. */
export const getTheme = (row) => themes[documents.theme[row]];

// A passage is an index into the arrays of `passages`. Those of a row run from `passageStarts[row]`
// up to `passageStarts[row + 1]`. Every row has at least one, whose code may stand for no theme.
export const passageStarts = new Int32Array(nRows + 1);
passages.lengths.forEach((length, row) => {
  passageStarts[row + 1] = passageStarts[row] + length;
});

/** List a row's themes, in the order in which its text mentions them. */
export function getThemes(row) {
  const codes = new Set(passages.codes.slice(passageStarts[row], passageStarts[row + 1]));
  return [...codes].map((code) => themes[code]);
}

/** Count the rows with each code, from 0 to `nCodes - 1`, or sum their `weights`. */
export function countByCode(rows, codes, nCodes, weights = null) {
  const counts = new Float64Array(nCodes);
  for (let i = 0; i < rows.length; i++) counts[codes[rows[i]]] += weights ? weights[rows[i]] : 1;
  return counts;
}

/** Set `mask[row]` to 1 wherever `isWanted`, which is indexed by level, marks the row's cell. */
export function markRows(mask, { codes }, isWanted) {
  for (let row = 0; row < nRows; row++) mask[row] |= isWanted[codes[row]];
  return mask;
}

/** Mark the rows that have a passage of one of `wanted` themes, and of `tone` unless that is 0. */
export function themeMask(wanted, tone = 0) {
  const [mask, isWanted] = [new Uint8Array(nRows), new Uint8Array(themes.length)];
  for (const { index } of wanted) isWanted[index] = 1;
  const { codes, tones } = passages;
  for (let row = 0; row < nRows; row++) {
    for (let i = passageStarts[row]; i < passageStarts[row + 1]; i++) {
      if (!tone || tones[i] === tone) mask[row] |= isWanted[codes[i]];
    }
  }
  return mask;
}

/** List the rows that `mask` marks, in the order of the array `order` if it is given. */
export function maskedRows(mask, order = null) {
  const rows = new Int32Array(nRows);
  let n = 0;
  for (let i = 0; i < (order ?? mask).length; i++) {
    const row = order ? order[i] : i;
    if (mask[row]) rows[n++] = row;
  }
  return rows.subarray(0, n);
}

/** The rows from the most typical of its theme to the least. */
export const rowsByRank = new Int32Array(nRows);
documents.rank.forEach((rank, row) => {
  rowsByRank[rank] = row;
});
