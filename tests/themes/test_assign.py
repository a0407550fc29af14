"""ThemeModel.assign: correcting single texts and passages."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sktextsem.inspection import label_documents, label_passages, summarize
from tests.themes.corpora import messages, theme_model
from tests.themes.reviews import passage_model, reviews, subject_ids

TEXTS, _ = messages([0, 2, 4, 6, 8])


@pytest.fixture
def model():
    return theme_model().fit(TEXTS)


@pytest.mark.parametrize("text", [TEXTS[0], "lost card . balin", "nothing"])
@pytest.mark.parametrize("has_theme", [True, False])
def test_a_correction_lasts_and_moves_nothing_else(model, text, has_theme):
    before = model.labels_.copy()
    target = before[-1] if has_theme else -1
    assert model.assign([text], [target]) is model
    expected = np.where(np.array(TEXTS) == text, target, before)
    assert_array_equal(model.labels_, expected)
    assert_array_equal(model.predict(TEXTS), expected)
    assert model.themes_["size"].sum() == (expected >= 0).sum()

    model.partial_fit([*messages([0, 1, 9], seed=1)[0], text])
    assert model.labels_[-1] == target
    model.merge([before[20], before[40]]).split(before[1]).set_aside(before[60])
    assert pickle.loads(pickle.dumps(model)).predict([text]).item() == target


def test_a_corrected_non_answer_is_counted_where_it_was_fitted():
    model = theme_model().fit([*TEXTS, "nothing", "nothing"]).assign(["nothing"], 0)
    assert model.labels_[-2:].tolist() == [0, 0]
    assert model.themes_.loc[0, "share"] == 22 / 102


def test_themes_are_given_by_id_or_by_name_as_a_sheet_has_them(model):
    model.rename({3: "Warm soup", 4: "=Fees"})
    model.assign(TEXTS[:4], [" warm  SOUP", "'=Fees", 2.0, "unassigned"])
    assert model.labels_[:4].tolist() == [3, 4, 2, -1]


def test_a_text_is_recognised_as_the_export_wrote_it():
    texts = [*TEXTS, "@Ann lost card\r\nbalin kodor"]
    model = theme_model().fit(texts)
    sheet, target = label_documents(model, texts).tail(1), model.labels_[-2]
    assert model.assign(sheet["text"], target).labels_[-1] == target
    assert model.predict(texts[-1:]).item() == target


def test_a_theme_that_loses_every_text_can_get_them_back(model):
    old, new = model.labels_[0], model.labels_[-1]
    model.assign(TEXTS[:20], new)
    assert (
        model.themes_.loc[old, "size"] == summarize(model, TEXTS).loc[old, "size"] == 0
    )
    with pytest.raises(ValueError, match="cannot be split"):
        model.split(old)
    model.partial_fit(messages([2], seed=1)[0]).assign(TEXTS[:20], old)
    assert model.themes_.loc[old, "size"] == 20


@pytest.mark.parametrize(
    ("texts", "themes", "message"),
    [
        (TEXTS[:2], [0, 9], "no theme with the id 9"),
        (TEXTS[:1], [None], "no theme with the id None"),
        (TEXTS[:1], "cold soap", "named 'cold soap'.*Did you mean 'cold soup'"),
        (TEXTS[:2], [0], "1 values for 2 documents"),
        ([TEXTS[0], " "], 0, "is blank"),
        (["lost soup"] * 2, [0, 1], "different themes at positions 0 and 1"),
        (pd.Series(TEXTS[:2]), pd.Series([0, 1], [1, 0]), "different pandas indexes"),
        (TEXTS, -1, "no fitted text with a theme"),
        (TEXTS[0], 0, "string"),
    ],
)
def test_a_bad_correction_changes_nothing(model, texts, themes, message):
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.assign(texts, themes)
    assert pickle.dumps(model) == before


def test_a_passage_moves_alone():
    texts, _ = reviews()
    model = passage_model().fit(texts)
    before = label_passages(model, texts)
    target = (before.loc[7, "theme"] + 1) % 5
    after = label_passages(model.assign(before["text"][[7]], target), texts)
    before.loc[7, "theme"] = target
    assert_array_equal(after["theme"], before["theme"])
    assert_array_equal(model.themes_["size"], model.transform(texts).getnnz(axis=0))


def test_a_whole_document_moves_without_those_that_share_its_passages():
    shared = ["Pizza was good. Music was bad.", "Pizza was good. Waiter was bad."]
    texts = [*reviews()[0], *shared]
    model = passage_model().fit(texts)
    parking, expected = subject_ids(model)[2], model.transform(texts).toarray()
    expected[-2] = np.arange(5) == parking
    model.assign(shared[:1], "parking")
    assert_array_equal(model.transform(texts).toarray(), expected)
    assert_array_equal(model.themes_["size"], (expected > 0).sum(axis=0))
    assert model.labels_[-2] == parking


def test_a_whole_sheet_changes_only_its_edited_rows():
    texts = [*reviews()[0], "N/A", "Pizza was good.", "Pizza was good."]
    model = passage_model().fit(texts)
    sheet, before = label_documents(model, texts), model.transform(texts).toarray()
    sheet.loc[len(texts) - 2 :, "name"] = "music"
    model.assign(sheet["text"], sheet["name"])
    assert_array_equal(model.transform(texts).toarray()[:-2], before[:-2])
    assert_array_equal(label_documents(model, texts)["status"], sheet["status"])
    assert model.labels_[-2:].tolist() == [subject_ids(model)[3]] * 2


def test_a_passage_with_half_of_some_markup_is_found():
    text = "**The pizza was bad. The [music](http://example.com) was bad.**"
    model = passage_model().fit([*reviews()[0], text])
    model.assign(label_passages(model, [text])["text"], "parking")
    assert label_passages(model, [text])["name"].tolist() == ["parking"] * 2


def test_assigned_passages_leave_no_word_of_their_document():
    model = passage_model().fit(reviews()[0])
    model.assign([f"Zebulon said {word}" for word in ("hello", "sorry", "no")], 0)
    assert b"zebulon" not in pickle.dumps(model).lower()


def test_a_non_answer_inside_other_documents_stays_one():
    texts = [f"{text} No comment." for text in reviews()[0]]
    model = passage_model().fit(texts).assign(["No comment."], 0)
    assert_array_equal(model.predict(texts), model.labels_)
    assert_array_equal(model.themes_["size"], model.transform(texts).getnnz(axis=0))


def test_an_unedited_sheet_of_unseen_documents_keeps_their_themes():
    model, texts = passage_model().fit(reviews()[0]), reviews(30, seed=9)[0]
    before = model.transform(texts).toarray()
    model.assign(texts, label_documents(model, texts)["theme"])
    assert_array_equal(model.transform(texts).toarray(), before)
