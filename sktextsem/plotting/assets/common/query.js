// Parsing a search query, and matching it against text that `fold` has normalised.

import { fold } from "./fold.js";

const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{Script=${script}}`)
  .join("");
// A word character of a script that separates its words with spaces.
const LETTER = new RegExp(`(?![${UNSPACED}ー])[\\p{L}\\p{N}\\p{M}]`, "u");
const TERM = /(-(?=["*\p{L}]))?(?:"([^"]*)("?)|(\*?)(\S+))/gu;

const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

// Caches the result of LETTER by code point: 0 for unknown, 1 for a letter and -1 for anything
// else. Including LETTER in a new regular expression at each keystroke would take longer than the
// search itself.
const letters = new Int8Array(0x110000);

function isLetter(code) {
  letters[code] ||= LETTER.test(String.fromCodePoint(code)) ? 1 : -1;
  return letters[code] > 0;
}

const isLetterAt = (text, index) => index < text.length && isLetter(text.codePointAt(index));

const isLetterBefore = (text, index) =>
  index > 0 &&
  isLetterAt(text, index - (index > 1 && text.codePointAt(index - 2) > 0xffff ? 2 : 1));

/** Make a function that returns the [start, end] of the next match in a text, or null. */
function makeFinder(term, { atStart, atEnd }) {
  const words = term.split(/\s+/);
  const [first] = words;
  const phrase = words.length > 1 && new RegExp(words.map(escapeRegExp).join("(?:\\s+|-)"), "y");
  const needsStart = atStart && isLetterAt(term, 0);
  const needsEnd = atEnd && isLetterBefore(term, term.length);
  const matchEnd = (text, start) => {
    if (!phrase) return start + first.length;
    phrase.lastIndex = start;
    return phrase.test(text) ? phrase.lastIndex : -1;
  };
  return (text, from = 0) => {
    for (let at = text.indexOf(first, from); at >= 0; at = text.indexOf(first, at + 1)) {
      const end = needsStart && isLetterBefore(text, at) ? -1 : matchEnd(text, at);
      if (end >= 0 && !(needsEnd && isLetterAt(text, end))) return [at, end];
    }
    return null;
  };
}

/**
 * Parse a query into terms. `pin` matches the start of a word, `"pin"` a whole word or phrase, and
 * `*pin` any part of a word. `-pin` excludes the texts that match.
 */
export function parseQuery(query) {
  return [...fold(query).matchAll(TERM)].flatMap(([, minus, phrase, closed, star, word]) => {
    const text = phrase?.trim() ?? word.replace(/\*+$/, "");
    if (!text) return [];
    const find = makeFinder(text, { atStart: !star, atEnd: Boolean(closed) });
    return [{ find, isExcluded: Boolean(minus) }];
  });
}

export function matches(terms, foldedText) {
  return terms.every(({ find, isExcluded }) => Boolean(find(foldedText)) !== isExcluded);
}
