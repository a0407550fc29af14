// One map of the documents.

import { choose } from "../common/address.js";
import { CanvasMap, stillMap, strokeOutline } from "../common/canvas.js";
import { element } from "../common/dom.js";
import { entry } from "../common/entry.js";
import { labelAt, paintLabels, placeLabels } from "../common/labels.js";
import { documents, themes } from "../common/store.js";
import { showTooltip } from "../common/tooltip.js";
import { anchorsOf } from "./anchors.js";
import { wordsOf } from "./cards.js";
import { pickGroup } from "./groups.js";
import { paintOthers, paintPoints, pointAt, pointsInView } from "./points.js";
import { chooseRegion, chosenRegion } from "./region.js";
import { termsOf } from "./search.js";
import { selection } from "./selection.js";
import { pickedRow } from "./texts.js";

// Past this zoom, the parents' names give way to those of their themes.
const PARENT_ZOOM = 1.5;
const FEW_THEMES = 30;

export class Scatter {
  scene = { selected: [], others: [], labels: [] };

  constructor(layout) {
    const end = (values) => values.reduce((a, b) => Math.max(a, b), 0);
    const [right, top] = [end(layout.x), end(layout.y)];
    this.layout = Object.assign(layout, { side: Math.max(right, top, 1) });
    this.bounds = [0, 0, right, top];
    const label =
      `${layout.name} map of the documents. The arrow keys move it, plus and minus zoom, ` +
      "and Enter selects what is in view.";
    this.map = new CanvasMap(label, this.bounds, {
      paint: (context, view) => {
        this.scene = this.paint(context, view);
      },
      onTap: (pixel, event) => this.tap(pixel, event),
      onHover: (pixel, event) => this.hover(pixel, event),
      onOutline: (pixels) => this.outline(pixels),
    });
  }

  still(width, height) {
    return stillMap(this.bounds, width, height, (context, view) => this.paint(context, view));
  }

  labelsFor(selected, view, standsOut) {
    if (this.anchored !== selected) this.anchors = anchorsOf(this.layout, selected.rows);
    this.anchored = selected;
    const withParents = selected.isAll && view.zoom < PARENT_ZOOM;
    const isLarge = themes.length <= FEW_THEMES && view.width > 450;
    return this.anchors
      .filter(({ group }) => withParents || group.level === "theme")
      .map(({ group, at }) => {
        const [x, y] = view.toPixels(...at);
        const isBold = group.level === "parent" || isLarge;
        const reaches = standsOut ? [7, 15, 26] : isBold ? [4] : [];
        return { group, text: group.name, x, y, size: isBold ? 12.5 : 11, isBold, reaches };
      });
  }

  paint(context, view) {
    const selected = selection();
    const points = pointsInView(this.layout, view, selected.mask);
    const { standsOut } = points;
    const boxes = (standsOut ? points.selected : []).map(({ x, y }) => ({
      x,
      y,
      width: 9,
      height: 9,
    }));
    const wanted = this.labelsFor(selected, view, standsOut);
    const labels = placeLabels(context, view, wanted, selected.isAll ? 9 : 4, boxes);

    paintOthers(context, points.others);
    const region = chosenRegion();
    if (region?.layout === this.layout) {
      strokeOutline(
        context,
        region.corners.map((corner) => view.toPixels(...corner)),
      );
    }
    paintPoints(context, points.selected, standsOut);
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

  /** Give the label or the point at a pixel. What is selected wins over what lies around it. */
  thingAt(pixel, event) {
    const { selected, others, labels, standsOut } = this.scene;
    const reach = event.pointerType === "touch" ? 14 : 4;
    const [label, point] = [labelAt(labels, pixel), pointAt(selected, pixel, reach)];
    const isPointFirst = standsOut || (others.length > 0 && pointAt(selected, pixel, 0));
    return (isPointFirst ? (point ?? label) : (label ?? point)) ?? pointAt(others, pixel, reach);
  }

  tap(pixel, event) {
    const thing = this.thingAt(pixel, event);
    if (thing?.group) pickGroup(thing.group, event);
    else choose({ doc: thing ? documents.position[thing.row] : "" });
    showTooltip(null);
  }

  hover(pixel, event) {
    const thing = pixel && this.thingAt(pixel, event);
    this.map.canvas.style.cursor = thing ? "pointer" : "";
    if (thing?.group) showTooltip([element("b", {}, thing.text), wordsOf(thing.group)], event);
    else showTooltip(thing && [entry(thing.row, { termsOf })], event);
  }

  outline(pixels) {
    // A finger goes back to scrolling.
    this.map.pressTool(null);
    chooseRegion(
      this.layout,
      pixels.map((pixel) => this.map.view.fromPixels(...pixel)),
    );
  }
}
