// Mouse, touch and keyboard input on a map.

const DRAG_PIXELS = 6;
const STEP_PIXELS = 60;
const WHEEL_PAUSE_MS = 150;
export const ZOOM_STEP = 1.6;

const corners = ([x0, y0], [x1, y1]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function eventPixel(event, canvas) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * Return the tool for a drag. A touch has none, and scrolls the page, unless the reader has
 * selected a tool.
 */
function activeTool(event, map) {
  if (map.tool || event.pointerType !== "mouse") return map.tool;
  return map.onOutline ? "draw" : "move";
}

function listenToPointer(map) {
  const { canvas, view } = map;
  let drag = null;
  let wasDragged = false;

  canvas.onpointerdown = (event) => {
    if (event.button || !event.isPrimary) return;
    const tool = activeTool(event, map);
    wasDragged = false;
    drag = tool && { tool, path: [eventPixel(event, canvas)], isBox: event.shiftKey };
    if (drag) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const pixel = eventPixel(event, canvas);
    if (!drag && event.pointerType === "mouse") map.onHover(pixel, event);
    if (!drag || !event.isPrimary || distance(pixel, drag.path.at(-1)) < DRAG_PIXELS) return;
    const [last] = drag.path.slice(-1);
    wasDragged = true;
    drag.path.push(pixel);
    if (drag.tool === "move") view.moveBy(pixel[0] - last[0], pixel[1] - last[1]);
    else map.outline = drag.isBox ? corners(drag.path[0], pixel) : drag.path;
    map.onHover(null);
    map.redraw();
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    const { outline } = map;
    if (drag?.tool === "move" && wasDragged) map.saveView();
    drag = map.outline = null;
    if (!outline) return;
    if (event.type === "pointerup" && outline.length > 2) map.onOutline(outline);
    map.redraw();
  };
  canvas.onpointerleave = () => map.onHover(null);
  canvas.onclick = (event) => wasDragged || map.onTap(eventPixel(event, canvas), event);
}

function listenToWheel(map) {
  let timer;
  const zoom = (event) => {
    // Without Ctrl the wheel scrolls the page. A pinch on a touchpad also sets `ctrlKey`.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const delta = Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 40);
    map.view.zoomBy(Math.exp(-delta / 120), eventPixel(event, map.canvas));
    map.redraw();
    clearTimeout(timer);
    timer = setTimeout(() => map.saveView(), WHEEL_PAUSE_MS);
  };
  map.canvas.addEventListener("wheel", zoom, { passive: false });
}

function listenToKeys(map) {
  const { view } = map;
  const actions = {
    ArrowLeft: () => view.moveBy(STEP_PIXELS, 0),
    ArrowRight: () => view.moveBy(-STEP_PIXELS, 0),
    ArrowUp: () => view.moveBy(0, STEP_PIXELS),
    ArrowDown: () => view.moveBy(0, -STEP_PIXELS),
    "+": () => view.zoomBy(ZOOM_STEP),
    "=": () => view.zoomBy(ZOOM_STEP),
    "-": () => view.zoomBy(1 / ZOOM_STEP),
    0: () => view.reset(),
    Enter: () =>
      map.onOutline
        ? map.onOutline(corners([0, 0], [view.width, view.height]))
        : map.onTap([view.width / 2, view.height / 2], {}),
  };
  map.canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
    map.saveView();
  };
}

export function listen(map) {
  listenToPointer(map);
  listenToWheel(map);
  listenToKeys(map);
}
