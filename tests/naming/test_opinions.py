"""Themes that are subjects are named without opinions."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from sktextsem._naming import (
    LabelledTexts,
    extract_phrases,
    find_public_names,
    name_hierarchy,
    name_themes,
)

FRAMES = ["{}", "Hi, {}!", "I think {}", "Why? {}, again", "So {} (sorry)"]
SPANISH_FRAMES = ["{}", "Pero {}", "Y es que {}", "Para mí, {}", "{}, como en todos"]


def encode(strings):
    return HashingVectorizer(n_features=256).transform(strings).toarray()


def label(*themes, frames=FRAMES, encoder=None):
    """Put each wording of each theme in every frame. A theme maps wordings to tones."""
    texts, labels, tones = zip(
        *(
            (frame.format(wording), theme, tone)
            for theme, wordings in enumerate(themes)
            for wording, tone in wordings.items()
            for frame in frames
        )
    )
    labels = np.array(labels)
    phrases = extract_phrases(texts, labels)
    return LabelledTexts(
        phrases, labels, None, encode(texts), encoder, tones=np.array(tones)
    )


@pytest.mark.parametrize("encoder", [None, encode])
@pytest.mark.parametrize(
    ("wordings", "subject"),
    [
        ({"great food": 1, "such great food": 1, "the food was cold": -1}, "food"),
        ({"I love the decor": 1, "we love the decor": 1}, "decor"),
        ({"a hard drive": 1, "my hard drive": -1}, "hard drive"),
        ({"the wait": -1, "such a wait": -1}, "wait"),
    ],
)
def test_a_name_is_the_subject(wordings, subject, encoder):
    texts = label(wordings, {"the menu": 0}, encoder=encoder)
    assert name_themes(texts, [0]) == {0: subject}


def test_a_subject_that_shifts_the_tone_is_still_a_name():
    others = {f"{letter}ish": 1 for letter in "bcd"}
    texts = label({"the bill": -1, "a bill": -1} | others, {"the menu": 0})
    assert name_themes(texts, [0]) == {0: "bill"}


def test_a_theme_of_whole_texts_keeps_its_opinion():
    texts = label({"great food": 1, "such great food": 1}, {"the menu": 0})
    assert name_themes(texts._replace(tones=None), [0]) == {0: "great food"}


def test_an_opinion_in_any_language_is_found_by_its_tone():
    others = {f"{word}; el personal": 1 for word in ["ayer", "hoy", "ahora"]}
    rude = {"el personal grosero": -1, "un personal grosero": -1}
    texts = label(rude | others, {"la carta": 0}, frames=SPANISH_FRAMES)

    def name(texts):
        return name_themes(texts, [0], taken=["personal"])[0]

    assert "grosero" in name(texts._replace(tones=None))
    assert "grosero" not in name(texts)
    assert "grosero" in name(texts._replace(tones=0 * texts.tones))


def test_a_theme_with_nothing_but_opinions_says_so():
    texts = label({"I love it": 1, "we highly recommend it": 1}, {"the menu": 0})
    themes, parents = name_hierarchy(texts, {0: 0, 1: 1}, [0, 1], [0, 1], {}, {})
    assert themes == {0: "opinion: recommend", 1: "menu"}
    assert not find_public_names([parents[0]], ["a text"])
    assert find_public_names(["overall opinion 2"], ["a text"])


def test_tones_without_any_theme():
    texts = label({"the menu": 0})
    texts = texts._replace(labels=np.full(5, -1))
    assert name_themes(texts, [0]) == {0: "no common words"}
