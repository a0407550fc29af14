// The chosen topic's top documents. If no topic is chosen, the top document of each topic.

import { content } from "../common/content.js";
import { byId, element, setChildren } from "../common/dom.js";
import { entry } from "../common/entry.js";
import { whole } from "../common/format.js";
import { documents, nRows } from "../common/store.js";
import { bySize, chooseTopic, chosenTopic } from "./choice.js";

const rowsByTopic = bySize.map(() => []);
content.listedUnder.forEach((index, row) => {
  rowsByTopic[index].push(row);
});
let listedTopic;

export const topRows = ({ index }) => rowsByTopic[index];

export function showTexts() {
  const topic = chosenTopic();
  if (topic === listedTopic) return;
  listedTopic = topic;
  const rows = topic ? topRows(topic) : bySize.flatMap((one) => topRows(one).slice(0, 1));
  const remark = (text) => element("li", { class: "empty" }, text);
  byId("status").textContent = topic ? "Top documents" : "Each topic's top document";
  setChildren(
    byId("entries"),
    rows.map((row) => entry(row, { onTheme: topic ? null : chooseTopic })),
    !rows.length && remark("No document has this as its largest topic."),
    documents.cutAt && remark(`Texts are cut at ${whole(documents.cutAt)} characters.`),
  );
  byId("entries").scrollTop = 0;
}

byId("texts").hidden = document.querySelector('[data-jump="texts"]').hidden = !nRows;
