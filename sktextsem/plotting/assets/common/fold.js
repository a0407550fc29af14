// Text normalisation for search: folds case, accents, vowel marks and quotation marks.

const NOT_ASCII = /[\u0080-\uffff]/;
// Combining marks that writers often omit: accents, Hebrew points and Arabic vowels. The marks of
// Indic scripts, Thai and kana distinguish one word from another, so they are kept.
const OPTIONAL_MARK = /(?=\p{Mn})[\u0300-\u036f]|(?=\p{Mn})[\u0591-\u06ed]/gu;
const IGNORABLE = /[\p{Default_Ignorable_Code_Point}\u0640]/gu;
const PLAIN = new Map(
  Object.entries({
    "'": "‘’‚‛ʼ′׳",
    '"': "“”„‟«»״",
    "-": "‐‒–—−",
    ss: "ß",
    σ: "ς",
    i: "ı",
    l: "ł",
    o: "ø",
    d: "đ",
  }).flatMap(([plain, variants]) => [...variants].map((variant) => [variant, plain])),
);
const VARIANT = new RegExp(`[${[...PLAIN.keys()].join("")}]`, "gu");

export const isAscii = (text) => !NOT_ASCII.test(text);

export function fold(text) {
  if (isAscii(text)) return text.toLowerCase();
  return text
    .replaceAll("´", "'")
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL_MARK, "")
    .replace(IGNORABLE, "")
    .replace(VARIANT, (variant) => PLAIN.get(variant))
    .normalize("NFC");
}
