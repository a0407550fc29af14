"""TextCleaner on corpora: what it learns as boilerplate, and what it must keep."""

import pickle
import random
import re
import textwrap
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from examples.benchmarks import _exports
from examples.benchmarks._wrappers import (
    SIMPLE,
    VARIED,
    as_emails,
    as_forms,
    draw_name,
    without_line_breaks,
)
from sktextsem import TextCleaner, WordCounter, datasets
from sktextsem.text import find_non_answers
from sktextsem.text._segments import split_segments

SUBJECTS = ["card_arrival", "exchange_rate", "pin_blocked"]
SUBJECTS += ["terminate_account", "top_up_failed", "age_limit"]
NOTICE = (
    "This e-mail is confidential and intended only for the named recipient. If you "
    "have received it in error, please delete it."
)
SIGNATURES = [
    "Kind regards,\nAccounts team\nSent from my iPhone",
    NOTICE,
    "Ann Lee\nFacilities Manager\nExample Ltd",
]
COMPLAINT = "My card has not arrived."


@pytest.fixture(scope="module")
def banking(obtain):
    return obtain(datasets.fetch_banking77, "test")


@pytest.fixture(scope="module")
def messages(banking):
    """Thirty messages on each of six subjects."""
    names = np.array(banking.target_names)[banking.target]
    texts = np.array([" ".join(text.split()) for text in banking.data], dtype=object)
    return [text for name in SUBJECTS for text in texts[names == name][:30]]


@pytest.fixture(scope="module")
def reviews(obtain):
    texts = list(obtain(datasets.fetch_semeval, "restaurants").data)
    return [" ".join(text.split()) for text in random.Random(0).sample(texts, 200)]


def clean(texts):
    return TextCleaner().fit_transform(texts).tolist()


def wrap(texts, templates):
    """Put each text in a template, with an invented name."""
    rng = random.Random(0)
    return [rng.choice(templates).format(text, name=draw_name(rng)) for text in texts]


def count_words(texts):
    return Counter(
        (i, w) for i, text in enumerate(texts) for w in re.findall(r"\w+", text)
    )


def assert_restored(cleaned, originals, wrapped, left=0.02):
    """Check that under 1% of the words are lost, and few of the wrappers' are left."""
    cleaned, originals, wrapped = map(count_words, (cleaned, originals, wrapped))
    assert (originals - cleaned).total() < 0.01 * originals.total()
    assert (cleaned - originals).total() <= left * (wrapped - originals).total()


WRAPPERS = {
    "signatures": ["{}\n\n" + signature for signature in SIGNATURES],
    "quotes": [
        "{}\n\nOn 3 May, Support wrote:\n> Please rate our new mobile app.",
        "{}\n\nOn 9 June, Support wrote:\n> We have updated our privacy policy.",
    ],
    "forms": [
        "### Describe the problem\n\n{}\n\n### Anything else?\n\n_No response_",
        "Name: {name} Email: {name}@example.com Message: {} Newsletter: yes",
    ],
    "html": ['<div style="font-family:Arial"><p>{}</p><br>&nbsp;</div>'],
    "four names": [
        f"Please pass this to {n}. {{}}" for n in ("Ann", "Bo", "Cy", "Di Li")
    ],
    "four greetings": [f"Dear {n},\n{{}}" for n in ("Ann", "Bo", "Cy", "Di Li")],
    "many names": ["Please pass this to {name}. {}"],
    "many names last": ["{} Please pass this to {name}."],
    "many greetings": ["Dear {name}, {}", "Dear Mr. {name},\n{}"],
    "several slots": ["Visitor 7 called from {name} about {name}\n{}"],
    "numbered questions": [
        "1. Who are you?\n{name}\n2. Your query?\n{}\n3. Urgent?\nno"
    ],
    "assignments": ["agent={name}, transcript={}, resolved=no"],
    "a name within": ["{}\nKindly ask {name} to telephone me."],
    "a name first": [f"{n} told me to write. {{}}" for n in ("Ann", "Bo", "Cy", "Di")],
    "a name last": ["{}\nAttn {name}", "{}\nThanks {name}"],
    "a reply below": ["On 3 May, Bo wrote:\n> Kindly complete our survey.\n\n{}"],
    "a sentence in every document": [
        "Dear {name},\n{}\nLogged at the kiosk.",
        "Hello,\n{}\nLogged at the kiosk.",
    ],
    "a sentence whose first clause varies": [
        f"Sender: {{name}}\nBody: {{}}\nLogged by {agent}, second line of the desk."
        for agent in ("ann", "bo", "cy")
    ],
    "a date and a time before each speaker": [
        "3/5/2024, 10:15 Bot: Welcome to the chat.\n3/5/2024, 10:16 Visitor: {}"
    ],
    "true or false": [f"verified: {v}\nbody: {{}}" for v in ("true", "false")],
    "a courtesy after a smile": [
        "Hello,\n{} :)\nThanks in advance.",
        "Hello,\n{}\nThanks in advance.",
        "Hello,\n{}",
    ],
    "greetings in a field": [
        "Sender: {name}\nBody:\n" + g + "{}" for g in ("Hello,\n", "")
    ],
    "two forms with one label": [
        "Ticket 7 | Priority: Normal | Channel: web page | {}",
        "Caller: {name} | Channel: phone call | Notes: {}",
    ],
}


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " "])
@pytest.mark.parametrize("kind", WRAPPERS)
def test_wrappers_are_removed(messages, kind, line_break):
    wrapped = [t.replace("\n", line_break) for t in wrap(messages, WRAPPERS[kind])]
    assert_restored(clean(wrapped), messages, wrapped)


@pytest.mark.parametrize("layout", [list, without_line_breaks])
@pytest.mark.parametrize("kind", [as_emails, as_forms])
@pytest.mark.parametrize(
    ("wrappers", "n_texts", "left"),
    [(SIMPLE, 30, 0.1), (SIMPLE, 500, 0.02), (VARIED, 1000, 0.05)],
    ids=["few", "simple", "varied"],
)
def test_varied_wrappers_are_removed(banking, wrappers, n_texts, left, kind, layout):
    texts = random.Random(0).sample(list(banking.data), n_texts)
    wrapped = layout(kind(texts, wrappers))
    assert_restored(clean(wrapped), texts, wrapped, left)


@pytest.mark.parametrize("layout", [list, without_line_breaks])
@pytest.mark.parametrize("export", _exports.DEVELOPMENT)
def test_the_exports_of_products_are_cleaned(banking, export, layout):
    rng = random.Random(0)
    texts = rng.sample(list(banking.data), 400)
    wrapped = layout(export(text, rng) for text in texts)
    assert_restored(clean(wrapped), texts, wrapped, left=0.04)


def test_a_form_for_one_subject_loses_all_its_headings(messages):
    """Alone, "Card type (optional)" looks like content: it predicts the word "card"."""
    form = (
        "### Your message\n\n{}\n\n### Card type (optional)\n\n_No response_\n\n"
        "### Card delivery (optional)\n\n_No response_\n\n### Reference\n\n{name}"
    )
    texts = [*wrap(messages[:30], [form]), *messages[30:]]
    assert clean(texts) == clean(messages)


@pytest.mark.parametrize(
    "line",
    ["Refund not received", "Error 51: card declined", "- [x] Card payment declined"],
)
def test_the_subject_line_of_a_form_is_content(messages, line):
    footer = "Sent through the claims portal\nClaims desk, second floor"
    form = f"{line}\n\n{{}}\n\n{SIGNATURES[0]}\n{footer}"
    others = wrap(messages[25:], [f"{{}}\n\n{SIGNATURES[0]}"])
    for text in clean([*wrap(messages[:25], [form]), *others])[:25]:
        assert line.removeprefix("- [x] ") in text
        assert "portal" not in text


def test_messages_that_recur_in_other_wrappers_are_kept(messages):
    wrapped = as_emails(messages * 12, SIMPLE)
    assert_restored(clean(wrapped), messages * 12, wrapped)


@pytest.mark.parametrize(
    ("language", "template"),
    [
        (
            "german",
            "Sehr geehrte Damen und Herren,\n{}\nMit freundlichen Grüßen\n{name}",
        ),
        ("turkish", "Sayın {name},\n{}\nSaygılarımla"),
        ("chinese", "尊敬的客服，您好！\n{}\n此致敬礼\n发自我的手机"),
        ("arabic", "السلام عليكم،\n{}\nمع خالص التحية"),
    ],
)
@pytest.mark.parametrize("layout", [list, without_line_breaks])
def test_boilerplate_is_learned_in_any_language(obtain, language, template, layout):
    texts = obtain(datasets.fetch_sib200, [language]).data[:100]
    wrapped = layout(wrap(texts, [template]))
    assert_restored(clean(wrapped), texts, wrapped)


@pytest.mark.parametrize("separator", ["\n\n", " "])
def test_a_long_common_opening_is_removed(obtain, separator):
    opening, *articles = obtain(datasets.fetch_bbc).data[::50]
    opening = opening[: opening.rindex(".", 0, 2100) + 1]
    wrapped = [opening + separator + article for article in articles]
    assert_restored(clean(wrapped), articles, wrapped)


CLEAN = {
    "banking77": lambda: datasets.fetch_banking77("test").data,
    "ag_news": lambda: datasets.fetch_ag_news().data[:1000],
    "dbpedia": lambda: datasets.fetch_dbpedia().data[::7],
    "reuters": lambda: datasets.fetch_reuters(n_classes=2).data[::3],
    "stackoverflow": lambda: datasets.fetch_stackoverflow().data[::5],
    "restaurants": lambda: datasets.fetch_semeval("restaurants").data,
}


@pytest.mark.parametrize("corpus", CLEAN)
def test_a_clean_corpus_keeps_its_words(obtain, corpus):
    texts = obtain(CLEAN[corpus])
    before = count_words(texts)
    assert (before - count_words(clean(texts))).total() < 0.005 * before.total()


@pytest.mark.parametrize(
    "templates",
    [["Great food. {}"], ["{} Great food."], ["Great food.\n{}", "{}\nGreat food."]],
)
def test_repeated_praise_is_content(obtain, templates):
    reviews = obtain(datasets.fetch_semeval, "restaurants").data
    texts = wrap(reviews[:200], templates) + reviews[200:]
    assert all("Great food." in text for text in clean(texts)[:200])


@pytest.mark.parametrize("n_copies", [12, 60, 1000])
@pytest.mark.parametrize("layout", [list, without_line_breaks])
def test_a_frequent_complaint_in_different_wrappers_is_content(
    messages, n_copies, layout
):
    texts = layout(as_emails([COMPLAINT] * n_copies + messages, VARIED))
    assert all(COMPLAINT in text for text in clean(texts)[:n_copies])


@pytest.mark.parametrize(
    ("opening", "with_others"),
    [
        ("My card has not arrived. ", False),
        ("My card has not arrived. ", True),
        ("My card has not arrived, ", False),
        ("My card has not arrived.\n", True),
        ("Card not arrived\n", True),
    ],
)
def test_a_frequent_complaint_with_different_details_is_content(
    messages, opening, with_others
):
    details = [
        f"{action} {time}."
        for action in ("we ordered it", "it was posted", "you promised it", "we moved")
        for time in ("last week", "a month ago", "before the holidays", "in the spring")
    ]
    texts = [opening + detail for detail in details] + messages[30:] * with_others
    assert clean(texts) == texts


OPTIONS = ["Too expensive", "Slow service", "Rude staff", "Price", "Parking"]


@pytest.mark.parametrize("layout", [list, without_line_breaks])
@pytest.mark.parametrize(
    "template",
    [
        "Liked: {text}\nDisliked: {option}",
        "Name: {name}\nReason for leaving: {option}\nComments: {text}\nCall me: no",
        "1. What went wrong?\n{option}\n2. Tell us more:\n{text}",
        "Subject: {option}\n\nHello,\n{text}\nRegards,\n{name}",
    ],
)
def test_the_answers_in_a_form_are_content(reviews, template, layout):
    rng = random.Random(0)
    pairs = [(rng.choice(OPTIONS), rng.choice([r, r, "See above."])) for r in reviews]
    texts = layout(
        template.format(option=option, text=text, name=draw_name(rng))
        for option, text in pairs
    )
    # Without line breaks, a "2." or a "Hello," directly after an answer stays with it.
    cleaned, left = clean(texts), 0.02 if layout is list else 0.25
    assert_restored(cleaned, list(map(" ".join, pairs)), texts, left)
    assert all(option in text for (option, _), text in zip(pairs, cleaned))


@pytest.mark.parametrize("layout", [list, without_line_breaks])
@pytest.mark.parametrize("label", ["Product", "Main problem", "Kategorie"])
def test_options_that_look_like_names_are_content(messages, label, layout):
    rng = random.Random(0)
    options = rng.choices(["Lightbox", "Wi-Fi", "Air Conditioning"], k=len(messages))
    agents = rng.choices(["Ann", "Bo", "Cy"], k=len(messages))
    texts = layout(
        f"Agent: {agent}\n{label}: {option}\nComments: {text}"
        for agent, option, text in zip(agents, options, messages)
    )
    expected = list(map(" ".join, zip(options, messages)))
    assert count_words(clean(texts)) == count_words(expected)


@pytest.mark.parametrize(
    ("label", "options", "separator", "is_content"),
    [
        ("Tariff", ["Silver", "Gold", "Bronze"], "\n\n", False),
        ("Tariff", ["Silver", "Gold", "Bronze"], "\n", True),
        ("Overall", ["Great", "Good", "Bad"], "\n\n", True),
        ("Department", ["Mortgages", "Pensions", "Bronze"], "\n\n", True),
    ],
)
def test_an_option_in_a_record_is_content_if_writers_use_it_or_it_is_a_subject(
    reviews, label, options, separator, is_content
):
    rng = random.Random(0)
    texts = ["They gave us a bronze spoon.", *reviews]
    chosen = rng.choices(options, k=len(texts))
    wrapped = [
        f"Account: {rng.randrange(10**6)}\n{label}: {option}{separator}Comments: {text}"
        for option, text in zip(chosen, texts)
    ]
    n_kept = sum(map(str.startswith, clean(wrapped), chosen))
    assert n_kept > 0.9 * len(texts) if is_content else n_kept == 0


def test_surnames_that_are_ordinary_words_are_not_answers(reviews):
    rng = random.Random(0)
    names = ["Price", "Cook", "Long", "Young", "Small", "Best", "White", "Rice", "Day"]
    names += [draw_name(rng) for _ in range(21)]
    texts = [f"Surname: {n}\nComments: {r}" for n, r in zip(names * 7, reviews)]
    assert count_words(clean(texts)) == count_words(reviews)


@pytest.mark.parametrize(
    ("separator", "end"), [("; ", ". "), (", ", ". "), ("; ", "\n")]
)
def test_ticked_options_before_a_comment_are_content(reviews, separator, end):
    rng = random.Random(0)
    texts = [separator.join(rng.sample(OPTIONS, 2)) + end + text for text in reviews]
    assert count_words(clean(texts)) == count_words(texts)


VERDICTS = ["Never again.", "Avoid!", "Highly Recommended!", "Would not recommend."]


@pytest.mark.parametrize("template", ["{} %s", "{}\n%s", "%s {}"])
def test_verdicts_are_content(reviews, template):
    texts = wrap(reviews, [template % verdict for verdict in VERDICTS] + ["{}"])
    assert count_words(clean(texts)) == count_words(texts)


def test_a_verdict_whose_first_word_varies_is_content(reviews):
    words = ["Superb", "Stellar", "Dreadful", "Abysmal"]
    texts = wrap(reviews, [f"{{}} {w} value for money." for w in words] + ["{}"] * 8)
    assert count_words(clean(texts)) == count_words(texts)


def test_a_verdict_that_is_also_a_whole_message_is_content_in_an_email(reviews):
    texts = wrap(reviews, [f"{{}} {verdict}" for verdict in VERDICTS]) + VERDICTS * 2
    wrapped = wrap(texts, ["Dear {name},\n{}\nKind regards,\n{name}"])
    assert_restored(clean(wrapped), texts, wrapped)


@pytest.mark.parametrize("layout", [list, without_line_breaks])
@pytest.mark.parametrize("export", [_exports.help_desk, _exports.web_form])
@pytest.mark.parametrize("template", ["{} %s", "{}\n\n%s", "%s {}"])
def test_verdicts_are_content_and_courtesies_are_not(reviews, template, export, layout):
    rng = random.Random(0)
    finished = [review for review in reviews if review[-1] in ".!"]
    texts = wrap(finished, [template % verdict for verdict in VERDICTS] + ["{}"])
    endings = rng.choices(["", "", " Thanks in advance."], k=len(texts))
    wrapped = layout(export(t + end, rng) for t, end in zip(texts, endings))
    # Nothing tells "Hey Avoid!" from a greeting with a name.
    wrapped = [text.replace("Hey ", "Hey, ") for text in wrapped]
    cleaned = without_line_breaks(clean(wrapped))
    for verdict in VERDICTS:
        assert all(verdict in c for t, c in zip(texts, cleaned) if verdict in t)
    assert not any("Thanks in advance" in text for text in cleaned)


@pytest.mark.parametrize("n_pasted", [12, 60])
@pytest.mark.parametrize("separator", [" ", "\n\n"])
@pytest.mark.parametrize("template", ["{}", "Dear {name},\n{}\nKind regards,\n{name}"])
def test_an_error_that_writers_paste_is_content(
    messages, reviews, template, separator, n_pasted
):
    error = (
        "Error 5003: the payment could not be completed because the issuing bank did "
        "not respond in time. Check your details and try later, or contact your bank."
    )
    texts = wrap(
        [text + separator + error for text in reviews[:n_pasted]] + messages, [template]
    )
    assert all(error in text for text in clean(texts)[:n_pasted])


def test_a_demand_that_ends_in_a_common_courtesy_is_content(reviews):
    texts = wrap(reviews, ["{}\nI demand reimbursement, thanks.", "{}", "{}", "{}"])
    cleaned = clean(wrap(texts, ["Dear {name},\n{}\nThanks\n{name}"]))
    assert ["demand" in text for text in cleaned] == ["demand" in t for t in texts]


@pytest.mark.parametrize("verdict", ["Never again.", "Never again"])
def test_a_verdict_before_the_next_field_is_content(reviews, verdict):
    finished = [review for review in reviews if review[-1] in ".!"]
    texts = wrap(finished, [f"{{}} {verdict}", "{}", "{}"])
    cleaned = clean(wrap(texts, ["agent={name}, transcript={}, resolved=no"]))
    assert [verdict in text for text in cleaned] == [verdict in t for t in texts]


def test_a_passage_that_writers_introduce_is_content(messages):
    passage = "The branch on the square is shut until further notice for repairs."
    introductions = ["", "It says: ", "The sign reads: "] * 20
    texts = [f"{m} {i}{passage}" for m, i in zip(messages[::3], introductions)]
    texts += messages[1::3] + messages[2::3]
    assert clean(texts) == texts


@pytest.mark.parametrize("separator", [" ", "\n\n"])
def test_a_notice_in_unlisted_words_at_the_very_end_is_removed(messages, separator):
    notice = "Ezt a levelet víruskereső program ellenőrizte, és tisztának találta."
    wrapped = wrap(messages, ["{}" + separator + notice, "{}", "{}"])
    assert_restored(clean(wrapped), messages, wrapped)


def test_a_sentence_is_the_same_wherever_its_lines_are_wrapped(messages):
    texts = [textwrap.fill(f"{text.rstrip('.?')}. {NOTICE}", 72) for text in messages]
    assert_restored(clean(texts), messages, texts)


def test_a_sentence_that_begins_like_boilerplate_is_kept_whole(messages):
    chat = "Bot: Welcome. How can I help?\n{name}: {}\nBot: Connecting you now."
    texts = [*messages, "How can I pay", "How can Apple charge me?"]
    assert all(map(str.__contains__, clean(wrap(texts, [chat])), texts))


def test_a_short_turn_of_an_unknown_speaker_is_kept(messages):
    chat = (
        "{name}: Hey\nBot: Welcome to the chat.\n{name}: {}\nBot: Connecting you now."
    )
    cleaner = TextCleaner().fit(wrap(messages, [chat]))
    assert "card stolen" in cleaner.transform(wrap(["card stolen"], [chat]))[0]


def test_notices_that_differ_in_numbers_keep_their_words(messages):
    rng = random.Random(0)
    notices = [
        f"Order {rng.randrange(10**5)} was shipped on {rng.randrange(1, 29)} "
        f"{rng.choice(['March', 'April', 'May'])} in {rng.randrange(2, 9)} parcels"
        for _ in range(200)
    ]
    assert clean(notices) == notices
    assert clean(notices + messages) == notices + messages


def test_copies_and_near_copies_are_not_boilerplate(obtain):
    article, *others = obtain(datasets.fetch_bbc).data[::100]
    rng, words = random.Random(0), article.split(" ")
    near_copies = [
        " ".join(draw_name(rng).lower() if rng.random() < 0.02 else w for w in words)
        for _ in range(40)
    ]
    texts = [article] * 20 + [f"{article}\nRef {i}" for i in range(20)] + near_copies
    assert clean(texts + others) == texts + others


@pytest.mark.parametrize(
    "answer", ["N/A", "No response", "none", "-", "Card Not Working"]
)
@pytest.mark.parametrize("layout", [list, without_line_breaks])
@pytest.mark.parametrize(
    "template",
    [
        "Dear {name},\n\n{}\n\nKind regards,\n{name}\nExample Ltd",
        "Name: {name}\nMessage: {}\nNewsletter: yes",
        "### Describe the problem\n\n{}\n\n### Anything else?\n\n_No response_",
    ],
)
def test_an_answer_that_says_little_outlasts_its_wrapper(
    messages, template, layout, answer
):
    texts = layout(wrap([answer] * 20 + messages, [template]))
    assert set(clean(texts)[:20]) == {answer}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ref: 1\nZZ1 4XY\nDear Ann,\nIt is lost.", "It is lost."),
        ("Ref: 1\nZZ1 4XY\nDear Ann,", "ZZ1 4XY"),
        ("Ref: 1\nDear Ann,\n2/10\nDear Ann,\nIt is lost.", "2/10\nIt is lost."),
    ],
)
def test_a_number_between_boilerplate_goes_unless_it_may_be_the_message(
    messages, text, expected
):
    cleaner = TextCleaner().fit(wrap(messages, ["Ref: 7\nDear {name},\n{}"]))
    assert cleaner.transform([text]).tolist() == [expected]


def test_a_short_message_is_not_taken_for_the_value_of_a_field(messages):
    template = "Reference: 12\n{}\nKind regards,\n{name}"
    cleaner = TextCleaner().fit(
        wrap(messages, ["Reference: 12\nHello,\n{}", template[14:]])
    )
    text = template.format("phone is gone", name="Ann\nhead of sales")
    assert cleaner.transform([text]).tolist() == ["phone is gone"]


@pytest.fixture(scope="module")
def mail_cleaner(messages):
    templates = [
        "Dear {name},\n{}\nKind regards,\n{name}\nSupport",
        "Dear {name},\nSorry to bother you.\n{}\nThanks\n{name}\nSent from my iPhone",
        "Hello,\n{}\nKindly advise.\nKind regards,\n{name}\n" + NOTICE,
    ]
    return TextCleaner().fit(wrap(messages, templates))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dear Ann,\nKind regards,\nBo", "[no text]"),
        ("Dear Ann, Kind regards, Bo Li", "[no text]"),
        ("Dear Ann,\nKind regards,\nBo\n" + NOTICE, "[no text]"),
        ("Sent from my iPhone", "[no text]"),
        ("Dear Ann,\n👍\nKind regards,\nBo", "👍"),
        ("Dear Ann,\nKindly advise.\nKind regards,\nBo", "Kindly advise."),
        ("Dear Ann,\nSorry to bother you.\nKind regards,\nBo", "Sorry to bother you."),
        ("Dear Ann,\nKind regards,\nBo\nCard stolen", "Card stolen"),
        ("Thanks", "Thanks"),
    ],
)
def test_a_text_is_marked_as_empty_only_if_nothing_was_written(
    mail_cleaner, text, expected
):
    assert mail_cleaner.transform([text]).tolist() == [expected]


def test_an_unknown_value_is_kept_if_the_text_has_nothing_else(messages):
    cleaner = TextCleaner().fit(wrap(messages, ["Ref: 1\nNote: {name}\n\nHello,\n{}"]))
    assert cleaner.transform(["Ref: 1\nNote: Card Stolen"]).tolist() == ["Card Stolen"]


def test_an_empty_message_is_a_non_answer(mail_cleaner):
    assert find_non_answers(mail_cleaner.transform(["Hello,", "<p></p>"])).all()


@pytest.mark.parametrize("unit", ["Support Tickets Go Unanswered\n", "Support "])
def test_trimming_takes_linear_time(messages, unit):
    """In quadratic time, either of these would take minutes."""
    cleaner = TextCleaner().fit(wrap(messages, ["{}\nKind regards,\nSupport"]))
    assert cleaner.transform([unit * 100_000 + "and more goes on from here."])[0]


def test_known_words_within_a_sentence_are_kept(messages):
    cleaner = TextCleaner().fit(wrap(messages, WRAPPERS["signatures"]))
    texts = [
        "The payment was sent from my iPhone",
        "I spoke to the Facilities Manager.",
    ]
    assert cleaner.transform(texts).tolist() == texts


@pytest.mark.parametrize(
    "text",
    [
        "macOS: the window is blank\nIt was fine before.",
        "Wrong OS: the window is blank\nIt was fine before.",
        "OS X Lion hangs at the start\nIt was fine before.",
        "It hangs when started from Visual\nStudio 2005",
    ],
)
def test_in_a_text_with_lines_a_capital_is_not_a_boundary(messages, text):
    template = "{}\n\nOS: {name}\nBuild: 12"
    cleaner = TextCleaner().fit(wrap(messages, [template]))
    assert cleaner.transform(wrap([text], [template])).tolist() == [text]


def test_a_forward_below_a_routine_note_keeps_its_content(messages):
    template = (
        "Kindly handle this.\nRegards,\n{name}\n\nFrom: {name}\nSent: 3 May 2024\n"
        "To: Help\nSubject: \n\n{}"
    )
    assert_restored(clean(wrapped := wrap(messages, [template])), messages, wrapped)


def test_the_order_and_the_batch_do_not_matter(messages):
    texts = [*as_emails(messages, VARIED), "?!", "", "Regards", ": 1"]
    cleaner = TextCleaner().fit(texts)
    shuffled = random.Random(0).sample(texts, len(texts))
    assert pickle.dumps(TextCleaner().fit(shuffled)) == pickle.dumps(cleaner)
    alone = [cleaner.transform([text])[0] for text in shuffled]
    assert cleaner.transform(shuffled).tolist() == alone


def test_the_state_is_hashes_that_never_change(messages):
    stored = pickle.dumps(TextCleaner().fit(wrap(messages, WRAPPERS["signatures"])))
    assert not re.search(b"regards|confidential|Facilities", stored)
    keys = split_segments(["Kind regards, 此致", "KIND REGARDS 12"]).segments["key"]
    assert keys.tolist() == [
        11966419768540260261,
        6405401521529807619,
        11966419768540260261,
    ]


def test_the_report_lists_what_is_removed():
    requests = [
        "My card is lost.",
        "Is there a fee?",
        "The app will not open.",
        "Close it now.",
    ]
    names = ["Ann", "Bo", "Cy", "Di"]
    texts = [
        f"Dear {n},<br>{r}<br>Ticket ref {len(r)}" for n, r in zip(names, requests)
    ]
    texts[0] += "\n> Rate our app."
    report = TextCleaner().fit(texts).report(texts)
    assert list(report.columns) == ["text", "kind", "n_documents"]
    assert report.to_numpy().tolist() == [
        ["Dear …", "boilerplate", 4],
        ["Ticket ref 13", "boilerplate", 4],
        ["<br>", "markup", 4],
        ["Rate our app.", "quote", 1],
    ]
    assert TextCleaner().fit(requests).report(requests).shape == (0, 3)


def test_listed_lines_are_removed_and_no_others(messages):
    lines = ["Sent from my iPhone", "Ticket 1 is open. Do not reply.", "Thanks."]
    texts = [
        "Lost.\nSENT FROM MY IPHONE.\nAnn",
        "Ticket 77 is open. Do not reply.\r\nLost. Thanks!",
        "It was sent from my iPhone",
        "Thanks.",
    ]
    cleaner = TextCleaner(boilerplate=lines).fit(texts)
    assert cleaner.transform(texts).tolist() == ["Lost.\nAnn", "Lost.", *texts[2:]]
    wrapped = wrap(messages, WRAPPERS["signatures"])
    assert TextCleaner(boilerplate=None).fit_transform(wrapped).tolist() == wrapped
    with pytest.raises(ValueError, match="list of lines"):
        TextCleaner(boilerplate="Sent from my iPhone").fit(texts)


@pytest.mark.parametrize("counter", [WordCounter, CountVectorizer])
def test_a_vectorizer_can_follow_it(messages, counter):
    texts = pd.Series(wrap(messages, WRAPPERS["signatures"]))
    pipeline = make_pipeline(TextCleaner(), counter()).fit(texts)
    assert "card" in pipeline.get_feature_names_out()
    assert "confidential" not in pipeline.get_feature_names_out()


def test_a_column_transformer_can_clean_and_count_a_column(messages):
    frame = pd.DataFrame({"text": wrap(messages, WRAPPERS["html"]), "year": 2016})
    steps = make_pipeline(TextCleaner(), CountVectorizer())
    counts = make_column_transformer((steps, "text")).fit_transform(frame)
    assert (counts != CountVectorizer().fit_transform(messages)).nnz == 0


def test_a_dask_collection_gives_the_local_result(messages):
    dask, bag = pytest.importorskip("dask"), pytest.importorskip("dask.bag")
    texts = as_emails(messages, SIMPLE)
    with dask.config.set(scheduler="synchronous"):
        lazy = TextCleaner().fit_transform(bag.from_sequence(texts, npartitions=20))
        assert lazy.compute().tolist() == clean(texts)


def test_huge_and_binary_cells_are_cleaned_like_others(messages):
    noise = random.Random(0).randbytes(100_000).decode("latin-1")
    huge = "Some words, and more. " * 50_000
    texts = wrap([huge, noise, *messages], ["{}\n" + NOTICE])
    cleaned = clean(texts)
    assert cleaned[0] == huge.strip()
    assert cleaned[1]
    assert cleaned[2:] == messages
