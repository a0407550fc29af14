"""Recognising near-copies: texts that differ only in numbers, dates and addresses."""

import re
from collections.abc import Iterable

import numpy as np

from sktextsem._core.calendar_names import MONTHS, WEEKDAYS
from sktextsem._core.hashing import digest_rows

# The parts that vary between texts generated from one template: links, email addresses,
# handles, numbers and codes. A word that ends in one or two digits, such as "mp3", is
# more often a name than a code.
_FIELD = re.compile(
    r"(?:https?://|www\.)[!-~]+"
    r"|(?<![a-z\d._+-])[a-z\d._+-]*@[a-z\d._-]+"
    r"|(?<![a-z\d])(?![a-z]+\d\d?\b)[a-z]*\d(?:[a-z\d]|[-/.,:_](?=[a-z]*\d))*"
)
_may_have_field = re.compile(r"[\d@]|://|www\.").search

# In full or short. Turkish is left out, as its "mart" is an English word.
_MONTH_NAMES = {
    *(name for key in MONTHS.keys() - {"turkish"} for name in MONTHS[key].split()),
    *(name[:3] for name in MONTHS["english"].split()),
    *("sept", "okt", "dez"),
}
_DAYS = WEEKDAYS["english"].split()
_MONTH = f"(?:{'|'.join(sorted(_MONTH_NAMES))})"
_WEEKDAY = f"(?:{'|'.join(_DAYS + [day[:3] for day in _DAYS])})"
# A date with words, once its numbers are masked: "0 march", "0 de mayo 0", "may 0, 0".
_DATE = re.compile(
    rf"\b(?:{_WEEKDAY},? )?(?:0\.? (?:of |de )?{_MONTH}\b"
    # The lookahead only saves time.
    rf"|(?=\w+\.? 0){_MONTH}\.? 0)(?:,? 0)?"
)
# The ending of a word after a number, which may be a plural: "0 parcel", "0 parcels".
_COUNTED = re.compile(r"(0 [^\W\d]{3,}?)(?:e?[sn]|e)\b")

# In a shorter text, such as "Error 404" or "1 star", the number may be the subject.
_MIN_LETTERS = 12
_has_enough_letters = re.compile(rf"(?:[\W\d_]*[^\W\d_]){{{_MIN_LETTERS}}}").match


def mask_fields(text: str) -> str:
    """Normalise case and spacing, and replace each field of a template with "0".

    The fields stay if little else would remain.
    """
    text = " ".join(text.casefold().split())
    masked = _COUNTED.sub(r"\1", _DATE.sub("0", _FIELD.sub("0", text)))
    return masked if _has_enough_letters(masked) else text


def digest_templates(texts: Iterable[str]) -> np.ndarray:
    """Hash each text with its fields masked. A text without fields gets 0."""
    masked = [mask_fields(text) if _may_have_field(text) else "" for text in texts]
    has_fields = np.fromiter(map(bool, masked), bool, len(masked))
    digests = np.zeros(len(masked), np.uint64)
    digests[has_fields] = digest_rows(filter(None, masked))
    return digests
