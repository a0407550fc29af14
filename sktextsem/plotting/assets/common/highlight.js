// Showing where a search matched, in the text as it was written.

import { element } from "./dom.js";
import { fold, isAscii } from "./fold.js";

const CHARACTER = /\P{M}\p{M}*|\p{M}+/gu;
const foldedCharacters = new Map();

/** Fold a text, and give a function from places in the result to places in the text. */
function foldWithPlaces(text) {
  if (isAscii(text)) return [fold(text), (place) => place];
  const places = [];
  let folded = "";
  for (const { 0: character, index } of text.matchAll(CHARACTER)) {
    if (!foldedCharacters.has(character)) foldedCharacters.set(character, fold(character));
    folded += foldedCharacters.get(character);
    while (places.length < folded.length) places.push(index);
  }
  return [folded, (place) => places[place] ?? text.length];
}

/** List the [start, end] of each match of any term, in order. */
export function findMatches(text, terms) {
  const wanted = terms.filter(({ isExcluded }) => !isExcluded);
  if (!wanted.length) return [];
  const [folded, placeOf] = foldWithPlaces(text);
  const spans = [];
  for (const { find } of wanted) {
    for (let span = find(folded); span; span = find(folded, span[1])) spans.push(span.map(placeOf));
  }
  return spans.sort((a, b) => a[0] - b[0]);
}

/** Give the text from `start` to `end` as strings and marks. */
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

/** Move a cut back to just after a space nearby, or at least out of a surrogate pair. */
function cutBefore(text, place) {
  if (place <= 0 || place >= text.length) return Math.min(Math.max(place, 0), text.length);
  const space = text.lastIndexOf(" ", place);
  if (space > 0 && place - space < 20) return space + 1;
  return text.codePointAt(place - 1) > 0xffff ? place - 1 : place;
}

/** Give about `length` characters, which hold the first match if there is one. */
export function excerpt(text, spans, length) {
  const isLate = spans.length > 0 && spans[0][1] > 0.8 * length && text.length > length;
  const start = isLate ? cutBefore(text, spans[0][0] - Math.round(length / 4)) : 0;
  const end = cutBefore(text, start + length);
  return [start ? "… " : "", ...marked(text, spans, start, end), end < text.length ? "…" : ""];
}
