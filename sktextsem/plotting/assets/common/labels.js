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

/** Add the font, the lines, the width and the height to a {text, size, isBold}. */
export function measureLabel(context, label) {
  const { text, size, isBold } = label;
  const font = `${isBold ? 700 : 500} ${size}px ${FAMILY}`;
  const key = `${font} ${text}`;
  if (!measured.has(key)) {
    context.font = font;
    const lines = wrapLines(text);
    const width = Math.max(...lines.map((line) => context.measureText(line).width));
    measured.set(key, { font, lines, width, height: lines.length * size * LINE_HEIGHT });
  }
  return { ...label, ...measured.get(key) };
}

const overlaps = (a, b, gap) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 + gap &&
  Math.abs(a.y - b.y) < (a.height + b.height) / 2 + gap;

/** Return the position of a label centred on a pixel, or as near to it as keeps it in view. */
export function labelAtPixel(label, view, x, y) {
  const clamp = (value, size, extent) =>
    Math.max(Math.min(value, extent - size / 2 - 2), size / 2 + 2);
  const { width, height } = label;
  return { label, width, height, x: clamp(x, width, view.width), y: clamp(y, height, view.height) };
}

/** List the positions of a label on each side of a pixel, at a distance of `offset`. */
export function labelsAround(label, view, x, y, offset) {
  const [dx, dy] = [label.width / 2 + offset, label.height / 2 + offset];
  const shifts = [
    [0, -dy],
    [0, dy],
    [dx, 0],
    [-dx, 0],
  ];
  return shifts.map(([across, down]) => labelAtPixel(label, view, x + across, y + down));
}

/** Take each label's first position that is at least `gap` from those of the earlier labels. */
export function placeLabels(positionsByLabel, gap) {
  const placed = [];
  for (const positions of positionsByLabel) {
    const position = positions.find((box) => !placed.some((other) => overlaps(box, other, gap)));
    if (position) placed.push({ ...position.label, x: position.x, y: position.y });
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
