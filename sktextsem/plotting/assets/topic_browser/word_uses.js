// The texts that contain a term, and the topics that it belongs to in them. `_word_uses.py` defines
// the formats.

import { content } from "../common/content.js";
import { documents, nRows } from "../common/store.js";
import { terms, topics } from "./choice.js";

const { wordIndex } = content;
const useStarts = new Int32Array(terms.words.length + 1);
wordIndex?.lengths.forEach((length, term) => {
  useStarts[term + 1] = useStarts[term] + length;
});

/** Call `visit(row, topicIndex)` for each use of a term, in the order of the rows. */
function visitUses(term, visit) {
  for (let i = useStarts[term], row = 0; i < useStarts[term + 1]; i++) {
    row += wordIndex.steps[i];
    visit(row, wordIndex.topics[i] ? wordIndex.topics[i] - 1 : documents.theme[row]);
  }
}

function countUses(term) {
  const [rows, counts] = [new Set(), topics.map(() => 0)];
  visitUses(term, (row, index) => {
    rows.add(row);
    if (index < topics.length) counts[index] += 1;
  });
  return { total: rows.size, byTopic: [...counts.entries()].filter(([, n]) => n) };
}

/**
 * Return a term's `total` of uses, and `items` with the {topic, n, share} of its topics by size.
 */
export function getTermTopics(term) {
  const { total, byTopic } = wordIndex ? countUses(term) : terms.uses[term];
  const items = byTopic.map(([index, n]) => ({ topic: topics[index], n, share: n / total }));
  return { total, items: items.sort((a, b) => b.n - a.n) };
}

/** Mark the rows that contain a term, under `topic` unless that is null. */
export function rowsWithTerm(term, topic) {
  const mask = new Uint8Array(nRows);
  visitUses(term, (row, index) => {
    if (!topic || index === topic.index) mask[row] = 1;
  });
  return mask;
}
