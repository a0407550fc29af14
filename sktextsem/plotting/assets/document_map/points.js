// Which documents a map draws, and how.

import { content } from "../common/content.js";
import { MARKERS } from "../common/markers.js";
import { documents, themeOf } from "../common/store.js";

// Up to this many selected points are drawn large and ringed, if they are the fewer.
const FEW = 1000;
const SHAPE_RADIUS = 5;
const SMALLEST_SHAPE = 1.7;
const PATHS = Object.fromEntries(Object.entries(MARKERS).map(([name, d]) => [name, new Path2D(d)]));

/**
 * Choose the points in view, at most `maxDrawn`. Rows are stored so that any first few are a
 * sample of all. The selected come first, but leave a quarter for the others around them.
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

  const roomy = 0.22 * Math.sqrt((view.width * view.height) / (selected.length + others.length));
  const usual = Math.min(Math.max(roomy, 0.9), 5);
  const standsOut = selected.length <= Math.min(others.length, FEW);
  const large = Math.max(usual, selected.length > FEW / 10 ? 3.3 : 4.2);
  const point = (radius, hasShare) => (row) => {
    const [across, down] = view.toPixels(x[row], y[row]);
    const share = hasShare ? Math.max(documents.strength[row], 0.1) / 0.6 : 1;
    return { row, x: across, y: down, radius: radius * Math.sqrt(share) };
  };
  return {
    standsOut,
    selected: selected.map(standsOut ? point(large, false) : point(usual, documents.isShare)),
    others: others.map(point(Math.min(usual, 2), false)),
  };
}

export function paintOthers(context, points) {
  context.fillStyle = "#d5d9df";
  for (const { x, y, radius } of points) {
    context.fillRect(x - 0.8 * radius, y - 0.8 * radius, 1.6 * radius, 1.6 * radius);
  }
}

export function paintPoints(context, points, isRinged) {
  const { a: density } = context.getTransform();
  context.save();
  context.globalAlpha = isRinged ? 1 : 0.8;
  context.strokeStyle = "#141a23";
  for (const { row, x, y, radius } of points) {
    const { color, marker } = themeOf(row);
    context.fillStyle = color;
    // No one can tell the shape of a speck, and a square is many times quicker.
    if (radius < SMALLEST_SHAPE) {
      context.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
      continue;
    }
    const scale = (density * radius) / SHAPE_RADIUS;
    context.setTransform(scale, 0, 0, scale, density * x, density * y);
    context.fill(PATHS[marker]);
    if (isRinged) context.stroke(PATHS[marker]);
    context.setTransform(density, 0, 0, density, 0, 0);
  }
  context.restore();
}

/** Give the point nearest to a pixel, within `reach` of its edge; of equals, the one on top. */
export function pointAt(points, [x, y], reach) {
  let [nearest, least] = [undefined, Infinity];
  for (const point of points) {
    const distance = Math.hypot(point.x - x, point.y - y);
    if (distance <= least && distance <= point.radius + reach) [nearest, least] = [point, distance];
  }
  return nearest;
}
