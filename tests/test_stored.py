"""Models that any release stored still load, and still give the same answers."""

import json
import pickle

import numpy as np
import pytest
from sklearn.base import clone

import sktextsem
from sktextsem.text import passage_spans
from tests.estimators import answers, assert_same, require
from tests.stored.models import FOLDER, STORED

PICKLES = sorted(FOLDER.glob("[0-9]*/*.pkl"))


def test_every_estimator_has_a_stored_model():
    missing = {case.name for case in STORED} - {path.stem for path in PICKLES}
    assert not missing, "Add them: python -m tests.stored.models"
    assert {case.class_name for case in STORED} == set(sktextsem.__all__)


@pytest.mark.parametrize("path", PICKLES, ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_a_stored_model_gives_its_answers(path, monkeypatch):
    record = json.loads(path.with_suffix(".json").read_bytes())
    estimator = pickle.loads(path.read_bytes())
    assert [name for name in record["attributes"] if not hasattr(estimator, name)] == []
    assert type(clone(estimator)) is type(estimator)  # no new argument is missing
    require(tuple(record["needs"]))
    monkeypatch.chdir(FOLDER)
    results = answers(estimator, record["X"])
    expected = {name: np.array(values) for name, values in record["answers"].items()}
    # Networks round differently from one processor to the next.
    tolerance = 1e-3 if record["needs"] else 1e-5
    assert_same({name: results[name] for name in expected}, expected, tolerance)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("[0-9]*/TextCleaner-messy.pkl")))
def test_a_stored_cleaner_gives_exactly_the_same_texts(path):
    """A ThemeModel recognises its texts by the hash of what its cleaner returns.

    If this fails, read "Changing the cleaning rules" in docs/contributing.rst.
    """
    record = json.loads(path.with_suffix(".json").read_bytes())
    cleaned = pickle.loads(path.read_bytes()).transform(record["X"])
    stored = record["answers"]["transform"]
    assert dict(zip(record["X"], cleaned)) == dict(zip(record["X"], stored))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("[0-9]*/passages.json")))
def test_texts_are_split_where_a_release_split_them(path):
    """Stored models recognise their passages by hashes."""
    stored = json.loads(path.read_bytes())
    assert {text: list(map(list, passage_spans(text))) for text in stored} == stored


@pytest.mark.parametrize("path", sorted(FOLDER.glob("[0-9]*/ThemeModel-edited.pkl")))
def test_a_stored_theme_model_keeps_its_edits_and_takes_more(path, monkeypatch):
    require(("tokenizers",))
    monkeypatch.chdir(FOLDER)
    model = pickle.loads(path.read_bytes())
    labels = model.labels_
    model.partial_fit(["tea cup kettle"]).split(0)
    assert model.themes_["name"][0] == "Named"
    assert model.parents_["name"][model.themes_["parent"][0]] == "Moved"
    assert not {1, 2} & set(model.themes_.index)
    np.testing.assert_array_equal(model.labels_[:-1][labels > 0], labels[labels > 0])
