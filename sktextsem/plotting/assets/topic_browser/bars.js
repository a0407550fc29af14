// The bar chart of a topic's most relevant terms or, with no topic chosen, the most salient terms.

import { button, byId, element, isolated, setChildren } from "../common/dom.js";
import { whole } from "../common/format.js";
import { themeTag } from "../common/markers.js";
import { adjust } from "../common/state.js";
import {
  chooseTerm,
  chosenTerm,
  chosenTopic,
  chosenWeight,
  relevantTerms,
  shareNote,
  terms,
} from "./choice.js";
import { showCircles } from "./circles.js";

// A bar for the corpus is cut at this many times the longest bar for the topic.
const MAX_SCALE = 1.5;

const slider = byId("relevance");
let shownTopic = null;

function termBar({ term, count }, longest, color, isChosen) {
  const total = terms.totals[term];
  const amount = (value) => (value < 9.95 ? value.toFixed(1) : whole(value));
  const bar = (value, style) =>
    element("span", {
      class: value > longest ? "cut" : null,
      style: `width: ${Math.min((100 * value) / longest, 100)}%; ${style}`,
    });
  return button(
    term,
    {
      class: "term",
      "aria-pressed": isChosen,
      onclick: () => chooseTerm(isChosen ? null : term),
      onpointermove: ({ pointerType }) => pointerType === "mouse" && showCircles(term),
      onpointerleave: () => showCircles(),
    },
    element("span", { class: "word" }, isolated(terms.words[term])),
    element("span", { class: "bars" }, bar(total, ""), color && bar(count, `background: ${color}`)),
    element("span", { class: "number note" }, color && `${amount(count)} of `, amount(total)),
  );
}

export function termBars(topic, weight) {
  const shown = topic ? relevantTerms(topic, weight) : terms.salient.map((term) => ({ term }));
  const most = (amount) => Math.max(...shown.map(amount));
  // One word that is common in the corpus must not shrink all the topic's bars to hairlines.
  const limit = topic ? MAX_SCALE * most(({ count }) => count) : Infinity;
  const longest = Math.min(
    most(({ term }) => terms.totals[term]),
    limit,
  );
  const current = chosenTerm();
  return shown.map((one) => termBar(one, longest, topic?.color, one.term === current));
}

export const barsNote = (topic) =>
  topic
    ? `${shareNote(topic)}. Bars show a word's expected count in this topic and in all topics.`
    : "Bars show a word's expected count in all texts.";

export function showBars(weight = chosenWeight()) {
  const topic = chosenTopic();
  setChildren(byId("heading"), topic ? themeTag(topic) : "Words that tell topics apart");
  slider.value = weight;
  byId("slider").hidden = !topic;
  byId("weight").textContent = `λ = ${weight.toFixed(2)}`;
  byId("key").textContent = `${barsNote(topic)} Click a word for its topics and texts.`;
  setChildren(byId("terms"), termBars(topic, weight));
  if (topic !== shownTopic) byId("terms").scrollTop = 0;
  shownTopic = topic;
}

// A change of state redraws every pane, so it waits until the slider is released.
slider.oninput = () => showBars(slider.valueAsNumber);
slider.onchange = () => adjust({ relevance: slider.value });
