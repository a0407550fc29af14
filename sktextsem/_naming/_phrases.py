"""Extracting the phrases that could name a theme.

A phrase is a grammatical n-gram, or a single word, without its articles, auxiliaries
and numbers. It is kept only if several distinct texts have each of its words, and
several have its content words close together, in any order and form. So "transfer was
declined", "declined transfers" and "declined my bank transfer" support one another, and
the result can be stored without disclosing any one text; see `_core.privacy`.
"""

from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.hashing import HASH_MULTIPLIER, digest_rows, group_duplicates
from sktextsem._core.privacy import (
    MIN_TEXTS,
    digest_normalized,
    has_digit,
    no_rare_terms,
    track_rare_terms,
)
from sktextsem._naming._grammar import (
    BARRIERS,
    CONTENT,
    NEGATIONS,
    OMITTED,
    continues_question,
    has_tag,
    is_cut_short,
    is_name,
    listed_languages,
    read_sections,
    to_noun_phrase,
)
from sktextsem._naming._tokenizer import (
    UNITS_PER_WORD,
    Tokens,
    fold,
    join_tokens,
    tokenize,
)

#: The most words in a name.
MAX_WORDS = 6
# The most content words in a phrase, and the most words that it is made from.
_MAX_CONTENT_WORDS, _MAX_SPAN_WORDS = 4, 7
# Multiplies the completeness of the phrases that should be names only as a last resort:
# those not in the language chosen for names, job titles ("prime minister"), those that
# end in a variable ("compute x"), and single words that are not specific nouns
# ("expensive", "method", one Chinese character).
_LAST_RESORT = 0.02
# Only the start of a long text is read, which nearly always states its subject.
_MAX_CHARACTERS = 2_000
# One call reads at most this many characters, which bounds its time and memory. It
# always reads `_MIN_ROWS` texts of each label.
_CHARACTER_BUDGET, _MIN_ROWS = 12_000_000, 5


class Phrases(TypedDict):
    """The phrases of a corpus, and the texts that contain each. Models pickle it."""

    # For each word that is in a phrase. `Vocabulary` describes the last three.
    words: list[str]
    word_stems: np.ndarray
    is_content_word: np.ndarray
    word_lengths: np.ndarray
    # For each phrase.
    phrase_words: np.ndarray  # a row of positions in `words`, padded with -1
    phrase_hashes: np.ndarray  # ignore case and hyphens
    completeness: np.ndarray  # how well it stands alone; see `_completeness`
    # For each text.
    occurrences: sp.csr_matrix  # texts by phrases
    text_hashes: np.ndarray  # order the texts for sampling; 0 if it was not read
    # For reading later batches.
    rare_terms: np.ndarray  # n-grams that are still too rare; see `track_rare_terms`
    languages: list[str]
    stemmer: str


class _Spans(NamedTuple):
    """Occurrences of phrases in the `Tokens`."""

    starts: np.ndarray
    stops: np.ndarray
    hashes: np.ndarray  # of the words that are not omitted, ignoring case and hyphens
    is_name: np.ndarray  # false for a content word that cannot be a name alone

    def take(self, selection: np.ndarray) -> "_Spans":
        return _Spans(*(field[selection] for field in self))


class _Uses(NamedTuple):
    """Occurrences of words, or of phrases in any wording."""

    keys: np.ndarray
    texts: np.ndarray
    has_number: np.ndarray


class _NGrams(NamedTuple):
    """Distinct n-grams, and their occurrences."""

    # For each n-gram.
    hashes: np.ndarray
    words: np.ndarray  # a row of positions in the `Vocabulary`
    completeness: np.ndarray
    # For each occurrence.
    texts: np.ndarray
    ngrams: np.ndarray


def extract_phrases(
    texts: Sequence[str],
    labels: np.ndarray,
    copies: np.ndarray | None = None,
    earlier: Phrases | None = None,
    sources: np.ndarray | None = None,
) -> Phrases:
    """Find the phrases of `texts`, and which texts contain each.

    Parameters
    ----------
    texts : the texts.
    labels : the theme of each text. If there is too much to read, an equal number of
        texts is sampled from each theme.
    copies : the number of documents that each text stands for; by default one.
    earlier : the result for earlier batches, which is not modified. The new texts and
        phrases are numbered after its own.
    sources : if the texts are passages, the `digest_normalized` of each one's document.
        The passages of one document count as one text.
    """
    if earlier is None:
        earlier = _no_phrases()
    text_hashes = digest_rows(texts)
    copies = np.ones(len(texts)) if copies is None else copies
    rows, _ = sample_rows(labels, text_hashes, copies, _rows_per_label(texts, labels))
    sampled = [_truncate(texts[row]) for row in rows]
    languages = list(dict.fromkeys([*earlier["languages"], *listed_languages(sampled)]))
    tokens = tokenize(sampled, languages, earlier["stemmer"])

    spans = _find_spans(tokens)
    text_keys = digest_normalized(sampled) if sources is None else sources[rows]
    is_public, rare_terms = _find_public(tokens, spans, text_keys, earlier)
    spans = spans.take(is_public)
    found = _collect(tokens, spans)

    read_hashes = np.zeros_like(text_hashes)
    read_hashes[rows] = text_hashes[rows]
    phrases = _append(earlier, found, tokens, rows, read_hashes)
    phrases["rare_terms"], phrases["languages"] = rare_terms, languages
    return phrases


def sample_rows(
    labels: np.ndarray, hashes: np.ndarray, weights: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sample up to `size` rows of each label, the heavier ones more often.

    This is priority sampling (Duffield, Lund and Thorup, 2007), with the `hashes` as
    random numbers. Returns the rows, sorted by label, and weights for them that give
    unbiased estimates of sums.
    """
    priorities = weights * 2.0**64 / (hashes + 1.0)
    order = np.lexsort((-priorities, labels))
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    first_left_out = order[starts + np.minimum(size, sizes - 1)]
    thresholds = np.where(sizes > size, priorities[first_left_out], 0)
    is_kept = np.arange(len(order)) - np.repeat(starts, sizes) < size
    weights = np.maximum(weights[order], np.repeat(thresholds, sizes))
    return order[is_kept], weights[is_kept]


def spell_phrase(phrases: Phrases, phrase: int) -> str:
    """Return the text of the phrase at a position."""
    words = phrases["phrase_words"][phrase]
    return to_noun_phrase(join_tokens(phrases["words"][i] for i in words if i >= 0))


def is_last_resort(phrases: Phrases, phrase: int) -> bool:
    """Check whether a phrase should be a name only if there is no other."""
    return bool(phrases["completeness"][phrase] <= _LAST_RESORT)


def find_stems(phrases: Phrases, strings: Sequence[str]) -> list[frozenset[int]]:
    """Hash the stems of each string's content words, as `phrases` does its own."""
    tokens = tokenize(strings, phrases["languages"], phrases["stemmer"])
    is_content = tokens.vocabulary.is_content[tokens.ids]
    hashes = tokens.vocabulary.stems[tokens.ids[is_content]]
    stems: list[set[int]] = [set() for _ in strings]
    for string, stem in zip(tokens.texts[is_content].tolist(), hashes.tolist()):
        stems[string].add(stem)
    return list(map(frozenset, stems))


def _rows_per_label(texts: Sequence[str], labels: np.ndarray) -> int:
    """Find how many texts of each label fit in `_CHARACTER_BUDGET`."""
    lengths = np.minimum(np.fromiter(map(len, texts), int), _MAX_CHARACTERS)
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    mean_lengths = np.bincount(codes, lengths) / sizes
    n = sizes.max(initial=1)
    while n > _MIN_ROWS and np.minimum(sizes, n) @ mean_lengths > _CHARACTER_BUDGET:
        n = n * 9 // 10
    return n


def _truncate(text: str) -> str:
    if len(text) <= _MAX_CHARACTERS:
        return text
    text = text[:_MAX_CHARACTERS]
    return text.rpartition(" ")[0] or text


def _find_spans(tokens: Tokens) -> _Spans:
    """Find every content word, and every longer n-gram that is a grammatical name.

    Each step extends all spans by one token, and drops those that have become too long.
    The grammar is checked once for each distinct sequence of tags.
    """
    tags, word_hashes = tokens.tags, tokens.vocabulary.hashes[tokens.ids]
    is_omitted, is_content = has_tag(tags, OMITTED), has_tag(tags, CONTENT)
    lengths = tokens.vocabulary.lengths[tokens.ids]
    lengths = np.c_[lengths, lengths * ~is_omitted, lengths * is_content]
    limits = np.array([_MAX_SPAN_WORDS, MAX_WORDS, _MAX_CONTENT_WORDS]) * UNITS_PER_WORD

    # A phrase may not cut a hyphenated word, or drop the "not" that comes before it.
    can_start, can_end = ~tokens.follows_hyphen, ~np.roll(tokens.follows_hyphen, -1)
    kept = np.flatnonzero(~is_omitted)
    can_start[kept[1:]] &= ~has_tag(tags[kept[:-1]], NEGATIONS)

    starts = np.flatnonzero(is_content).astype(np.int32)
    hashes, totals = np.zeros(len(starts), np.uint64), np.zeros_like(lengths[starts])
    sequences, sequence = [""], np.zeros(len(starts), np.int64)  # one for each span
    found = []
    for n in range(1, limits[0] + 1):
        last = starts + (n - 1)
        extended = hashes * HASH_MULTIPLIER + word_hashes[last]
        hashes = np.where(is_omitted[last], hashes, extended)
        totals += lengths[last]
        sequence, codes = pd.factorize(sequence * 128 + tags[last])
        sequences = [
            sequences[code // 128] + chr(code % 128) for code in codes.tolist()
        ]

        is_valid = can_start[starts] & (totals <= limits).all(axis=1)
        is_valid &= ~has_tag(tags[last], BARRIERS)
        if n > 1:  # "love love love"
            is_valid &= word_hashes[last] != word_hashes[last - 1]
        is_grammatical = np.zeros(len(sequences), bool)
        for code in pd.unique(sequence[is_valid]).tolist():
            is_grammatical[code] = is_name(sequences[code])
        spans = _Spans(
            starts,
            last + 1,
            hashes,
            is_valid & is_grammatical[sequence] & can_end[last],
        )
        found.append(spans if n == 1 else spans.take(spans.is_name))
        starts, hashes, totals, sequence = (
            array[is_valid] for array in (starts, hashes, totals, sequence)
        )
    return _Spans(*map(np.concatenate, zip(*found)))


def _find_public(
    tokens: Tokens, spans: _Spans, text_keys: np.ndarray, earlier: Phrases
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the spans that may be stored, and return the new ``rare_terms``.

    Words and phrases are identified by keys. A word's key is its hash. A phrase's is a
    sum over its content stems, which does not depend on their order.
    """
    vocabulary, ids = tokens.vocabulary, tokens.ids
    is_word = ~has_tag(tokens.tags, OMITTED + BARRIERS)
    is_content = has_tag(tokens.tags, CONTENT)
    digits = has_digit(vocabulary.spellings)[ids]
    terms = key_terms(vocabulary.stems)[ids[is_content]]
    # `sums`, `n_digits` and `text_at` are indexed by position among the content words.
    sums, n_digits, n_before = map(_cumulate, (terms, digits[is_content], is_content))
    text_at = tokens.texts[is_content]
    sizes = n_before[spans.stops] - n_before[spans.starts]
    span_keys = sums[n_before[spans.stops]] - sums[n_before[spans.starts]]

    def find_uses() -> Iterator[_Uses]:
        for size in np.unique(sizes[sizes > 1])[::-1].tolist():
            wanted, found = pd.Index(pd.unique(span_keys[sizes == size])), []
            for keys, width in _window_keys(terms, sums, size):
                at = np.flatnonzero(wanted.get_indexer(keys) >= 0)
                at = at[text_at[at] == text_at[at + width - 1]]
                found.append(
                    (keys[at], text_at[at], n_digits[at + width] > n_digits[at])
                )
            yield _Uses(*map(np.concatenate, zip(*found)))
        # Words come last, as a full ``rare_terms`` keeps its latest rows.
        yield _Uses(
            vocabulary.hashes[ids[is_word]], tokens.texts[is_word], digits[is_word]
        )

    public, rare_terms = _count_texts(find_uses(), text_keys, earlier)
    n_private = _cumulate(is_word & ~pd.Index(vocabulary.hashes).isin(public)[ids])
    is_public = (sizes == 1) | pd.Index(span_keys).isin(public)
    return is_public & (n_private[spans.stops] == n_private[spans.starts]), rare_terms


def key_terms(stems: np.ndarray) -> np.ndarray:
    """Return what each stem adds to a key: its hash plus 1, as a negation's is 0."""
    return stems + np.uint64(1)


def _window_keys(
    terms: np.ndarray, sums: np.ndarray, size: int
) -> Iterator[tuple[np.ndarray, int]]:
    """Yield the sum of `size` terms from each position on, with the width they span.

    They are adjacent, or have one other term between them. Allowing that gap raises the
    share of correct names on Banking77 by 2 points.
    """
    yield sums[size:] - sums[:-size], size
    wider = sums[size + 1 :] - sums[: -size - 1]
    for gap in range(1, size):
        yield wider - terms[gap : gap + len(wider)], size + 1


def _count_texts(
    all_uses: Iterable[_Uses], text_keys: np.ndarray, earlier: Phrases
) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys that `MIN_TEXTS` distinct texts have had, and ``rare_terms``.

    `text_keys` is equal for texts that count as one. A new subject may arrive one text
    at a time, so later batches record their rare keys in ``rare_terms``.
    """
    terms = key_terms(earlier["word_stems"]) * earlier["is_content_word"]
    phrase_keys = np.append(terms, np.uint64(0))[earlier["phrase_words"]].sum(axis=1)
    public = np.r_[phrase_keys, digest_rows(map(fold, earlier["words"]))]
    rare_terms = earlier["rare_terms"]
    for keys, texts, has_number in all_uses:
        once = np.unique(keys * HASH_MULTIPLIER + text_keys[texts], return_index=True)[
            1
        ]
        distinct, counts = np.unique(keys[once], return_counts=True)
        public = np.r_[public, distinct[counts >= MIN_TEXTS]]
        if len(earlier["text_hashes"]):
            # The hash of a number could be reversed, so keys with digits are left out.
            rare = once[~has_number[once] & ~np.isin(keys[once], public)]
            frequent, rare_terms = track_rare_terms(
                rare_terms, keys[rare], text_keys[texts[rare]]
            )
            public = np.r_[public, frequent]
    return public, rare_terms


def _cumulate(values: np.ndarray) -> np.ndarray:
    """Return the sum of the values before each position, and then of all."""
    dtype = np.int32 if values.dtype == bool else values.dtype
    return np.insert(np.cumsum(values, dtype=dtype), 0, 0)


def _collect(tokens: Tokens, spans: _Spans) -> _NGrams:
    """Group the spans into distinct phrases, and choose the spelling of each."""
    vocabulary = tokens.vocabulary
    hashes, ngrams = np.unique(spans.hashes, return_inverse=True)
    positions = np.flatnonzero(~has_tag(tokens.tags, OMITTED))
    ids, n_before = tokens.ids[positions], _cumulate(~has_tag(tokens.tags, OMITTED))
    first, last = n_before[spans.starts], n_before[spans.stops]

    sums = _cumulate(digest_rows(vocabulary.spellings)[ids])
    examples, n_alike = _find_modes(ngrams, sums[last] - sums[first])
    first, last = first[examples, None], last[examples, None]
    at = first + np.arange((last - first).max(initial=1))
    words = ids[np.minimum(at, last - 1)]
    # Spell each word in its commonest case, because titles capitalise ordinary words. A
    # phrase keeps its own capitals if over two thirds of its occurrences have them, or
    # over half if one of its words is usually capitalised, as in "Apple Pay".
    usual = vocabulary.usual_case[words]
    agreement = ((n_alike > 1) * n_alike / np.bincount(ngrams))[:, None]
    keeps_case = (agreement > 2 / 3) & ~vocabulary.is_lower[words]
    has_capital = ~vocabulary.is_lower[usual].all(axis=1, keepdims=True)
    keeps_case |= (agreement > 1 / 2) & has_capital & (last - first > 1)
    words = np.where(keeps_case, words, usual)
    return _NGrams(
        hashes=hashes,
        words=np.where(at < last, words, -1),
        completeness=_completeness(tokens, spans, ngrams),
        texts=tokens.texts[spans.starts],
        ngrams=ngrams.astype(np.int32),
    )


def _completeness(tokens: Tokens, spans: _Spans, ngrams: np.ndarray) -> np.ndarray:
    """Estimate from its neighbouring tokens how far each n-gram is a complete phrase.

    It is the product of the shares of the occurrences that are grammatical, that the
    next token does not continue ("film directed by"), and that do not have the usual
    word before or after them ("support vector" nearly always has "machine").
    Some kinds of occurrence count for little; see `_LAST_RESORT`.
    """
    tags, n_uses = tokens.tags, np.bincount(ngrams)
    before, after = spans.starts - 1, spans.stops
    is_continued = is_cut_short(tags, after)
    is_noun = has_tag(tags, "NG") & (tokens.vocabulary.lengths[tokens.ids] > 1)
    is_lone = (after - before == 2) & ~is_noun[spans.starts]
    titles = read_sections("people.txt")["offices"]
    offices = digest_rows([title + end for title in titles for end in ("", "s")])
    is_office = np.isin(tokens.vocabulary.hashes, offices)[tokens.ids[after - 1]]
    is_foreign = tokens.is_foreign[tokens.texts[spans.starts]]
    is_poor = is_lone | is_office | _find_variables(tokens)[after - 1]
    is_name = spans.is_name & ~continues_question(tags, spans.starts)
    grammatical = is_name * _LAST_RESORT ** np.add(is_poor, is_foreign, dtype=int)
    completeness = np.bincount(ngrams, grammatical) / n_uses
    # A rare phrase is judged mostly by how often its last word ends any phrase.
    last_words, positions = tokens.ids[after - 1], np.arange(1, len(tags))
    n_ends = np.bincount(tokens.ids[:-1], ~is_cut_short(tags, positions))
    priors = (n_ends[last_words] + 0.5) / (np.bincount(tokens.ids)[last_words] + 1)
    priors = np.bincount(ngrams, priors) / n_uses
    completeness *= (np.bincount(ngrams, ~is_continued) + priors) / (n_uses + 1)
    for neighbors, is_attached in [
        (before, has_tag(tags[before], "NAL")),
        (after, is_continued),
    ]:
        stems = tokens.vocabulary.stems[tokens.ids[neighbors[is_attached]]]
        examples, n_same = _find_modes(ngrams[is_attached], stems)
        attached = ngrams[is_attached][examples]
        completeness[attached] *= 1 - (n_same - 1) / n_uses[attached]
    return completeness


def _find_variables(tokens: Tokens) -> np.ndarray:
    """Mark the single lower-case letters that are probably variables, as in "find x".

    A letter that usually follows a noun is not marked, as it may be part of a name such
    as "vitamin d".
    """
    is_letter = pd.Index(tokens.vocabulary.spellings).isin(list(ascii_lowercase))
    n_after_noun = np.bincount(tokens.ids, np.roll(has_tag(tokens.tags, "N"), 1))
    stands_alone = 2 * n_after_noun < np.bincount(tokens.ids)
    return is_letter[tokens.ids] & stands_alone[tokens.ids]


def _find_modes(
    groups: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a position of each group's most frequent value, and that value's count.

    Empty groups are skipped. Ties go by hash, so the order of the input is irrelevant.
    """
    pairs = values.astype(np.uint64) * HASH_MULTIPLIER + groups.astype(np.uint64)
    order = np.argsort(pairs)
    pairs = pairs[order]
    firsts = np.flatnonzero(np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)])
    positions, counts = order[firsts], np.diff(firsts, append=len(pairs))
    # An argmax by group: the count is in the high bits, and the index in the low bits.
    best = np.zeros(groups.max(initial=-1) + 1, np.int64)
    np.maximum.at(best, groups[positions], counts << 32 | np.arange(len(counts)))
    best = best[best > 0] & 0xFFFFFFFF
    return positions[best], counts[best]


def _append(
    earlier: Phrases,
    found: _NGrams,
    tokens: Tokens,
    rows: np.ndarray,
    text_hashes: np.ndarray,
) -> Phrases:
    """Add a batch to `earlier`. Its n-grams were `found` in the texts at `rows`."""
    n_earlier = len(earlier["phrase_hashes"])
    hashes = np.concatenate([earlier["phrase_hashes"], found.hashes])
    first, columns = group_duplicates(hashes)
    new = first[n_earlier:] - n_earlier

    rows, columns = rows.astype(np.int32), columns.astype(np.int32)  # saves memory
    cells = rows[found.texts], columns[n_earlier + found.ngrams]
    shape = len(text_hashes), len(first)
    occurrences = sp.csr_matrix((np.ones(len(cells[0]), bool), cells), shape=shape)
    old = earlier["occurrences"]
    old = sp.csr_matrix((old.data, old.indices, old.indptr), (old.shape[0], shape[1]))

    vocabulary = tokens.vocabulary
    new_ngrams = found.words[new]
    words, added, positions = _add_words(earlier, vocabulary.spellings, new_ngrams)
    completeness = found.completeness.astype(np.float32)
    return Phrases(
        words=words,
        word_stems=np.r_[earlier["word_stems"], vocabulary.stems[added]],
        is_content_word=np.r_[earlier["is_content_word"], vocabulary.is_content[added]],
        word_lengths=np.r_[earlier["word_lengths"], vocabulary.lengths[added]],
        phrase_words=_stack_padded([earlier["phrase_words"], positions[new_ngrams]]),
        phrase_hashes=hashes[first],
        completeness=np.r_[earlier["completeness"], completeness[new]],
        occurrences=sp.vstack([old, occurrences], format="csr"),
        text_hashes=np.r_[earlier["text_hashes"], text_hashes],
        rare_terms=earlier["rare_terms"],
        languages=earlier["languages"],
        stemmer=tokens.stemmer,
    )


def _add_words(
    earlier: Phrases, spellings: list[str], ngrams: np.ndarray
) -> tuple[list[str], list[int], np.ndarray]:
    """Extend the words of `earlier` with those of `ngrams`, which index `spellings`.

    Returns
    -------
    words : the extended list.
    added : the position in `spellings` of each word that was added.
    positions : the position in `words` of each spelling, with a last -1 for padding.
    """
    position_of = {word: position for position, word in enumerate(earlier["words"])}
    # Sorted, because in order of first use the words would spell out the first texts.
    used = sorted(np.unique(ngrams[ngrams >= 0]).tolist(), key=spellings.__getitem__)
    added = [i for i in used if spellings[i] not in position_of]
    positions = np.full(len(spellings) + 1, -1, np.int32)
    for i in used:
        positions[i] = position_of.setdefault(spellings[i], len(position_of))
    return list(position_of), added, positions


def _stack_padded(blocks: list[np.ndarray]) -> np.ndarray:
    """Stack arrays of different widths, padding their rows with -1."""
    width = max(block.shape[1] for block in blocks)
    return np.vstack(
        [
            np.pad(block, [(0, 0), (0, width - block.shape[1])], constant_values=-1)
            for block in blocks
        ]
    )


def _no_phrases() -> Phrases:
    no_hashes = np.zeros(0, np.uint64)
    return Phrases(
        words=[],
        word_stems=no_hashes,
        is_content_word=np.zeros(0, bool),
        word_lengths=np.zeros(0, np.int8),
        phrase_words=np.zeros((0, 1), np.int32),
        phrase_hashes=no_hashes,
        completeness=np.zeros(0, np.float32),
        occurrences=sp.csr_matrix((0, 0), dtype=bool),
        text_hashes=no_hashes,
        rare_terms=no_rare_terms(),
        languages=[],
        stemmer="",
    )
