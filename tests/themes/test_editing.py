"""After any sequence of edits, everything agrees with a plain account of them."""

import pickle
from functools import cache

import joblib
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score

from sktextsem.inspection import label_documents, summarize
from tests.themes.corpora import messages, theme_model

TEXTS, Y = messages(range(5), [18, 16, 14, 12, 10])


@cache
def stored():
    return pickle.dumps(theme_model(n_parents=3).fit([*TEXTS, ""]))


@pytest.fixture
def model():
    return pickle.loads(stored())


class Edits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.model, self.texts = pickle.loads(stored()), [*TEXTS, ""]
        self.labels = self.model.labels_.copy()
        self.names = self.model.themes_["name"].to_dict()
        self.parents = self.model.themes_["parent"].to_dict()
        self.used, self.given = set(self.names), set()
        self.is_placed, self.later = self.labels >= 0, []

    def draw(self, data, most=1):
        ids = st.sampled_from(sorted(self.names))
        return data.draw(st.lists(ids, min_size=1, max_size=most, unique=True))

    def drop(self, ids, into):
        self.is_placed |= np.isin(self.labels, ids)
        self.labels[np.isin(self.labels, ids)] = into
        for theme in ids:
            del self.names[theme], self.parents[theme]

    def adopt(self, ids, rows):
        """Accept the model's word on new themes, which may take these rows only."""
        assert not self.used & set(ids)
        self.used |= set(ids)
        self.labels[rows] = self.model.labels_[rows]
        self.names |= self.model.themes_["name"][ids].to_dict()
        self.parents |= self.model.themes_["parent"][ids].to_dict()

    @precondition(lambda self: self.names)
    @rule(data=st.data())
    def merge(self, data):
        first, *others = self.draw(data, 3)
        assert self.model.merge([first, *others]) is self.model
        self.drop(others, first)
        self.is_placed |= self.labels == first

    @precondition(lambda self: self.names)
    @rule(data=st.data())
    def set_aside(self, data):
        ids = self.draw(data, 2)
        self.model.set_aside(ids)
        self.drop(ids, -1)

    @precondition(lambda self: self.names)
    @rule(data=st.data(), n_themes=st.integers(2, 3))
    def split(self, data, n_themes):
        (theme,) = self.draw(data)
        rows = np.flatnonzero(self.labels == theme)
        if len(rows) < n_themes:
            with pytest.raises(ValueError, match="cannot be split"):
                self.model.split(theme, n_themes)
            return
        themes = self.model.split(theme, n_themes).themes_
        parts = themes.index[1 - n_themes :].tolist()
        assert set(self.model.labels_[rows]) == {theme, *parts}
        assert themes["size"][theme] >= themes["size"][parts].max()
        assert set(themes["parent"][parts]) == {self.parents[theme]}
        self.adopt(parts, rows)
        self.is_placed[rows] = True
        if theme not in self.given:
            self.names[theme] = themes["name"][theme]

    @precondition(lambda self: self.names)
    @rule(data=st.data())
    def rename(self, data):
        (theme,) = self.draw(data)
        self.names[theme] = f"Name {theme}"
        self.given.add(theme)
        self.model.rename({theme: f"Name {theme}"})

    @precondition(lambda self: self.names)
    @rule(data=st.data())
    def regroup(self, data):
        theme, *_, other = self.draw(data) + self.draw(data)
        self.parents[theme] = self.parents[other]
        self.model.regroup({theme: self.parents[other]})

    @rule(subject=st.integers(0, 9))
    def partial_fit(self, subject):
        texts, _ = messages([subject], 12, seed=len(self.texts))
        self.model.partial_fit(texts)
        new, n_earlier = self.model.new_themes_, len(self.texts)
        self.texts, self.labels = self.texts + texts, np.r_[self.labels, [-1] * 12]
        self.is_placed, self.later = np.pad(self.is_placed, (0, 12)), self.later + new
        may_move = np.isin(self.model.labels_, self.later) & ~self.is_placed
        self.adopt(new, may_move | (np.arange(len(self.texts)) >= n_earlier))

    @rule()
    def store_and_load(self):
        self.model = pickle.loads(pickle.dumps(self.model))

    @invariant()
    def all_agree(self):
        model, themes = self.model, self.model.themes_
        assert_array_equal(model.labels_, self.labels)
        assert_array_equal(model.predict(self.texts), self.labels)
        assert themes["name"].to_dict() == self.names
        assert themes["name"].is_unique
        assert themes["parent"].to_dict() == self.parents
        assert themes["size"].tolist() == [
            (self.labels == i).sum() for i in themes.index
        ]
        by_parent = themes.groupby("parent")["size"].sum()
        assert model.parents_["size"].to_dict() == by_parent.to_dict()
        table = summarize(model, self.texts).drop(-1)
        for column in set(themes) & set(table):
            assert table[column].to_dict() == themes[column].to_dict()
        assert_array_equal(label_documents(model, self.texts)["theme"], self.labels)


Edits.TestCase.settings = settings(max_examples=10, stateful_step_count=6)
TestEdits = Edits.TestCase


def test_a_split_undoes_a_merge_and_new_texts_follow_every_edit(model):
    texts, y = messages(range(5), 2, seed=1)
    assert_array_equal(model.merge([4, 0]).predict(texts), np.where(y == 0, 4, y))
    model.split(4).set_aside(2)
    assert adjusted_rand_score(Y, model.labels_[:-1]) == 1
    assert_array_equal(model.predict(texts), np.array([4, 1, -1, 3, 5])[y])
    assert model.themes_["name"][[4, 5]].tolist() == ["lost card", "late train"]


def test_a_name_makes_a_parent_and_an_empty_parent_goes(model):
    model.rename(parents={1: "Money"}).regroup({4: "Other", 0: "Other", 1: "Money"})
    assert model.themes_["parent"].tolist() == [3, 1, 1, 1, 3]
    assert model.parents_["name"].to_dict() == {1: "Money", 3: "Other"}


def test_with_every_theme_set_aside_a_model_still_works(model):
    model.set_aside(model.themes_.index)
    assert (len(model.themes_), len(model.parents_), set(model.labels_)) == (0, 0, {-1})
    assert model.partial_fit(messages([8])[0]).new_themes_ == [5]


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("merge", [[0, 9]], "no theme with the id 9"),
        ("merge", [[]], "got none"),
        ("split", [-1], "no theme with the id -1"),
        ("split", [0, 1], "n_themes"),
        ("split", [4, 11], "10 distinct texts"),
        ("set_aside", [["lost card"]], "no theme with the id 'lost card'"),
        ("rename", [{0: "a"}, {9: "b"}], "no parent with the id 9"),
        ("rename", [{0: " "}], "not blank"),
        ("rename", [{0: "Fees", 1: "fees "}], "themes 0 and 1 would both"),
        ("rename", [{1: "Lost card"}], "themes 0 and 1 would both"),
        ("rename", [None, {0: "Fees", 1: "Fees"}], "parents 0 and 1 would both"),
        ("rename", [{0: "Unassigned"}], "without a theme"),
        ("rename", [{0: "-1"}], "without a theme"),
        ("regroup", [{0: "No theme"}], "without a theme"),
        ("rename", [["a", "b"]], "must be a dict"),
        ("regroup", [{0: 1, 1: 9}], "no parent with the id 9"),
    ],
)
def test_a_bad_edit_changes_nothing(model, method, arguments, message):
    before = joblib.hash(vars(model))
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(*arguments)
    assert joblib.hash(vars(model)) == before
    with pytest.raises(NotFittedError):
        getattr(theme_model(), method)(*arguments)


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.set_aside(1),
        lambda model: model.regroup({1: "Other"}),
        lambda model: model.merge([0, 1]),
    ],
)
@pytest.mark.parametrize("is_given", [False, True])
def test_an_automatic_name_stops_citing_a_theme_that_left(model, edit, is_given):
    model.regroup({0: 0, 1: 1, 2: 1}).rename({1: "spam"})
    model._state.parents.names[1] = "fees, Spam, cards"
    if is_given:
        model.rename(parents={1: "fees, Spam, cards"})
    name = edit(model).parents_["name"][1]
    assert name == "fees, Spam, cards" if is_given else "spam" not in name.lower()


@pytest.mark.parametrize("edit", [lambda m: m.regroup({0: 1}), lambda m: m.split(1)])
def test_a_parent_of_one_theme_is_named_again_when_it_gets_another(model, edit):
    model.regroup({**dict.fromkeys(model.themes_.index, 0), 1: 1})
    model._state.parents.names[1] = alone = model.themes_["name"][1] + " (all)"
    assert edit(model).parents_["name"][1] != alone


@pytest.mark.parametrize("suffix", ["", " (general)", " etc.", " 2", ": old"])
def test_a_parent_is_named_again_when_the_theme_that_it_was_named_after_leaves(
    model, suffix
):
    model.regroup({0: 0, 1: 0})
    model._state.parents.names[0] = model.themes_["name"][0]
    model._state.themes.names[0] += suffix
    name = model.set_aside(0).parents_["name"][0]
    assert name == model.themes_["name"][1] + " (all)"


def test_a_parent_keeps_a_name_that_a_remaining_theme_has(model):
    model.regroup({0: 0, 1: 0, 2: 0})
    model._state.parents.names[0] = "dress"
    model._state.themes.names.update({0: "dress: tall", 1: "long dress"})
    assert model.set_aside(0).parents_["name"][0] == "dress"
