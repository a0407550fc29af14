// One scatter plot of the documents, with its labels and its handling of clicks.

import { CanvasMap, renderStaticMap, strokeOutline } from "../common/canvas.js";
import { element } from "../common/dom.js";
import { labelAt, paintLabels } from "../common/labels.js";
import { choose } from "../common/state.js";
import { documents } from "../common/store.js";
import { showTooltip } from "../common/tooltip.js";
import { pickGroup } from "./groups.js";
import { placeNames } from "./map_labels.js";
import { paintOthers, paintPoints, pointAt, pointsInView } from "./points.js";
import { chooseRegion, chosenRegion } from "./region.js";
import { selection } from "./selection.js";
import { entryMaker, pickedRow } from "./texts.js";
import { wordList } from "./theme_table.js";

// A selection is brought into view without this share of its points at each edge, which are often
// far from the rest.
const STRAY_SHARE = 0.15;

export class Scatter {
  scene = { selected: [], others: [], labels: [] };

  constructor(layout) {
    const end = (values) => values.reduce((a, b) => Math.max(a, b), 0);
    const [right, top] = [end(layout.x), end(layout.y)];
    this.layout = layout;
    this.bounds = [0, 0, right, top];
    const label =
      `${layout.name} map of the texts. The arrow keys move it, plus and minus zoom, ` +
      "and Enter selects what is in view.";
    this.map = new CanvasMap(`zoom.${layout.method}`, label, this.bounds, {
      paint: (context, view) => {
        this.scene = this.paint(context, view);
      },
      onTap: (pixel, event) => this.tap(pixel, event),
      onHover: (pixel, event) => this.hover(pixel, event),
      onOutline: (pixels) => this.outline(pixels),
    });
  }

  renderStatic(width, height) {
    return renderStaticMap(this.bounds, width, height, (context, view) =>
      this.paint(context, view),
    );
  }

  /** Bring most of the points of some rows into view. */
  reveal(rows) {
    const placed = rows.filter((row) => row < this.layout.x.length);
    if (!placed.length) return;
    const nStrays = Math.floor(STRAY_SHARE * placed.length);
    const [xs, ys] = [this.layout.x, this.layout.y].map((axis) =>
      placed.map((row) => axis[row]).sort(),
    );
    this.map.reveal([xs[nStrays], ys[nStrays], xs.at(-1 - nStrays), ys.at(-1 - nStrays)]);
  }

  paint(context, view) {
    const selected = selection();
    const points = pointsInView(this.layout, view, selected.mask);
    const labels = placeNames(context, view, points, selected.isAll);
    paintOthers(context, points.others);
    const region = chosenRegion();
    if (region?.layout === this.layout) {
      strokeOutline(
        context,
        region.corners.map((corner) => view.toPixels(...corner)),
      );
    }
    paintPoints(context, points.selected, points.isHighlighted);
    paintLabels(context, labels);
    this.paintPicked(context, view);
    return { ...points, labels };
  }

  paintPicked(context, view) {
    const row = pickedRow();
    if (row < 0 || row >= this.layout.x.length) return;
    const [x, y] = view.toPixels(this.layout.x[row], this.layout.y[row]);
    context.beginPath();
    context.arc(x, y, 11, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: "#ffe08a", strokeStyle: "#141a23", lineWidth: 1.5 });
    context.fill();
    context.stroke();
    paintPoints(context, [{ row, x, y, radius: 5 }], true);
  }

  /** Find the label or the point at a pixel. Selected points take priority over the others. */
  hitTest(pixel, event) {
    const { selected, others, labels, isHighlighted } = this.scene;
    const tolerance = event.pointerType === "touch" ? 14 : 4;
    const [label, point] = [labelAt(labels, pixel), pointAt(selected, pixel, tolerance)];
    const isPointFirst = isHighlighted || (others.length > 0 && pointAt(selected, pixel, 0));
    return (
      (isPointFirst ? (point ?? label) : (label ?? point)) ?? pointAt(others, pixel, tolerance)
    );
  }

  tap(pixel, event) {
    const hit = this.hitTest(pixel, event);
    if (hit?.group) pickGroup(hit.group, event);
    else choose({ doc: hit ? documents.position[hit.row] : "" });
    showTooltip(null);
  }

  hover(pixel, event) {
    const hit = pixel && this.hitTest(pixel, event);
    this.map.canvas.style.cursor = hit ? "pointer" : "";
    if (hit?.group) showTooltip([element("b", {}, hit.text), wordList(hit.group)], event);
    else showTooltip(hit && [entryMaker()(hit.row)], event);
  }

  outline(pixels) {
    // Release the tool, so that a touch scrolls the page again.
    this.map.pressTool(null);
    chooseRegion(
      this.layout,
      pixels.map((pixel) => this.map.view.fromPixels(...pixel)),
    );
  }
}
