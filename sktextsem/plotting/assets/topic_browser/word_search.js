// A search of the vocabulary.

import { content } from "../common/content.js";
import { button, byId, element, isolated, setChildren } from "../common/dom.js";
import { fold } from "../common/fold.js";
import { whole } from "../common/format.js";
import { matches, parseQuery } from "../common/query.js";
import { jumpTo } from "../common/shell.js";
import { chooseTerm, terms } from "./choice.js";

const N_SUGGESTIONS = 8;

const search = byId("search");
const folded = terms.words.map(fold);
const byFrequency = [...folded.keys()].sort((a, b) => terms.totals[b] - terms.totals[a]);

/** List the matching terms: an exact match first, then by frequency. */
function findTerms() {
  const query = parseQuery(search.value);
  const typed = search.value.trim();
  const exact = [terms.words.indexOf(typed), folded.indexOf(fold(typed))].filter((i) => i >= 0);
  const others = query.length ? byFrequency.filter((term) => matches(query, folded[term])) : [];
  return [...new Set([...exact, ...others])];
}

function showFound() {
  const words = findTerms();
  const suggestion = (term) =>
    button(
      term,
      { class: "control", onclick: () => selectTerm(term) },
      isolated(terms.words[term]),
    );
  const remark = (text) => element("span", { class: "note" }, text);
  const absent = content.hasEveryWord
    ? "The model has no such word."
    : "No topic has such a word among its top words. This page omits other words and the texts.";
  setChildren(
    byId("found"),
    words.slice(0, N_SUGGESTIONS).map(suggestion),
    words.length > N_SUGGESTIONS && remark(`and ${whole(words.length - N_SUGGESTIONS)} more`),
    search.value.trim() && !words.length && remark(absent),
  );
}

function selectTerm(term) {
  search.value = "";
  showFound();
  chooseTerm(term);
  jumpTo("topics");
}

export function listenToSearch() {
  search.oninput = showFound;
  search.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing && findTerms().length) selectTerm(findTerms()[0]);
  });
}
