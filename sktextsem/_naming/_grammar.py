"""The classes of words, and the sequences of classes that make a grammatical name.

This is a small rule-based part-of-speech tagger, followed by a regular expression over
its tags, in the manner of Justeson and Katz (1995). English words are tagged by the
lists in ``english.txt``, by their endings and by their neighbours. In other languages,
stop words are links, and every other word is taken for a noun.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from sktextsem._core.calendar_names import MONTHS, WEEKDAYS
from sktextsem.text import (
    available_languages,
    detect_languages,
    find_unspaced,
    word_lists,
)

# Each class of word has a one-character tag. Content words have capitals.
_TAGS = {
    "noun": "N",
    "general noun": "W",  # says nothing alone: "issue", "method"
    "adjective": "A",
    "adverb": "L",
    "verb": "V",
    "inflected verb": "S",
    "participle": "E",
    "gerund": "G",
    "not a noun": "U",  # a German word without a capital
    "particle": "R",
    "question": "Q",  # "how long"
    "negation": "X",
    "negated modal": "K",  # "can't"
    "final negation": "Z",  # may end a phrase: "funktioniert nicht"
    "preposition": "p",
    "conjunction": "c",
    "modal": "m",
    "copula": "i",  # an auxiliary before an adjective: "rate is wrong"
    "link": "l",  # a stop word of another language
    "determiner": "d",
    "auxiliary": "x",
    "filler": "f",  # "really", "still"
    "number": "f",
    "subject": "s",  # is followed by a verb
    "object": "o",  # completes a verb: "it", "that"
    "colon": ":",  # follows the label of a field: "OS version:"
    "outside": ".",  # is never in a name: punctuation, "because", a person
}
NOUN, NOT_A_NOUN, OUTSIDE = b"NU."
CONTENT = "NWALVSEGURQXKZ"
NEGATIONS = "XKZ"
#: No name has one of these.
BARRIERS = "so:."
#: A name leaves these out, as a headline does: "my card was stolen" is "card stolen".
OMITTED = "dxf"

# The forms that a name may have, each with an example. The patterns apply to tags from
# which the fillers have been removed.
_NOUN_PHRASE = r"(?:L?[AE](?:cA)?|[NG]R?|W)*(?:[NG]R?|W)"
_OBJECT = rf"d{{0,2}}(?!W$){_NOUN_PHRASE}"
_COMPLEMENT = rf"(?:p{_OBJECT})"
_VERB_PHRASE = rf"L?[VSEG]R?(?:{_OBJECT}R?)?{_COMPLEMENT}?"
_PREDICATE = rf"(?:x*X?x*L?[EG]|x?X?S|(?:K|mX)x?[VEG])R?(?:L|L?A|{_OBJECT})?"
_FORMS = {
    "fee for a transfer": rf"X?{_NOUN_PHRASE}{_COMPLEMENT}?",
    "Visa and Mastercard": rf"{_NOUN_PHRASE}c{_OBJECT}(?<=N)",
    "can't verify my identity": rf"(?:K|X(?=G)|(?=L?[VEG].)){_VERB_PHRASE}",
    "card has not arrived": rf"{_NOUN_PHRASE}{_PREDICATE}{_COMPLEMENT}?",
    "rate is wrong": rf"{_NOUN_PHRASE}(?:i|i?X)L?A",
    "deposit is not in my account": rf"{_NOUN_PHRASE}x?X{_COMPLEMENT}",
    "runs large, soft and warm": r"[SX]?L?A(?:cA)?|[VSE]L|XE",
    "how long do transfers take": rf"Q(?:{_NOUN_PHRASE}|m{_OBJECT}V)",
    "Karte funktioniert nicht": r"[XZ]?[NU][NUR]*(?:(?:l{1,2}|l?[XZ]l?)[NU][NUR]*)*Z?",
}
_NAME = re.compile("|".join(_FORMS.values()))
# A participle before a noun is an adjective, as in "saved model".
_VERB = re.compile("[VSK]|E(?![NGW])|.E")
_ADJECTIVE_CLAUSE = re.compile(r"^(.+) (?:is|are|was|were) (\w+)$")

# The last word of a name must not be followed by these, or the name is cut short.
_CONTINUES_NOUN = "NWGRdZ:"
_CONTINUES_VERB = "NWGRdAELpos:"

#: A pattern for the pairs of words that are read as one token.
TWO_WORD_TOKENS = (
    "how (?:long|many|much|old|often)|(?:log|logg|sign)(?:ed|ing)? in|at least"
)
_ENGLISH_ENDINGS = {
    "adverb": re.compile(r"[a-z]{3,}ly"),
    "participle": re.compile(r"[a-z]+[a-df-z]ed"),
    "gerund": re.compile(r"[a-z]*[aeiouy][a-z]*ing"),
    "adjective": re.compile(r"[a-z]{2,}(?:ful|less|ous|ical|[ai]ble|[^e]ese)"),
}
# Tokens that the lists of stop words lack or do not classify. Used in every language.
_OTHER_WORDS = {
    "outside": """我 你 您 她 吗 嗎 呢 啊 吧 呀 么 麼 怎 这 這 那
        dass bitte danke hallo grüße geehrte geehrter herr frau jänner hola gracias
        saludos señor señora bonjour merci cordialement monsieur madame ciao grazie
        obrigado obrigada olá bedankt groeten merhaba lütfen спасибо пожалуйста
        здравствуйте""",
    "link": "的 了 是 和 与 與 把 被 们 們 个 個",
    "colon": ": ：",
    "negation": "不 没 沒 未",
}
# A longer token is taken for an identifier. The longest German compounds in use have
# about 40 letters.
_MAX_WORD_CHARACTERS = 45
_UNITS = {
    *("time", "second", "minute", "hour", "day", "night", "week", "month", "year"),
    *("percent", "dollar", "cent", "euro", "usd", "eur", "gbp"),
    *("kb", "mb", "gb", "tb", "mile", "km"),
}
_NUMBER = re.compile(r"\d[\d.]*(?:st|nd|rd|th|am|pm)?")


@cache
def unspaced_script(character: str) -> str:
    """Return "HIRAGANA", "KATAKANA", "OTHER", or "" if the script has spaces."""
    if not find_unspaced(character):
        return ""
    name = unicodedata.name(character, "")
    return next(filter(name.startswith, ["HIRAGANA", "KATAKANA"]), "OTHER")


def listed_languages(texts: Sequence[str]) -> list[str]:
    """List the texts' languages that have word lists, the commonest first."""
    found = [name for name in detect_languages(texts) if name in available_languages()]
    return found or ["english"]


@cache
def read_sections(file_name: str) -> dict[str, list[str]]:
    """Read a list of words that is divided by headings such as ``[verb]``."""
    text = (files(__package__) / file_name).read_text(encoding="utf-8")
    sections = re.findall(r"\[(.+)\]([^[]*)", re.sub("#.*", "", text))
    return {name: words.split() for name, words in sections}


def has_tag(tags: np.ndarray, wanted: str) -> np.ndarray:
    """Mark the tags, which are character codes, that are among the `wanted`."""
    is_wanted = np.zeros(128, bool)
    is_wanted[list(wanted.encode())] = True
    return is_wanted[tags]


def tag_words(words: Collection[str], language: str) -> np.ndarray:
    """Tag lower-case words of a language, without regard to their neighbours."""
    listed = _listed_classes(language)
    classes = (listed.get(word) or _guess_class(word, language) for word in words)
    return np.fromiter((ord(_TAGS[name]) for name in classes), np.uint8)


def is_specific_noun(word: str, languages: Sequence[str]) -> bool:
    """Guess from a word alone whether it is a noun, and not a general one."""
    if languages[0] == "german" and word.islower():
        return False
    return (
        "english" not in languages or chr(*tag_words([word.lower()], "english")) in "NG"
    )


def has_verb(name: str, languages: Sequence[str]) -> bool:
    """Guess from its words alone whether an English name has a verb."""
    tags = tag_words(name.lower().split(), "english").tobytes().decode()
    return "english" in languages and bool(_VERB.search(tags))


def retag_in_context(tags: np.ndarray) -> None:
    """Correct a sequence of English tags by their neighbours, in place."""
    positions = np.flatnonzero(~has_tag(tags, "f"))
    kept = tags[positions]
    second_before, before, after = (np.roll(kept, shift) for shift in (2, 1, -1))
    # A noun is really a verb in "I order", "won't work" and "to order a card".
    is_verb = has_tag(before, "sK") | (has_tag(before, "p:.") & has_tag(after, "d"))
    is_verb |= has_tag(before, "m") & has_tag(second_before, "sN")
    is_verb |= has_tag(before, "X") & has_tag(second_before, "m")
    tags[positions[is_verb & has_tag(kept, "N")]] = ord("V")
    # In "is trading" the gerund is a verb, and could not end a noun phrase.
    tags[positions[has_tag(before, "x") & has_tag(kept, "G")]] = ord("E")
    described = np.where(has_tag(after, "XL"), np.roll(kept, -2), after)
    tags[positions[has_tag(kept, "x") & has_tag(described, "A")]] = ord("i")


def retag_compounds(
    tags: np.ndarray, follows_hyphen: np.ndarray, is_number: np.ndarray
) -> None:
    """Tag the parts of hyphenated words such as "end-to-end" as content, in place.

    A number in one is a modifier, as in "2-factor", or a suffix, as in "GPT-4".
    """
    is_part = (follows_hyphen | np.roll(follows_hyphen, -1)) & (tags != OUTSIDE)
    tags[is_part & ~has_tag(tags, "AERXKZ")] = NOUN
    tags[is_part & is_number] = ord("A")
    tags[follows_hyphen & is_number] = ord("R")


def retag_units(
    tags: np.ndarray, ids: np.ndarray, words: Sequence[str], is_numeral: np.ndarray
) -> None:
    """Tag each unit that follows a number as `OUTSIDE`, so that no name contains it.

    Names leave out numbers. So "refund of 50 dollars" would give "refund of dollars",
    and "from France two days ago" would give "from France days". `tags` is changed in
    place. `ids` has each token's position in the lower-case `words`, and `is_numeral`
    marks the tokens that begin with a digit.
    """
    numbers = read_sections("english.txt")["number"]
    is_number = is_numeral | np.array([word in numbers for word in words])[ids]
    is_unit = np.array([word.removesuffix("s") in _UNITS for word in words])[ids]
    tags[is_unit & np.roll(is_number & has_tag(tags, "f"), 1)] = OUTSIDE


def is_name(tags: str) -> bool:
    """Check whether a sequence of tags is a grammatical name."""
    if len(tags) == 1:
        return tags in "NGWAEVSU"
    if "f" in (tags[0], tags[-1]) or not set(tags) - set("WQXKRdxfpcmi"):
        return False
    return bool(_NAME.fullmatch(tags.replace("f", "")))


def to_noun_phrase(name: str) -> str:
    """Turn a name such as "transfer is pending" into "pending transfer"."""
    return _ADJECTIVE_CLAUSE.sub(r"\2 \1", name)


def is_cut_short(tags: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Mark the phrases that the next token, at `stops`, would continue."""
    following = tags[stops]
    # A date does not complete a verb, as in "shipped on 3 March".
    is_date = has_tag(following, "p") & has_tag(tags.take(stops + 1, mode="clip"), "f")
    return np.where(
        has_tag(tags[stops - 1], "VSE"),
        has_tag(following, _CONTINUES_VERB) & ~is_date,
        has_tag(following, _CONTINUES_NOUN),
    )


def continues_question(tags: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Mark the phrases that start inside a question: "does it |take for delivery"."""
    follows_subject = has_tag(tags[starts - 2], "m") & has_tag(tags[starts - 1], "o")
    return follows_subject & has_tag(tags[starts], "V")


@cache
def _listed_classes(language: str) -> dict[str, str]:
    """Return the class of each word that is listed for a language."""
    classes = {w: name for name, words in _OTHER_WORDS.items() for w in words.split()}
    calendar = f"{MONTHS.get(language, '')} {WEEKDAYS.get(language, '')}"
    dates = dict.fromkeys(calendar.split(), "outside")
    if language == "english":
        sections = read_sections("english.txt")
        for name, words in sections.items():
            for word in words:
                classes.setdefault(word.replace("_", " "), name)
        for verb in sections["verb"]:
            third_person = re.sub("(?<=[^aeou])y$", "ie", verb) + "s"
            classes.setdefault(
                re.sub("(?<=[cs]h)s$", "es", third_person), "inflected verb"
            )
        for adjective in sections["adjective"]:
            stem = re.sub("y$", "i", adjective.removesuffix("e"))
            for ending in "er", "est", stem[-1] + "er", stem[-1] + "est":
                classes.setdefault(stem + ending, "adjective")
        return dates | classes
    lists = word_lists(language)
    # Scripts without spaces are split into characters, which their lists do not match.
    stop_words = {w: "link" for w in lists["stop"] if not unspaced_script(w[0])}
    for word in lists["negations"]:
        can_end = word in lists.get("closes", ())
        stop_words[word] = "final negation" if can_end else "negation"
    return stop_words | dates | classes


def _guess_class(word: str, language: str) -> str:
    """Guess the class of a token that no list has, from its characters."""
    if _NUMBER.fullmatch(word):
        return "number"
    n_letters = sum(map(str.isalpha, word))
    is_code = sum(map(str.isdigit, word)) > max(n_letters, 2)
    is_address = not set(word).isdisjoint("@/\\") or word.startswith("www.")
    if not n_letters or is_code or is_address or len(word) > _MAX_WORD_CHARACTERS:
        return "outside"
    if unspaced_script(word[-1]) == "HIRAGANA":
        # One kana is a function word; several are usually the ending of a verb.
        return "link" if len(word) == 1 else "particle"
    if len(word) == 1 and word.isascii():
        return "general noun"
    endings = _ENGLISH_ENDINGS if language == "english" else {}
    return next((name for name in endings if endings[name].fullmatch(word)), "noun")
