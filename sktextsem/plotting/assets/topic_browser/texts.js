// The texts of the chosen topic, word and search. With none of those, each topic's top text.

import { content } from "../common/content.js";
import { byId, isolated, setChildren } from "../common/dom.js";
import { entry } from "../common/entry.js";
import { count } from "../common/format.js";
import { parseQuery } from "../common/query.js";
import { chosenQuery, searchedColumns } from "../common/search.js";
import { chosen } from "../common/state.js";
import { maskedRows, nRows, rowsByRank, themeMask } from "../common/store.js";
import { listTexts } from "../common/text_list.js";
import { bySize, chooseTopic, chosenTerm, chosenTopic, terms } from "./choice.js";
import { matchingRows, searchedNoun } from "./matches.js";
import { rowsWithTerm } from "./word_uses.js";

/** Return the `rows` to list, a `heading`, and how many rows to show at first if that is fixed. */
export function findTexts() {
  const [topic, found] = [chosenTopic(), searchedColumns.length > 0 ? matchingRows() : null];
  const term = content.wordIndex ? chosenTerm() : null;
  if (term === null && !found) {
    if (!topic) {
      return {
        heading: "Each topic's top text",
        rows: bySize.flatMap(({ topRows }) => topRows.slice(0, 1)),
      };
    }
    const { topRows } = topic;
    const others = themeMask([topic]);
    for (const row of topRows) others[row] = 0;
    const rows = [...topRows, ...maskedRows(others, rowsByRank)];
    const heading = rows.length ? "Top texts" : "No text has this as its largest topic";
    return { heading, rows, nFirst: topRows.length };
  }
  const within = term === null ? topic && themeMask([topic]) : rowsWithTerm(term, topic);
  const mask = within && found ? within.map((flag, row) => flag & found[row]) : (within ?? found);
  const rows = maskedRows(mask, rowsByRank);
  const words = [terms.words[term], found && chosen("q").trim()].filter(Boolean).join(" ");
  return {
    heading: [
      count(rows.length, found ? searchedNoun : "text"),
      " with “",
      isolated(words),
      "”",
      topic && " in this topic",
    ],
    rows,
  };
}

/** Return a function that makes a row's entry, with the search and the chosen word highlighted. */
export function entryMaker(options) {
  const query = [...chosenQuery(), ...parseQuery(terms.words[chosenTerm()] ?? "")];
  const getQuery = ({ role }) => (role === "metadata" ? [] : query);
  return (row) => entry(row, { getQuery, ...options });
}

let listedKey = null;

export function showTexts() {
  const key = JSON.stringify(["topic", "word", "q"].map(chosen));
  if (key === listedKey) return;
  listedKey = key;
  const { heading, rows, nFirst } = findTexts();
  const onTheme = (theme) => theme.isRest || chooseTopic(theme);
  setChildren(byId("status"), heading);
  listTexts(key, rows, entryMaker({ onTheme }), nFirst);
}

byId("texts").hidden = !nRows;
