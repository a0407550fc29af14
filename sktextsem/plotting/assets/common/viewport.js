// The visible part of a map, and conversion between map coordinates and pixels.

const MARGIN = 20;
const MAX_ZOOM = 200;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  /** `bounds` is the [left, bottom, right, top] of the whole map. */
  constructor(bounds, width = 0, height = 0) {
    Object.assign(this, { bounds, width, height });
    this.reset();
  }

  reset() {
    const [left, bottom, right, top] = this.bounds;
    Object.assign(this, { zoom: 1, x: (left + right) / 2, y: (bottom + top) / 2 });
  }

  /** Describe the zoom and the centre for the URL. The whole map is "". */
  toString() {
    const numbers = [this.zoom, this.x, this.y].map((number) => Number(number.toPrecision(6)));
    return this.zoom === 1 ? "" : numbers.join("_");
  }

  /** Restore a view from `toString`. Anything else gives the whole map. */
  restore(text) {
    const [zoom, x, y] = text.split("_").map(Number);
    if (!(zoom > 1 && Number.isFinite(x + y))) return this.reset();
    Object.assign(this, { zoom: Math.min(zoom, MAX_ZOOM), x, y });
    this.moveBy(0, 0);
  }

  /** Move to a [left, bottom, right, top] unless it is in view, and zoom out until it fits. */
  reveal([left, bottom, right, top]) {
    const [x0, y0, x1, y1] = this.window;
    if (left >= x0 && bottom >= y0 && right <= x1 && top <= y1) return;
    const factor = 0.8 * Math.min((x1 - x0) / (right - left), (y1 - y0) / (top - bottom));
    Object.assign(this, { x: (left + right) / 2, y: (bottom + top) / 2 });
    this.zoomBy(Math.min(factor, 1));
  }

  /** Pixels per map unit. */
  get scale() {
    const [left, bottom, right, top] = this.bounds;
    const scaleX = (this.width - 2 * MARGIN) / (right - left || 1);
    const scaleY = (this.height - 2 * MARGIN) / (top - bottom || 1);
    return this.zoom * Math.max(Math.min(scaleX, scaleY), 1e-6);
  }

  toPixels(x, y) {
    const { scale } = this;
    return [this.width / 2 + (x - this.x) * scale, this.height / 2 - (y - this.y) * scale];
  }

  fromPixels(x, y) {
    const { scale } = this;
    return [this.x + (x - this.width / 2) / scale, this.y - (y - this.height / 2) / scale];
  }

  /** The [left, bottom, right, top] of the visible part. */
  get window() {
    return [...this.fromPixels(0, this.height), ...this.fromPixels(this.width, 0)];
  }

  moveBy(dx, dy) {
    const [left, bottom, right, top] = this.bounds;
    const { scale } = this;
    this.x = clamp(this.x - dx / scale, left, right);
    this.y = clamp(this.y + dy / scale, bottom, top);
  }

  /** Zoom around a pixel, by default the centre. */
  zoomBy(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const anchor = this.fromPixels(x, y);
    this.zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    const [movedX, movedY] = this.toPixels(...anchor);
    if (this.zoom === 1) this.reset();
    else this.moveBy(x - movedX, y - movedY);
  }
}
