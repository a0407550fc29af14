// A zoomable map on a canvas, with its toolbar. The page supplies the function that paints it.

import { button, element } from "./dom.js";
import { listen, ZOOM_STEP } from "./gestures.js";
import { adjust, amend, chosen } from "./state.js";
import { Viewport } from "./viewport.js";

/** Clear a canvas and resize it to a view. Return a context that draws in CSS pixels. */
function resetCanvas(canvas, { width, height }, pixelRatio) {
  canvas.width = Math.round(width * pixelRatio);
  canvas.height = Math.round(height * pixelRatio);
  const context = canvas.getContext("2d");
  context.scale(pixelRatio, pixelRatio);
  return context;
}

export function strokeOutline(context, pixels) {
  context.save();
  context.beginPath();
  for (const pixel of pixels) context.lineTo(...pixel);
  context.closePath();
  context.setLineDash([5, 4]);
  Object.assign(context, { lineWidth: 1.5, strokeStyle: "#0b5fa5", fillStyle: "#0b5fa50d" });
  context.fill();
  context.stroke();
  context.restore();
}

/** Paint a whole map on a new canvas, at a resolution for printing. */
export function renderStaticMap(bounds, width, height, paint) {
  const [canvas, view] = [element("canvas", {}), new Viewport(bounds, width, height)];
  paint(resetCanvas(canvas, view, 2.5), view);
  return canvas;
}

export class CanvasMap {
  tool = null;
  outline = null;
  isStale = false;
  savedView = "";
  areaToReveal = null;

  /**
   * The zoom is kept in the state under `name`. `handlers` has `paint(context, view)`,
   * `onTap(pixel, event)`, `onHover(pixel, event)` and, if the map supports lasso selection,
   * `onOutline(pixels)`.
   */
  constructor(name, label, bounds, handlers) {
    Object.assign(this, handlers, { name });
    this.view = new Viewport(bounds);
    this.canvas = element("canvas", { tabindex: 0, role: "application", "aria-label": label });
    this.node = element("div", { class: "map" }, this.canvas, this.makeTools());
    listen(this);
    new ResizeObserver(() => this.draw()).observe(this.node);
  }

  makeTools() {
    const tool = (name, label, hint) => {
      const onclick = () => this.pressTool(this.tool === name ? null : name);
      return button(name, { class: name, title: hint, "aria-pressed": false, onclick }, label);
    };
    const zoom = (label, hint, action) => {
      const onclick = () => {
        action();
        this.saveView();
      };
      return button(hint, { title: hint, "aria-label": hint, onclick }, label);
    };
    return element(
      "div",
      { class: "tools" },
      this.onOutline && tool("draw", "Draw", "Drag to draw around points"),
      tool("move", "Move", "Drag to move the map"),
      zoom("+", "Zoom in", () => this.view.zoomBy(ZOOM_STEP)),
      zoom("−", "Zoom out", () => this.view.zoomBy(1 / ZOOM_STEP)),
      zoom("Reset", "Reset the zoom", () => this.view.reset()),
    );
  }

  pressTool(name) {
    this.tool = name;
    this.node.dataset.tool = name ?? "";
    for (const tool of this.node.querySelectorAll("[aria-pressed]")) {
      tool.setAttribute("aria-pressed", tool.dataset.key === name);
    }
  }

  /** Store the zoom in the state, after the reader has changed it. */
  saveView(store = adjust) {
    this.savedView = String(this.view);
    this.view.restore(this.savedView); // rounds it, so that the URL gives exactly this picture
    store({ [this.name]: this.savedView });
  }

  /** Bring a [left, bottom, right, top] into view when the map is next drawn. */
  reveal(area) {
    this.areaToReveal = area;
    this.redraw();
  }

  /** Follow the state, unless that is unchanged and a gesture may be under way. */
  updateView() {
    if (chosen(this.name) !== this.savedView) {
      this.savedView = chosen(this.name);
      this.view.restore(this.savedView);
    }
    if (!this.areaToReveal) return;
    this.view.reveal(this.areaToReveal);
    this.areaToReveal = null;
    this.saveView(amend);
  }

  /** Schedule one draw for the next animation frame. */
  redraw() {
    if (!this.isStale) requestAnimationFrame(() => this.isStale && this.draw());
    this.isStale = true;
  }

  draw() {
    this.isStale = false;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    Object.assign(this.view, { width, height });
    this.updateView();
    const context = resetCanvas(this.canvas, this.view, devicePixelRatio);
    this.paint(context, this.view);
    if (this.outline) strokeOutline(context, this.outline);
  }
}
