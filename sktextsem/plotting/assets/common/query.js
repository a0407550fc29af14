// Parsing a search query, and matching it against text that `fold` has normalised.

import { fold } from "./fold.js";

const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{Script=${script}}`)
  .join("");
// A word character of a script that separates its words with spaces.
const LETTER = new RegExp(`(?![${UNSPACED}ー])[\\p{L}\\p{N}\\p{M}]`, "u");
const TERM = /(-(?=["*\p{L}]))?(?:"([^"]*)("?)|(\*?)(\S+))/gu;
// Spaces and punctuation. Symbols that are part of a name or an amount, as in "C++", "C#" and "5%",
// are not among them. A Unicode property would make each query several times slower to compile.
const GAP = String.raw`[\s!"&-*,-/:;?@[-\]_{}\u00a1\u00b7\u00bf\u060c\u061b\u061f\u0964\u2000-\u206f\u3001-\u3003\u3008-\u3011\u30fb]`;
const GAPS = new RegExp(`(${GAP}+)`);
// Writers disagree on these within a word: "e-mail", "can't", "U.S.".
const JOINER = "[-'.]?";

const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

const isDigit = (character) => /\d/.test(character);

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

function wordPattern(word) {
  const characters = [...word];
  const joiner = (i) => (i && !isDigit(characters[i - 1]) ? JOINER : "");
  return characters.map((character, i) => joiner(i) + escapeRegExp(character)).join("");
}

/**
 * Make the pattern of words that alternate with the gaps between them. A gap matches any other. One
 * without a space may also be absent, as in "topup" for "top-up", unless it is inside a number.
 */
function phrasePattern(parts) {
  const gapPattern = (gap, i) =>
    /\s/.test(gap) || (isDigit(parts[i - 1].at(-1)) && isDigit(parts[i + 1][0])) ? "+" : "*";
  return parts.map((part, i) => (i % 2 ? GAP + gapPattern(part, i) : wordPattern(part))).join("");
}

/** Make a function that returns the [start, end] of the next match in a text, or null. */
function makeFinder(parts, { atStart, atEnd }) {
  const needsStart = atStart && isLetterAt(parts[0], 0);
  const source = phrasePattern(parts);
  // Skipping most matches inside a word within the pattern makes a search for one letter faster.
  const pattern = new RegExp(needsStart ? source.replace(/^[a-z]/, "$&(?<![a-z].)") : source, "g");
  const needsEnd = atEnd && isLetterBefore(parts.at(-1), parts.at(-1).length);
  return (text, from = 0) => {
    pattern.lastIndex = from;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [start, end] = [match.index, pattern.lastIndex];
      const isInsideWord =
        (needsStart && isLetterBefore(text, start)) || (needsEnd && isLetterAt(text, end));
      if (!isInsideWord) return [start, end];
      pattern.lastIndex = start + 1;
    }
    return null;
  };
}

function parseTerm([, minus, phrase, closed, star, word]) {
  const parts = (phrase ?? word).split(GAPS);
  if (!parts.at(-1)) parts.splice(-2);
  if (!parts[0]) parts.splice(0, 2);
  if (!parts.length) return null;
  const find = makeFinder(parts, { atStart: !star, atEnd: Boolean(closed) });
  return { find, isExcluded: Boolean(minus), words: parts.filter((_, i) => i % 2 === 0) };
}

/**
 * Parse a query into clauses that must all match. A clause is a list of alternative terms, which
 * the reader joined with OR. `pin` matches the start of a word, `"pin"` a whole word or phrase, and
 * `*pin` any part of a word. `-pin` excludes the texts that match.
 */
export function parseQuery(query) {
  // Drop an OR whose second term has not been typed yet.
  const tokens = [...fold(query.replace(/\s(OR|\|)\s*$|\sor\s+$/, "")).matchAll(TERM)];
  const clauses = [];
  let isAlternative = false;
  for (const [i, token] of tokens.entries()) {
    if (["or", "|"].includes(token[0]) && clauses.length && i < tokens.length - 1) {
      isAlternative = true;
      continue;
    }
    const term = parseTerm(token);
    if (!term) continue;
    if (isAlternative) clauses.at(-1).push(term);
    else clauses.push([term]);
    isAlternative = false;
  }
  return clauses;
}

export function matches(query, foldedText) {
  const isMet = ({ find, isExcluded }) => Boolean(find(foldedText)) !== isExcluded;
  return query.every((alternatives) => alternatives.some(isMet));
}
