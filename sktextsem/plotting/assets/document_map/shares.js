// Themes' shares of some documents, as `Themes.shares` in Python defines them: blank documents are
// left out, and a topic's share is its mean proportion.

import { content } from "../common/content.js";
import { documents, themes } from "../common/store.js";

const { proportions } = content;

/** Call `add(theme, row, proportion)` for each theme of each row. A cluster has proportion 1. */
function forEachProportion(rows, add) {
  if (!proportions) {
    for (const row of rows) add(documents.theme[row], row, 1);
    return;
  }
  const { starts, topics, parts, unit } = proportions;
  for (const row of rows) {
    for (let i = starts[row]; i < starts[row + 1]; i++) add(topics[i], row, parts[i] / unit);
  }
}

/** Drop the blank rows, which are not in the denominator of a share. */
export const nonBlankRows = (rows) => rows.filter((row) => !themes[documents.theme[row]].isBlank);

/**
 * Sum each theme's proportions over `rows`, separately for each value of `codes[row]`, from 0 to
 * `nCodes - 1`. Return a function that takes a list of themes and a code, and returns their total.
 */
export function sumProportions(rows, codes = null, nCodes = 1) {
  const sums = new Float64Array(themes.length * nCodes);
  forEachProportion(nonBlankRows(rows), (theme, row, proportion) => {
    sums[theme * nCodes + (codes ? codes[row] : 0)] += proportion;
  });
  return (members, code = 0) =>
    members.reduce((sum, { index }) => sum + sums[index * nCodes + code], 0);
}

/** Return the number of non-blank `rows`, and a function that gives a group's share of them. */
export function computeShares(rows) {
  const total = nonBlankRows(rows).length;
  const sumOf = sumProportions(rows);
  return { total, shareOf: ({ members }) => sumOf(members) / (total || 1) };
}
