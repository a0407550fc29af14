// Lasso selection: a polygon on a map, and the documents inside it.

import { content } from "../common/content.js";
import { choose, chosen } from "../common/state.js";
import { nRows } from "../common/store.js";

const MAX_CORNERS = 60;

/** Return the chosen polygon as {layout, corners}, or null. */
export function chosenRegion() {
  const [method, ...numbers] = chosen("region").split("_");
  const layout = content.layouts.find((other) => other.method === method);
  if (!layout || numbers.length < 6) return null;
  const corner = (_, i) => [Number(numbers[2 * i]), Number(numbers[2 * i + 1])];
  return { layout, corners: Array.from({ length: numbers.length >> 1 }, corner) };
}

export function chooseRegion({ method }, corners) {
  const step = Math.ceil(corners.length / MAX_CORNERS);
  const kept = corners.filter((_, i) => i % step === 0);
  choose({ region: [method, ...kept.flat().map(Math.round)].join("_"), doc: "" });
}

/** Mark the rows inside the polygon, by ray casting (the even-odd rule). */
export function regionMask({ layout: { x, y }, corners }) {
  const mask = new Uint8Array(nRows);
  for (const [i, [x0, y0]] of corners.entries()) {
    const [x1, y1] = corners.at(i - 1);
    const [low, high, slope] = [Math.min(y0, y1), Math.max(y0, y1), (x1 - x0) / (y1 - y0)];
    for (let row = 0; row < x.length; row++) {
      const at = y[row];
      if (at >= low && at < high && x[row] < x0 + (at - y0) * slope) mask[row] ^= 1;
    }
  }
  return mask;
}
