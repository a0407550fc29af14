// One scatter plot of the documents, with its labels and its handling of clicks.

import { choose } from "../common/address.js";
import { CanvasMap, renderStaticMap, strokeOutline } from "../common/canvas.js";
import { element } from "../common/dom.js";
import { entry } from "../common/entry.js";
import { labelAt, paintLabels, placeLabels } from "../common/labels.js";
import { documents, themes } from "../common/store.js";
import { showTooltip } from "../common/tooltip.js";
import { findAnchors } from "./anchors.js";
import { wordList } from "./cards.js";
import { isChosen, pickGroup } from "./groups.js";
import { paintOthers, paintPoints, pointAt, pointsInView } from "./points.js";
import { chooseRegion, chosenRegion } from "./region.js";
import { getSearchTerms } from "./search.js";
import { selection } from "./selection.js";
import { pickedRow } from "./texts.js";

// Parents are labelled only below this zoom factor.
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

  renderStatic(width, height) {
    return renderStaticMap(this.bounds, width, height, (context, view) =>
      this.paint(context, view),
    );
  }

  candidateLabels(selected, view, isHighlighted) {
    if (this.anchoredSelection !== selected) this.anchors = findAnchors(this.layout, selected.rows);
    this.anchoredSelection = selected;
    const withParents = selected.isAll && view.zoom < PARENT_ZOOM;
    const isLarge = themes.length <= FEW_THEMES && view.width > 450;
    return this.anchors
      .filter(({ group }) => withParents || group.level === "theme")
      .map(({ group, at }) => {
        const [x, y] = view.toPixels(...at);
        const isBold = group.level === "parent" || isLarge || isChosen(group);
        const offsets = isHighlighted ? [7, 15, 26] : isBold ? [4] : [];
        const size = isBold ? 12.5 : 11;
        return { group, text: group.name, x, y, size, isBold, offsets, isChosen: isChosen(group) };
      });
  }

  paint(context, view) {
    const selected = selection();
    const points = pointsInView(this.layout, view, selected.mask);
    const { isHighlighted } = points;
    const boxes = (isHighlighted ? points.selected : []).map(({ x, y }) => ({
      x,
      y,
      width: 9,
      height: 9,
    }));
    const wanted = this.candidateLabels(selected, view, isHighlighted);
    const labels = placeLabels(context, view, wanted, selected.isAll ? 9 : 4, boxes);

    paintOthers(context, points.others);
    const region = chosenRegion();
    if (region?.layout === this.layout) {
      strokeOutline(
        context,
        region.corners.map((corner) => view.toPixels(...corner)),
      );
    }
    paintPoints(context, points.selected, isHighlighted);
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
    else showTooltip(hit && [entry(hit.row, { getSearchTerms })], event);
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
