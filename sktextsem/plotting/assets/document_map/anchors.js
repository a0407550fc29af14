// Anchor points for the labels on a map: the mode of a kernel density estimate of each group's
// selected documents. Only a document's main theme counts, since that is where it is drawn.

import { documents, themes } from "../common/store.js";
import { allGroups, bySize, countByGroup, parents } from "./groups.js";

const N_SAMPLED = 40;
// The bandwidth of the Cauchy kernel, as a fraction of the map's side.
const BANDWIDTH = { theme: 0.03, parent: 0.12 };

function densestPoint(rows, { x, y, side }, level) {
  const squaredBandwidth = (BANDWIDTH[level] * side) ** 2;
  const kernel = (a, b) =>
    squaredBandwidth / (squaredBandwidth + (x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2);
  const densities = rows.map((a) => rows.reduce((sum, b) => sum + kernel(a, b), 0));
  const row = rows[densities.indexOf(Math.max(...densities))];
  return [x[row], y[row]];
}

/** List {group, at} for the parents and then the themes, each sorted by decreasing size. */
export function findAnchors(layout, rows) {
  const samples = new Map(allGroups.map((group) => [group, []]));
  const ofTheme = themes.map((theme) => [samples.get(theme), samples.get(parents[theme.parent])]);
  for (let i = 0; i < rows.length && rows[i] < layout.x.length; i++) {
    const [own, ofParent] = ofTheme[documents.theme[rows[i]]];
    if (own.length < N_SAMPLED) own.push(rows[i]);
    if (ofParent?.length < 4 * N_SAMPLED) ofParent.push(rows[i]);
  }
  const sizeOf = countByGroup(rows);
  return [parents, themes]
    .flatMap((groups) => bySize(groups, sizeOf))
    .filter((group) => !group.isRest && samples.get(group).length)
    .map((group) => ({ group, at: densestPoint(samples.get(group), layout, group.level) }));
}
