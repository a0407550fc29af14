"""Learning which segments of a corpus are boilerplate.

Boilerplate is repeated, but so are "How do I" and "Great food." `learn_boilerplate`
tells them apart in five steps:

1. `_frames` separates each document's repeated segments from its *own text*, which is
   what its writer wrote. `_fields` sets aside the answers in forms.
2. A *key* is the hash of a segment, and a *use* is one occurrence of a key. Keys that
   nearly always occur together are grouped into a *template*.
3. A template is rejected unless it occurs with several different own texts.
4. It is then boilerplate if it is too long, or has too many lines, to be written twice
   by chance, or if it is a field's label in documents with other boilerplate. Any other
   must usually be outside the own text, have a word that is rare in own text, and
   predict nothing about the own text beside it.
5. Writers repeat two things that pass those tests, and both are kept: a *remark* such
   as "Never again.", and a *pasted* passage such as an error message.
"""

from dataclasses import dataclass
from itertools import chain
from math import log10
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from sktextsem.text._fields import find_answers
from sktextsem.text._frames import divide_documents
from sktextsem.text._segments import Segmented, mark_sentences, split_segments

_NEARLY_ALWAYS = 0.8
# A template of at least this many words is not repeated by chance.
_LONG_TEMPLATE = 25
# Writers choose the same sentence independently if it has fewer words than this.
_MAX_REMARK = 8
# A short sentence is a remark if it is the whole message in this share of its uses.
_MIN_ALONE = 0.02
# A short template needs a word that is rare in own text: the number of own texts with
# the word is at most this fraction of the number of documents with the template. The
# limit is stricter for a statement that opens a document, as that is often content.
_MAX_OWN_USE, _MAX_OWN_USE_OF_OPENING = 0.25, 0.05
# The share of a template's uses that must be in documents with own text. It is higher
# for a statement, which is content if it is often the whole document. A form's answers
# may be too short to count as own text.
_MIN_BESIDE_TEXT, _MIN_BESIDE_TEXT_OF_STATEMENT = 0.2, 0.5
# A template is common if it is in this share of the documents. One that is not needs
# more evidence, as prose has stock phrases too, such as "According to the".
_MIN_COMMON = 0.1
# A template predicts a word that is in this share of the own texts beside it, this many
# times as often as in the others, and significantly so.
_PREDICTED_SHARE, _PREDICTED_LIFT, _SIGNIFICANCE = 0.2, 3, 0.01
# Words are counted in at most this many documents of each template, to bound the time.
_MAX_DOCUMENTS = 200
# The most keys that a fitted cleaner stores.
_MAX_KEYS = 20_000

# Columns of `Division.repeats` that describe how a segment starts or ends. An
# occurrence of a template takes them from its first or its last segment.
_FEATURES_OF_START = ["follows_text", "starts_line", "starts_sentence"]
_FEATURES_OF_START += ["is_embedded", "is_quoted"]
_FEATURES_OF_END = ["is_opening", "precedes_text", "fills_line", "ends_document"]
_FEATURES_OF_END += ["is_prose", "is_label", "has_stop", "ends_with_colon"]

# For each feature, an array with an entry for each template. A DataFrame is slower.
Templates = dict[str, np.ndarray]


@dataclass(frozen=True)
class Boilerplate:
    """The sorted keys of the boilerplate segments, and what often follows each."""

    keys: np.ndarray
    #: Whether own text follows. If not, a value may: a name follows "Kind regards,".
    introduces_text: np.ndarray
    #: Whether own text follows with no break, as where an export has lost them.
    is_heading: np.ndarray


class _Words(NamedTuple):
    """Which words each document has, in its own text and elsewhere."""

    own: sp.csr_matrix
    other: sp.csr_matrix
    #: For each segment, the number of own texts that have its rarest word.
    own_use: np.ndarray
    #: For each document, a hash of its own text.
    own_keys: np.ndarray


def learn_boilerplate(texts: list[str]) -> Boilerplate:
    """Find the boilerplate of some distinct texts, given in random order."""
    # 3 documents of 30, 4 of 200, and 6 of 20,000.
    min_documents = int(2 + log10(max(len(texts), 10)))
    segmented = split_segments(texts)
    mark_sentences(segmented.segments, texts, np.ones(len(texts), bool))
    division = divide_documents(segmented, len(texts), min_documents)
    repeats = division.repeats
    if repeats["is_candidate"].any():
        questions, is_answer = find_answers(texts, segmented.segments, division)
        repeats.loc[questions, "introduces_text"] = True
        repeats = repeats[~is_answer[repeats.index]]
        # A key may have been beside own text only as an answer.
        is_beside_text = repeats["is_candidate"] & repeats["has_own"]
        is_left = repeats["key"].isin(repeats["key"][is_beside_text])
        repeats = repeats.assign(is_candidate=repeats["is_candidate"] & is_left)
    if not repeats["is_candidate"].any():
        return Boilerplate(np.zeros(0, np.uint64), np.zeros(0, bool), np.zeros(0, bool))
    names = repeats.index[repeats["opens_with_name"] & repeats["starts_sentence"]]
    words = _count_words(segmented, division.is_own, names)
    repeats = repeats.assign(own_use=words.own_use[repeats.index])
    uses = repeats[repeats["is_candidate"]]
    uses = uses.assign(template=_join_templates(uses))
    templates = _summarize(uses) | _compare_texts(words, uses)
    templates["is_common"] = templates["n_documents"] >= _MIN_COMMON * len(texts)

    # Judge twice, as some rules ask whether a template's documents have boilerplate.
    # The second round takes that from the templates that the first accepted.
    is_accepted = np.zeros(len(uses), bool)
    for _ in range(2):
        templates |= _compare_with_accepted(uses, is_accepted)
        is_accepted = _judge(templates, min_documents)[uses["template"]]
    return _build_model(repeats[_add_attached(repeats, uses.index[is_accepted])])


def _count_words(segmented: Segmented, is_own: np.ndarray, names: pd.Index) -> _Words:
    """Index the words. `names` lists the sentences that open with a varying name."""
    s = segmented.segments
    ids, vocabulary = pd.factorize(segmented.words)
    segment = np.repeat(np.arange(len(s)), s["n_words"])
    document, is_own_word = s["document"][segment], is_own[segment]
    shape = s["document"][-1] + 1, len(vocabulary)
    own = _indicator(document[is_own_word], ids[is_own_word], shape)
    other = _indicator(document[~is_own_word], ids[~is_own_word], shape)
    own_use = np.full(len(s), shape[0])
    use_of_word = own.getnnz(axis=0).astype(np.int64)[ids]
    use_of_word[np.searchsorted(segment, names)] = shape[0]  # any name is rare
    np.minimum.at(own_use, segment, use_of_word)
    own_keys = np.zeros(shape[0], np.uint64)
    np.add.at(own_keys, s["document"][is_own], s["key"][is_own])
    return _Words(own, other, own_use, own_keys)


def _join_templates(uses: pd.DataFrame) -> np.ndarray:
    """Return each use's template, grouping the keys that nearly always co-occur.

    Each use is compared with the next two of its document, so that the time is linear.
    """
    ids, documents = pd.factorize(uses["key"])[0], uses["document"].to_numpy()
    totals = np.bincount(ids)
    rows = [np.flatnonzero(documents[step:] == documents[:-step]) for step in (1, 2)]
    first, second = ids[np.r_[rows[0], rows[1]]], ids[np.r_[rows[0] + 1, rows[1] + 2]]
    shape = len(totals), len(totals)
    pairs = sp.csr_matrix((np.ones(len(first)), (first, second)), shape).tocoo()
    larger = np.maximum(totals[pairs.row], totals[pairs.col])
    pairs.data = pairs.data >= _NEARLY_ALWAYS * larger
    pairs.eliminate_zeros()
    return connected_components(pairs, directed=False)[1][ids]


def _summarize(uses: pd.DataFrame) -> Templates:
    """Compute each template's features, mostly from the documents with own text."""
    # What follows within the template is neither a slot ("Never |Again!") nor the value
    # of a label ("Error: |the payment failed").
    goes_on = uses["template"].reindex(uses.index + 1).to_numpy() == uses["template"]
    goes_on &= ~uses["ends_document"] | uses["has_slot"]
    ends_line = uses["ends_line"] & ~(uses["has_colon"] & goes_on)
    beside_text = uses.assign(
        has_slot=uses["has_slot"] & ~goes_on | uses["opens_with_name"],
        ends_line=ends_line,
        has_value=ends_line & uses["has_colon"],
        ends_bare_line=ends_line & ~uses["is_prose"],
    )[uses["has_own"]]
    by_key = beside_text.groupby(["template", "key"])
    keys = by_key[["size", "ends_line", "ends_bare_line", "has_value"]].mean()
    by_document = beside_text.groupby(["template", "document"])
    first, last = (
        by_document[_FEATURES_OF_START].first(),
        by_document[_FEATURES_OF_END].last(),
    )
    occurrences = first.join(last).assign(has_slot=by_document["has_slot"].max())
    occurrences["touches_text"] = first["follows_text"] | last["precedes_text"]
    is_title = last["is_opening"] & ~last["is_label"]
    occurrences["is_statement"] = last["is_prose"] | is_title
    shares = occurrences.groupby("template").mean()
    by_template = uses.groupby("template")
    totals = {
        "size": keys["size"].groupby("template").sum(),
        "n_lines": (keys["ends_line"] > 0.5).groupby("template").sum(),
        "has_bare_line": (keys["ends_bare_line"] > 0.5).groupby("template").any(),
        "has_field": (keys["has_value"] > 0.5).groupby("template").any(),
        "n_keys": keys.groupby("template").size(),
        "n_documents": occurrences.groupby("template").size(),
        "own_use": by_template["own_use"].min(),
        "beside_text": by_template["has_own"].mean(),
        "within_text": shares[["follows_text", "precedes_text"]].min(axis=1),
        "touches_text": shares["touches_text"] >= _NEARLY_ALWAYS,
        # A statement is a sentence, or a title such as an e-mail's subject. A ticked
        # option is one too, but shows it only where it comes last in its list.
        "is_statement": (shares["is_statement"] > 0.5)
        | (shares["has_stop"] > 1 - _NEARLY_ALWAYS),
    }
    columns = chain((shares > 0.5).items(), totals.items())  # later ones take priority
    return {name: column.to_numpy() for name, column in columns}


def _compare_with_accepted(uses: pd.DataFrame, is_accepted: np.ndarray) -> Templates:
    """Compute each template's features relative to the boilerplate found so far.

    `uses` has a row for each occurrence of a template in a document.
    """
    has_accepted = np.bincount(uses["document"], is_accepted)[uses["document"]] > 0
    # A whole message has at most a greeting before it, and a sign-off after it.
    frames = uses[is_accepted & ~uses["has_stop"]]
    greetings = frames[frames["starts_document"]]
    is_alone = uses["starts_document"] | uses.index.isin(greetings["next"])
    is_alone &= uses["ends_document"] | uses["next"].isin(frames.index)
    is_alone &= uses["is_all_repeated"]
    templates = uses["template"]
    totals = np.bincount(templates)
    return {
        "with_boilerplate": 2 * np.bincount(templates, has_accepted) > totals,
        "is_message": np.bincount(templates, is_alone) >= _MIN_ALONE * totals,
    }


def _judge(t: Templates, min_documents: int) -> np.ndarray:
    """Decide for each template whether it is boilerplate."""
    # A statement may be content, so the rules for it are stricter.
    least = np.where(t["is_statement"], _MIN_BESIDE_TEXT_OF_STATEMENT, _MIN_BESIDE_TEXT)
    is_varied = (t["n_own_texts"] >= min_documents) & (t["beside_text"] >= least)

    is_long = (t["size"] >= _LONG_TEMPLATE) | (t["n_lines"] >= 2)
    is_field = t["starts_sentence"] & t["ends_with_colon"] & t["with_boilerplate"]
    is_field &= t["fills_line"] | ~t["is_opening"]  # not a title's prefix: "cmake:"
    is_formulaic = _find_formulaic(t) & ~_find_remarks(t)
    is_template = np.where(is_long, ~_find_pasted(t), is_field | is_formulaic)
    return is_varied & ~t["is_near_copy"] & is_template


def _find_formulaic(t: Templates) -> np.ndarray:
    """Mark the short templates that have no content, like "Thanks in advance."."""
    is_outside_text = ~t["is_prose"] | (t["within_text"] <= 1 - _NEARLY_ALWAYS)

    is_opening_statement = t["is_statement"] & t["is_opening"]
    limit = np.where(is_opening_statement, _MAX_OWN_USE_OF_OPENING, _MAX_OWN_USE)
    has_rare_word = t["own_use"] <= limit * t["n_documents"]

    is_apart = ~t["is_embedded"] | t["with_boilerplate"] | t["is_common"]

    # A signature may be predictive, as its writer keeps to one language or subject.
    is_signature = t["starts_sentence"] & ~t["is_embedded"] | t["with_boilerplate"]
    is_neutral = ~t["is_predictive"] | is_signature & ~t["is_statement"]
    return is_outside_text & has_rare_word & is_apart & is_neutral


def _find_remarks(t: Templates) -> np.ndarray:
    """Mark the short templates that may be a part of the message, like "Never again.".

    A statement is presumed to be, and so is a phrase that ends the message's last line.
    Evidence against that is other boilerplate, a slot ("Please pass this to Ann."), a
    field, a ">", or being both common and too long to be chosen independently.
    """
    is_last_phrase = t["ends_document"] & ~t["starts_line"] & (t["n_keys"] == 1)
    is_short = t["size"] < _MAX_REMARK
    is_notice = ~is_short & t["is_common"] & (t["fills_line"] | ~t["is_opening"])
    has_evidence = t["with_boilerplate"] | t["has_slot"] | t["has_field"]
    has_evidence |= t["is_quoted"] | is_notice
    is_message = t["has_stop"] & t["is_message"] & is_short & ~t["has_slot"]
    return (t["is_statement"] | is_last_phrase) & ~has_evidence | is_message


def _find_pasted(t: Templates) -> np.ndarray:
    """Mark the long templates that writers put in their text, like an error message.

    Such a passage is all prose, and no greeting or signature separates it from the own
    text. Unlike a disclaimer, it is in few documents, or in the middle of the text.
    """
    is_passage = t["is_prose"] & ~t["has_bare_line"] & t["touches_text"]
    return is_passage & (~t["is_common"] | (t["within_text"] > 0.5))


def _compare_texts(words: _Words, uses: pd.DataFrame) -> Templates:
    """Compare the own texts beside each template with each other and with the rest."""
    occurrences = uses.loc[uses["has_own"], ["template", "document"]].drop_duplicates()
    occurrences = occurrences.groupby("template").head(_MAX_DOCUMENTS)
    shape = occurrences["template"].max() + 1, words.own.shape[0]
    has_template = _indicator(occurrences["template"], occurrences["document"], shape)
    n_beside = has_template.getnnz(axis=1)
    counts = (has_template @ words.own).tocoo()
    row, count = counts.row, counts.data

    # Near-copies differ in a few words, so most "own" words are in nearly all of them.
    elsewhere = (has_template @ words.other).sorted_indices()[row, counts.col]
    is_shared = count + np.asarray(elsewhere).ravel() >= _NEARLY_ALWAYS * n_beside[row]
    is_near_copy = 2 * np.bincount(row, count * is_shared) > np.bincount(row, count)

    own_texts = pd.Series(
        words.own_keys[occurrences["document"]], occurrences["template"]
    )
    return {
        "n_own_texts": own_texts.groupby("template").nunique().to_numpy(),
        "is_near_copy": is_near_copy,
        "is_predictive": _find_predictive(counts, n_beside, words.own),
    }


def _find_predictive(
    counts: sp.coo_matrix, n_beside: np.ndarray, own: sp.csr_matrix
) -> np.ndarray:
    """Mark the templates that make some word much more likely, by a binomial test.

    `n_beside` is the number of own texts beside each template. `counts`, of templates
    by words, says how many of them have each word.
    """
    row, column, count = counts.row, counts.col, counts.data
    totals, n_texts = own.getnnz(axis=0), np.count_nonzero(own.getnnz(axis=1))
    elsewhere = (totals[column] - count) / np.maximum(n_texts - n_beside[row], 1)
    least = np.maximum(_PREDICTED_SHARE, _PREDICTED_LIFT * elsewhere)
    at = np.flatnonzero(count >= least * n_beside[row])
    p_values = bdtrc(count[at] - 1, totals[column[at]], n_beside[row[at]] / n_texts)
    n_tests = np.bincount(row)[row[at]]  # Bonferroni's correction
    found = row[at][p_values * n_tests < _SIGNIFICANCE]
    return np.isin(np.arange(len(n_beside)), found)


def _add_attached(repeats: pd.DataFrame, accepted: pd.Index) -> np.ndarray:
    """Mark the accepted repeats, and all the repeats of keys attached to them.

    Key B is attached to an accepted key A if A nearly always has B next to it, and such
    pairs make up most of B's repeats. B may be a clause that two notices share, or a
    heading that has lost its line breaks.
    """
    ids, is_accepted = pd.factorize(repeats["key"])[0], repeats.index.isin(accepted)
    totals = np.bincount(ids)
    is_adjacent = (np.diff(repeats.index) == 1) & (np.diff(repeats["document"]) == 0)
    left = np.flatnonzero(is_adjacent)
    anchor, other = np.r_[left, left + 1], np.r_[left + 1, left]
    anchor, other = anchor[is_accepted[anchor]], other[is_accepted[anchor]]
    pair = pd.factorize(ids[anchor] * len(totals) + ids[other])[0]
    n_accepted = np.bincount(ids, is_accepted)
    is_implied = np.bincount(pair)[pair] >= _NEARLY_ALWAYS * n_accepted[ids[anchor]]
    n_implied = np.bincount(ids[np.unique(other[is_implied])], minlength=len(totals))
    return is_accepted | (2 * n_implied > totals)[ids]


def _build_model(accepted: pd.DataFrame) -> Boilerplate:
    """Keep the commonest keys, and record whether own text often follows each."""
    by_key = accepted.groupby("key")
    keys = by_key[
        ["size", "own_use", "ends_at_capital", "has_slot", "is_heading"]
    ].mean()
    keys["count"] = by_key.size()
    is_last = ~accepted["next"].isin(accepted.index)
    keys["introduces_text"] = accepted[is_last].groupby("key")["introduces_text"].mean()
    # "How can |I help?" begins with a fragment, which introduces nothing by itself.
    is_fragment = keys["ends_at_capital"] - keys["has_slot"] > 0.5
    keys.loc[is_fragment & (keys["size"] > 1), "introduces_text"] = 0

    # "The" begins "The |PR is ready", but it must not be removed from other sentences.
    is_ordinary = (keys["own_use"] > keys["count"]) & (keys["ends_at_capital"] > 0.5)
    keys.loc[is_ordinary, ["introduces_text", "is_heading"]] = 0
    keys = keys[~is_ordinary | (keys["size"] > 1)]
    keys = keys.nlargest(_MAX_KEYS, "count").sort_index()
    return Boilerplate(
        keys=keys.index.to_numpy(np.uint64),
        introduces_text=keys["introduces_text"].to_numpy() > 1 - _NEARLY_ALWAYS,
        is_heading=keys["is_heading"].to_numpy() > 1 - _NEARLY_ALWAYS,
    )


def _indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple) -> sp.csr_matrix:
    matrix = sp.csr_matrix((np.ones(len(rows), np.int32), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix
