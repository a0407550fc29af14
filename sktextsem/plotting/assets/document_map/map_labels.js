// Placing the names of themes and parents on a map, each where its own points are the majority.
// Only a text's main theme counts, since that gives its point its colour.

import { labelAtPixel, labelsAround, measureLabel, placeLabels } from "../common/labels.js";
import { getTheme } from "../common/store.js";
import { chosenGroups, isGrouped, parents, realThemes } from "./groups.js";

// Any prefix of the points is a stratified sample, and this many suffice to place the names.
const MAX_POINTS = 5000;
// A name is tried on this many of its points.
const N_TRIED = 16;
// No more names than this can fit, so the smaller groups are not tried.
const MAX_NAMES = 120;
const CELL_PIXELS = 24;
const OFFSETS = [7, 15];
// If the themes are grouped, their parents are named below this zoom factor.
const PARENT_ZOOM = 1.5;
const FEW_THEMES = 30;
// Among more than `CROWD` points, a theme needs `MIN_IN_CROWD` of them to be named.
const CROWD = 500;
const MIN_IN_CROWD = 3;

/** Return a function that counts the points under a label: all, and those of its own group. */
function indexPoints(points, { width }) {
  const cellOf = (pixel) => Math.max(Math.floor(pixel / CELL_PIXELS), 0);
  const nColumns = cellOf(width) + 2;
  const cells = [];
  for (const point of points) {
    const cell = cellOf(point.y) * nColumns + cellOf(point.x);
    cells[cell] ??= [];
    cells[cell].push(point);
  }
  return ({ x, y, label }) => {
    const { group } = label;
    const [dx, dy] = [label.width / 2 + 2, label.height / 2 + 2];
    const [left, right] = [cellOf(x - dx), Math.min(cellOf(x + dx), nColumns - 1)];
    const counts = { all: 0, own: 0 };
    for (let line = cellOf(y - dy); line <= cellOf(y + dy); line++) {
      for (let column = left; column <= right; column++) {
        for (const point of cells[line * nColumns + column] ?? []) {
          if (Math.abs(point.x - x) > dx || Math.abs(point.y - y) > dy) continue;
          counts.all += 1;
          if (point.theme === group || point.parent === group) counts.own += 1;
        }
      }
    }
    return counts;
  };
}

/** List the positions of a label on its `own` points, best first. */
function positionsOnPoints(label, view, own, pointsUnder) {
  return own
    .slice(0, N_TRIED)
    .map(({ x, y }) => {
      const box = labelAtPixel(label, view, x, y);
      const under = pointsUnder(box);
      return { box, x, y, lead: 2 * under.own - under.all };
    })
    .filter(({ lead }) => lead > 0)
    .sort((a, b) => b.lead - a.lead);
}

/** Place the names of the groups that have selected points in view, the largest first. */
export function placeNames(context, view, { selected, isHighlighted }, isAll) {
  const withParents = isGrouped() && isAll && view.zoom < PARENT_ZOOM;
  const pointsByGroup = new Map(
    [...(withParents ? parents : []), ...realThemes].map((group) => [group, []]),
  );
  const points = selected.slice(0, MAX_POINTS).map((point) => {
    const theme = getTheme(point.row);
    return { x: point.x, y: point.y, theme, parent: parents[theme.parent] };
  });
  for (const point of points)
    for (const group of [point.theme, point.parent]) pointsByGroup.get(group)?.push(point);
  const pointsUnder = indexPoints(points, view);
  const chosen = new Set(chosenGroups());
  const isLarge = realThemes.length <= FEW_THEMES && view.width > 450;
  const isCrowded = points.length > CROWD;
  const isFirst = (group) => group.level === "parent" || chosen.has(group);

  const listPositions = ([group, own]) => {
    const isBold = isLarge || isFirst(group);
    const label = measureLabel(context, {
      group,
      text: group.name,
      size: isBold ? 12.5 : 11,
      isBold,
    });
    const onPoints = positionsOnPoints(label, view, own, pointsUnder);
    // A few selected points are there to be clicked, so a name goes beside them if it can.
    const { x, y } = onPoints[0] ?? own[0];
    const beside = (isHighlighted ? OFFSETS : [])
      .flatMap((offset) => labelsAround(label, view, x, y, offset))
      .filter((box) => !pointsUnder(box).all);
    return [...beside, ...onPoints.map(({ box }) => box)];
  };
  const ordered = [...pointsByGroup]
    .filter(([group, own]) => own.length >= (isCrowded && !chosen.has(group) ? MIN_IN_CROWD : 1))
    .sort(([a, ofA], [b, ofB]) => isFirst(b) - isFirst(a) || ofB.length - ofA.length);
  return placeLabels(ordered.slice(0, MAX_NAMES).map(listPositions), isAll ? 9 : 4);
}
