// Greedy placement of labels on a map, without overlaps or truncation.

const FAMILY = getComputedStyle(document.body).fontFamily;
const LINE_CHARACTERS = 18;
const LINE_HEIGHT = 1.15;
const measured = new Map();

function wrapLines(text) {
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
    const lines = wrapLines(text);
    const width = Math.max(...lines.map((line) => context.measureText(line).width));
    measured.set(key, { font, lines, width, height: lines.length * size * LINE_HEIGHT });
  }
  return measured.get(key);
}

const overlaps = (a, b, gap) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 + gap &&
  Math.abs(a.y - b.y) < (a.height + b.height) / 2 + gap;

/** List a label's possible positions: on its point, then on each side at each of `offsets`. */
function candidatePositions(label, view) {
  const { x, y, width, height, offsets } = label;
  const shifts = offsets.flatMap((offset) => [
    [0, -height / 2 - offset],
    [0, height / 2 + offset],
    [width / 2 + offset, 0],
    [-width / 2 - offset, 0],
  ]);
  const clamp = (value, size, extent) =>
    Math.max(Math.min(value, extent - size / 2 - 2), size / 2 + 2);
  return [[0, 0], ...shifts].map(([dx, dy]) => ({
    ...label,
    x: clamp(x + dx, width, view.width),
    y: clamp(y + dy, height, view.height),
  }));
}

/**
 * Place labels, each a {text, x, y, size, isBold, offsets}, in order. Skip a label if every one of
 * its positions is within `gap` of an earlier label or covers one of the boxes in `obstacles`.
 * A label with `isChosen` may cover obstacles if it has no other position.
 */
export function placeLabels(context, view, labels, gap, obstacles = []) {
  const placed = [];
  const isApart = (box) => !placed.some((other) => overlaps(box, other, gap));
  const isFree = (box) => isApart(box) && !obstacles.some((other) => overlaps(box, other, 0));
  for (const label of labels) {
    if (label.x < 0 || label.x > view.width || label.y < 0 || label.y > view.height) continue;
    const positions = candidatePositions({ ...label, ...measure(context, label) }, view);
    const position = positions.find(isFree) ?? (label.isChosen && positions.find(isApart));
    if (position) placed.push(position);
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
  placed.find((label) => overlaps(label, { x, y, width: 0, height: 0 }, 0));
