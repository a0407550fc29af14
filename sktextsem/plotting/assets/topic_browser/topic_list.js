// The list of topics, by size or by their shares of the chosen word.

import { content } from "../common/content.js";
import { button, byId, element, setChildren } from "../common/dom.js";
import { percent } from "../common/format.js";
import { themeTag } from "../common/markers.js";
import { chip, jumpTo, phone } from "../common/shell.js";
import { chooseTerm, chooseTopic, chosenTerm, chosenTopic, listedTopics, terms } from "./choice.js";

const list = byId("topic-list");
let listedTerm = null;

function pick(topic) {
  chooseTopic(topic === chosenTopic() ? null : topic);
  if (phone.matches && chosenTopic()) jumpTo("words");
}

export function topicItems() {
  const listed = listedTopics();
  const current = chosenTopic();
  const items = listed.map(({ topic, share }) => {
    const attributes = {
      class: "row",
      style: `--size: ${(100 * share) / listed[0].share}%`,
      "aria-pressed": topic === current,
      onclick: () => pick(topic),
    };
    const size = element("span", { class: "number" }, percent(share));
    return element("li", {}, button(topic.id, attributes, themeTag(topic), size));
  });
  const rest =
    chosenTerm() === null
      ? content.outlierShare
      : 1 - listed.reduce((sum, { share }) => sum + share, 0);
  const aboutRest =
    chosenTerm() === null
      ? `${percent(rest)} of the documents have no topic.`
      : `Other topics have ${percent(rest)} of this word's occurrences.`;
  const remark = listed.length
    ? rest >= 0.01 && aboutRest
    : "No topic has this word in these documents.";
  return [...items, remark && element("li", { class: "empty note" }, remark)];
}

function revealChosen() {
  const row = list.querySelector('[aria-pressed="true"]');
  if (!row) return;
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
}

export function showTopics() {
  const term = chosenTerm();
  byId("list-heading").textContent = term === null ? "Topics" : "Topics of";
  setChildren(byId("chips"), term !== null && chip(terms.words[term], () => chooseTerm(null)));
  setChildren(list, topicItems());
  if (term === listedTerm) revealChosen();
  else list.scrollTop = 0;
  listedTerm = term;
}

/** Choose the next or previous topic. The cycle includes the overview, with no topic chosen. */
function step(by) {
  const cycle = [null, ...listedTopics().map(({ topic }) => topic)];
  chooseTopic(cycle.at((Math.max(cycle.indexOf(chosenTopic()), 0) + by) % cycle.length));
}

byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
