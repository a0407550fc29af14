"""Words in real text: punctuation, scripts, stop words and languages."""

import warnings

import pytest

from sktextsem import WordCounter, datasets
from sktextsem.text import detect_languages
from sktextsem.text._stop_words import available_languages


def analyze(text, **settings):
    return WordCounter(**settings).build_analyzer()(text)


def columns(texts, **settings):
    return WordCounter(**settings).fit(texts).get_feature_names_out().tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++, C#, F# and (AT&T), R&D", "c++ c# f# at&t r&d"),
        ("U.S. or U.S, e.g. the U.S.-led Ph.D", "u.s. u.s. u.s. led ph.d."),
        ("1,000 or 3.5% at 10:30, v1.2.3.", "1,000 3.5 10:30 v1.2.3"),
        (".NET, ASP.NET/MVC, Node.js", ".net asp.net mvc node.js"),
        ("salt&pepper #tea late.Refund", "salt pepper tea late refund"),
        ("O'Brien’s l'eau col·legi м’яч", "o'brien eau col·legi м'яч"),
        ("tea https://t.co/a-b?c=d&e, cup (www.bbc.co.uk/news)", "tea cup"),
        ("tea <first.last+x@mail.example.org>, bit.ly/3xYz cup", "tea cup"),
        ("看https://example.com/a1发票", "看 发票"),
        ("mainte\xad\nnance mainte\xad \r\n nance mainte-\nnance", "maintenance " * 3),
        ("Anglo-\nSaxon state-of-\nthe-art", "anglo saxon state art"),
        ("oﬃce re\u200efund ⼈⼝ ｶﾞｽ", "office refund 人口 ガス"),
        ('דו״ח ג׳ירפה דו"ח', "דו״ח ג׳ירפה דו״ח"),
        ("비 눈 ㅋㅋ น้ำ ນ້ຳ", "비 눈 ㅋㅋ น้ำ ນ້ຳ"),
        ("\u3164\u3164 \u200b\ufeff\xad", ""),
    ],
)
def test_words(text, words):
    assert analyze(text) == words.split()
    counter = WordCounter(stop_words=sorted(WordCounter().get_stop_words()))
    assert set(counter.fit([text, "tea"]).vocabulary_) == {*words.split(), "tea"}


@pytest.mark.parametrize(
    ("spellings", "stop_words", "name"),
    [
        ("ışık Işık IŞIK", "turkish", "ışık"),
        ("ışık Işık IŞIK", None, "ışık"),
        ("ılık ILIK", "turkish", "ılık"),
        ("İzmir'de İZMİR izmir'in", "turkish", "izmir"),
        ("Iaşi IAȘI", "romanian", "iași"),
        ("كتاب كِتَاب كتـــاب ﻛﺘﺎﺏ کتاب", None, "كتاب"),
        ("שָׁלוֹם שלום", None, "שלום"),
        ("οδός Οδός ΟΔΟΣ", None, "οδός"),
        ("Straße straße STRASSE", None, "straße"),
        ("ёлка Ёлка елка", None, "ёлка"),
        ("за\u0301мок ЗАМОК", None, "замок"),
    ],
)
def test_spellings_of_a_word_share_a_column(spellings, stop_words, name):
    counter = WordCounter(stop_words=stop_words)
    assert counter.fit_transform(spellings.split()).sum() == len(spellings.split())
    assert counter.vocabulary_ == {name: 0}
    assert counter.transform(spellings.split()).sum() == len(spellings.split())


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("is working", []),
        ("The card is not working", ["not working"]),
        ("It hasn’t been delivered", ["hasn't delivered"]),
        ("No, refund wanted", ["refund wanted"]),
        ("not only fast", []),
        ("came late. Refund requested", ["came late", "refund requested"]),
        ('late!" Refund\n\nRequested\nsoon', ["requested soon"]),
        ("U.S. army", ["u.s. army"]),
        ("发票。错误 पानी। दूध", ["错误 पानी"]),
    ],
)
def test_pairs_keep_negations_and_stop_at_the_end_of_a_sentence(text, pairs):
    assert analyze(text, ngram_range=(2, 2)) == pairs


def test_a_negation_is_no_term_alone_and_can_follow_its_word():
    assert analyze("not working", ngram_range=(1, 2)) == ["working", "not working"]
    german = {"stop_words": "german", "ngram_range": (2, 2)}
    assert analyze("Es funktioniert nicht.", **german) == ["funktioniert nicht"]


def test_an_edited_list_keeps_its_negations_and_a_short_one_has_none():
    edited = WordCounter().get_stop_words() | {"said"}
    text = "Card said not working"
    assert analyze(text, stop_words=edited, ngram_range=(2, 2)) == ["not working"]
    short = {"stop_words": ["not", "said"], "ngram_range": (2, 2)}
    assert analyze(text, **short) == ["card working"]


@pytest.mark.parametrize(
    ("language", "stop", "kept"),
    [
        ("turkish", "şu şey nasıl bazı NASIL", "kargo"),
        ("greek", "και το είναι ΕΙΝΑΙ της", "λογαριασμός"),
        ("romanian", "și în şi", "drept"),
        ("arabic", "إلى أن الى", "كتاب"),
        ("persian", "این که از", "خدمات"),
        ("hebrew", "של את זה", "דרך"),
        ("german", "worden seien wurde dass", "weg"),
        ("chinese", "我们 的 了 因为", "还款 目的地 酒吧 的士 存在 地铁"),
        ("japanese", "これ は の です から", "はがき からだ ことば のり"),
        ("hindi", "और का है", "घर"),
        ("vietnamese", "và của chúng tôi", "nhà"),
        ("korean", "그리고 이 있습니다", "아이 비 눈 사람"),
    ],
)
def test_stop_words_are_removed_and_nouns_are_kept(language, stop, kept):
    assert analyze(stop, stop_words=language) == []
    assert analyze(kept, stop_words=language) == analyze(kept, stop_words=None)


@pytest.mark.parametrize("language", available_languages())
def test_each_list_removes_its_own_words_and_overlaps_a_second_source(language):
    words = WordCounter(stop_words=language).get_stop_words()
    assert analyze(", ".join(words), stop_words=language) == []
    published = pytest.importorskip("stop_words").get_stop_words
    if language not in ("greek", "hebrew"):  # ancient; not lists of these words
        other = {word.strip() for word in published(language)}
        assert len(words & other) > min(len(words), len(other)) / 4


def test_a_list_that_could_not_be_checked_warns():
    with pytest.warns(UserWarning, match="gujarati.*could not be checked"):
        WordCounter(stop_words="gujarati").fit(["પાણી અને દૂધ"])


ENGLISH = ["My card has not arrived yet"]
GERMAN = ["Die Karte ist nicht angekommen", "Ich warte auf das Geld und die Rechnung"]


@pytest.mark.parametrize(
    ("texts", "remedy"),
    [
        (GERMAN, "stop_words='german'"),
        (20 * ENGLISH + 2 * GERMAN, r"'english\+german'"),
        (["Это не моя карта, и я не знаю, что делать"], "stop_words='russian'"),
        (["我们的发票是错误的"], "stop_words='chinese'"),
        (["カードがまだ届いていません"], "stop_words='japanese'"),
        (["บัตรของฉันยังไม่มาถึง"], "Thai.*stop_words"),
    ],
)
def test_english_stop_words_warn_on_another_language(texts, remedy):
    with pytest.warns(UserWarning, match=remedy) as caught:
        WordCounter().fit(texts)
    assert len(caught) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        WordCounter(stop_words=None).fit(texts)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["dbpedia", "tweets", "stackoverflow"])
def test_english_corpora_give_no_warning(name, obtain):
    texts = obtain(getattr(datasets, f"fetch_{name}")).data[::50]
    assert detect_languages(texts) == ["english"]
    assert len(columns(texts)) > 100
