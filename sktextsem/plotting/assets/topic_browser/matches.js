// The topics and texts that match the search.

import { content } from "../common/content.js";
import { fold } from "../common/fold.js";
import { matches } from "../common/query.js";
import { chosenQuery, searchMask } from "../common/search.js";
import { chosen } from "../common/state.js";
import { texts } from "../common/store.js";
import { bySize, relevantTerms, terms, topics } from "./choice.js";

const N_TOP_WORDS = 6;

/** Each topic's most relevant words, at the slider's first position. */
export const topWords = topics.map((topic) =>
  relevantTerms(topic, content.relevanceWeight)
    .slice(0, N_TOP_WORDS)
    .map(({ term }) => terms.words[term]),
);

const foldedNames = topics.map(({ name }) => fold(name));
const foldedWords = topWords.map((words) => fold(words.join(" ")));

/** List the topics whose name matches the search, and then those whose top words do. */
export function matchingTopics() {
  const query = chosenQuery();
  const having = (folded) =>
    bySize.filter(({ index }) => query.length && matches(query, folded[index]));
  return { byName: having(foldedNames), byWords: having(foldedWords) };
}

/** What the search looks in, since a page without texts can still have titles. */
export const searchedNoun = texts ? "text" : "title";

let searched = { text: "", mask: null };

/** Mark the rows that match the search. Return null if there is no search. */
export function matchingRows() {
  if (searched.text !== chosen("q")) {
    const query = chosenQuery();
    searched = { text: chosen("q"), mask: query.length ? searchMask(query) : null };
  }
  return searched.mask;
}
