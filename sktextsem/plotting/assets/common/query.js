// A search as typed, turned into terms that find themselves in folded text.

import { fold } from "./fold.js";

const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{Script=${script}}`)
  .join("");
// A character of a word, in a script that shows where words end.
const LETTER = new RegExp(`(?![${UNSPACED}ー])[\\p{L}\\p{N}\\p{M}]`, "u");
const TERM = /(-(?=["*\p{L}]))?(?:"([^"]*)("?)|(\*?)(\S+))/gu;

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

// By code point: 0 until it is asked for, then 1 for a letter and -1 for any other. A pattern with
// LETTER in it would take longer to compile, at each key, than the search takes.
const letters = new Int8Array(0x110000);

function isLetter(code) {
  letters[code] ||= LETTER.test(String.fromCodePoint(code)) ? 1 : -1;
  return letters[code] > 0;
}

const isLetterAt = (text, place) => place < text.length && isLetter(text.codePointAt(place));

const isLetterBefore = (text, place) =>
  place > 0 &&
  isLetterAt(text, place - (place > 1 && text.codePointAt(place - 2) > 0xffff ? 2 : 1));

/** Make a function that gives the [start, end] of the next match in a text, or null. */
function finderOf(sought, { atStart, atEnd }) {
  const words = sought.split(/\s+/);
  const [first] = words;
  const phrase = words.length > 1 && new RegExp(words.map(literal).join("(?:\\s+|-)"), "y");
  const needsStart = atStart && isLetterAt(sought, 0);
  const needsEnd = atEnd && isLetterBefore(sought, sought.length);
  const endOf = (text, start) => {
    if (!phrase) return start + first.length;
    phrase.lastIndex = start;
    return phrase.test(text) ? phrase.lastIndex : -1;
  };
  return (text, from = 0) => {
    for (let at = text.indexOf(first, from); at >= 0; at = text.indexOf(first, at + 1)) {
      const end = needsStart && isLetterBefore(text, at) ? -1 : endOf(text, at);
      if (end >= 0 && !(needsEnd && isLetterAt(text, end))) return [at, end];
    }
    return null;
  };
}

/**
 * List a search's terms. `pin` is the start of a word, `"pin"` a whole word or phrase, `*pin` any
 * part of a word, and `-pin` what must be absent.
 */
export function parseQuery(query) {
  return [...fold(query).matchAll(TERM)].flatMap(([, minus, phrase, closed, star, word]) => {
    const text = phrase?.trim() ?? word.replace(/\*+$/, "");
    if (!text) return [];
    const find = finderOf(text, { atStart: !star, atEnd: Boolean(closed) });
    return [{ find, isExcluded: Boolean(minus) }];
  });
}

export function matches(terms, foldedText) {
  return terms.every(({ find, isExcluded }) => Boolean(find(foldedText)) !== isExcluded);
}
