// Themes' shares of some documents, as `Themes.shares` in Python defines them: blank documents are
// left out, and a topic's share is its mean proportion.

import { content } from "../common/content.js";
import { documents, themes } from "../common/store.js";
import { allGroups, tabulateGroups } from "./groups.js";

const { proportions } = content;

/** Drop the blank rows, which are not in the denominator of a share. */
export const nonBlankRows = (rows) => rows.filter((row) => !themes[documents.theme[row]].isBlank);

/**
 * Sum the numerators of the groups' shares. The arguments and the result are those of
 * `tabulateGroups`, but a topic model's documents count by their proportions.
 */
export function sumByGroup(rows, groups, codes = null, nCodes = 1) {
  if (!proportions) return tabulateGroups(nonBlankRows(rows), groups, codes, nCodes);
  const { starts, topics, parts, unit } = proportions;
  const sums = new Float64Array(themes.length * nCodes);
  for (const row of nonBlankRows(rows)) {
    for (let i = starts[row]; i < starts[row + 1]; i++) {
      sums[topics[i] * nCodes + (codes ? codes[row] : 0)] += parts[i] / unit;
    }
  }
  return ({ members }) =>
    Array.from({ length: nCodes }, (_, code) =>
      members.reduce((sum, { index }) => sum + sums[index * nCodes + code], 0),
    );
}

/** Return the number of non-blank `rows`, and a function that gives a group's share of them. */
export function computeShares(rows) {
  const total = nonBlankRows(rows).length;
  const sumsOf = sumByGroup(rows, allGroups);
  return { total, shareOf: (group) => sumsOf(group)[0] / (total || 1) };
}
