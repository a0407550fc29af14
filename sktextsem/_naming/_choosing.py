"""Choosing a distinct name for each theme and each parent."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count, islice

import numpy as np
import pandas as pd

from sktextsem._core.groups import map_labels
from sktextsem._core.privacy import MIN_TEXTS
from sktextsem._naming._phrases import MAX_WORDS, find_stems
from sktextsem._naming._sample import LONG_TEXT, LabelledTexts, Sample, sample_themes
from sktextsem._naming._scoring import Candidate, Level, are_synonyms, rank_names
from sktextsem._naming._uniqueness import UsedNames

# A longer shortlist changes almost no name.
_THEMES = Level(
    shortlist_size=16,
    coverage_weight=0.6,
    subject_bonus=0,
    max_phrases=2,
    join_gain=1.6,
    credits_phrases=True,
)
# A parent's name must cover all its themes, so it is broader and more often a list.
_PARENTS = Level(
    shortlist_size=60,
    coverage_weight=1.8,
    subject_bonus=2,
    max_phrases=3,
    join_gain=1.3,
    credits_phrases=False,
)
# A name that is true of a smaller share of the documents is never used.
# The estimate is low for a phrase that has paraphrases, so this is well under a half.
_MIN_COVERAGE = 0.2
# A theme of long texts gets "etc." after its name if the name's coverage is below this.
# A language model checked the names of four corpora. It found 7 of the 10 names with a
# lower coverage to be wrong for most of their texts, but only about a third of the
# names with a coverage between this value and 0.5.
_PARTIAL_COVERAGE = 1 / 3
# A theme whose best name is in use qualifies it, as in "dress: petite". That name
# scores this much less than the best, so a close second choice beats it.
_QUALIFIER_PENALTY = 0.3
# A second choice must be true of this fraction of the documents that the best name is.
# Otherwise it is only an example: "dress (e.g. heels)", and not "heels".
_MIN_SECOND_COVERAGE = 0.5
# The phrase after "e.g." must occur in at least this share of the theme's documents.
_MIN_EXAMPLE_SHARE = 0.1
# A theme of passages counts as a mere opinion if words such as "love" carry this share
# of its stems' weight. In reviews, such themes have 0.3 to 0.9, and few others reach
# this.
_MIN_OPINION_WEIGHT = 0.25
# What is put around phrases, and the names that have none. `split_name` undoes these.
_MIXED, _GENERAL, _EXAMPLE, _ETC = "mixed: ", " (general)", " (e.g. ", " etc."
_REPEATED_MESSAGE, _NO_COMMON_WORDS = "repeated message", "no common words"
_OPINION, _OVERALL_OPINION = "opinion: ", "overall opinion"
# Follows the name of a theme, in the name of a parent that has no other theme.
_ALL = " (all)"


def name_hierarchy(
    texts: LabelledTexts,
    parent_of: Mapping[int, int],
    theme_ids: Collection[int],
    parent_ids: Collection[int],
    theme_names: Mapping[int, str],
    parent_names: Mapping[int, str],
) -> tuple[dict[int, str], dict[int, str]]:
    """Name the themes in `theme_ids` and parents in `parent_ids` that have no name.

    A new name differs from all the others, of both levels. Parents choose first, as a
    phrase that is true of all of a parent's themes cannot tell them apart. A parent
    with a single theme is named after it, as in "refunds (all)". Themes of
    passages choose first, as they are what a report lists: "fabric", not "fabric
    (general)".
    """
    themes, parents = dict(theme_names), dict(parent_names)
    n_themes = Counter(parent_of.values())

    def add_parents() -> None:
        if ids := [i for i in parent_ids if i not in parents and n_themes[i] != 1]:
            taken = [*themes.values(), *parents.values()]
            parents.update(name_parents(texts, parent_of, ids, taken))

    def add_themes() -> None:
        if ids := [i for i in theme_ids if i not in themes]:
            broad = [name for name in parents.values() if not name.endswith(_ALL)]
            themes.update(name_themes(texts, ids, themes.values(), broad))

    steps = [add_parents, add_themes]
    for step in steps if texts.tones is None else reversed(steps):
        step()

    used = UsedNames([*themes.values(), *parents.values()])
    for theme, parent in sorted(parent_of.items()):
        if parent in parent_ids and parent not in parents and theme in themes:
            parents[parent] = next(filter(used.claim, _numbered(themes[theme] + _ALL)))
    return dict(sorted(themes.items())), dict(sorted(parents.items()))


def name_themes(
    texts: LabelledTexts,
    ids: Iterable[int],
    taken: Collection[str] = (),
    parent_names: Collection[str] = (),
) -> dict[int, str]:
    """Name the themes in `ids`. The names differ from each other and those given.

    A theme is contrasted with all the others, including those that are not in `ids`.
    One whose best name is a parent's may be called "dress (general)".
    """
    return _choose(
        sample_themes(texts), list(map(int, ids)), _THEMES, taken, parent_names
    )


def name_parents(
    texts: LabelledTexts,
    parent_of: Mapping[int, int],
    ids: Iterable[int],
    taken: Collection[str] = (),
) -> dict[int, str]:
    """Name the parents in `ids`, as if each were one theme with all its themes' texts.

    A theme counts by the square root of its size, so that a large one cannot give its
    own name to the parent. Names are scored with the settings for long texts, which
    favour a subject ("payment") over a restatement ("card payment declined").
    """
    parents = pd.Series(parent_of, dtype=np.int64)
    positions = parents.index.get_indexer(texts.labels)
    weights = np.ones(len(positions)) if texts.weights is None else texts.weights
    sizes = np.bincount(positions + 1, weights)[positions + 1]
    merged = texts._replace(
        labels=map_labels(positions, parents),
        weights=weights / np.sqrt(sizes),
        words=None,
    )
    # Themes of passages are named first. If one took a parent's best name, the parent
    # gets a suffix: "colour (general)".
    taken, qualifiable = (taken, ()) if texts.tones is None else ((), taken)
    sample = sample_themes(merged, as_subjects=True)
    return _choose(sample, list(map(int, ids)), _PARENTS, taken, qualifiable)


def name_overall_opinions(
    ids: Iterable[int], names: Mapping[int, str]
) -> dict[int, str]:
    """Add names for the themes in `ids`: verdicts that no phrase describes."""
    unused = filter(UsedNames(names.values()).claim, _numbered(_OVERALL_OPINION))
    return dict(names) | {i: next(unused) for i in ids if i not in names}


def split_name(name: str) -> set[str]:
    """Return the phrases that a generated name is made of."""
    for suffix in _ALL, _GENERAL, _ETC:
        name = name.replace(suffix, "")
    name = re.sub(r"( \d+)+$", "", name).removeprefix(_MIXED).removeprefix(_OPINION)
    if _EXAMPLE in name:
        name = name.removesuffix(")").replace(_EXAMPLE, ", ")
    descriptions = {_REPEATED_MESSAGE, _NO_COMMON_WORDS, _OVERALL_OPINION}
    return set(re.split("[,:] ", name)) - descriptions


def _choose(
    sample: Sample,
    ids: list[int],
    level: Level,
    taken: Collection[str],
    parent_names: Collection[str] = (),
) -> dict[int, str]:
    """Assign names greedily, from the highest score of any theme to the lowest.

    Of the themes with one best name, only the largest may have it. If a parent has it,
    the largest that cannot qualify it is called "dress (general)".
    """
    in_use = [*taken, *parent_names]
    *stems, general = find_stems(sample.texts.phrases, [*in_use, _GENERAL])
    used, parent_stems = UsedNames(in_use, stems), set(stems[len(taken) :])
    broad = frozenset().union(*parent_stems)
    ranked, sizes = rank_names(sample, ids, level), sample.sizes.round(6)
    by_size = sorted(ranked, key=lambda i: (-sizes[sample.positions[i]], i))
    queue, best, reserved = [], {}, set()
    for position, i in enumerate(by_size):
        candidates = _keep_true(sample, sample.positions[i], ranked[i])
        if not (options := _list_options(candidates, broad)):
            continue
        best[i] = first = options.pop(0)
        if first.stems in parent_stems and not any(":" in c.name for c in options):
            score = first.score - _QUALIFIER_PENALTY
            first = Candidate(first.name + _GENERAL, first.stems | general, score)
        if first.stems not in reserved:
            reserved.add(first.stems)
            options.insert(0, first)
        for rank, option in enumerate(options):
            queue.append((-round(option.score, 4), position, rank, i, option))

    names: dict[int, str] = {}
    for *_, i, candidate in sorted(queue):
        if i in names:
            continue
        name = _mark_if_partial(candidate, sample.lengths[sample.positions[i]])
        if used.claim(name, candidate.stems):
            names[i] = name
    remaining = sorted(set(ids) - names.keys())
    names |= _name_remaining(sample, remaining, ranked, best, used)
    return {i: names[i] for i in ids}


def _name_remaining(
    sample: Sample,
    ids: list[int],
    ranked: dict[int, list[Candidate]],
    best: dict[int, Candidate],
    used: UsedNames,
) -> dict[int, str]:
    """Name the themes that have no `best` name, or whose names are all in use."""
    proper = set(sample.stem_hashes[sample.is_proper_stem].tolist())
    opinions: set[int] = set()
    if sample.opinions is not None:
        opinions.update(sample.stem_hashes[sample.opinions.is_descriptive].tolist())
    names: dict[int, str] = {}
    numbered: dict[str | frozenset[int], Iterator[str]] = {}
    spellings: Iterator[str]
    for i in ids:
        if i in best:  # it is in use, although perhaps in another form
            from_two = islice(_numbered(best[i].name), 1, None)
            spellings = chain(
                _with_examples(best[i], ranked[i], proper, opinions),
                numbered.setdefault(best[i].stems, from_two),
            )
        else:
            name = _describe_unnamed(sample, i, ranked.get(i, []))
            spellings = numbered.setdefault(name, _numbered(name))
        names[i] = next(filter(used.claim, spellings))
    return names


def _mark_if_partial(candidate: Candidate, length: float) -> str:
    """Add "etc." to a phrase that is true of a minority of a theme of long texts.

    Such a theme often joins several related stories, and is named after the largest.
    Nothing is added for short texts or without an encoder, because coverage is then
    underestimated: it misses paraphrases.
    """
    # Use > and not >=. When naming parents or passages, `sample_themes` gives short
    # texts a length of exactly `LONG_TEXT`, and they must still count as short here.
    is_trusted = length > LONG_TEXT and candidate.vector is not None
    is_partial = is_trusted and candidate.coverage < _PARTIAL_COVERAGE
    return candidate.name + _ETC if is_partial else candidate.name


def _keep_true(
    sample: Sample, theme: int, candidates: list[Candidate]
) -> list[Candidate]:
    """Drop the names that are true of too few of a theme's documents.

    A vague word must itself be in half of them. These names must be true of half:

    - one that `is_weak`;
    - any for a repeated message, which would be named after the few other texts;
    - any for a theme that is only an opinion, for the same reason;
    - one that ranks below a vague word and lacks it, as it misses the theme's point.
    """
    best = candidates[0]
    lacks_subject = _is_repeated_message(sample, theme) or _is_opinion(sample, theme)

    def is_true(name: Candidate) -> bool:
        if name.is_vague:
            return name.word_share >= 0.5
        misses_best = best.is_vague and not name.stems >= best.stems
        needs_half = name.is_weak or lacks_subject or misses_best
        return name.coverage >= (0.5 if needs_half else _MIN_COVERAGE)

    return list(filter(is_true, candidates))


def _drop_poor(candidates: list[Candidate]) -> list[Candidate]:
    """Drop the vague words and the last resorts that have a better alternative.

    That is a longer name for a vague word, as "delicious food" is for "delicious". For
    a last resort, it is the best other name, if that is not vague and is true of half
    the documents.
    """
    others = [c for c in candidates if not c.is_last_resort]
    if others and others[0].coverage >= 0.5 and not others[0].is_vague:
        candidates = others
    return [
        c
        for c in candidates
        if not (c.is_vague and any(c.stems < other.stems for other in candidates))
    ]


def _is_repeated_message(sample: Sample, theme: int) -> bool:
    """Check whether most of a theme is copies of texts that are too few to quote."""
    hashes = sample.texts.phrases["text_hashes"][sample.rows[theme]]
    shares = np.bincount(pd.factorize(hashes)[0], sample.weights[theme])
    largest = np.sort(shares)[1 - MIN_TEXTS :].sum()
    return largest > 0.5 and round(largest * sample.sizes[theme]) >= MIN_TEXTS


def _is_opinion(sample: Sample, theme: int) -> bool:
    """Check whether words such as "love" are what sets a theme of subjects apart."""
    if sample.opinions is None:
        return False
    weights = sample.stem_weights[theme]
    listed = weights.data @ sample.opinions.is_listed[weights.indices]
    return round(listed - _MIN_OPINION_WEIGHT * weights.sum(), 6) > 0


def _find_opinion_word(sample: Sample, theme: int) -> str:
    """Return the theme's commonest word of praise or blame, such as "love"."""
    assert sample.opinions is not None
    phrases, shares = sample.texts.phrases, sample.phrase_shares[theme]
    words = phrases["phrase_words"][shares.indices]
    is_wanted = sample.opinions.in_phrase[shares.indices] & (words[:, 1:] < 0).all(
        axis=1
    )
    spellings = [phrases["words"][word] for word in words[:, 0]]
    is_not_adverb = [not word.endswith("ly") for word in spellings]
    return max(zip(is_wanted, is_not_adverb, shares.data.round(6), spellings))[-1]


def _list_options(
    candidates: list[Candidate], broad: frozenset[int]
) -> list[Candidate]:
    """List a theme's best name, that name with qualifiers, and its second choices.

    A vague word is never alone if it can qualify a noun, as in "shirt: black". `broad`
    has the stems of the parents' names.
    """
    if not (kept := _drop_poor(candidates)):
        return []
    best, *others = kept
    qualified = [name for c in candidates if (name := _qualify(best, c, broad))]
    others = [c for c in others if c.coverage >= _MIN_SECOND_COVERAGE * best.coverage]
    if best.is_vague and qualified:
        return [*qualified, *others]
    return [best, *qualified, *others]


def _qualify(
    best: Candidate, other: Candidate, broad: frozenset[int]
) -> Candidate | None:
    """Make a name such as "dress: petite", if `other` is true of half the documents.

    The broader phrase comes first: a parent's, or else the one that is true of more.
    """
    if other.coverage < 0.5 or other.is_last_resort or best.is_weak or other.is_weak:
        return None
    if are_synonyms(best, other):
        return None
    head, detail = sorted(
        [best, other], key=lambda c: (c.is_vague, not c.stems <= broad, -c.coverage)
    )
    name = f"{head.name}: {detail.name}"
    is_short = "," not in name and len(name.split()) <= MAX_WORDS
    if head.is_vague or head.stems & detail.stems or not is_short:
        return None
    score = best.score - _QUALIFIER_PENALTY
    if " " not in other.name:  # "top: jeans" is always better than "jeans" for tops
        score = max(score, other.score)
    return Candidate(name, head.stems | detail.stems, score)


def _with_examples(
    best: Candidate, candidates: list[Candidate], proper: set[int], opinions: set[int]
) -> Iterator[str]:
    """Yield names such as "dress (e.g. length)", for a theme whose name is in use.

    The example is a phrase that sets the theme apart. It need not be true of most of
    it, so it may be a proper noun that is otherwise a last resort. `proper` has the
    stems of proper nouns. `opinions` has the stems of words that express an opinion,
    which an example may not contain.
    """
    for other in candidates:
        name = f"{best.name}{_EXAMPLE}{other.name})"
        is_short = "," not in name and len(name.split()) <= MAX_WORDS
        is_poor = other.is_vague or (other.is_last_resort and not other.stems <= proper)
        is_new = best.stems.isdisjoint(other.stems) and not are_synonyms(best, other)
        is_frequent = other.word_share >= _MIN_EXAMPLE_SHARE
        is_neutral = opinions.isdisjoint(other.stems)
        if is_short and is_new and is_frequent and is_neutral and not is_poor:
            yield name


def _describe_unnamed(sample: Sample, id_: int, candidates: list[Candidate]) -> str:
    """Say what kind of theme this is, when none of its `candidates` is true of it."""
    if id_ not in sample.positions:
        return _NO_COMMON_WORDS
    if _is_repeated_message(sample, sample.positions[id_]):
        return _REPEATED_MESSAGE
    if _is_opinion(sample, sample.positions[id_]):
        return _OPINION + _find_opinion_word(sample, sample.positions[id_])
    # A subject may also be one of the theme's own words.
    used = UsedNames([])
    nouns_first = sorted(candidates, key=lambda c: c.is_vague)
    words = [
        c.name for c in nouns_first if " " not in c.name and used.claim(c.name, c.stems)
    ]
    return _MIXED + ", ".join(words[:3]) if words else _NO_COMMON_WORDS


def _numbered(name: str) -> Iterator[str]:
    """Yield a name, and then the same with 2, 3 and so on after it."""
    yield name
    yield from (f"{name} {number}" for number in count(2))
