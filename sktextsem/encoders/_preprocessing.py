"""Text preprocessing for pretrained networks: typography, sentences and words.

These rules are separate from the tokenizer of `sktextsem.text`, which lower-cases and
drops punctuation. A network needs its text in the form that it was trained on: for
ELMo and InferSent, the Penn Treebank's tokens. Stored encoders and cached features
depend on every rule here.
"""

import re
import unicodedata

_LETTER_FORMS = re.compile(
    "["
    "\u0132\u0133\u017f"  # IJ, ij and the long s
    "\u2f00-\u2fd5"  # CJK radicals, which PDF fonts substitute for ideographs
    "\ufb00-\ufdfb\ufe70-\ufefc"  # ligatures, and the joined shapes of Arabic letters
    "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f"  # full and half width
    "\u210e\U0001d400-\U0001d7ff"  # bold and italic letters
    "]+"
)
# Soft hyphens, with any line break after them, and zero-width characters. PDFium writes
# a hyphen at the end of a line as U+FFFE.
_INVISIBLE = re.compile("[\xad\ufffe](?:[ \t]*[\r\n]+[ \t]*)?|[\u200b\u2060\ufeff]")
_HYPHENS = re.compile("[\u2010\u2011]")

_ABBREVIATION = re.compile(
    r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]\.|[A-Z]\."
    r"|(?:Mrs?|Ms|Dr|Prof|Rev|Hon|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Sen|Rep|Gov|Inc"
    r"|Corp|Co|Ltd|Bros|vs|etc|al|Fig|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\."
)
_OPENERS = "\"'([{“‘«¿¡"
_CLOSERS = "\"')]}”’»"
# A word and the space after it. A word also ends at a Chinese or Japanese full stop.
_SENTENCE_TOKEN = re.compile(r"(?=\S)([^\s。！？]*[。！？]*[」』”]*)(\s*)")

_PUNCTUATION = re.compile(
    r"""(\.{2,}|-{2,}|``|''|[;@#$%&?!*()\[\]{}<>"“”‘’«»„…]|[,:](?!\d))"""
)
_FINAL_PERIOD = re.compile(rf"(?<=[^.\s])\.(?=[{re.escape(_CLOSERS)}]*$)")
_INNER_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")
_OPENING_APOSTROPHE = re.compile(r"(?<!\S)'(?=[^\W\d])(?!(?:[smdt]|ll|re|ve)\b)", re.I)
_CLITIC = re.compile(
    r"(?<=[^'\s])(?=(?:'[smd]|'ll|'re|'ve|n't|')(?!\S))"
    r"|(?<=\bcan)(?=not\b)|(?<=\b(?:gon|wan))(?=na\b)|(?<=\bgot)(?=ta\b)",
    re.I,
)


def normalize_typography(text: str) -> str:
    """Replace typeset forms, as found in text from PDFs, with ordinary characters.

    This expands ligatures and letter variants, composes accents, and joins words that
    are split by a soft hyphen. Full NFKC normalisation is avoided because it would also
    rewrite "…", "™" and Chinese commas, which models already recognise.
    """
    # BERT's tokenizer drops a page break, and so joins the words around it.
    text = text.replace("\f", "\n")
    if text.isascii():
        return text
    text = _HYPHENS.sub("-", _INVISIBLE.sub("", text))
    text = _LETTER_FORMS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", text)


def split_sentences(text: str) -> list[str]:
    """Split a text at end punctuation, tabs and blank lines.

    End punctuation is ignored after an abbreviation, and before a lower-case word.
    """
    sentences, start = [], 0
    for match in _SENTENCE_TOKEN.finditer(text):
        word, space = match[1].strip(_OPENERS + _CLOSERS + "」』"), match[2]
        following = text[match.end() : match.end() + 1]
        has_end_mark = word.endswith((".", "!", "?", "。", "！", "？", "।", "؟"))
        is_end = has_end_mark and not (
            following.islower() or _ABBREVIATION.fullmatch(word)
        )
        if is_end or "\t" in space or space.count("\n") > 1:
            sentences.append(text[start : match.end(1)].strip())
            start = match.end()
    rest = text[start:].strip()
    return [*sentences, rest] if rest else sentences


def split_words(sentence: str) -> list[str]:
    """Split off punctuation and clitics such as "n't", as the Penn Treebank does."""
    sentence = _INNER_APOSTROPHE.sub("'", sentence)
    sentence = _PUNCTUATION.sub(r" \1 ", _FINAL_PERIOD.sub(" . ", sentence))
    return _CLITIC.sub(" ", _OPENING_APOSTROPHE.sub("' ", sentence)).split()


def convert_to_moses_negations(words: list[str]) -> list[str]:
    """Split negations as the Moses tokenizer does: do, n't becomes don, 't."""
    return " ".join([*words, ""]).replace(" n't ", "n 't ").split()


def convert_to_treebank_quotes(sentence: str) -> str:
    """Write opening double quotes as two backticks, and others as two apostrophes."""
    return re.sub(r'(?<![^\s(\[{<])"', "``", sentence).replace('"', "''")
