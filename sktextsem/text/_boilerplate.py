"""Learning which segments of a corpus are boilerplate.

Boilerplate is repeated, but so are "How do I" and "Great food." `learn_boilerplate`
tells them apart in these steps:

1. `_segments` cuts the texts into *segments*. A *key* is the hash of a segment's words,
   and a *use* is one occurrence of a key.
2. `_frames` separates the repeated segments of each document from its *own text*, which
   is what only its writer wrote.
3. `_fields` sets aside the answers in forms, which are repeated but are content.
4. `_templates` groups the keys that follow each other into *templates*, and computes
   their features.
5. `_find_boilerplate`, in this module, decides on each template from its features. The
   other headings of its form, and the keys usually next to it, are then accepted too.

The result is a set of keys, which `_trimming` removes from texts. Where the evidence is
unclear, a rule keeps the text: a signature that stays does less harm than a lost
complaint.
"""

from dataclasses import dataclass
from math import log10

import numpy as np
import pandas as pd

from sktextsem.text._fields import set_aside_answers
from sktextsem.text._frames import divide_documents
from sktextsem.text._segments import mark_sentences, split_segments
from sktextsem.text._templates import (
    NEARLY_ALWAYS,
    Templates,
    count_own_uses,
    describe_templates,
    group_forms,
    group_templates,
    index_words,
)

# Writers may choose the same sentence independently if it has fewer words than this.
_MIN_NOTICE_WORDS = 8
# A template of this many words needs no other sign that it is one.
_MIN_LONG_WORDS = 25
# A word is rare if the number of own texts that have it is at most this fraction of the
# template's number of documents. An opening statement is often the message's subject:
# with the higher limit, "My card has not arrived." was removed from 30 e-mails.
_MAX_OWN_USES, _MAX_OWN_USES_OF_OPENING = 0.25, 0.05
# The share of a template's documents that must have own text. If one message is most of
# a corpus, the lower limit alone removes it, and the higher alone keeps its signatures.
_MIN_WITH_TEXT, _MIN_WITH_TEXT_OF_STATEMENT = 0.2, 0.5
# The most keys that a fitted cleaner stores, which bounds its size.
_MAX_KEYS = 20_000


@dataclass(frozen=True)
class Boilerplate:
    """The sorted keys of the boilerplate segments, and what often follows each."""

    keys: np.ndarray
    #: Whether own text follows, as after "Dear Ann,". If not, a name or a value may.
    introduces_text: np.ndarray
    #: Whether own text follows with no punctuation or line break: "Details |My card".
    is_heading: np.ndarray


def learn_boilerplate(texts: list[str]) -> Boilerplate:
    """Find the boilerplate of some distinct texts, given in random order."""
    # Chance repeats grow with the corpus: 3 documents of 30, 4 of 200, 6 of 20,000.
    min_documents = int(2 + log10(max(len(texts), 10)))
    segmented = split_segments(texts)
    segments = segmented.segments
    mark_sentences(segments, texts, np.ones(len(texts), bool))
    division = divide_documents(segmented, len(texts), min_documents)
    repeats = set_aside_answers(texts, segments, division)
    if not repeats["is_candidate"].any():
        return Boilerplate(np.zeros(0, np.uint64), np.zeros(0, bool), np.zeros(0, bool))

    words = index_words(segmented, division.is_own)
    repeats = repeats.assign(n_own_uses=count_own_uses(segments, words, repeats))
    uses = repeats[repeats["is_candidate"]]
    uses = uses.assign(template=group_templates(uses))
    templates = describe_templates(texts, segments, words, uses)
    template, document = uses["template"].to_numpy(), uses["document"].to_numpy()

    # Some rules ask whether a template's documents have other boilerplate. A first
    # round, which assumes that none has, provides the answer for the second.
    is_accepted = _find_boilerplate(templates, np.zeros(1, bool), min_documents)
    has_accepted = np.bincount(document, is_accepted[template])[document] > 0
    has_other = np.bincount(template, has_accepted) > 0.5 * np.bincount(template)
    is_accepted = _find_boilerplate(templates, has_other, min_documents)

    accepted = uses.index[_add_headings(uses, is_accepted[template])]
    is_removed = _add_attached(repeats, accepted)
    written = uses.index[_find_written(templates)[template]]
    is_removed &= ~_add_introductions(repeats, written)
    repeats["introduces_text"] |= repeats["next"].isin(written)
    return _build_model(repeats[is_removed])


def _find_boilerplate(
    t: Templates, has_other: np.ndarray, min_documents: int
) -> np.ndarray:
    """Decide for each template whether it is boilerplate.

    `has_other` marks the templates whose documents mostly have other boilerplate.
    """
    # Boilerplate comes with many different messages.
    least = np.where(t.is_statement, _MIN_WITH_TEXT_OF_STATEMENT, _MIN_WITH_TEXT)
    is_varied = (t.n_own_texts >= min_documents) & (t.share_with_text >= least)
    is_varied &= ~t.is_near_copy

    is_long = (t.n_words >= _MIN_LONG_WORDS) | (t.n_lines >= 2)
    # A label may be all everyday words: "Steps to reproduce:". But a label within the
    # first line may be the prefix of a title: "cmake: the build fails".
    is_label = t.is_label & has_other & (t.ends_line | ~t.is_opening)
    is_formula = _find_formulaic(t, has_other) & ~_find_remarks(t, has_other)
    return is_varied & (is_long | is_label | is_formula) & ~_find_written(t)


def _find_formulaic(t: Templates, has_other: np.ndarray) -> np.ndarray:
    """Mark the templates that say nothing about the message, like "Kind regards,"."""
    is_subject = t.is_statement & t.is_opening
    limit = np.where(is_subject, _MAX_OWN_USES_OF_OPENING, _MAX_OWN_USES)
    has_rare_word = t.n_own_uses <= limit * t.n_documents

    # Prose has stock phrases too, such as "According to the". Without this condition,
    # 1,000 texts of AG News lose 120 words.
    stands_apart = ~t.is_embedded | has_other | t.is_common

    # A phrase that predicts the words beside it is about the subject: without this
    # condition, 2,000 texts of Reuters lose 5,900 words. A signature is exempt, as its
    # writer keeps to one language or subject.
    is_signature = ~t.is_statement & (t.starts_sentence & ~t.is_embedded | has_other)
    return has_rare_word & stands_apart & (~t.is_predictive | is_signature)


def _find_remarks(t: Templates, has_other: np.ndarray) -> np.ndarray:
    """Mark repeated statements that should be kept because nothing suggests a form.

    In a corpus without other boilerplate, these are verdicts, titles or ticked options.
    """
    is_notice = t.is_common & (t.n_words >= _MIN_NOTICE_WORDS)
    is_notice &= t.ends_line | ~t.is_opening
    has_sign = has_other | is_notice | t.has_slot | t.has_field | t.is_quoted
    return t.is_statement & ~has_sign


def _find_written(t: Templates) -> np.ndarray:
    """Mark the sentences that writers put in their messages, however often they do.

    These are verdicts, such as "Never again.", and pasted error messages. No greeting,
    signature or label separates them from own text. The same holds for "Thanks in
    advance." and for a disclaimer without a signature, which are told by their wording,
    or by being common at the very start or end of documents. The wording outranks an
    introduction, as the colon before a courtesy may be that of a ":)".
    """
    is_in_message = t.is_prose & t.adjoins_text & ~t.has_bare_line & ~t.is_quoted
    is_notice = t.is_common & t.is_at_edge
    is_notice &= t.fills_lines | (t.n_words >= _MIN_NOTICE_WORDS)
    is_form = t.is_in_most | t.has_slot | t.has_field | t.has_question
    is_template = t.is_courtesy | (is_notice | is_form) & ~t.is_introduced
    return is_in_message & (t.reports_failure | ~is_template)


def _add_headings(uses: pd.DataFrame, is_accepted: np.ndarray) -> np.ndarray:
    """Mark the accepted uses, and the other headings of the forms that have one.

    Alone, a heading such as "Card type (optional)" looks like content. A form's other
    lines may really be content: its subject, a ticked option or an error message.
    A heading ends in a colon, which `TextCleaner.fit` adds in Markdown and HTML.
    """
    form = group_forms(uses)
    has_accepted = np.bincount(form, is_accepted)[form] > 0
    is_heading = (
        uses.groupby("key")["line_ends_in_colon"].transform("mean") >= NEARLY_ALWAYS
    )
    return is_accepted | (has_accepted & is_heading.to_numpy())


def _add_attached(repeats: pd.DataFrame, accepted: pd.Index) -> np.ndarray:
    """Mark the accepted repeats, and all the repeats of the keys attached to them.

    Key B is attached to an accepted key A if A nearly always has B next to it, and such
    pairs make up most of B's repeats. B may be a clause that two notices share, or a
    heading that has lost its line breaks.
    """
    ids, is_accepted = pd.factorize(repeats["key"])[0], repeats.index.isin(accepted)
    totals = np.bincount(ids)
    is_adjacent = (np.diff(repeats.index) == 1) & (np.diff(repeats["document"]) == 0)
    left = np.flatnonzero(is_adjacent)
    a, b = np.r_[left, left + 1], np.r_[left + 1, left]
    a, b = a[is_accepted[a]], b[is_accepted[a]]
    pair = pd.factorize(ids[a] * len(totals) + ids[b])[0]
    n_accepted = np.bincount(ids, is_accepted)
    is_usual = np.bincount(pair)[pair] >= NEARLY_ALWAYS * n_accepted[ids[a]]
    n_attached = np.bincount(ids[np.unique(b[is_usual])], minlength=len(totals))
    return is_accepted | (n_attached > 0.5 * totals)[ids]


def _add_introductions(repeats: pd.DataFrame, written: pd.Index) -> np.ndarray:
    """Mark the repeats of the written keys, and of their introductions: "It says:"."""
    introduces = repeats["follows_text"] & repeats["next"].isin(written)
    is_introduction = introduces.groupby(repeats["key"]).transform("mean") > 0.5
    return (is_introduction | repeats["key"].isin(repeats["key"][written])).to_numpy()


def _build_model(removed: pd.DataFrame) -> Boilerplate:
    """Keep the commonest keys, and record whether own text often follows each."""
    by_key = removed.groupby("key")
    keys = by_key[["size", "n_own_uses", "ends_at_capital", "is_heading"]].mean()
    keys["count"] = by_key.size()
    # What follows a key shows only where it is the last of the boilerplate.
    is_last = removed["is_candidate"] & ~removed["next"].isin(removed.index)
    keys["introduces_text"] = removed[is_last].groupby("key")["introduces_text"].mean()

    # A capital can cut off everyday words, as in "The |PR is ready". These must not be
    # removed from the start of other sentences.
    is_fragment = (keys["n_own_uses"] > keys["count"]) & (keys["ends_at_capital"] > 0.5)
    keys.loc[is_fragment, ["introduces_text", "is_heading"]] = 0
    keys = keys[~is_fragment | (keys["size"] > 1)]
    keys = keys.nlargest(_MAX_KEYS, "count").sort_index()
    return Boilerplate(
        keys=keys.index.to_numpy(np.uint64),
        introduces_text=keys["introduces_text"].to_numpy() > 1 - NEARLY_ALWAYS,
        is_heading=keys["is_heading"].to_numpy() > 1 - NEARLY_ALWAYS,
    )
