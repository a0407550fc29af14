// The topics and the words of the vocabulary that the search suggests.

import { content } from "../common/content.js";
import { button, byId, element, isolated, setChildren } from "../common/dom.js";
import { fold } from "../common/fold.js";
import { whole } from "../common/format.js";
import { themeTag } from "../common/markers.js";
import { matches } from "../common/query.js";
import { chosenQuery } from "../common/search.js";
import { chip } from "../common/shell.js";
import { chosen } from "../common/state.js";
import { chooseTerm, chooseTopic, chosenTerm, chosenTopic, terms } from "./choice.js";
import { matchingTopics } from "./matches.js";

const N_TOPICS = 2;
const N_WORDS = 6;

const folded = terms.words.map(fold);
const byFrequency = [...folded.keys()].sort((a, b) => terms.totals[b] - terms.totals[a]);

const typed = () => chosen("q").trim();

const exactTerms = (words) =>
  words
    .flatMap((word) => [terms.words.indexOf(word), folded.indexOf(fold(word))])
    .filter((i) => i >= 0);

/**
 * List the matching terms: an exact match first, then by frequency. If there is none, list the
 * parts of the query, since a vectorizer may have split a word such as "low-rank".
 */
function findTerms() {
  const query = chosenQuery();
  if (!query.length) return [];
  const found = [
    ...exactTerms([typed()]),
    ...byFrequency.filter((term) => matches(query, folded[term])),
  ];
  const parts = query.flat().flatMap(({ words, isExcluded }) => (isExcluded ? [] : words));
  return [...new Set(found.length ? found : exactTerms(parts))];
}

const openTopic = (topic) => chooseTopic(topic, { q: "", word: "" });

const openTerm = (term) => chooseTerm(term, { q: "", topic: "" });

export function showSuggestions() {
  const [words, { byName }] = [findTerms(), matchingTopics()];
  const suggestion = (key, onclick, label) => button(key, { class: "control", onclick }, label);
  const remark = (text) => element("span", { class: "note" }, text);
  const absent = content.hasEveryWord
    ? "The model has no such word."
    : "No topic has such a word among its top words. This page omits other words.";
  setChildren(
    byId("found"),
    byName
      .slice(0, N_TOPICS)
      .map((one) => suggestion(`topic ${one.id}`, () => openTopic(one), themeTag(one))),
    words
      .slice(0, N_WORDS)
      .map((one) => suggestion(`word ${one}`, () => openTerm(one), isolated(terms.words[one]))),
    words.length > N_WORDS && remark(`and ${whole(words.length - N_WORDS)} more`),
    typed() && !words.length && !byName.length && remark(absent),
  );
  const [topic, term] = [chosenTopic(), chosenTerm()];
  setChildren(
    byId("chips"),
    topic && chip(`Topic: ${topic.name}`, () => chooseTopic(null)),
    term !== null && chip(`Word: ${terms.words[term]}`, () => chooseTerm(null)),
  );
}

// Enter opens the word or the topic that was typed in full, or else the first that matches.
byId("search").addEventListener("keydown", ({ key, isComposing }) => {
  if (key !== "Enter" || isComposing) return;
  const [[exact], [term], { byName }] = [exactTerms([typed()]), findTerms(), matchingTopics()];
  const topic = byName.find(({ name }) => fold(name) === fold(typed())) ?? byName[0];
  if (exact !== undefined) openTerm(exact);
  else if (topic) openTopic(topic);
  else if (term !== undefined && matches(chosenQuery(), folded[term])) openTerm(term);
});
