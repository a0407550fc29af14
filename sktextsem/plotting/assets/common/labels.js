// Whole names on a map, as many as fit without touching.

const FAMILY = getComputedStyle(document.body).fontFamily;
const LINE_CHARACTERS = 18;
const LINE_HEIGHT = 1.15;
const measured = new Map();

function linesOf(text) {
  const lines = [];
  for (const word of text.split(/\s+/)) {
    const joined = `${lines.at(-1)} ${word}`;
    if (lines.length && joined.length <= LINE_CHARACTERS) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines;
}

function measure(context, { text, size, isBold }) {
  const font = `${isBold ? 700 : 500} ${size}px ${FAMILY}`;
  const key = `${font} ${text}`;
  if (!measured.has(key)) {
    context.font = font;
    const lines = linesOf(text);
    const width = Math.max(...lines.map((line) => context.measureText(line).width));
    measured.set(key, { font, lines, width, height: lines.length * size * LINE_HEIGHT });
  }
  return measured.get(key);
}

const touch = (a, b, gap) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 + gap &&
  Math.abs(a.y - b.y) < (a.height + b.height) / 2 + gap;

/** List the places that a label may take: on its point, then to each side at each of `reaches`. */
function placesOf(label, view) {
  const { x, y, width, height, reaches } = label;
  const shifts = reaches.flatMap((reach) => [
    [0, -height / 2 - reach],
    [0, height / 2 + reach],
    [width / 2 + reach, 0],
    [-width / 2 - reach, 0],
  ]);
  const within = (value, size, room) =>
    Math.max(Math.min(value, room - size / 2 - 2), size / 2 + 2);
  return [[0, 0], ...shifts].map(([across, down]) => ({
    ...label,
    x: within(x + across, width, view.width),
    y: within(y + down, height, view.height),
  }));
}

/**
 * Place labels of {text, x, y, size, isBold, reaches} in order, and leave out those that would come
 * within `gap` of an earlier one, or cover one of the boxes in `keptClear`.
 */
export function placeLabels(context, view, labels, gap, keptClear = []) {
  const placed = [];
  const isFree = (box) =>
    !placed.some((other) => touch(box, other, gap)) &&
    !keptClear.some((other) => touch(box, other, 0));
  for (const label of labels) {
    if (label.x < 0 || label.x > view.width || label.y < 0 || label.y > view.height) continue;
    const place = placesOf({ ...label, ...measure(context, label) }, view).find(isFree);
    if (place) placed.push(place);
  }
  return placed;
}

export function paintLabels(context, placed) {
  context.save();
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { lineWidth: 3.5, strokeStyle: "#ffffffe6", fillStyle: "#141a23" });
  for (const { font, lines, x, y, size } of placed) {
    context.font = font;
    lines.forEach((line, i) => {
      const at = [x, y + (i - (lines.length - 1) / 2) * size * LINE_HEIGHT];
      context.strokeText(line, ...at);
      context.fillText(line, ...at);
    });
  }
  context.restore();
}

export const labelAt = (placed, [x, y]) =>
  placed.find((label) => touch(label, { x, y, width: 0, height: 0 }, 0));
