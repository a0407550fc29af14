"""The little grammar that naming needs: where in a name each word may stand."""

import unicodedata
from enum import IntEnum


class Role(IntEnum):
    """What a token may do in a name."""

    BREAK = 0  # never in one: punctuation, numbers, "I", "because"
    LINK = 1  # only inside: "of", "is"
    ARTICLE = 2  # only inside, and the word before it is no place to end: "the", "my"
    PARTICLE = 3  # inside or last: the "up" of "top up"
    NEGATION = 4  # inside or first
    CONTENT = 5


_ENGLISH_WORDS = {
    Role.BREAK: """i me you he him she it we us they them myself yourself himself
        herself itself ourselves themselves mine yours ours theirs i'm i've i'd i'll
        you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'd it'll
        we're we've we'd we'll they're they've they'd they'll that's there's here's
        what's where's who's how's let's im ive id's u ur who whom whose which what
        when where why how whether whatever whenever wherever whoever however that
        these those there here but because if unless although though while whereas so
        then than thus hence therefore moreover furthermore also too very really quite
        rather just only even ever else etc please pls plz thanks thank hi hello hey
        dear ok okay yes sorry regards sincerely maybe perhaps actually someone anyone
        everyone somebody anybody everybody nobody something anything everything
        nothing somewhere anywhere somehow such since until now yet again already
        either neither nor both said says say mr mrs ms e.g i.e rt""",
    Role.LINK: """of to for in on at by with from into onto about as and or via per vs
        versus between among against across after before during within over under
        upon toward towards around along is are was were be been being am has have had
        having do does did doing will would can could should shall may might must still
        more most less much many few several other same own one""",
    Role.ARTICLE: """a an the my your his her its our their this some any each every
        another all""",
    Role.PARTICLE: "up out off down back through away twice",
    Role.NEGATION: """not no never without cannot can't won't don't doesn't didn't
        isn't aren't wasn't weren't hasn't haven't hadn't couldn't wouldn't shouldn't
        cant wont dont doesnt didnt isnt wasnt hasnt havent""",
}
ENGLISH = {
    word: role for role, words in _ENGLISH_WORDS.items() for word in words.split()
}

_UNSPACED = (
    "CJK",
    "IDEOGRAPHIC",
    "HIRAGANA",
    "KATAKANA",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
)
_LONGEST_WORD = 30


def script_of(character: str) -> str:
    """Name a character's script if it puts no spaces between words, else give ""."""
    name = unicodedata.name(character, "")
    return next((script for script in _UNSPACED if name.startswith(script)), "")


def role_of(word: str, function_words: dict[str, Role]) -> Role:
    """Tell the role of a token in lower case."""
    if word in function_words:
        return function_words[word]
    n_letters = sum(map(str.isalpha, word))
    is_code = sum(map(str.isdigit, word)) > max(n_letters, 2)
    if not n_letters or is_code or len(word) > _LONGEST_WORD or {*word} & {*"/@"}:
        return Role.BREAK
    if not word.isascii() and script_of(word[-1]) == "HIRAGANA":
        # One kana is a particle; a longer run is mostly the ending of a verb.
        return Role.LINK if len(word) == 1 else Role.PARTICLE
    return Role.CONTENT
