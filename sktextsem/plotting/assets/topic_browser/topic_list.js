// The list of topics: by size, by their uses of the chosen word, or as they match the search.

import { content } from "../common/content.js";
import { button, byId, element, isolated, setChildren } from "../common/dom.js";
import { count, percent } from "../common/format.js";
import { listLimit } from "../common/list_limit.js";
import { themeTag } from "../common/markers.js";
import { chosen } from "../common/state.js";
import { maskedRows, passageStarts, passages, themes } from "../common/store.js";
import { bySize, chooseTopic, chosenTerm, chosenTopic, terms } from "./choice.js";
import { matchingRows, matchingTopics, searchedNoun, topWords } from "./matches.js";
import { getTermTopics } from "./word_uses.js";

const FIRST_TOPICS = 60;

const list = byId("topic-list");
let listed = { key: null, items: [] };

const wholeTopic = (topic) => ({
  topic,
  share: topic.share,
  detail: topic.size !== null && count(topic.size, "text"),
});

/** Count the marked rows that have each theme. */
function countByTheme(mask) {
  const counts = new Int32Array(themes.length);
  const lastCounted = new Int32Array(themes.length).fill(-1);
  for (const row of maskedRows(mask)) {
    for (let i = passageStarts[row]; i < passageStarts[row + 1]; i++) {
      const code = passages.codes[i];
      if (lastCounted[code] !== row) counts[code] += 1;
      lastCounted[code] = row;
    }
  }
  return counts;
}

function searchedTopics(mask) {
  const { byName, byWords } = matchingTopics();
  const counts = countByTheme(mask);
  const byTexts = bySize
    .filter(({ index }) => counts[index])
    .sort((a, b) => counts[b.index] - counts[a.index]);
  return [...new Set([...byName, ...byWords, ...byTexts])].map((topic) => ({
    ...wholeTopic(topic),
    ...(counts[topic.index] && { detail: count(counts[topic.index], `matching ${searchedNoun}`) }),
    // A topic that was found by its name or its words may have no text that matches.
    changes: counts[topic.index] ? {} : { q: "" },
  }));
}

/** Return the list's `heading`, its `items` as {topic, share, detail}, and a closing `remark`. */
export function findTopics() {
  const [term, found] = [chosenTerm(), matchingRows()];
  if (found) {
    const items = searchedTopics(found);
    return { heading: "Matching topics", items, remark: !items.length && "No topic matches." };
  }
  if (term === null) {
    const { outlierShare } = content;
    const remark = outlierShare >= 0.01 && `${percent(outlierShare)} of the texts have no topic.`;
    return { heading: "Topics", items: bySize.map(wholeTopic), remark };
  }
  const uses = (n) => count(n, terms.useNoun);
  const { total, items } = getTermTopics(term);
  return {
    heading: ["Topics of “", isolated(terms.words[term]), `”, in ${uses(total)}`],
    items: items.map((item) => ({ ...item, detail: uses(item.n) })),
    remark: !items.length && "No topic has this word in these texts.",
  };
}

export function topicRow({ topic, share, detail, changes }, largest) {
  const attributes = {
    class: "row",
    "aria-pressed": topic === chosenTopic(),
    style: `--size: ${(100 * share) / largest}%`,
    onclick: () => chooseTopic(topic === chosenTopic() ? null : topic, changes),
  };
  return button(
    topic.id,
    attributes,
    themeTag(topic),
    element("span", { class: "share number" }, percent(share)),
    element("span", { class: "top-words note" }, isolated(topWords[topic.index].join(", "))),
    element("span", { class: "detail number note" }, detail),
  );
}

export function showTopics() {
  const key = JSON.stringify(["word", "q"].map(chosen));
  if (key !== listed.key) {
    listed = { key, ...findTopics() };
    list.scrollTop = 0;
  }
  const { heading, items, remark } = listed;
  const [current, largest] = [chosenTopic(), Math.max(...items.map(({ share }) => share))];
  const { limit, moreButton } = listLimit("rows", FIRST_TOPICS, "topics");
  const shown = items.filter(({ topic }, i) => i < limit || topic === current);
  const last = moreButton(items.length - shown.length) || remark;
  setChildren(byId("list-heading"), heading);
  setChildren(
    list,
    shown.map((one) => element("li", {}, topicRow(one, largest))),
    last && element("li", { class: "empty note" }, last),
  );
  const item = list.querySelector('[aria-pressed="true"]')?.parentNode;
  if (!item) return;
  const lowest = item.offsetTop + item.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), item.offsetTop);
}

/** Choose the next or previous topic. The cycle includes the overview, with no topic chosen. */
function step(by) {
  const cycle = [null, ...listed.items.map(({ topic }) => topic)];
  const topic = cycle.at((Math.max(cycle.indexOf(chosenTopic()), 0) + by) % cycle.length);
  chooseTopic(topic, { view: "words" });
}

byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
