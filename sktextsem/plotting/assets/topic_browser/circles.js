// The map of topics. Each topic has an outlined circle of fixed size, which is the click target,
// and a filled disc. When a word is chosen or hovered, the discs are resized to show each topic's
// share of that word.

import { CanvasMap, renderStaticMap } from "../common/canvas.js";
import { content } from "../common/content.js";
import { byId, note } from "../common/dom.js";
import {
  labelAt,
  labelAtPixel,
  labelsAround,
  measureLabel,
  paintLabels,
  placeLabels,
} from "../common/labels.js";
import { themeTag } from "../common/markers.js";
import { showTooltip } from "../common/tooltip.js";
import { bySize, chooseTopic, chosenTerm, chosenTopic, shareNote, topics } from "./choice.js";
import { getTermTopics } from "./word_uses.js";

const [largest] = bySize;
// Capped, because a word that only one topic uses would otherwise get a disc as large as the map.
const WORD_RADIUS = Math.min(largest.radius / Math.sqrt(largest.share), 0.1);
const BOUNDS = [
  Math.min(...topics.map(({ x, radius }) => x - radius)),
  Math.min(...topics.map(({ y, radius }) => y - radius)),
  Math.max(...topics.map(({ x, radius }) => x + radius)),
  Math.max(...topics.map(({ y, radius }) => y + radius)),
];

const FEW_TOPICS = 30;

let hoveredTerm = null;
let labels = [];
let followedTopic = null;

const shownTerm = () => hoveredTerm ?? chosenTerm();

function discs() {
  if (shownTerm() === null) return bySize.map((topic) => ({ topic, radius: topic.radius }));
  return getTermTopics(shownTerm()).items.map(({ topic, share }) => ({
    topic,
    radius: WORD_RADIUS * Math.sqrt(share),
  }));
}

function placeNames(context, view, shown, current) {
  const named = new Set([current, ...shown.map(({ topic }) => topic)].filter(Boolean));
  const isFew = named.size <= FEW_TOPICS;
  const positions = [...named].map((topic) => {
    const [x, y] = view.toPixels(topic.x, topic.y);
    if (x < 0 || x > view.width || y < 0 || y > view.height) return [];
    const isBold = topic === current;
    const label = measureLabel(context, {
      topic,
      text: topic.name,
      size: isBold ? 12 : 11,
      isBold,
    });
    return [labelAtPixel(label, view, x, y), ...(isFew ? labelsAround(label, view, x, y, 6) : [])];
  });
  return placeLabels(positions, isFew ? 3 : 8);
}

function paint(context, view) {
  const circle = ({ x, y }, radius, style) => {
    context.beginPath();
    context.arc(...view.toPixels(x, y), Math.max(radius * view.scale, 1.5), 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: "transparent", lineWidth: 1 }, style);
    context.fill();
    context.stroke();
  };
  const [shown, current] = [discs(), chosenTopic()];
  const placed = placeNames(context, view, shown, current);
  const named = new Set(placed.map(({ topic }) => topic));
  for (const topic of topics) circle(topic, topic.radius, { strokeStyle: "#c3c9d2" });
  // Unlabelled circles are paler, to make clear which circle a label belongs to.
  for (const { topic, radius } of shown) {
    const [fill, line] = named.has(topic) ? ["99", "ff"] : ["2e", "66"];
    circle(topic, radius, { fillStyle: topic.color + fill, strokeStyle: topic.color + line });
  }
  if (current) circle(current, current.radius, { strokeStyle: "#141a23", lineWidth: 3 });
  paintLabels(context, placed);
  return placed;
}

/**
 * Find the topic at a pixel. Try the labels first, since they are drawn on top, then the circles
 * and the discs, and then the nearest circle if it is close.
 */
function topicAt(pixel) {
  const label = labelAt(labels, pixel);
  if (label) return label.topic;
  const { view } = map;
  const gap = (topic, radius) => {
    const [x, y] = view.toPixels(topic.x, topic.y);
    return Math.hypot(x - pixel[0], y - pixel[1]) - radius * view.scale;
  };
  const nearest = topics.reduce((a, b) => (gap(b, b.radius) < gap(a, a.radius) ? b : a));
  if (gap(nearest, nearest.radius) <= 1.5) return nearest;
  const covering = discs().findLast(({ topic, radius }) => gap(topic, radius) <= 0);
  return covering?.topic ?? (gap(nearest, nearest.radius) < 12 ? nearest : null);
}

const map = new CanvasMap(
  "zoom",
  "Map of the topics. The arrow keys move it, plus and minus zoom, and Enter opens the topic " +
    "in its middle. The list of topics has them all.",
  BOUNDS,
  {
    paint(context, view) {
      labels = paint(context, view);
    },
    onTap(pixel) {
      const topic = topicAt(pixel);
      if (topic) chooseTopic(topic);
    },
    onHover(pixel, event) {
      const topic = pixel && topicAt(pixel);
      map.canvas.style.cursor = topic ? "pointer" : "";
      showTooltip(topic && [themeTag(topic), note(shareNote(topic))], event);
    },
  },
);
byId("map").prepend(map.node);

export const mapNote = () =>
  `Area is a topic's share of ${shownTerm() === null ? `the ${content.shareOf}` : "this word"}. ` +
  "Near topics use similar words.";

export const renderStaticCircles = (width, height) => renderStaticMap(BOUNDS, width, height, paint);

/** Bring a newly chosen topic into view. A URL has its own zoom, which is left as it is. */
export function followTopic(isRestored) {
  const topic = chosenTopic();
  if (topic && topic !== followedTopic && !isRestored) {
    const { x, y, radius } = topic;
    map.reveal([x - radius, y - radius, x + radius, y + radius]);
  }
  followedTopic = topic;
}

/** Redraw the map, for the hovered term if there is one. */
export function showCircles(term = null) {
  hoveredTerm = term;
  byId("map-note").textContent = `${mapNote()} Zoom in for more names.`;
  map.redraw();
}
