// Sums over rows for every theme and parent at once. The loops are indexed, since a click runs them
// several times over every row.

import { content } from "../common/content.js";
import { nRows, passageStarts, passages, themeMask, themes } from "../common/store.js";
import { allGroups, parents } from "./groups.js";

export const { proportions } = content;

const parentIndices = Int32Array.from(themes, ({ parent }) => parents[parent]?.index ?? -1);

const byGroup = (sums, nCodes) => (group) =>
  sums.subarray(group.index * nCodes, (group.index + 1) * nCodes);

/**
 * Count the rows that belong to each group, or sum their `weights`. With a `tone`, only passages of
 * that tone count. Return a function that takes a group and gives an array, with its sum for each
 * value of `codes[row]` from 0 to `nCodes - 1`.
 */
export function tabulate(rows, { codes = null, nCodes = 1, tone = 0, weights = null } = {}) {
  const sums = new Float64Array(allGroups.length * nCodes);
  const lastCounted = new Int32Array(allGroups.length).fill(-1);
  const { codes: themeCodes, tones } = passages;
  for (let r = 0; r < rows.length; r++) {
    const row = rows[r];
    const code = codes ? codes[row] : 0;
    const weight = weights ? weights[row] : 1;
    for (let i = passageStarts[row]; i < passageStarts[row + 1]; i++) {
      const theme = themeCodes[i];
      if (lastCounted[theme] === row || (tone && tones[i] !== tone)) continue;
      lastCounted[theme] = row;
      sums[theme * nCodes + code] += weight;
      const parent = parentIndices[theme];
      if (parent < 0 || lastCounted[parent] === row) continue;
      lastCounted[parent] = row;
      sums[parent * nCodes + code] += weight;
    }
  }
  return byGroup(sums, nCodes);
}

/** Like `tabulate`, but sum a `power` of a topic model's proportions. */
export function sumProportions(rows, { codes = null, nCodes = 1, power = 1 } = {}) {
  const { starts, topics, parts, unit } = proportions;
  const powers = Float64Array.from({ length: unit + 2 }, (_, part) => (part / unit) ** power);
  const sums = new Float64Array(allGroups.length * nCodes);
  for (let r = 0; r < rows.length; r++) {
    const row = rows[r];
    const code = codes ? codes[row] : 0;
    for (let i = starts[row]; i < starts[row + 1]; i++) {
      sums[topics[i] * nCodes + code] += powers[parts[i]];
    }
  }
  return byGroup(sums, nCodes);
}

/** Return each row's share of a group: its topic proportion, or else 1 or 0. */
export function sharesOfRows({ index, members }) {
  if (!proportions) return themeMask(members);
  const { starts, topics, parts, unit } = proportions;
  const shares = new Float64Array(nRows);
  for (let row = 0; row < nRows; row++) {
    for (let i = starts[row]; i < starts[row + 1]; i++) {
      if (topics[i] === index) shares[row] = parts[i] / unit;
    }
  }
  return shares;
}
