"""Grouping repeated segments into templates, and computing the templates' features.

A *template* is a group of keys that nearly always follow each other, such as the lines
of a signature or the labels of a form. `uses` is a part of `Division.repeats`, with the
number of each row's template. `_boilerplate` defines the other terms.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from sktextsem.text._cues import find_courtesies, find_failures
from sktextsem.text._segments import Segmented, read_segments

#: The share that "nearly always" stands for. "Often" is more than its complement.
NEARLY_ALWAYS = 0.8
# A template is common if it is in this share of the documents.
_MIN_COMMON = 0.1
# Writers put a colon before some of their quotations, and never before a disclaimer.
_MIN_INTRODUCED = 0.1
# A template predicts a word that is in this share of the own texts beside it, this many
# times as often as in the others, and significantly so.
_PREDICTED_SHARE, _PREDICTED_LIFT, _SIGNIFICANCE = 0.2, 3, 0.01
# Words are counted in at most this many documents of each template, to bound the time.
_MAX_DOCUMENTS = 200


class Templates(NamedTuple):
    """Features of the templates. Each field is an array with one entry per template.

    A flag is set if it holds in most of the template's documents that have own text,
    unless its comment says otherwise.
    """

    # Where it occurs.
    n_documents: np.ndarray  # with own text
    share_with_text: np.ndarray  # the share of its uses in documents with own text
    is_common: np.ndarray
    is_in_most: np.ndarray  # of the documents, or the end of its sentence is

    # What it is made of.
    n_words: np.ndarray
    n_lines: np.ndarray  # the label of a field counts as a line
    n_own_uses: np.ndarray  # the number of own texts that have its rarest word
    is_prose: np.ndarray  # it ends like a sentence or a clause
    is_statement: np.ndarray  # prose, a title or a ticked option
    has_bare_line: np.ndarray  # a line or label that is not prose: "Kind regards,"
    has_field: np.ndarray  # a label with a value that is not in the template
    is_label: np.ndarray  # it starts a line and ends with a colon
    has_question: np.ndarray  # one that own text answers
    has_slot: np.ndarray  # a place for a name: "Please pass this to Ann."
    is_courtesy: np.ndarray  # by `find_courtesies`
    reports_failure: np.ndarray  # by `find_failures`

    # Its position in a document.
    is_opening: np.ndarray  # no own text comes before its end
    is_at_edge: np.ndarray  # nearly always the very start or end
    starts_sentence: np.ndarray
    ends_line: np.ndarray
    fills_lines: np.ndarray  # it nearly always starts and ends a line
    is_embedded: np.ndarray  # its frame shares a line with other text, in mid-document
    is_quoted: np.ndarray  # it follows a ">"
    adjoins_text: np.ndarray  # nearly always, or else it follows a writer's colon
    is_introduced: np.ndarray  # it sometimes follows a writer's colon

    # Features of what the writers wrote themselves, in the documents that have it.
    n_own_texts: np.ndarray  # that are distinct
    is_near_copy: np.ndarray  # they are variants of one text
    is_predictive: np.ndarray  # they have some word far more often than other texts


class Words(NamedTuple):
    """The words of the documents, within their own text and outside it."""

    #: Indicator matrices of documents by words.
    own: sp.csr_matrix
    other: sp.csr_matrix
    #: The column of each word of each segment, in order.
    columns: np.ndarray
    #: For each document, a hash of its own text.
    own_hashes: np.ndarray


def index_words(segmented: Segmented, is_own: np.ndarray) -> Words:
    """Index the words. `is_own` marks the segments that are own text."""
    s = segmented.segments
    columns, vocabulary = pd.factorize(segmented.words)
    rows = np.repeat(s["document"], s["n_words"])
    is_own_word = np.repeat(is_own, s["n_words"])
    shape = s["document"][-1] + 1, len(vocabulary)
    own = _indicator(rows[is_own_word], columns[is_own_word], shape)
    other = _indicator(rows[~is_own_word], columns[~is_own_word], shape)
    own_hashes = np.zeros(shape[0], np.uint64)
    np.add.at(own_hashes, s["document"][is_own], s["key"][is_own])
    return Words(own, other, columns, own_hashes)


def count_own_uses(
    segments: np.ndarray, words: Words, repeats: pd.DataFrame
) -> np.ndarray:
    """For each repeated segment, count the own texts that use its rarest word."""
    n_documents = words.own.shape[0]
    segment = np.repeat(np.arange(len(segments)), segments["n_words"])
    counts = words.own.getnnz(axis=0).astype(np.int64)[words.columns]
    # Leave out a name that opens a sentence: it is rare, whatever the sentence says.
    named = repeats.index[repeats["opens_with_name"] & repeats["starts_sentence"]]
    counts[np.searchsorted(segment, named)] = n_documents
    least = np.full(len(segments), n_documents)
    np.minimum.at(least, segment, counts)
    return least[repeats.index]


def group_templates(uses: pd.DataFrame) -> np.ndarray:
    """Return each use's template: keys that nearly always stand next to each other."""
    ids = pd.factorize(uses["key"])[0]
    return _join_keys(ids, uses["document"].to_numpy())[ids]


def group_forms(uses: pd.DataFrame) -> np.ndarray:
    """Return each use's form: keys that are nearly always in the same documents.

    They may stand far apart, like the headings of a bug report. Such keys are about
    equally common, so sorting a document's keys by their counts brings them together.
    """
    ids = pd.factorize(uses["key"])[0]
    pairs = pd.DataFrame({"document": uses["document"], "id": ids}).drop_duplicates()
    documents, keys = pairs.to_numpy().T
    order = np.lexsort((keys, np.bincount(keys)[keys], documents))
    return _join_keys(keys[order], documents[order])[ids]


def _join_keys(ids: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Return a group for each key, joining those that nearly always follow each other.

    Each entry is compared with the next two of its document, so that the time is
    linear.
    """
    totals = np.bincount(ids)
    rows = [np.flatnonzero(documents[step:] == documents[:-step]) for step in (1, 2)]
    first, second = ids[np.r_[rows[0], rows[1]]], ids[np.r_[rows[0] + 1, rows[1] + 2]]
    shape = len(totals), len(totals)
    pairs = sp.csr_matrix((np.ones(len(first)), (first, second)), shape).tocoo()
    larger = np.maximum(totals[pairs.row], totals[pairs.col])
    pairs.data = pairs.data >= NEARLY_ALWAYS * larger
    pairs.eliminate_zeros()
    return connected_components(pairs, directed=False)[1]


def describe_templates(
    texts: list[str], segments: np.ndarray, words: Words, uses: pd.DataFrame
) -> Templates:
    """Compute the features of each template."""
    # A next segment of the same template is neither a slot ("Never |Again!")
    # nor the value of a label ("Error: |the payment failed").
    goes_on = uses["template"].reindex(uses.index + 1).to_numpy() == uses["template"]
    goes_on &= ~uses["ends_document"] | uses["has_slot"]
    with_text = uses.assign(
        has_slot=uses["has_slot"] & ~goes_on | uses["opens_with_name"],
        is_line=uses["is_line"] & ~(uses["is_label"] & goes_on),
    )[uses["has_own"]]
    by_template = uses.groupby("template")
    features = {
        "share_with_text": by_template["has_own"].mean(),
        "n_own_uses": by_template["n_own_uses"].min(),
        **_describe_keys(with_text),
        **_describe_occurrences(with_text),
        **_describe_wording(texts, segments, uses),
        **_describe_own_texts(words, with_text),
    }
    features["is_common"] = features["n_documents"] >= _MIN_COMMON * len(texts)
    is_in_most = features["n_documents"] > 0.5 * len(texts)
    is_first_clause = _find_clauses_before(is_in_most, texts, segments, uses)
    features["is_in_most"] = is_in_most | is_first_clause
    return Templates(**{name: np.asarray(values) for name, values in features.items()})


def _find_clauses_before(
    is_marked: pd.Series, texts: list[str], segments: np.ndarray, uses: pd.DataFrame
) -> pd.Series:
    """Find the templates whose sentence nearly always goes on in a marked template.

    Each is a variant of that sentence: "Logged by ann, |via the portal." A courtesy
    does not count, as writers add one to anything: "Refund me, |thanks."
    """
    keys = uses["key"][uses["template"].map(is_marked) & uses["is_prose"]]
    examples = keys.drop_duplicates()
    is_courtesy = find_courtesies(read_segments(texts, segments[examples.index]))
    endings = keys.index[keys.isin(examples[~is_courtesy])]
    is_clause = uses["is_prose"] & ~uses["has_stop"] & uses["next"].isin(endings)
    return is_clause.groupby(uses["template"]).mean() >= NEARLY_ALWAYS


def _describe_keys(uses: pd.DataFrame) -> dict[str, pd.Series]:
    """Compute the features that are a sum over a template's keys."""
    uses = uses.assign(
        is_bare_line=uses["is_line"] & ~uses["is_prose"],
        is_field=uses["is_line"] & uses["is_label"],
    )
    flags = ["is_line", "is_bare_line", "is_field", "is_answered"]
    keys = uses.groupby(["template", "key"])[["size", *flags]].mean()
    counts = (keys[flags] > 0.5).groupby("template").sum()
    return {
        "n_words": keys["size"].groupby("template").sum(),
        "n_lines": counts["is_line"],
        "has_bare_line": counts["is_bare_line"] > 0,
        "has_field": counts["is_field"] > 0,
        "has_question": counts["is_answered"] > 0,
    }


def _describe_occurrences(uses: pd.DataFrame) -> dict[str, pd.Series]:
    """Compute the features of how a template starts and ends in each document."""
    by_document = uses.groupby(["template", "document"])
    first, last = by_document.first(), by_document.last()
    adjoins_text = first["follows_text"] | last["precedes_text"]
    is_introduced = first["follows_label"] & ~last["is_opening"]
    occurrences = {
        **first[["starts_sentence", "is_embedded", "is_quoted"]],
        **last[["is_opening", "is_prose", "ends_line", "has_stop"]],
        "has_slot": by_document["has_slot"].max(),
        "is_statement": last["is_prose"] | last["is_title"],
        "is_label": first["starts_line"] & last["has_colon"],
        "is_at_edge": first["starts_document"] | last["ends_document"],
        "fills_lines": first["starts_line"] & last["ends_line"],
        "adjoins_text": adjoins_text,
        "is_introduced": is_introduced,
        "adjoins_or_is_introduced": adjoins_text | is_introduced,
    }
    by_template = pd.DataFrame(occurrences).groupby("template")
    shares = by_template.mean()
    mostly, often = shares > 0.5, shares > 1 - NEARLY_ALWAYS
    nearly_always = shares >= NEARLY_ALWAYS
    return {
        **mostly[["starts_sentence", "is_embedded", "is_quoted", "has_slot"]],
        **mostly[["is_opening", "is_prose", "ends_line", "is_label"]],
        **nearly_always[["is_at_edge", "fills_lines"]],
        "n_documents": by_template.size(),
        # A ticked option has a full stop only where it is the last of its list.
        "is_statement": mostly["is_statement"] | often["has_stop"],
        # What follows a colon every time is the value of a field.
        "adjoins_text": often["adjoins_text"]
        & nearly_always["adjoins_or_is_introduced"],
        "is_introduced": shares["is_introduced"] > _MIN_INTRODUCED,
    }


def _describe_wording(
    texts: list[str], segments: np.ndarray, uses: pd.DataFrame
) -> dict[str, np.ndarray]:
    """Look for the words of `_cues`, in one use of each key."""
    examples = uses.drop_duplicates("key")
    parts = pd.Series(read_segments(texts, segments[examples.index]), examples.index)
    wording = parts.groupby(examples["template"]).agg(" ".join)
    return {
        "is_courtesy": find_courtesies(wording),
        "reports_failure": find_failures(wording),
    }


def _describe_own_texts(words: Words, uses: pd.DataFrame) -> dict[str, np.ndarray]:
    """Compare the own texts beside each template with each other and with the rest."""
    occurrences = uses[["template", "document"]].drop_duplicates()
    occurrences = occurrences.groupby("template").head(_MAX_DOCUMENTS)
    template, document = occurrences["template"], occurrences["document"]
    shape = template.max() + 1, words.own.shape[0]
    has_template = _indicator(template, document, shape)
    n_beside = has_template.getnnz(axis=1)
    counts = (has_template @ words.own).tocoo()
    row, count = counts.row, counts.data

    # Near-copies differ in a few words, so most of their "own" words are in nearly all
    # of them, either as own text or as repeated text.
    as_repeated = (has_template @ words.other).sorted_indices()[row, counts.col]
    is_shared = count + np.asarray(as_repeated).ravel() >= NEARLY_ALWAYS * n_beside[row]
    n_shared, n_words = np.bincount(row, count * is_shared), np.bincount(row, count)

    own_texts = pd.Series(words.own_hashes[document], template)
    return {
        "n_own_texts": own_texts.groupby("template").nunique().to_numpy(),
        "is_near_copy": n_shared > 0.5 * n_words,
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


def _indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple) -> sp.csr_matrix:
    matrix = sp.csr_matrix((np.ones(len(rows), np.int32), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix
