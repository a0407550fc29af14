// Highlighting search matches in the original, unfolded text.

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

/** List the [start, end] of each match of any term, in order. */
export function findMatches(text, terms) {
  const wanted = terms.filter(({ isExcluded }) => !isExcluded);
  if (!wanted.length) return [];
  const [folded, toOriginal] = foldWithOffsets(text);
  const spans = [];
  for (const { find } of wanted) {
    for (let span = find(folded); span; span = find(folded, span[1]))
      spans.push(span.map(toOriginal));
  }
  return spans.sort((a, b) => a[0] - b[0]);
}

/** Return the text from `start` to `end` as strings and <mark> elements. */
export function marked(text, spans, start = 0, end = text.length) {
  const parts = [];
  let at = start;
  for (const span of spans) {
    const [from, to] = [Math.max(span[0], at), Math.min(span[1], end)];
    if (from >= to) continue;
    parts.push(text.slice(at, from), element("mark", {}, text.slice(from, to)));
    at = to;
  }
  return [...parts, text.slice(at, end)];
}

/** Move an index back to just after a nearby space, or at least out of a surrogate pair. */
function findBreak(text, index) {
  if (index <= 0 || index >= text.length) return Math.min(Math.max(index, 0), text.length);
  const space = text.lastIndexOf(" ", index);
  if (space > 0 && index - space < 20) return space + 1;
  return text.codePointAt(index - 1) > 0xffff ? index - 1 : index;
}

/** Return about `length` characters that include the first match, if there is one. */
export function excerpt(text, spans, length) {
  const isLate = spans.length > 0 && spans[0][1] > 0.8 * length && text.length > length;
  const start = isLate ? findBreak(text, spans[0][0] - Math.round(length / 4)) : 0;
  const end = findBreak(text, start + length);
  return [start ? "… " : "", ...marked(text, spans, start, end), end < text.length ? "…" : ""];
}
