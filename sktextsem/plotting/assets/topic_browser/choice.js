// The topic, the word and the relevance that the reader has chosen.

import { content } from "../common/content.js";
import { percent } from "../common/format.js";
import { choose, chosen } from "../common/state.js";
import { themes } from "../common/store.js";

export const { terms } = content;

export const topics = themes.filter(({ isRest }) => !isRest);

export const bySize = topics.toSorted((a, b) => b.share - a.share);

export const shareNote = ({ share }) => `${percent(share)} of ${content.shareOf}`;

export const chosenTopic = () => topics.find(({ id }) => id === chosen("topic")) ?? null;

/** Choose a topic or null, together with any other `changes` to the state. */
export const chooseTopic = (topic, changes = {}) =>
  choose({ topic: topic?.id ?? "", view: "", ...changes });

/** Return the chosen word's index in `terms.words`, or null. */
export function chosenTerm() {
  const term = chosen("word") ? terms.words.indexOf(chosen("word")) : -1;
  return term < 0 ? null : term;
}

/** Choose a word's index or null, together with any other `changes` to the state. */
export const chooseTerm = (term, changes = {}) =>
  choose({ word: terms.words[term] ?? "", view: "", ...changes });

export function chosenWeight() {
  const weight = Number.parseFloat(chosen("relevance"));
  return weight >= 0 && weight <= 1 ? weight : content.relevanceWeight;
}

/** Rank a topic's candidate terms by relevance (Sievert and Shirley, 2014). */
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
