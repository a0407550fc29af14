"""Typeset text, and text that a model does not know."""

import json
import pickle
import unicodedata
import warnings
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import cosine_similarity

from sktextsem import PretrainedEncoder
from sktextsem.encoders._characters import plain
from sktextsem.encoders._misfit import MULTILINGUAL_MODEL, Glimpse, describe_misfit
from sktextsem.encoders._subwords import fast_tokenizer
from tests.encoders.tiny import word_tokenizer
from tests.encoders.toy import ToyEncoder

RELEASED = Path(__file__).parents[1] / "stored" / "0.1.0" / "PretrainedEncoder.pkl"
ENGLISH = [f"My card number {i} was declined at the shop" for i in range(60)]


@pytest.mark.parametrize(
    ("typeset", "typed"),
    [
        ("The oﬃce ﬁlter ﬂew", "The office filter flew"),
        (
            "mainte\xad\nnance, re\xad\r\n  pair, up\xadkeep",
            "maintenance, repair, upkeep",
        ),
        ("\ufeffzero\u200bwidth", "zerowidth"),
        ("ＰＤＦ１ 𝐛𝐨𝐥𝐝 𝑖𝑡𝑎𝑙𝑖𝑐 ĳs", "PDF1 bold italic ijs"),
        ("ﻣﺮﺣﺒﺎ ⼈⼝ ｶﾞｽ", "مرحبا 人口 ガス"),
        (unicodedata.normalize("NFD", "café 한국"), "café 한국"),
        ("e\u2011mail\fNext", "e-mail\nNext"),
        ("Wait… x² ™ 好，“so” می\u200cرود", "Wait… x² ™ 好，“so” می\u200cرود"),
    ],
)
def test_plain_text(typeset, typed):
    assert plain(typeset) == typed


@given(st.text(st.characters(exclude_categories=())))
def test_plain_text_stays_as_it_is(text):
    assert plain(plain(text)) == plain(text)


def test_every_encoder_reads_plain_text():
    assert_allclose(*ToyEncoder().fit_transform(["oﬃce", "office"]))


@pytest.mark.filterwarnings("ignore:On average")
def test_a_stored_encoder_keeps_its_answers_and_can_share_a_cache(minilm, tmp_path):
    texts = ["The oﬃce ﬁlter", "The office filter"]
    stored = pickle.loads(pickle.dumps(pickle.loads(RELEASED.read_bytes())))
    stored.set_params(memory=tmp_path)
    for _ in range(2):
        assert cosine_similarity(stored.transform(texts))[0, 1] < 0.6
        assert_allclose(*PretrainedEncoder(memory=tmp_path).fit_transform(texts))
    assert_allclose(*stored.fit_transform(texts))


@pytest.mark.parametrize(
    "texts",
    [
        ["บัตรของฉันหาย", "อากาศดีมาก"],
        ["我的银行卡丢了", "退款还没有到账"],
        ["🍕🍺", "so good 😍 🎉"],
        [*ENGLISH, "บัตรของฉันหาย"],
    ],
    ids=["Thai", "Chinese", "emoji", "a little Thai"],
)
def test_unknown_tokens_give_one_warning_also_from_the_cache(texts, minilm, tmp_path):
    for container in (list, iter):
        with pytest.warns(UserWarning, match=r"\d% of a text's tokens") as caught:
            PretrainedEncoder(memory=tmp_path).fit_transform(container(texts))
        assert len(caught) == 1
        assert MULTILINGUAL_MODEL in str(caught[0].message)


@pytest.mark.parametrize("n_english", [0, 12])
def test_another_language_gives_one_warning(n_english, minilm):
    german = [
        "Ich habe meine Karte verloren und kann nicht mehr zahlen",
        "Die Überweisung ist noch nicht auf dem Konto",
        "Warum wird eine Gebühr für das Abheben berechnet?",
    ]
    with pytest.warns(UserWarning, match=f"in German.*{MULTILINGUAL_MODEL}") as caught:
        minilm.transform(german + ENGLISH[:n_english])
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("words", "is_english"),
    [("", True), ("nicht werden", False), ("porque aussi это", False)],
)
def test_an_english_model_is_told_by_its_vocabulary(words, is_english):
    pytest.importorskip("tokenizers")
    known = f"a because which people should through {words}".split()
    tokenizer = fast_tokenizer(json.loads(word_tokenizer(known).to_str()))
    assert tokenizer.vocabulary(lower=False).is_english == is_english


def test_english_with_a_stray_sign_gives_no_warning(minilm):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        minilm.transform([*ENGLISH[:9], "", "A naïve café in Zürich, at last 🎉"])


def test_a_glimpse_is_drawn_from_the_whole_stream(minilm):
    glimpse = Glimpse()
    texts = [ENGLISH[0]] * 5000 + [ENGLISH[0], "บัตรของฉันหาย"] * 1000
    assert list(glimpse.watch(texts)) == texts
    assert 0.1 < 1 - glimpse.texts.count(ENGLISH[0]) / len(glimpse.texts) < 0.2
    assert "unknown" in describe_misfit(glimpse.texts, minilm._vocabulary())
