// The printed version: the map, then the chosen topic or else the list of topics, then the texts.

import { element, note } from "../common/dom.js";
import { whole } from "../common/format.js";
import { themeTag } from "../common/markers.js";
import { barsNote, termBars } from "./bars.js";
import { chosenTerm, chosenTopic, chosenWeight } from "./choice.js";
import { mapNote, renderStaticCircles } from "./circles.js";
import { matchingRows } from "./matches.js";
import { entryMaker, findTexts } from "./texts.js";
import { findTopics, topicRow } from "./topic_list.js";

const MAX_PRINTED = 50;

function topicList() {
  const { heading, items, remark } = findTopics();
  const rows = items.map((item) => element("li", {}, topicRow(item, Infinity)));
  return [
    element("h2", {}, heading),
    element("ul", { class: "halves" }, rows),
    remark && note(remark),
  ];
}

const topicWords = (topic, weight) =>
  element(
    "figure",
    {},
    element("h2", {}, themeTag(topic)),
    note(`${barsNote(topic)} Words are ranked at λ = ${weight.toFixed(2)}.`),
    element("div", { class: "terms" }, termBars(topic, weight)),
  );

function textList() {
  const { heading, rows, nFirst = MAX_PRINTED } = findTexts();
  const printed = [...rows.slice(0, nFirst)];
  return (
    printed.length > 0 && [
      element("h2", {}, heading),
      printed.length < rows.length && note(`The first ${printed.length} of ${whole(rows.length)}.`),
      element("ol", {}, printed.map(entryMaker({ isPrinted: true }))),
    ]
  );
}

export function makePrintout() {
  const topic = chosenTopic();
  const isNarrowed = chosenTerm() !== null || matchingRows() !== null;
  return [
    element("figure", {}, renderStaticCircles(720, 520), note(mapNote())),
    (isNarrowed || !topic) && topicList(),
    topic && topicWords(topic, chosenWeight()),
    (isNarrowed || topic) && textList(),
  ];
}
