// Choosing and painting the points of a map.

import { content } from "../common/content.js";
import { MARKERS } from "../common/markers.js";
import { documents, getTheme } from "../common/store.js";

// Selected points are drawn large and outlined if there are at most this many, and they do not
// outnumber the unselected points.
const MAX_HIGHLIGHTED = 1000;
const SHAPE_RADIUS = 5;
const MIN_SHAPE_RADIUS = 1.7;
const PATHS = Object.fromEntries(Object.entries(MARKERS).map(([name, d]) => [name, new Path2D(d)]));

/**
 * Choose at most `maxDrawn` points in view. Rows are ordered so that any prefix is a stratified
 * sample. Selected points have priority, but up to a quarter of `maxDrawn` is reserved for
 * unselected points, to give context.
 */
export function pointsInView({ x, y }, view, mask) {
  const { maxDrawn } = content;
  const [left, bottom, right, top] = view.window;
  const [selected, others] = [[], []];
  for (let row = 0; row < x.length; row++) {
    const rows = mask[row] ? selected : others;
    const isInView = x[row] >= left && x[row] <= right && y[row] >= bottom && y[row] <= top;
    if (isInView && rows.length < maxDrawn) rows.push(row);
  }
  selected.splice(maxDrawn - Math.min(others.length, maxDrawn >> 2));
  others.splice(maxDrawn - selected.length);

  const byDensity =
    0.22 * Math.sqrt((view.width * view.height) / (selected.length + others.length));
  const usualRadius = Math.min(Math.max(byDensity, 0.9), 5);
  const isHighlighted = selected.length <= Math.min(others.length, MAX_HIGHLIGHTED);
  const largeRadius = Math.max(usualRadius, selected.length > MAX_HIGHLIGHTED / 10 ? 3.3 : 4.2);
  const point = (radius, hasShare) => (row) => {
    const [px, py] = view.toPixels(x[row], y[row]);
    const share = hasShare ? Math.max(documents.strength[row], 0.1) / 0.6 : 1;
    return { row, x: px, y: py, radius: radius * Math.sqrt(share) };
  };
  return {
    isHighlighted,
    selected: selected.map(
      isHighlighted ? point(largeRadius, false) : point(usualRadius, documents.isShare),
    ),
    others: others.map(point(Math.min(usualRadius, 2), false)),
  };
}

export function paintOthers(context, points) {
  context.fillStyle = "#d5d9df";
  for (const { x, y, radius } of points) {
    context.fillRect(x - 0.8 * radius, y - 0.8 * radius, 1.6 * radius, 1.6 * radius);
  }
}

export function paintPoints(context, points, isOutlined) {
  const { a: pixelRatio } = context.getTransform();
  context.save();
  context.globalAlpha = isOutlined ? 1 : 0.8;
  context.strokeStyle = "#141a23";
  for (const { row, x, y, radius } of points) {
    const { color, marker } = getTheme(row);
    context.fillStyle = color;
    // At this size the shape is not visible, and a square is many times faster to draw.
    if (radius < MIN_SHAPE_RADIUS) {
      context.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
      continue;
    }
    const scale = (pixelRatio * radius) / SHAPE_RADIUS;
    context.setTransform(scale, 0, 0, scale, pixelRatio * x, pixelRatio * y);
    context.fill(PATHS[marker]);
    if (isOutlined) context.stroke(PATHS[marker]);
    context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
  }
  context.restore();
}

/** Find the nearest point within `tolerance` of a pixel. Ties go to the one drawn on top. */
export function pointAt(points, [x, y], tolerance) {
  let [nearest, least] = [undefined, Infinity];
  for (const point of points) {
    const distance = Math.hypot(point.x - x, point.y - y);
    if (distance <= least && distance <= point.radius + tolerance)
      [nearest, least] = [point, distance];
  }
  return nearest;
}
