"""Tables and figures of a CodebookClassifier agree with its own methods."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sktextsem import inspection, metrics, plotting
from tests.classification.codebook.surveys import NONE, coder
from tests.themes.reviews import SUBJECTS, Opinionated, reviews

TEXTS, TONES = reviews(100)
TEXTS = pd.Series([*TEXTS, "N/A", "Garden garden", "pizza parking", TEXTS[0]]).rename(
    "r{}".format
)
RATINGS = pd.Series([*(TONES @ [3, 0, 0, 0, 1]), 0, 0, 0, 0], TEXTS.index)


@pytest.fixture(scope="module")
def model():
    y = [list(np.array(SUBJECTS)[row != 0]) for row in TONES[:40]] + [None] * 62
    return coder(SUBJECTS, encoder=Opinionated()).fit(
        TEXTS, [*y, ["pizza", "parking"], None]
    )


def test_documents_have_the_codes_of_predict_and_transform(model):
    table = inspection.label_documents(model, TEXTS)
    assert table.index.equals(TEXTS.index)
    assert_array_equal(table["name"].replace("unassigned", NONE), model.predict(TEXTS))
    listed = table["themes"].str.get_dummies("; ")[SUBJECTS]
    assert_array_equal(listed, model.transform(TEXTS).toarray())
    assert table["status"][100:103].tolist() == ["no answer", "no theme", "theme"]


def test_shares_count_each_document_once_for_each_code(model):
    sizes = model.transform(TEXTS).getnnz(axis=0)
    table = inspection.summarize(model, TEXTS).loc[SUBJECTS]
    assert_array_equal(table["size"], sizes)
    assert_allclose(table["share"], sizes / (~TEXTS.isin(["", "N/A"])).sum())
    assert [words[0] for words in table["words"]] == SUBJECTS


def test_each_passage_has_the_code_that_it_mentions(model):
    table = inspection.label_passages(model, TEXTS)
    coded = table[table["name"] != "unassigned"]
    assert (
        np.mean([name in text for name, text in zip(coded["name"], coded["text"])])
        > 0.97
    )
    assert table["name"][table["document"] == "r102"].tolist() == ["pizza", "parking"]
    assert all(TEXTS[r.document][r.start : r.end] == r.text for r in table.itertuples())


def test_the_costliest_code_comes_first(model):
    assert inspection.topic_impact(model, TEXTS, RATINGS).index[0] == "pizza"


def test_tables_of_words_and_groups_accept_it(model):
    groups = RATINGS > 0
    assert inspection.top_words(model).iloc[0].tolist() == SUBJECTS
    assert set(inspection.top_passages(model, TEXTS)["theme"]) == set(SUBJECTS)
    assert set(inspection.top_documents(model, TEXTS)["theme"]) == set(SUBJECTS)
    assert len(inspection.topic_prevalence(model, TEXTS, groups)) == 10
    assert len(inspection.topic_effects(model, TEXTS, groups.rename("happy"))) == 5
    assert len(inspection.top_words_by_group(model, TEXTS, groups))
    assert np.isfinite(metrics.topic_coherence(model, TEXTS)).all()


def test_a_corpus_without_common_words_has_tables_but_no_words():
    model = coder(SUBJECTS, encoder=Opinionated()).fit(["pizza", "music"])
    assert inspection.summarize(model, ["pizza", "music"])["size"].tolist() == [
        1,
        0,
        0,
        1,
        0,
    ]
    with pytest.raises(ValueError, match="none is in 3 distinct texts"):
        inspection.top_words(model)


@pytest.mark.parametrize("page", ["DocumentMap", "TopicBrowser"])
def test_pages_accept_it(model, page, tmp_path):
    getattr(plotting, page).from_estimator(model, TEXTS).save(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size > 10_000
