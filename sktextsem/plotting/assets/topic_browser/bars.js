// The bar chart of a topic's most relevant terms or, with no topic chosen, the most salient terms.

import { choose } from "../common/address.js";
import { content } from "../common/content.js";
import { button, byId, element, isolated, setChildren } from "../common/dom.js";
import { whole } from "../common/format.js";
import { themeTag } from "../common/markers.js";
import { jumpTo, phone } from "../common/shell.js";
import { chooseTerm, chosenTerm, chosenTopic, chosenWeight, shareNote, terms } from "./choice.js";
import { showCircles } from "./circles.js";

const slider = byId("relevance");
let shownTopic = null;

/** Rank a topic's candidates by relevance (Sievert and Shirley, 2014). */
export function relevantTerms({ index }, weight) {
  const { terms: candidates, counts, logProbability, logLift } = terms.topics[index];
  return candidates
    .map((term, i) => ({
      term,
      count: counts[i],
      relevance: weight * logProbability[i] + (1 - weight) * logLift[i],
    }))
    .sort((a, b) => b.relevance - a.relevance)
    .slice(0, content.nWords);
}

function pick(term) {
  chooseTerm(term === chosenTerm() ? null : term);
  if (phone.matches && chosenTerm() !== null) jumpTo("topics");
}

function termBar({ term, count }, longest, color, isChosen) {
  const total = terms.totals[term];
  const amount = (value) => (value < 9.95 ? value.toFixed(1) : whole(value));
  const bar = (value, style) =>
    element("span", { style: `width: ${(100 * value) / longest}%; ${style}` });
  return button(
    term,
    {
      class: "term",
      "aria-pressed": isChosen,
      onclick: () => pick(term),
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
  const longest = Math.max(...shown.map(({ term }) => terms.totals[term]));
  const current = chosenTerm();
  return shown.map((one) => termBar(one, longest, topic?.color, one.term === current));
}

export const barsNote = (topic) =>
  topic
    ? `${shareNote(topic)}. Bars show a word's expected count in this topic and in all topics.`
    : "Bars show a word's expected count in all documents.";

export function showBars(weight = chosenWeight()) {
  const topic = chosenTopic();
  setChildren(byId("heading"), topic ? themeTag(topic) : "Words that tell topics apart");
  slider.value = weight;
  byId("slider").hidden = !topic;
  byId("weight").textContent = `λ = ${weight.toFixed(2)}`;
  byId("key").textContent = `${barsNote(topic)} Click a word for its topics.`;
  setChildren(byId("terms"), termBars(topic, weight));
  if (topic !== shownTopic) byId("terms").scrollTop = 0;
  shownTopic = topic;
}

// Browsers limit how often the URL may change, so it is updated only when the slider is released.
slider.oninput = () => showBars(slider.valueAsNumber);
slider.onchange = () => choose({ relevance: slider.value });
