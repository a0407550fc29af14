import pickle

import pytest

import sktextsem
from sktextsem import WordCounter


class Subclass(WordCounter):
    pass


def test_a_subclass_is_unpickled_as_itself():
    loaded = pickle.loads(pickle.dumps(Subclass(min_count=2)))
    assert (type(loaded), loaded.min_count) == (Subclass, 2)


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(sktextsem, "_PICKLE_FORMAT", sktextsem._PICKLE_FORMAT + 1)
        stored = pickle.dumps(WordCounter())
    with pytest.raises(ValueError, match="WordCounter was stored by a later sktextsem"):
        pickle.loads(stored)


def test_the_package_names_what_it_has_and_nothing_else():
    assert {*sktextsem.__all__, "metrics", "__version__"} <= set(dir(sktextsem))
    with pytest.raises(AttributeError, match="no attribute 'top_words'"):
        _ = sktextsem.top_words


class Migrating(sktextsem.NearestMean):
    def _migrate(self, state, pickle_format):
        state["came_from"] = pickle_format


def test_a_migration_sees_the_format_of_earlier_pickles_only(monkeypatch):
    assert vars(pickle.loads(pickle.dumps(Migrating()))) == vars(Migrating())
    first = Migrating.__new__(Migrating)
    first.__setstate__(vars(Migrating()))
    assert first.came_from == 1
    stored, current = pickle.dumps(Migrating()), sktextsem._PICKLE_FORMAT
    monkeypatch.setattr(sktextsem, "_PICKLE_FORMAT", current + 1)
    assert pickle.loads(stored).came_from == current
