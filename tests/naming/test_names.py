"""Names are complete phrases from the texts, are distinct, and need no stored text."""

import copy
import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer

from sktextsem._core.sampling import stratified_rows
from sktextsem._naming import (
    LabelledTexts,
    _phrases,
    extract_phrases,
    find_public_names,
    name_hierarchy,
    name_themes,
)
from sktextsem._naming._phrases import spell_phrase

FRAMES = ["{}", "Hi, {}!", "I think {}. Please help", "Why? {}, again", "So {} (sorry)"]
GERMAN_FRAMES = ["{}", "Und {}", "Aber {}!", "Ich bin da, {}", "Es ist so: {}"]


def corpus(*themes, frames=FRAMES):
    """Put each of each theme's wordings in every frame."""
    rows = [
        (f"{frame.format(wording)} ref{'x' * i}{theme}", theme)
        for theme, wordings in enumerate(themes)
        for i, (wording, frame) in enumerate(product(wordings, frames))
    ]
    texts, labels = zip(*rows)
    return [text.replace(" ref", ". ref") for text in texts], np.array(labels)


def names_of(texts, labels, taken=(), **options):
    labels = np.asarray(labels)
    ids = np.unique(labels[labels >= 0])
    names = name_themes(
        LabelledTexts(extract_phrases(texts, labels), labels, **options), ids, taken
    )
    return list(names.values())


def encode(strings):
    return HashingVectorizer(n_features=256).transform(strings).toarray()


BANK = corpus(
    ["my top up failed", "the top-up failed"],
    ["what is the exchange rate", "is this your exchange rate"],
    ["my card never arrived", "the card never arrived"],
    ["we train a support vector machine", "it is a support vector machine"],
    ["can you use Apple Pay", "is there Apple Pay"],
)
BANK_NAMES = [
    "top up failed",
    "exchange rate",
    "card never arrived",
    "support vector machine",
    "Apple Pay",
]


@pytest.mark.parametrize("encoder", [None, encode])
def test_names_are_complete_phrases_as_they_were_written(encoder):
    names = names_of(*BANK, features=encode(BANK[0]), encode=encoder)
    assert [name.replace("-", " ") for name in names] == BANK_NAMES


def test_the_encoder_chooses_between_phrases_that_the_words_cannot_tell_apart():
    texts, labels = corpus(["blue whale; red panda"], ["tax return"])
    features = np.eye(3)[labels]
    for wanted in ["blue whale", "red panda"]:

        def encoder(strings, wanted=wanted):
            return np.eye(3)[[0 if string == wanted else 2 for string in strings]]

        assert names_of(texts, labels, features=features, encode=encoder)[0] == wanted


@pytest.mark.parametrize(
    ("themes", "frames", "expected"),
    [
        (
            [["die Karte funktioniert nicht"], ["wie ist der Wechselkurs"]],
            GERMAN_FRAMES,
            ["Karte funktioniert nicht", "Wechselkurs"],
        ),
        (
            [["карта не работает"], ["какой курс обмена"]],
            ["{}", "И {}", "Но у меня {}!", "Я за то, что {}", "Это так: {}"],
            ["карта не работает", "курс обмена"],
        ),
        (
            [["银行卡丢失"], ["转账失败"]],
            ["{}", "我的{}了", "你好，{}怎么办", "为什么{}", "昨天{}了吗"],
            ["银行卡丢失", "转账失败"],
        ),
        (
            [["荷物が届かない"], ["パスワードの変更"]],
            ["{}", "昨日、{}", "質問：{}。", "至急！{}", "「{}」"],
            ["荷物が届かない", "パスワードの変更"],
        ),
        (
            [["บัตรหาย"], ["โอนเงิน"]],
            ["{}", "ทำ{}", "{}ครับ", "วันนี้{}", "{}ค่ะ"],
            ["บัตรหาย", "โอนเงิน"],
        ),
        (
            [["C++ templates"], ["ASP.NET AJAX"], ["किताब वापसी"]],
            FRAMES,
            ["C++ templates", "ASP.NET AJAX", "किताब वापसी"],
        ),
    ],
    ids=["german", "russian", "chinese", "japanese", "thai", "signs"],
)
def test_other_languages_and_scripts(themes, frames, expected):
    assert names_of(*corpus(*themes, frames=frames)) == expected


def test_form_letters_and_texts_without_a_content_word():
    texts = [f"Ticket {n}: the printer jams" for n in range(1000, 1005)]
    texts += [f"{words} {n}" for words in ("Thank you!", "👍") for n in range(5)]
    texts += ["12345 \ud800", "", "https://a.org/b", "?", " "]
    names = names_of(texts, np.arange(20) // 5)
    assert names == ["printer jams", "thank you", "👍", "no common words"]


def test_copies_of_one_text_give_no_name():
    texts = ["Zelda owes money", "zelda owes money!", "ZELDA  OWES, MONEY"] * 3
    assert names_of([*texts, "Zelda owes money to me"], [0] * 10) == [
        "repeated message"
    ]


@pytest.mark.parametrize("encoder", [None, encode])
@pytest.mark.parametrize(
    ("elsewhere", "expected"),
    [("fine weather", "repeated message"), ("the zipper", "zipper")],
)
def test_copies_count_towards_the_coverage_of_a_name(encoder, elsewhere, expected):
    others = [f"So versatile, {word}" for word in ["ah", "oh", "eh", "hm", "uh", "aw"]]
    more, _ = corpus([elsewhere])
    texts = ["broken zipper", *others, *more, *BANK[0]]
    labels = [0] * 7 + [-1] * 5 + list(BANK[1] + 2)
    copies = np.r_[40, np.ones(len(texts) - 1)]
    options = {"weights": copies, "features": encode(texts), "encode": encoder}
    assert names_of(texts, labels, **options)[0] == expected


@pytest.mark.parametrize("encoder", [None, encode])
def test_a_name_is_true_of_most_texts(encoder):
    complaints = ["the fees are a joke", "stop these fees", "fees, fees", "what fees"]
    fees, _ = corpus([*complaints * 2, "overdraft fees", "my overdraft fees"])
    texts, labels = [*fees, *BANK[0]], [0] * len(fees) + list(BANK[1] + 1)
    assert names_of(texts, labels, features=encode(texts), encode=encoder)[0] == "fees"


def test_two_phrases_are_joined_where_one_is_true_of_too_few():
    texts, labels = corpus(["tennis", "rugby", "x1234"], ["tax return"])
    assert set(names_of(texts, labels)[0].split(", ")) == {"tennis", "rugby"}


def test_a_theme_with_no_common_subject_says_so():
    texts, labels = corpus(
        [f"{letter}ish" for letter in "bcdfghjkpvwz"], ["tax return"]
    )
    assert names_of(texts, labels)[0].startswith("mixed: ")


def test_a_mixed_name_has_no_word_twice():
    texts, labels = corpus(["food"] * 2 + [f"{c}ish" for c in "bcdfghjkpvwz"], ["tax"])
    name = names_of(texts, labels, features=encode(texts), encode=encode)[0]
    words = name.removeprefix("mixed: ").split(", ")
    assert name.startswith("mixed: ") and "food" in words
    assert len(set(words)) == 3


@pytest.mark.parametrize("word", ["give", "good", "next"])
def test_a_lone_verb_or_adjective_in_a_minority_is_no_name(word):
    others = [f"{letter}ish" for letter in "bcdfghjkpvwz"]
    texts, labels = corpus([word] * 8 + others, ["tax return"])
    assert names_of(texts, labels)[0].startswith("mixed: ")


def test_an_adjective_in_most_texts_is_a_name_with_its_noun_if_it_has_one():
    themes = ["delicious"] * 3 + ["delicious food"] * 2, ["rude"], ["tax return"]
    assert names_of(*corpus(*themes))[:2] == ["delicious food", "rude"]


def test_german_months_and_lone_verbs_are_no_names():
    others = [f"die {letter}ung" for letter in "BDFGHKPW"]
    themes = ["im Juli"], ["es ist geschrieben"] * 5 + others, ["der Wechselkurs"]
    month, verb, _ = names_of(*corpus(*themes, frames=GERMAN_FRAMES))
    assert "Juli" not in month
    assert verb.startswith("mixed: ")


def test_a_rare_word_is_not_true_of_a_theme_through_paraphrases():
    others = [f"{letter}ish" for letter in "bcdfghjkpvwz"]
    texts, labels = corpus(["ctrl", *others * 2], ["tax return"])

    def encoder(strings):
        return np.eye(3)[[0 if string == "ctrl" else 2 for string in strings]]

    names = names_of(texts, labels, features=np.eye(3)[labels], encode=encoder)
    assert names[0].startswith("mixed: ")


@pytest.mark.parametrize("path", ["/usr/lib/{}.so", "C:\\Python\\lib\\{}.py"])
def test_the_parts_of_a_path_are_not_words(path):
    texts = [f"A crash in {path.format(name)}" for name in ["os", "re", "io"]]
    assert extract_phrases(texts, np.zeros(3, int))["words"] == ["crash"]


def test_an_english_name_is_not_qualified_in_another_language():
    english = corpus(["the hotel"], ["we are at the hotel"])[0]
    chinese = corpus(["我的酒"], frames=["{}", "你好，{}", "为什么{}", "{}呢", "{}吗"])[
        0
    ]
    texts, labels = english + chinese, np.repeat([0, 1, 1], 5)
    assert names_of(texts, labels, taken=["hotel"]) == ["hotel 2", "hotel 3"]


def test_forms_of_one_word_do_not_make_names_distinct():
    texts, labels = corpus(["the dress"], ["the dresses"], ["tax return"])
    labelled = LabelledTexts(extract_phrases(texts, labels), labels)
    names = name_themes(labelled, [0, 1], parent_names=["dress"])
    assert names == {0: "dress (general)", 1: "dresses 2"}


@pytest.mark.parametrize("wording", ["Thandeka told me to", "a haircut. Attn Thandeka"])
def test_a_person_who_speaks_or_is_addressed_is_not_a_name(wording):
    texts, labels = corpus([wording], ["tax return"], frames=["{}"] * 5)
    words = extract_phrases(texts, labels)["words"]
    assert "thandeka" not in map(str.lower, words)


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("how long do transfers take", "how long do transfers take"),
        ("my card hasn't arrived", "card not arrived"),
        ("the transfer is still pending", "pending transfer"),
        ("I can't verify my identity", "can't verify identity"),
        ("the film was directed by them", "film"),
        ("an end-to-end test", "end-to-end test"),
        ("a transfer from France two days ago", "transfer from France"),
        ("a timeout after 30 seconds", "timeout"),
        ("a refund of 50 dollars", "refund"),
        ("a stay of three nights", "stay"),
        ("an upload limit of 5 GB", "upload limit"),
        ("charged for two transactions", "charged for transactions"),
        ("only time tracking", "time tracking"),
        ("will it take for delivery", "delivery"),
        ("I am writing about my card not working", "card not working"),
        ("would that transfer fee apply", "transfer fee"),
        ("a free 30 day trial", "trial"),
        ("a 30-day trial", "30-day trial"),
        ("2 type errors", "type errors"),
    ],
)
def test_a_name_is_a_grammatical_headline(wording, expected):
    assert names_of(*corpus([wording], ["tax return"]))[0] == expected


def test_a_name_does_not_end_in_a_variable():
    angles = ["the angle x"] * 3 + ["the angle"]
    themes = angles, ["a root of x, in x"] * 2, ["my vitamin d"], ["my vitamin c"]
    angle, _, *vitamins = names_of(*corpus(*themes))
    assert (angle, vitamins) == ("angle", ["vitamin d", "vitamin c"])


def test_a_negation_is_never_cut_off():
    texts, labels = corpus(["I didn't receive my card"], ["tax return"])
    phrases = extract_phrases(texts, labels)
    spelled = {spell_phrase(phrases, i) for i in range(len(phrases["completeness"]))}
    assert "didn't receive card" in spelled
    assert "receive card" not in spelled


@pytest.mark.parametrize(
    "person",
    ["Sarah", "sarah", "Mr Quimby", "Dr. Okonkwo", "Roger Quimby", "Zebulon Woods"],
)
def test_a_person_is_never_a_name(person):
    wordings = [f"with {person}", f"see {person}, for a haircut", f"{person}; haircut"]
    assert names_of(*corpus(wordings, ["tax return"]))[0] == "haircut"


def test_an_unknown_name_is_recognised_by_what_is_said_of_it():
    wordings = ["ask for Devonte", "and Devonte was so helpful", "a haircut by Devonte"]
    texts, labels = corpus(wordings, ["tax return"])
    assert "Devonte" not in extract_phrases(texts, labels)["words"]


def test_the_subject_is_preferred_to_the_holder_of_an_office():
    texts, labels = corpus(["the prime minister; pensions"], ["tax return"])
    assert names_of(texts, labels)[0] == "pensions"


def test_a_firm_is_a_name_although_its_founder_is_mentioned():
    texts, labels = corpus(["at Dell", "on my Dell", "to Michael Dell"], ["tax return"])
    assert names_of(texts, labels)[0] == "Dell"


def test_the_label_of_a_field_is_not_a_name():
    texts, labels = corpus(["Driver version: 5, a printer"], ["tax return"])
    assert names_of(texts, labels)[0] == "printer"


def test_a_broad_subject_that_few_texts_mention_can_name_a_parent():
    texts, labels = corpus(["tennis"], ["rugby"], ["tax return"])
    texts[0], texts[5], texts[6] = (f"{texts[i]}. It's sport" for i in (0, 5, 6))
    vectors = {"tennis": [1, 0, 0], "rugby": [0, 1, 0], "sport": [1, 1, 0]}

    def encoder(strings):
        return np.array([vectors.get(string, [0, 0, 1]) for string in strings])

    phrases = extract_phrases(texts, labels)
    labelled = LabelledTexts(phrases, labels, None, np.eye(3)[labels], encoder)
    _, parents = name_hierarchy(labelled, {0: 0, 1: 0, 2: 1}, [], [0], {}, {})
    assert parents == {0: "sport"}


def test_a_long_compound_is_a_name():
    word = "Kraftfahrzeughaftpflichtversicherung"
    ends = "kündigen ändern prüfen senden erklären verlängern bestätigen erneuern"
    texts = [f"Bitte die {word} {end}" for end in ends.split()]
    assert names_of(texts, [0] * 8) == [word]


def test_notices_are_named_without_their_numbers():
    months = ["March", "April", "May", "June"]
    texts = [
        f"Order {48213 + 7 * i} was shipped on {1 + i % 28} {months[i % 4]} in "
        f"{2 + i % 3} parcels"
        for i in range(200)
    ]
    labels = [0] * 200 + list(BANK[1] + 1)
    assert names_of([*texts, *BANK[0]], labels)[0] == "order shipped"


def test_each_text_is_read_in_its_own_language():
    english = corpus(["the civil war has ended and the soldiers are at home"])[0]
    german = corpus(["das war der Wechselkurs"], frames=GERMAN_FRAMES)[0]
    first, second = names_of(english + german, [0] * 5 + [1] * 5)
    assert "civil war" in first
    assert second == "Wechselkurs"


def test_a_phrase_needs_three_texts_with_its_words_close_together():
    def has_phrase(*texts):
        texts = [*texts, "A transfer", "The transfer", "Declined", "It was declined"]
        phrases = extract_phrases(texts, np.zeros(len(texts), int))
        columns = phrases["occurrences"][0].indices
        return "transfer declined" in [spell_phrase(phrases, i) for i in columns]

    texts = ["My transfer was declined", "Declined transfers again"]
    assert has_phrase(*texts, "They declined my bank transfer")
    assert not has_phrase(*texts, "Card declined, shop closed, so transfer")
    assert not has_phrase(*texts, "my transfer was DECLINED!")


def test_a_parent_keeps_the_common_name_and_its_themes_are_told_apart():
    dresses = ["the dress; tall"], ["a dress; petite"], ["this dress"]
    others = [[f"{letter}ish"] for letter in "bcdfghjkpvwz"]
    texts, labels = corpus(*dresses, *others)
    labelled = LabelledTexts(extract_phrases(texts, labels), labels)
    parent_of = {0: 0, 1: 0, 2: 0, 3: 1}
    themes, parents = name_hierarchy(labelled, parent_of, range(4), [0, 1], {}, {})
    assert parents == {0: "dress", 1: "bish (all)"}
    expected = ["dress: tall", "dress: petite", "dress (general)", "bish"]
    assert list(themes.values()) == expected


def test_a_page_without_texts_may_show_headlines_but_no_rare_words():
    texts = [*corpus(["my card hasn't arrived", "Zelda"])[0], *["Zelda's card"] * 3]
    public = {"card not arrived (all)", "politics: card", "repeated message 2"}
    public |= {"politics (e.g. card)", "card etc."}
    private = {"Zelda's card", "card, Quimby", "card (e.g. Quimby)"}
    assert find_public_names(public | private, texts) == public


def test_sampled_weights_estimate_the_number_of_copies():
    rng = np.random.default_rng(0)
    hashes = rng.integers(2**64, size=5_000, dtype=np.uint64)
    copies = np.r_[4_000, np.ones(4_999)]
    rows, weights = _phrases.sample_rows(np.zeros(5_000, int), hashes, copies, 400)
    assert weights[rows == 0].tolist() == [4_000]
    assert weights[rows > 0].sum() == pytest.approx(4_999, rel=0.15)


def test_a_taken_name_is_avoided_in_any_form():
    names = names_of(*BANK, taken=["Exchange Rates", "failed top-ups"])
    assert names[2:] == BANK_NAMES[2:]
    assert names[0].replace("-", " ") in {"top up", "failed"}
    assert names[1] not in {"exchange rate", "Exchange Rates"}


def test_equal_themes_get_distinct_names():
    texts = ["refund 17", "refund 18", "refund 19"]
    assert names_of(texts, [0, 1, 2]) == ["refund", "refund 2", "refund 3"]


def test_a_parent_is_named_by_what_its_themes_share_or_else_by_each():
    texts, labels = corpus(
        ["lost card"],
        ["frozen card"],
        ["expired card"],
        ["tennis"],
        ["rugby"],
        ["exchange rate"],
    )
    parent_of = {0: 4, 1: 4, 2: 4, 3: 7, 4: 7, 5: 9}
    labelled = LabelledTexts(extract_phrases(texts, labels), labels)
    _, names = name_hierarchy(labelled, parent_of, range(6), [4, 7, 9, 11], {}, {})
    assert set(names.pop(7).split(", ")) == {"tennis", "rugby"}
    assert names == {4: "card", 9: "exchange rate (all)", 11: "no common words"}


def test_the_words_of_a_single_text_are_not_stored():
    secret = "Zelda Quimby owes Victor Marsh money for the yacht"
    texts, labels = [*BANK[0], secret], np.append(BANK[1], 0)
    phrases = extract_phrases(texts, labels)
    assert not set(secret.split()) - {"the"} & set(phrases["words"])
    assert phrases["words"] == sorted(phrases["words"])
    stored = pickle.dumps(phrases)
    assert b"sktextsem" not in stored
    assert not any(text.encode() in stored for text in texts)


def test_a_later_batch_adds_rows_and_finds_the_known_phrases():
    texts, labels = BANK
    first = extract_phrases(texts[:30], labels[:30])
    before = copy.deepcopy(first)
    both = extract_phrases(
        [*texts[30:], "Exchange rate?"], np.append(labels[30:], 1), earlier=first
    )
    names = name_themes(LabelledTexts(both, np.append(labels, 1)), range(5))
    assert list(names.values()) == names_of(texts, labels)
    assert "exchange rate" in [
        spell_phrase(both, i) for i in both["occurrences"][-1].indices
    ]
    assert pickle.dumps(first) == pickle.dumps(before)


def test_past_the_budget_every_theme_is_still_read(monkeypatch):
    monkeypatch.setattr(_phrases, "_CHARACTER_BUDGET", 1_000)
    n_phrases = extract_phrases(*BANK)["occurrences"].getnnz(axis=1)
    assert np.bincount(BANK[1], n_phrases > 0).tolist() == [5] * 5


def test_a_sample_has_duplicates_in_proportion():
    keys = np.append(np.full(900, 50), np.arange(100) * 7).astype(np.uint64)
    rows = stratified_rows(np.zeros(1000, int), keys, 100)
    assert (len(rows), np.sum(rows < 900)) == (100, 90)


PIECES = [
    "card",
    "Card",
    "not",
    "the",
    "top",
    "-up",
    "how long",
    "卡",
    "の",
    ".",
    "7",
    " ",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join) | st.text(
    max_size=8
)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(TEXTS, st.integers(-1, 3)), min_size=1, max_size=12),
    st.randoms(),
)
def test_any_corpus_gets_distinct_short_names_whatever_its_order(rows, random):
    def both_levels(rows):
        texts, labels = [text for text, _ in rows], np.array([y for _, y in rows])
        phrases = extract_phrases(texts, labels)
        labelled = LabelledTexts(phrases, labels, None, encode(texts), encode)
        parent_of = {0: 0, 1: 0, 2: 0, 3: 1}
        return name_hierarchy(labelled, parent_of, range(4), [0, 1], {4: "CARD"}, {})

    themes, parents = both_levels(rows)
    assert both_levels(random.sample(rows, len(rows))) == (themes, parents)
    names = [*themes.values(), *parents.values()]
    assert len({name.casefold() for name in names}) == 7
    assert all(1 <= len(name.split()) <= 6 for name in themes.values())


# Fourteen words that every text has, so that it is long and they are not distinctive.
LONG_FRAMES = [
    f"{frame}. " + "; ".join(f"{letter}oon" for letter in "bcdfghjklmprst")
    for frame in FRAMES
]


def names_by_vectors(texts, labels, vectors, taken=()):
    """Name themes whose texts lie on the axes. An unlisted phrase is on the last."""

    def encoder(strings):
        return np.array([vectors.get(string, [0, 0, 1]) for string in strings])

    return names_of(texts, labels, taken, features=np.eye(3)[labels], encode=encoder)


@pytest.mark.parametrize(
    ("wording", "subject"),
    [("they introduce passports", "passports"), ("such a great dress", "dress")],
)
def test_long_texts_are_named_by_their_subject_and_short_ones_restated(
    wording, subject
):
    themes = [wording], ["tax return"]
    restated = " ".join(wording.split()[-2:])
    vectors = {subject: [1, 0, 0], restated: [1, 0, 0]}
    assert names_by_vectors(*corpus(*themes), vectors)[0] == restated
    assert names_by_vectors(*corpus(*themes, frames=LONG_FRAMES), vectors)[0] == subject


def test_a_word_that_few_long_texts_have_is_not_true_of_the_others():
    themes = ["a club; a striker"] * 2 + ["a club"] * 2 + ["x1234"], ["tax return"]
    vectors = {"striker": [1, 0, 0], "club": [0.95, 0, 0.3]}
    assert names_by_vectors(*corpus(*themes, frames=LONG_FRAMES), vectors)[0] == "club"


@pytest.mark.parametrize(
    ("n_with", "expected"), [(3, "bagpipes etc."), (6, "bagpipes")]
)
def test_a_name_that_is_true_of_a_minority_of_long_texts_says_so(n_with, expected):
    wordings = ["the bagpipes"] * n_with + ["x1234"] * (10 - n_with)
    texts, labels = corpus(wordings, ["tax return"], frames=LONG_FRAMES)

    def encoder(strings):
        return np.eye(3)[[0 if "bagpipes" in string else 2 for string in strings]]

    features = np.eye(3)[np.where(encoder(texts)[:, 0], 0, 1)]
    assert names_of(texts, labels, features=features, encode=encoder)[0] == expected


def test_a_name_does_not_negate_what_nearly_all_texts_affirm():
    pending = ["the transfer is pending, it has not worked"] * 3 + [
        "pending transfer"
    ] * 9
    texts, labels = corpus([*pending, "the transfer is not pending"], ["tax return"])

    def encoder(strings):
        """Put the negated phrase nearest to the theme."""
        return np.array(
            [[1, "not pending" not in s, 9 * ("tax" in s)] for s in strings]
        )

    features = np.eye(3)[2 * labels]
    name = names_of(texts, labels, features=features, encode=encoder)[0]
    assert "pending" in name and "not" not in name


def test_a_word_is_true_wherever_a_phrase_with_it_is():
    themes = ["the college school"] * 2 + ["the college"] + ["x1234"] * 3, ["tax"]
    vectors = {"college": [1, 0, 0], "college school": [0.7, 0, 0.714]}
    texts, labels = corpus(*themes, frames=LONG_FRAMES)
    assert names_by_vectors(texts, labels, vectors)[0] == "college"


def test_a_proper_noun_in_a_minority_of_long_texts_is_only_an_example():
    themes = ["a club; at Arsenal"] * 4 + ["a club"] * 5, ["tax return"]
    vectors = {"Arsenal": [1, 0, 0], "club": [0.45, 0.3, 0.84]}
    assert names_by_vectors(*corpus(*themes, frames=LONG_FRAMES), vectors)[0] == "club"


@pytest.mark.parametrize(
    ("vector", "expected"),
    [([0.1, 0, 1], "printer 2"), ([0.6, 0, 0.8], "printer: ink"), ([9, 0, 1], "ink")],
    ids=["unrelated", "related", "synonym"],
)
def test_a_qualifier_is_related_to_the_theme_but_no_synonym(vector, expected):
    texts, labels = corpus(["the printer; ink"], ["tax return"])
    vectors = {"printer": [1, 0, 0], "ink": vector}
    assert names_by_vectors(texts, labels, vectors, ["printer"])[0] == expected


@pytest.mark.parametrize(
    ("n_heels", "expected"),
    [(1, "dress 2"), (2, "dress (e.g. heels)"), (6, "dress: heels")],
)
def test_a_qualifier_is_true_of_half_the_texts_and_an_example_of_a_tenth(
    n_heels, expected
):
    wordings = ["heels; the dress"] * n_heels + ["the dress"] * (11 - n_heels)
    assert names_of(*corpus(wordings, ["tax return"]), ["dress"])[0] == expected


@pytest.mark.parametrize(
    ("example", "vector", "expected"),
    [
        ("at Canon", [0.6, 0, 0.8], "printer (e.g. Canon)"),
        ("the copier", [0.8, 0, 0.6], "printer 2"),  # a synonym
    ],
)
def test_an_example_may_be_a_proper_noun_but_no_synonym(example, vector, expected):
    wordings = [f"the printer; {example}"] + ["the printer"] * 5
    texts, labels = corpus(wordings, ["tax return"], frames=LONG_FRAMES)
    vectors = {"printer": [1, 0, 0], example.split()[1]: vector}
    assert names_by_vectors(texts, labels, vectors, ["printer"])[0] == expected


def test_the_largest_theme_gets_a_name_that_several_want():
    themes = ["the dress"], ["the dress"] * 4 + ["x1234"], ["tax return"]
    assert names_of(*corpus(*themes))[:2] == ["dress 2", "dress"]


@pytest.mark.parametrize("word", ["black", "slower", "thinnest", "heavier"])
def test_a_lone_adjective_is_given_with_the_noun_of_its_texts(word):
    themes = [f"{word}; the shirt"], ["the shirt"] * 2, ["tax return"] * 40
    assert names_of(*corpus(*themes))[0] == f"shirt: {word}"


def test_a_phrase_keeps_the_case_that_most_of_its_uses_have():
    themes = ["the radio stations"], ["on BBC Radio"] * 3
    assert names_of(*corpus(*themes))[0] == "radio stations"


@pytest.mark.parametrize(("cosine", "n_phrases"), [(0.8, 1), (0.6, 2)])
def test_synonyms_are_not_listed_together(cosine, n_phrases):
    texts, labels = corpus(["sofa", "couch"], ["tax return"])
    x, z = np.sqrt((1 + cosine) / 2), np.sqrt((1 - cosine) / 2)
    vectors = {"sofa": [x, 0, z], "couch": [x, 0, -z]}

    def encoder(strings):
        return np.array([vectors.get(string, [0, 1, 0]) for string in strings])

    features = encoder([next((w for w in vectors if w in t), "") for t in texts])
    name = names_of(texts, labels, features=features, encode=encoder)[0]
    assert len(vectors.keys() & set(name.split(", "))) == n_phrases


def test_a_parent_of_short_texts_is_named_by_its_subject():
    themes = ["activate my card"] * 2, ["the card"], ["tax return"], ["tax rate"]
    texts, labels = corpus(*themes)
    vectors = {"activate card": [1, 0, 0], "card": [0.8, 0.3, 0.5]}

    def encoder(strings):
        return np.array([vectors.get(string, [0, 1, 0]) for string in strings])

    features = np.eye(3)[labels // 2]
    labelled = LabelledTexts(
        extract_phrases(texts, labels), labels, None, features, encoder
    )
    _, parents = name_hierarchy(labelled, {0: 0, 1: 0, 2: 1, 3: 1}, [], [0], {}, {})
    assert parents == {0: "card"}
