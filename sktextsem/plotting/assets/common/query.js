// A search as typed, turned into patterns for folded text.

import { fold } from "./fold.js";

const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{Script=${script}}`)
  .join("");
// A character of a word, in a script that shows where words end.
const LETTER = `(?![${UNSPACED}ー])[\\p{L}\\p{N}\\p{M}]`;
const STARTS_WORD = new RegExp(`^${LETTER}`, "u");
const ENDS_WORD = new RegExp(`${LETTER}$`, "u");
const TERM = /(-(?=["*\p{L}]))?(?:"([^"]*)("?)|(\*?)(\S+))/gu;

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

function patternOf(text, { atStart, atEnd }) {
  const [first, ...rest] = text.split(/\s+/).map(literal);
  // Looking back after the first word, and not before it, lets the engine skip to that word.
  const start = atStart && STARTS_WORD.test(text) ? `(?<!${LETTER}${first})` : "";
  const end = atEnd && ENDS_WORD.test(text) ? `(?!${LETTER})` : "";
  return new RegExp([first + start, ...rest].join("\\s+") + end, "u");
}

/**
 * List a search's terms. `pin` is the start of a word, `"pin"` a whole word or phrase, `*pin` any
 * part of a word, and `-pin` what must be absent.
 */
export function parseQuery(query) {
  return [...fold(query).matchAll(TERM)].flatMap(([, minus, phrase, closed, star, word]) => {
    const text = phrase?.trim() ?? word.replace(/\*+$/, "");
    if (!text) return [];
    const pattern = patternOf(text, { atStart: !star, atEnd: Boolean(closed) });
    return [{ pattern, isExcluded: Boolean(minus) }];
  });
}

export function matches(terms, foldedText) {
  return terms.every(({ pattern, isExcluded }) => pattern.test(foldedText) !== isExcluded);
}
