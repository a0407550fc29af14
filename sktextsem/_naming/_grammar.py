"""Where in a name each token may stand.

Word lists take the place of a part-of-speech tagger. English and Chinese have their own
lists here, as the stop words of `sktextsem.text` do not separate words that may be
inside a name ("of") from those that may not ("please"). Other languages use their stop
words. Any word that is not listed is treated as a noun.
"""

import unicodedata
from collections.abc import Collection, Sequence
from functools import cache

from sktextsem.text import available_languages, detect_languages, word_lists

# A token's role is a set of these flags. Punctuation, numbers and "I" have none.
CAN_BE_INSIDE = 1  # may be part of a name
CAN_START = 2  # may come first
CAN_END = 4  # may come last
IS_CONTENT = 8  # is not a function word, so its stem is weighted
BINDS_LEFT = 16  # a phrase that ends just before it is incomplete
BINDS_RIGHT = 32  # a phrase that starts just after it is incomplete
CAN_STAND_ALONE = 64  # can be a name by itself; every name has such a word
IS_NEGATION = 128

_CONTINUATION = CAN_BE_INSIDE | BINDS_LEFT
_PARTICLE = CAN_BE_INSIDE | CAN_END | IS_CONTENT | BINDS_LEFT
_NEGATION = CAN_BE_INSIDE | CAN_START | IS_CONTENT | BINDS_RIGHT | IS_NEGATION
_INNER_NEGATION = _NEGATION & ~CAN_START
_NEEDS_OBJECT = CAN_BE_INSIDE | CAN_START | IS_CONTENT | BINDS_LEFT | BINDS_RIGHT
ORDINARY_WORD = _NEEDS_OBJECT | CAN_END | CAN_STAND_ALONE

#: A pattern for the pairs of words that are read as one token.
TWO_WORD_TOKENS = (
    "how (?:long|many|much|old|often)|(?:log|logg|sign)(?:ed|ing)? in|at least"
)

# The words that have each role. An underscore stands for a space.
_ENGLISH = {
    0: """i he she we they myself yourself himself herself itself ourselves themselves
        mine yours ours theirs i'm i've i'd i'll you're you've you'd you'll he's he'd
        he'll she's she'd she'll it's it'd it'll we're we've we'd we'll they're they've
        they'd they'll that's there's here's what's where's who's how's let's im ive u
        ur who whom whose which what when where why how whether whatever whenever
        wherever whoever however there here but because if unless although though while
        whereas so then than thus hence therefore moreover furthermore also very really
        quite rather just only even ever else etc please pls plz thanks thank hi hello
        hey dear ok okay yes sorry regards sincerely maybe perhaps actually such since
        until now yet again already either neither nor both said says say mr mrs ms e.g
        i.e rt today yesterday tomorrow monday tuesday wednesday thursday friday
        saturday sunday at_least s t amp quot nbsp lt gt""",
    BINDS_LEFT: """me you him it us them this that these those someone anyone everyone
        somebody anybody everybody nobody something anything everything nothing
        somewhere anywhere""",
    CAN_BE_INSIDE: """to for in on at by with from into onto about as and or via per vs
        versus between among against across after before during within over under upon
        toward towards unlike around along is are was were am has have had having do
        does did doing will would can could should shall may might must still too more
        most less much many few several other same own one two three four five six seven
        eight nine ten hundred thousand million billion use used using want wants wanted
        need needs needed know tell try tried trying like think wondering able possible
        certain specific particular various different way propose proposed""",
    _CONTINUATION: """of a an the my your his her its our their some any each every
        another all be been being""",
    _PARTICLE: "up out off down back through away twice",
    _NEEDS_OBJECT: """get gets getting got make makes making give gives gave ask asks
        asked new how_long how_many how_much how_old how_often""",
    _NEGATION: """not no never without cannot can't won't don't doesn't didn't cant wont
        dont doesnt didnt""",
    # A name that started with one of these would be part of a question:
    # "isn't my refund showing".
    _INNER_NEGATION: """isn't aren't wasn't weren't hasn't haven't hadn't couldn't
        wouldn't shouldn't isnt wasnt hasnt havent""",
}
_CHINESE = {
    0: "我 你 您 她 吗 嗎 呢 啊 吧 呀 么 麼 怎 这 這 那",
    CAN_BE_INSIDE: "的 了 是 和 与 與 把 被 们 們 个 個",
    _NEGATION: "不 没 沒 未",
}
# How the Unicode names of characters begin, in scripts without spaces between words.
_UNSPACED_SCRIPTS = "CJK IDEOGRAPHIC HIRAGANA KATAKANA THAI LAO KHMER MYANMAR"
# A longer token is taken for an identifier, and is never part of a name.
_MAX_WORD_CHARACTERS = 30


@cache
def unspaced_script(character: str) -> str:
    """Return a character's script if that has no spaces between words, or else ""."""
    name = unicodedata.name(character, "")
    return next(filter(name.startswith, _UNSPACED_SCRIPTS.split()), "")


def listed_languages(texts: Sequence[str]) -> list[str]:
    """List the texts' languages that have word lists, the commonest first."""
    found = [name for name in detect_languages(texts) if name in available_languages()]
    return found or ["english"]


def find_roles(words: Collection[str], languages: list[str]) -> list[int]:
    """Find the role of each lower-case token. The first language that lists it wins."""
    listed = _index_by_word(_CHINESE)
    for language in reversed(languages):
        listed |= _listed_roles(language)
    return [listed[word] if word in listed else _guess_role(word) for word in words]


@cache
def _listed_roles(language: str) -> dict[str, int]:
    if language == "english":
        return _index_by_word(_ENGLISH)
    lists = word_lists(language)
    # Scripts without spaces are split into characters, which their lists do not match.
    roles = {w: CAN_BE_INSIDE for w in lists["stop"] if not unspaced_script(w[0])}
    for word in lists["negations"]:
        can_end = word in lists.get("closes", ())  # as in "funktioniert nicht"
        roles[word] = _NEGATION | CAN_END | BINDS_LEFT if can_end else _NEGATION
    return roles


def _index_by_word(lists: dict[int, str]) -> dict[str, int]:
    return {
        word.replace("_", " "): role for role in lists for word in lists[role].split()
    }


def _guess_role(word: str) -> int:
    """Guess the role of a token that no list has, from its characters."""
    n_letters = sum(map(str.isalpha, word))
    is_code = sum(map(str.isdigit, word)) > max(n_letters, 2)
    is_address = "@" in word or "/" in word or word.startswith("www.")
    if not n_letters or is_code or is_address or len(word) > _MAX_WORD_CHARACTERS:
        return 0
    if unspaced_script(word[-1]) == "HIRAGANA":
        # One kana is a function word; several are usually the ending of a verb.
        return CAN_BE_INSIDE if len(word) == 1 else _PARTICLE
    return ORDINARY_WORD
