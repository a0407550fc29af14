"""Recognising near-copies: texts that differ only in numbers, dates and addresses."""

import re
from collections.abc import Iterable

import numpy as np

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

# In English, German, French, Spanish, Portuguese, Italian and Dutch, in full or short.
_MONTH = (
    "(?:jan(?:uary?|vier|eiro|uari)?|feb(?:ruary?|ruari|rero|braio)?|février|fevereiro"
    "|mar(?:ch|s|zo|ço)?|märz|maart|apr(?:il|ile)?|a[bv]ril|ma[iy]o?|maggio|mei|enero"
    "|ju[nl](?:e|y|io?|ho)?|juin|juillet|giugno|luglio|aug(?:ust|ustus)?|août|agosto"
    "|sept?(?:ember|embre|iembre)?|sett?embr[eo]|o[ck]t(?:ober|obre|ubre)?|ottobre"
    "|outubro|nov(?:ember|embr[eo]|iembre)?|de[cz](?:ember)?|d[éi]ci?embre|dezembro"
    "|gennaio)"
)
_WEEKDAY = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun)"
# A date with words, once its numbers are masked: "0 march", "0 de mayo 0", "may 0, 0".
_DATE = re.compile(
    rf"\b(?:{_WEEKDAY},? )?(?:0\.? (?:of |de )?{_MONTH}\b|{_MONTH}\.? 0)(?:,? 0)?"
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
