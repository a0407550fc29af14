// Where on a map each name belongs: where its selected documents lie densest.

import { documents, themes } from "../common/store.js";
import { bySize, parents, sizesIn } from "./groups.js";

const N_SAMPLED = 40;
// The distance at which a neighbour counts half, as a share of the map's side.
const REACH = { theme: 0.03, parent: 0.12 };

function densest(rows, { x, y, side }, level) {
  const reach = (REACH[level] * side) ** 2;
  const pull = (a, b) => reach / (reach + (x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2);
  const densities = rows.map((a) => rows.reduce((sum, b) => sum + pull(a, b), 0));
  const row = rows[densities.indexOf(Math.max(...densities))];
  return [x[row], y[row]];
}

/** List {group, at} for the parents and the themes, the largest first. */
export function anchorsOf(layout, rows) {
  const samples = new Map([...parents, ...themes].map((group) => [group, []]));
  const ofTheme = themes.map((theme) => [samples.get(theme), samples.get(parents[theme.parent])]);
  for (let i = 0; i < rows.length && rows[i] < layout.x.length; i++) {
    const [own, ofParent] = ofTheme[documents.theme[rows[i]]];
    if (own.length < N_SAMPLED) own.push(rows[i]);
    if (ofParent?.length < 4 * N_SAMPLED) ofParent.push(rows[i]);
  }
  const sizeOf = sizesIn(rows);
  return [parents, themes]
    .flatMap((groups) => bySize(groups, sizeOf))
    .filter((group) => !group.isRest && samples.get(group).length)
    .map((group) => ({ group, at: densest(samples.get(group), layout, group.level) }));
}
