import inspect
import pickle

import pytest
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.utils.metaestimators import available_if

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
    def _from_format_1(self, state):
        state["is_migrated"] = True


def test_a_migration_meets_the_pickles_of_its_format_only(monkeypatch):
    first = Migrating.__new__(Migrating)
    first.__setstate__(vars(Migrating()))
    assert first.is_migrated
    stored = pickle.dumps(Migrating())
    assert vars(pickle.loads(stored)) == vars(Migrating())
    monkeypatch.setattr(sktextsem, "_PICKLE_FORMAT", sktextsem._PICKLE_FORMAT + 1)
    assert vars(pickle.loads(stored)) == vars(Migrating())


def test_a_fitting_method_keeps_its_signature_and_gets_its_metadata():
    fit = sktextsem.NearestMean.fit
    assert list(inspect.signature(fit).parameters) == [
        "self",
        "X",
        "y",
        "sample_weight",
    ]
    assert fit.__doc__.startswith("Compute each class's mean.")
    with config_context(enable_metadata_routing=True):
        model = sktextsem.NearestMean().set_fit_request(sample_weight=True)
        make_pipeline(model).fit([[0], [4], [9]], [0, 0, 1], sample_weight=[3, 1, 1])
    assert model.centroids_.tolist() == [[1], [9]]


def test_a_subclass_fits_whole_and_may_hide_a_method():
    class Failing(sktextsem.NearestMean):
        def fit(self, X, y):
            super().fit(X, y)
            raise RuntimeError

        @available_if(lambda self: False)
        def partial_fit(self, X, y): ...

    model = Failing()
    with pytest.raises(RuntimeError):
        model.fit(X=[[0], [1]], y=[0, 1])
    assert vars(model) == vars(Failing())
    assert not hasattr(model, "partial_fit")
