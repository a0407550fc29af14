// Quotations. For all the texts they are those of Python's `top_passages`. If a filter removes
// those, the best of the remaining passages replace them. A page without `scores` quotes its most
// typical texts.

import { element } from "../common/dom.js";
import { excerpt } from "../common/highlight.js";
import {
  documents,
  getCell,
  nRows,
  passageStarts,
  passages,
  texts,
  themes,
  titles,
} from "../common/store.js";

// A whole text of more characters is represented by its title, if it has one.
const LONG_TEXT = 200;

const passageRows = new Int32Array(passages.codes.length);
for (let row = 0; row < nRows; row++)
  passageRows.fill(row, passageStarts[row], passageStarts[row + 1]);

const passagesByTheme = themes.map(() => []);
passages.codes.forEach((code, passage) => {
  passagesByTheme[code].push(passage);
});

const scoreOf = (passage) => passages.scores?.[passage] ?? -documents.rank[passageRows[passage]];

/** Return a passage's `row`, its `text`, and whether that `isTitle`. */
function readPassage(passage) {
  const row = passageRows[passage];
  const span = passages.spans?.map((offsets) => offsets[passage]) ?? [];
  const own = texts ? getCell(texts, row).slice(...span) : "";
  const title = titles ? getCell(titles, row) : "";
  const isTitle = Boolean(title) && (!own || (own.length > LONG_TEXT && !documents.isMultilabel));
  return { passage, row, isTitle, text: isTitle ? title : own };
}

/** Find the best passage of a group that differs from those `found`, in its row and its text. */
function findBest({ mask }, group, tone, found) {
  const isNew = (one) =>
    one.text && found.every(({ row, text }) => row !== one.row && text !== one.text);
  let [best, bestScore] = [null, -Infinity];
  for (const { index } of group.members) {
    for (const passage of passagesByTheme[index]) {
      if (!mask[passageRows[passage]] || (tone && passages.tones[passage] !== tone)) continue;
      if (scoreOf(passage) <= bestScore) continue;
      const candidate = readPassage(passage);
      if (isNew(candidate)) [best, bestScore] = [candidate, scoreOf(passage)];
    }
  }
  return best;
}

/** List up to `n` quotations from a selection, of a `tone` unless that is 0. */
export function findQuotations(selected, group, tone, n) {
  if (!texts && !titles) return [];
  const stored = group.quotations?.[tone] ?? [];
  const found = stored.map(readPassage).filter(({ row, text }) => selected.mask[row] && text);
  const isComplete = selected.isAll && stored.length > 0 && found.length === stored.length;
  while (!isComplete && found.length < n) {
    const best = findBest(selected, group, tone, found);
    if (!best) break;
    found.push(best);
  }
  return found.slice(0, n);
}

/** Show a result of `findQuotations`, shortened to about `length` characters. */
export function quotation({ text, isTitle }, length) {
  const attributes = { class: "quotation", dir: "auto" };
  return element(isTitle ? "cite" : "q", attributes, excerpt(text, length));
}
