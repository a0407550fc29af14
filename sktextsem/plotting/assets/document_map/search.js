// Full-text search of the documents.

import { chosen } from "../common/address.js";
import { fold } from "../common/fold.js";
import { parseQuery } from "../common/query.js";
import { columns, nRows } from "../common/store.js";

const folded = new Map(columns.map((column) => [column, column.levels.map(fold)]));

/** Set `mask[row]` to 1 wherever `isWanted`, which is indexed by level, marks the row's cell. */
export function markRows(mask, { codes }, isWanted) {
  for (let row = 0; row < nRows; row++) mask[row] |= isWanted[codes[row]];
  return mask;
}

/** Mark the rows that satisfy every term. Each term may match in any of the columns. */
export function searchMask(terms, searched) {
  const mask = new Uint8Array(nRows).fill(1);
  for (const { find, isExcluded } of terms) {
    const found = new Uint8Array(nRows);
    for (const column of searched) {
      const levels = folded.get(column);
      const isFound = new Uint8Array(levels.length);
      for (let i = 0; i < levels.length; i++) isFound[i] = find(levels[i]) ? 1 : 0;
      markRows(found, column, isFound);
    }
    const unwanted = Number(isExcluded);
    for (let row = 0; row < nRows; row++) mask[row] &= found[row] ^ unwanted;
  }
  return mask;
}

export const scope = () => columns.find(({ name }) => name === chosen("in"));

/** Return the terms that apply to a column, from the search box and the column's own filter. */
export function getSearchTerms(column) {
  const query = (scope() ?? column) === column ? chosen("q") : "";
  return [query, chosen(`has.${column.name}`)].flatMap(parseQuery);
}
