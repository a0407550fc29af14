// One spelling for what a reader takes for the same: case, accents, vowel marks and quotes.

const NOT_ASCII = /[\u0080-\uffff]/;
// Marks that writers leave out at will: accents, Hebrew points and Arabic vowels. Those of
// Indic scripts, Thai and kana make other words, and stay.
const OPTIONAL_MARK = /(?=\p{Mn})[\u0300-\u036f]|(?=\p{Mn})[\u0591-\u06ed]/gu;
const FILLER = /[\p{Default_Ignorable_Code_Point}\u0640]/gu;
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
    .replace(FILLER, "")
    .replace(VARIANT, (variant) => PLAIN.get(variant))
    .normalize("NFC");
}
