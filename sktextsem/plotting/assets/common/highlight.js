// Highlighting search matches and passages in the original, unfolded text.

import { element } from "./dom.js";
import { fold, isAscii } from "./fold.js";

const CHARACTER = /\P{M}\p{M}*|\p{M}+/gu;
const foldedCharacters = new Map();

/** Return the folded text, and a function that maps its offsets to offsets in the original. */
function foldWithOffsets(text) {
  if (isAscii(text)) return [fold(text), (index) => index];
  const offsets = [];
  let folded = "";
  for (const { 0: character, index } of text.matchAll(CHARACTER)) {
    if (!foldedCharacters.has(character)) foldedCharacters.set(character, fold(character));
    folded += foldedCharacters.get(character);
    while (offsets.length < folded.length) offsets.push(index);
  }
  return [folded, (index) => offsets[index] ?? text.length];
}

/** List the [start, end] of each match of any term of a query, in order. */
export function findMatches(text, query) {
  const wanted = query.flat().filter(({ isExcluded }) => !isExcluded);
  if (!wanted.length) return [];
  const [folded, toOriginal] = foldWithOffsets(text);
  const spans = [];
  for (const { find } of wanted) {
    for (let span = find(folded); span; span = find(folded, span[1]))
      spans.push(span.map(toOriginal));
  }
  return spans.sort((a, b) => a[0] - b[0]);
}

/**
 * Wrap each of `spans` between `start` and `end` in a <mark>. `render(from, to)` returns the nodes
 * for each part, marked or not.
 */
function wrapSpans(spans, start, end, render) {
  const parts = [];
  let at = start;
  for (const [first, last, kind = "match"] of spans) {
    const [from, to] = [Math.max(first, at), Math.min(last, end)];
    if (from >= to) continue;
    parts.push(...render(at, from), element("mark", { class: kind }, render(from, to)));
    at = to;
  }
  return [...parts, ...render(at, end)];
}

/** Move an index back to just after a nearby space, or at least out of a surrogate pair. */
function findBreak(text, index) {
  if (index <= 0 || index >= text.length) return Math.min(Math.max(index, 0), text.length);
  const space = text.lastIndexOf(" ", index);
  if (space > 0 && index - space < 20) return space + 1;
  return text.codePointAt(index - 1) > 0xffff ? index - 1 : index;
}

/**
 * Return the nodes for about `length` characters of a text, with its `matches` and `passages`
 * marked. They include the first match, or else the first passage.
 */
export function excerpt(text, length, { matches = [], passages = [] } = {}) {
  const first = matches[0] ?? passages[0];
  const isLate = first !== undefined && first[1] > 0.8 * length && text.length > length;
  const start = isLate ? findBreak(text, first[0] - Math.round(length / 4)) : 0;
  const end = findBreak(text, start + length);
  const plain = (from, to) => [text.slice(from, to)];
  const nodes = wrapSpans(passages, start, end, (from, to) => wrapSpans(matches, from, to, plain));
  return [start ? "… " : "", ...nodes, end < text.length ? "…" : ""];
}
