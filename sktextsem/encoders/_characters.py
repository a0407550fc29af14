"""Text as a keyboard would give it, from text as a typesetter left it.

Only forms that a reader takes for the plain letters are changed. All of NFKC would also
rewrite "…", "™" and Chinese commas, which models know as they are.
"""

import re
import unicodedata

_LETTER_FORMS = re.compile(
    "["
    "\u0132\u0133\u017f"  # IJ, ij and the long s
    "\u2f00-\u2fd5"  # radicals, which PDF fonts give for the ideographs of that shape
    "\ufb00-\ufdfb\ufe70-\ufefc"  # ligatures, and the joined shapes of Arabic letters
    "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f"  # full and half width
    "\u210e\U0001d400-\U0001d7ff"  # bold and italic letters
    "]+"
)
# PDFium marks a hyphen at the end of a line with U+FFFE.
_UNSEEN = re.compile("[\xad\ufffe](?:[ \t]*[\r\n]+[ \t]*)?|[\u200b\u2060\ufeff]")
_HYPHENS = re.compile("[\u2010\u2011]")


def plain(text: str) -> str:
    """Undo ligatures, other forms of letters, loose accents and breaks inside words."""
    # BERT's tokenizer drops a page break, and so joins the words around it.
    text = text.replace("\f", "\n")
    if text.isascii():
        return text
    text = _HYPHENS.sub("-", _UNSEEN.sub("", text))
    text = _LETTER_FORMS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", text)
