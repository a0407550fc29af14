"""Reading texts into the phrases that could name a theme, so that no text is kept.

A phrase is kept if two different texts hold it. Of what one text alone says, only
its words are kept, in no order, and one phrase if the text came more than once.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

import numpy as np
import scipy.sparse as sp

from sktextsem.themes._grammar import Role
from sktextsem.themes._tokens import Tokens, hash_strings, join, tokenize

MAX_WORDS = 6
_MAX_CONTENT_WORDS = 4
# A text says what it is about at its start; an encoder reads little more than this.
_MAX_CHARACTERS = 2_000
# What one call reads at most, which bounds its time and memory.
_CHARACTER_BUDGET = 12_000_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Phrases(TypedDict):
    """The candidates for names, and the texts that hold them. A plain dict."""

    words: list[str]  # as they are spelled
    stems: np.ndarray  # for each word a hash of its stem, or 0 for a function word
    tokens: np.ndarray  # for each phrase a row of places in `words`, padded with -1
    keys: np.ndarray  # for each phrase a hash that ignores case
    wholeness: np.ndarray  # for each phrase: 1 if it stands alone, 0 for a fragment
    holds: sp.csr_matrix  # texts by phrases; a text that was not read holds none
    text_keys: np.ndarray  # for each text a hash, which orders rows by content


class _Found(NamedTuple):
    """The phrases of one length, and a pair of `texts` and `phrases` for each use."""

    keys: np.ndarray
    tokens: np.ndarray
    wholeness: np.ndarray
    texts: np.ndarray
    phrases: np.ndarray


def read_phrases(
    texts: Sequence[str], labels: np.ndarray, earlier: Phrases | None = None
) -> Phrases:
    """Read texts, whose rows then follow those of `earlier`, which is not changed.

    If there is too much to read, each label gets an equal allowance of texts.
    """
    if earlier is None:
        earlier = _no_phrases()
    text_keys = hash_strings(texts)
    rows = _rows_to_read(texts, labels, text_keys)
    tokens = tokenize([_opening(texts[row]) for row in rows])
    found = list(_find_phrases(tokens, earlier["keys"]))

    keys = np.concatenate([earlier["keys"], *(part.keys for part in found)])
    n_earlier = len(earlier["keys"])
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    is_kept = first[inverse] == np.arange(len(keys))
    columns = (np.cumsum(is_kept, dtype=np.int32) - 1)[first[inverse]]
    offsets = n_earlier + np.cumsum([0, *(len(part.keys) for part in found)])
    cells = (
        np.concatenate([rows.astype(np.int32)[part.texts] for part in found]),
        np.concatenate(
            [columns[at + part.phrases] for at, part in zip(offsets, found)]
        ),
    )
    shape = len(texts), int(is_kept.sum())
    holds = sp.csr_matrix((np.ones(len(cells[0]), bool), cells), shape=shape)
    old = earlier["holds"]
    old = sp.csr_matrix((old.data, old.indices, old.indptr), (old.shape[0], shape[1]))

    new_tokens = _stack([part.tokens for part in found])[is_kept[n_earlier:]]
    words, stems, places = _add_words(earlier, tokens, new_tokens)
    wholeness = [earlier["wholeness"], *(part.wholeness for part in found)]
    return Phrases(
        words=words,
        stems=stems,
        tokens=_stack([earlier["tokens"], places[new_tokens]]),
        keys=keys[is_kept],
        wholeness=np.concatenate(wholeness, dtype=np.float32)[is_kept],
        holds=sp.vstack([old, holds], format="csr"),
        text_keys=np.concatenate([earlier["text_keys"], text_keys]),
    )


def spell(phrases: Phrases, phrase: int) -> str:
    """Write a phrase out."""
    return join(phrases["words"][i] for i in phrases["tokens"][phrase] if i >= 0)


def sample_rows(labels: np.ndarray, text_keys: np.ndarray, most: int) -> np.ndarray:
    """Give up to `most` rows of each label, by label, whatever the rows' order."""
    order = np.lexsort((text_keys, labels))
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    ranks = np.arange(len(order)) - np.repeat(starts, sizes)
    # Even steps give the copies of a text, which lie together, their true share.
    return order[ranks * most % np.repeat(sizes, sizes) < most]


def _no_phrases() -> Phrases:
    nothing = np.zeros(0, np.uint64)
    return Phrases(
        words=[],
        stems=nothing,
        tokens=np.zeros((0, 1), np.int32),
        keys=nothing,
        wholeness=np.zeros(0, np.float32),
        holds=sp.csr_matrix((0, 0), dtype=bool),
        text_keys=nothing,
    )


def _opening(text: str) -> str:
    if len(text) <= _MAX_CHARACTERS:
        return text
    text = text[:_MAX_CHARACTERS]
    return text.rpartition(" ")[0] or text


def _rows_to_read(
    texts: Sequence[str], labels: np.ndarray, text_keys: np.ndarray
) -> np.ndarray:
    lengths = np.minimum(np.fromiter(map(len, texts), int), _MAX_CHARACTERS)
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    mean_lengths = np.bincount(codes, lengths) / sizes
    most = sizes.max(initial=1)
    while most > 5 and np.minimum(sizes, most) @ mean_lengths > _CHARACTER_BUDGET:
        most = most * 9 // 10
    return sample_rows(codes, text_keys, most)


def _find_phrases(tokens: Tokens, known: np.ndarray) -> Iterator[_Found]:
    """Yield the phrases of one token, of two, and so on."""
    ids, roles = tokens.ids, tokens.roles[tokens.ids]
    hyphenated = np.array([word[0] == "-" != word for word in tokens.spellings])[ids]
    hyphenated &= roles != Role.BREAK
    # Lengths are in half words, which is about what one Chinese character is.
    halves = np.where(tokens.unspaced, 1, 2).astype(np.int8)[ids]
    content_halves = halves * (roles == Role.CONTENT)
    originals, n_copies = _originals(tokens)
    spelling_keys = hash_strings(tokens.spellings)

    starts = np.flatnonzero(roles >= Role.PARTICLE).astype(np.int32)
    keys, spelled = np.zeros((2, len(starts)), np.uint64)
    length, content = np.zeros((2, len(starts)), np.int8)
    spans = []
    for n in range(1, 2 * MAX_WORDS + 1):
        last = starts + (n - 1)
        keys = keys * _MIXER + tokens.keys[ids[last]]
        spelled = spelled * _MIXER + spelling_keys[ids[last]]
        length, content = length + halves[last], content + content_halves[last]
        alive = (
            (roles[last] != Role.BREAK)
            & (length <= 2 * MAX_WORDS)
            & (content <= 2 * _MAX_CONTENT_WORDS)
        )
        if n > 1:
            alive &= (roles[starts] >= Role.NEGATION) & ~hyphenated[starts]
        starts, last, keys, spelled, length, content = (
            array[alive] for array in (starts, last, keys, spelled, length, content)
        )
        ends_well = np.isin(roles[last], [Role.PARTICLE, Role.CONTENT])
        usable = (ends_well & ~hyphenated[last + 1] & (content > 0)) | (n == 1)
        if n == 1 or usable.any():
            spans.append((n, starts[usable], keys[usable], spelled[usable]))

    is_waiting = n_copies > 1
    while spans:
        n, starts, keys, spelled = spans.pop()
        texts = tokens.texts[starts]
        distinct, phrases = np.unique(keys, return_inverse=True)
        shared = _commonest(phrases, originals[texts])[1] < np.bincount(phrases)
        is_kept = shared | np.isin(distinct, known) | (n == 1)
        # The first of the longest phrases of each text that has copies.
        waiting = np.flatnonzero(is_waiting[texts])
        is_kept[phrases[waiting[np.unique(texts[waiting], return_index=True)[1]]]] = (
            True
        )
        is_waiting[texts] = False

        used = is_kept[phrases]
        starts, phrases = starts[used], (np.cumsum(is_kept) - 1)[phrases[used]]
        example = starts[_commonest(phrases, spelled[used])[0]]
        yield _Found(
            distinct[is_kept],
            ids[example[:, None] + np.arange(n)],
            _wholeness(tokens, roles, hyphenated, starts, n, phrases, example),
            texts[used],
            phrases.astype(np.int32),
        )


def _originals(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Number the texts so that those of the same words are one, and count copies."""
    keys = np.where(tokens.roles == Role.BREAK, np.uint64(0), tokens.keys)
    starts = np.flatnonzero(np.diff(tokens.texts, prepend=-1))
    sums = np.add.reduceat(keys[tokens.ids], starts)
    _, originals, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    return originals, sizes[originals]


def _commonest(groups: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a place of each group's commonest value, and how often that value comes."""
    pairs = values.astype(np.uint64) * _MIXER + groups.astype(np.uint64)
    _, places, counts = np.unique(pairs, return_index=True, return_counts=True)
    order = np.lexsort((-counts, groups[places]))
    best = order[np.diff(groups[places[order]], prepend=-1) > 0]
    return places[best], counts[best]


def _wholeness(
    tokens: Tokens,
    roles: np.ndarray,
    hyphenated: np.ndarray,
    starts: np.ndarray,
    n: int,
    phrases: np.ndarray,
    example: np.ndarray,
) -> np.ndarray:
    """Tell from what stands around each phrase's uses how far it is a unit.

    "support vector" is a fragment because one word nearly always follows it, and
    "activate" because what follows is seldom the end of a clause.
    """
    n_uses = np.bincount(phrases)
    before, after = starts - 1, starts + n
    goes_on = (
        (roles[before] >= Role.NEGATION) | hyphenated[starts],
        np.isin(roles[after], [Role.ARTICLE, Role.PARTICLE, Role.CONTENT])
        | hyphenated[after],
    )
    wholeness = np.ones(len(n_uses))
    for places, is_open in zip((before, after), goes_on):
        n_open = np.bincount(phrases, is_open)
        stems = tokens.stems[tokens.ids[places[is_open]]]
        n_same = np.zeros(len(n_uses))
        n_same[n_open > 0] = _commonest(phrases[is_open], stems)[1]
        wholeness *= 1 - (n_open + n_same) / (2 * n_uses + 1)
    if n == 1:
        wholeness *= roles[example] == Role.CONTENT
    return wholeness


def _stack(blocks: list[np.ndarray]) -> np.ndarray:
    width = max(block.shape[1] for block in blocks)
    return np.vstack(
        [
            np.pad(block, [(0, 0), (0, width - block.shape[1])], constant_values=-1)
            for block in blocks
        ]
    )


def _add_words(
    earlier: Phrases, tokens: Tokens, used: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Add the used tokens to the words and stems, and give each token's place."""
    place_of = {word: place for place, word in enumerate(earlier["words"])}
    places = np.full(len(tokens.spellings) + 1, -1, np.int32)
    # In the order of their first use, the words would spell out the first texts.
    ids = sorted(np.unique(used[used >= 0]).tolist(), key=tokens.spellings.__getitem__)
    new = [i for i in ids if tokens.spellings[i] not in place_of]
    places[ids] = [place_of.setdefault(tokens.spellings[i], len(place_of)) for i in ids]
    return list(place_of), np.concatenate([earlier["stems"], tokens.stems[new]]), places
