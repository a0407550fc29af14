"""Splitting texts into passages, and finding those in the uncleaned texts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sktextsem.text import locate_spans, passage_spans


def split(text):
    return [text[start:end] for start, end in passage_spans(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The staff were kind but I waited three hours and could not park",
            "The staff were kind|I waited three hours|could not park",
        ),
        ("Great food, terrible service", "Great food|terrible service"),
        (
            "She was rude to me. Parking was awful.",
            "She was rude to me.|Parking was awful.",
        ),
        (
            "The room was clean and tidy and the bed was soft",
            "The room was clean and tidy|the bed was soft",
        ),
        ("1. Rude staff 2. Long wait 3) No parking", "Rude staff|Long wait|No parking"),
        ("doctor great... parking awful", "doctor great|parking awful"),
        (
            "The doctor was great 😊 parking was awful",
            "The doctor was great 😊|parking was awful",
        ),
        (
            "the doctor was great the parking was awful",
            "the doctor was great|the parking was awful",
        ),
        (
            "La cama era grande pero el baño era malo",
            "La cama era grande|el baño era malo",
        ),
        ("great food. bad service", "great food.|bad service"),
        ("The bed was soft; the shower leaked", "The bed was soft|the shower leaked"),
        (
            "Although the food was good, the service was slow",
            "Although the food was good|the service was slow",
        ),
        (
            "I liked the soup, but the fish and chips were cold",
            "I liked the soup|the fish and chips were cold",
        ),
        ("- parking\r\n- rude staff\r\n3. the queue", "parking|rude staff|the queue"),
        (
            "I had the soup. It was cold. The view is nice. 👍",
            "I had the soup. It was cold.|The view is nice. 👍",
        ),
        (
            "Das Essen war gut, aber der Wein war warm. Ich weiß nicht, was ich will.",
            "Das Essen war gut|der Wein war warm.|Ich weiß nicht, was ich will.",
        ),
        ("Еда вкусная, но ждали очень долго.", "Еда вкусная|ждали очень долго."),
        (
            "菜很好吃，但是服务太慢了。停车不方便。",
            "菜很好吃|服务太慢了。|停车不方便。",
        ),
        ("料理は美味しかった。駐車場が狭い。", "料理は美味しかった。|駐車場が狭い。"),
        ("खाना अच्छा था। सेवा बहुत धीमी थी।", "खाना अच्छा था।|सेवा बहुत धीमी थी।"),
        ("الطعام لذيذ. هل الخدمة بطيئة دائما؟", "الطعام لذيذ.|هل الخدمة بطيئة دائما؟"),
        ("อาหารอร่อยมาก ที่จอดรถน้อยเกินไป", "อาหารอร่อยมาก|ที่จอดรถน้อยเกินไป"),
    ],
)
def test_a_text_is_split_where_its_subject_changes(text, expected):
    assert split(text) == expected.split("|")


@pytest.mark.parametrize(
    "text",
    [
        "Fish and chips",
        "I think that it is overpriced and overrated",
        "The nurse was not\nhappy with the\ndoctor",
        "It runs small so size up (but then the waist is too big).",
        "I saw dr. smith at www.clinic.com last week",
        "The fish and chips were great",
        "I ordered the fish and chips",
        "The staff were friendly and helpful",
        "The soup was cold and had no taste",
        "The room was not clean and tidy",
        "There was no wifi, hot water, or towels",
        "We did not get clean towels and fresh sheets",
        "They have no free parking, good wifi or decent coffee",
        "The soup came quickly but it was cold",
        "We had nothing but trouble with the lift",
        "When we asked for the bill, the waiter laughed",
        "Dr. Lee charged $1,200.50 for 2.5 hours",
        "Wow. The dessert was huge. Really!",
        "I wrote to the branch three times about the charges on my\naccount last year",
    ],
)
def test_a_text_on_one_subject_stays_whole(text):
    assert split(text) == [text]


@pytest.mark.parametrize("unit", ["word ", "x", "好", ", ", "\n", "and ", '"', "a. "])
def test_a_huge_text_is_cut_into_short_passages_that_lose_no_letter(unit):
    text = unit * (100_000 // len(unit))
    passages = split(text)
    assert max(map(len, passages), default=0) <= 400
    assert re.sub(r"\W", "", "".join(passages)) == re.sub(r"\W", "", text)


@given(
    st.lists(
        st.sampled_from([*"\n,;.-… ", " and ", " but ", "food", " was ", "I", "好"])
    )
)
def test_passages_are_in_order_and_keep_every_word_but_conjunctions(parts):
    text = " ".join(parts)
    offsets = [offset for span in passage_spans(text) for offset in span]
    assert offsets == sorted(offsets)
    for word in "food", "was", "好":
        assert "".join(split(text)).count(word) == text.count(word)


@pytest.mark.parametrize(
    ("original", "cleaned", "expected"),
    [
        (
            "Dear team,\n<p>The <b>caf&eacute;</b> was shut!</p><p>No parking.</p>",
            "The café was shut!\nNo parking.",
            ["The <b>caf&eacute;</b> was shut!", "No parking."],
        ),
        (
            "### Describe the problem\nThe problem is the app.\n### Other\nSlow login",
            "The problem is the app.\nSlow login",
            ["The problem is the app.", "Slow login"],
        ),
        (
            "The DOORS stuck. Call Ann about the lift.",
            "the door stuck. call [name] about the lift.",
            ["The DOORS stuck.", "Call Ann about the lift."],
        ),
        (
            "**The soup** was *bad*. See [the menu](http://example.com/a).",
            "The soup was bad. See the menu.",
            ["**The soup** was *bad*.", "See [the menu](http://example.com/a)."],
        ),
        ("Kaputt", "It is broken", ["Kaputt"]),
    ],
)
def test_passages_are_found_in_the_text_before_cleaning(original, cleaned, expected):
    spans = locate_spans(original, cleaned, passage_spans(cleaned))
    assert [original[start:end] for start, end in spans] == expected
