"""What every estimator promises, beyond scikit-learn's checks.

Input is the subject of test_matrix_input.py and test_text_input.py, and Ctrl-C of
test_interrupt.py.
"""

import copy
import inspect
import io
import pickle
import random
import sys
import warnings
from importlib.util import find_spec

import joblib
import numpy as np
import pytest
from sklearn.base import clone, is_clusterer
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import get_tags

from sktextsem.inspection import top_words
from tests.estimators import (
    ROW_METHODS,
    WORDS,
    answers,
    assert_same,
    dense,
    each_case,
    over,
    select,
    take,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SAMPLERS = ("CollapsedGibbsLDA", "GSDMM")
FITTING_METHODS = ("fit", "partial_fit", "fit_transform", "fit_predict")


def csr_arrays(results, rows):
    return {name: values[list(rows)] for name, values in results.items()}


@each_case()
def test_a_row_has_one_answer_alone_in_any_batch_and_later(case):
    X, y = case.data()
    estimator = case.fit()
    expected = answers(estimator, X)
    assert expected
    assert all(len(values) == len(y) for values in expected.values())
    for rows in ([5], [7, 5, 5], range(len(y))[::-1], range(len(y))):
        assert_same(answers(estimator, take(X, rows)), csr_arrays(expected, rows))


@each_case(having="fit_transform")
def test_fit_transform_is_fit_then_transform(case):
    X, y = case.data()
    assert_same(
        {"transform": dense(case.build().fit_transform(X, y))},
        {"transform": dense(case.fit().transform(X))},
    )


@each_case()
def test_a_second_fit_forgets_the_first(case):
    X, y = case.data()
    estimator = case.build().fit(X[1:-2], y[1:-2]).fit(X, y)
    assert_same(answers(estimator, X), answers(case.fit(), X))


def interrupt_at_the_end(estimator, name, *args, **kwargs):
    """Call a method, and press Ctrl-C when it has done all but return."""
    code = inspect.unwrap(getattr(type(estimator), name)).__code__

    def watch(frame, event, _):
        is_end = event == "return" and frame.f_code is code
        if is_end and frame.f_locals["self"] is estimator:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(watch)
        try:
            getattr(estimator, name)(*args, **kwargs)
        finally:
            sys.setprofile(None)


@each_case()
def test_a_fit_is_whole_or_absent(case):
    X, y = case.data()
    fitted, unfitted = case.fit(), case.build()
    expected, state = answers(fitted, X), joblib.hash(copy.deepcopy(vars(fitted)))
    rows = range(len(y) - 2, 0, -1)
    others = take(X, rows), y[rows]
    for name in FITTING_METHODS:
        if hasattr(fitted, name):
            interrupt_at_the_end(fitted, name, *others)
            with pytest.raises((ValueError, TypeError)):
                getattr(fitted, name)([object(), object()], [0, 1])
            assert joblib.hash(copy.deepcopy(vars(fitted))) == state, name
    assert_same(answers(fitted, X), expected)
    interrupt_at_the_end(unfitted, "fit", *others)
    assert vars(unfitted).keys() == vars(case.build()).keys()


@each_case()
def test_fit_and_use_leave_the_arguments_and_the_model_alone(case):
    X, y = case.data()
    estimator = case.build()
    arguments = joblib.hash(estimator.get_params())
    assert estimator.fit(X, y) is estimator
    assert joblib.hash(estimator.get_params()) == arguments
    state = joblib.hash(copy.deepcopy(estimator))
    for name in answers(estimator, X):
        result = getattr(estimator, name)(X)
        if isinstance(result, np.ndarray) and result.flags.writeable:
            result[...] = 0
    assert joblib.hash(copy.deepcopy(estimator)) == state


@each_case(having="n_jobs")
def test_a_seed_fixes_the_result_for_every_n_jobs(case):
    X, _ = case.data()
    expected = answers(case.fit(n_jobs=1), X)
    tolerance = 0 if case.class_name in SAMPLERS else None
    for n_jobs in (2, 3):
        assert_same(answers(case.fit(n_jobs=n_jobs), X), expected, tolerance)


@each_case()
def test_a_seeded_fit_leaves_global_random_state_alone(case):
    def state():
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    estimator, (X, y) = case.build(), case.data()
    before = state()
    answers(estimator.fit(X, y), X)
    assert state() == before


@each_case(having="random_state")
def test_a_random_state_object_is_as_good_as_a_seed(case):
    X, _ = case.data()
    first, second = (case.fit(random_state=np.random.RandomState(1)) for _ in "12")
    assert_same(answers(first, X), answers(second, X))


@over([c for c in select(having="tol") if c.class_name != "DenoisingAutoencoder"])
def test_a_solver_that_stops_short_says_so(case):
    estimator, (X, y) = case.build(max_iter=1, tol=1e-12), case.data()
    if case.takes == "features":
        X = np.random.RandomState(0).normal(size=X.shape)
    with pytest.warns(ConvergenceWarning):
        estimator.fit(X, y)


@each_case(variants=False)
def test_a_senseless_argument_is_refused_by_name(case):
    X, y = case.data()
    # It is torch that knows the names of devices.
    skipped = {"verbose"} if find_spec("torch") else {"verbose", "device"}
    for name in case.build().get_params(deep=False).keys() - skipped:
        # scikit-learn's own message for a bad seed does not name the argument.
        named = "seed|random_state" if name == "random_state" else name
        with pytest.raises((ValueError, TypeError), match=named):
            case.build(**{name: object()}).fit(X, y)


@each_case()
def test_use_before_fit_is_refused(case):
    estimator, (X, _) = case.instance(), case.data()
    for name in ROW_METHODS:
        if hasattr(estimator, name) and get_tags(estimator).requires_fit:
            with pytest.raises(NotFittedError):
                getattr(estimator, name)(X)


@each_case()
def test_work_is_silent(case, capfd):
    estimator, (X, y) = case.build(), case.data()
    capfd.readouterr()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", ConvergenceWarning)
        answers(estimator.fit(X, y), X)
    assert tuple(capfd.readouterr()) == ("", "")


@each_case(having="verbose", variants=False)
def test_verbose_shows_a_bar_and_changes_nothing_else(case, capsys):
    X, _ = case.data()
    results = answers(case.fit(verbose=True), X)
    output = capsys.readouterr()
    assert "[00:00" in output.err
    assert not output.out
    assert_same(results, answers(case.fit(), X))


@over([case for case in select() if is_clusterer(case.instance())])
def test_clusters_have_one_numbering(case):
    X, y = case.data()
    estimator = case.build()
    labels = estimator.fit_predict(X)
    np.testing.assert_array_equal(labels, estimator.labels_)
    np.testing.assert_array_equal(labels, estimator.predict(X))
    noise = {-1} if estimator.get_params().get("allow_noise") else set()
    assert set(labels) - noise == set(range(labels.max() + 1))
    assert adjusted_rand_score(y, labels) > 0.8


@over([case for case in select() if case.class_name in SAMPLERS])
def test_topics_have_one_numbering(case):
    X, y = case.data()
    estimator = case.fit()
    labels = estimator.predict(X)
    np.testing.assert_array_equal(labels, estimator.transform(X).argmax(axis=1))
    table = top_words(estimator, 1, feature_names=WORDS)
    assert list(table.columns) == list(range(len(estimator.components_)))
    for theme in range(3):
        topic = np.bincount(labels[y == theme]).argmax()
        assert table[topic].item() in WORDS.reshape(3, 4)[theme]


class Recorder(pickle.Unpickler):
    """Notes each global that a pickle names."""

    def __init__(self, stored):
        super().__init__(io.BytesIO(stored))
        self.names = set()

    def find_class(self, module, name):
        self.names.add((module, name))
        return super().find_class(module, name)


@each_case()
def test_a_pickle_is_small_plain_and_gives_the_same_answers(case):
    X, _ = case.data()
    estimator = case.fit()
    expected = answers(estimator, X)
    stored = pickle.dumps(estimator)
    assert len(stored) < 30_000
    recorder = Recorder(stored)
    assert_same(answers(recorder.load(), X), expected)
    plain = {"builtins", "pathlib", "numpy", "scipy", "pandas", "pyarrow", "sklearn"}
    others = {name for name in recorder.names if name[0].split(".")[0] not in plain}
    assert others == {("sktextsem", "_unpickle")}


@over([case for case in select() if case.class_name in SAMPLERS])
def test_training_tokens_stay_out_of_a_pickle(case):
    X, _ = case.data()
    small, large = (len(pickle.dumps(case.build().fit(X * n))) for n in (1, 100))
    assert large < small + 2000


@each_case()
def test_a_memory_mapped_model_gives_the_same_answers(case, tmp_path):
    X, _ = case.data()
    estimator = case.fit()
    joblib.dump(estimator, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_same(answers(mapped, X), answers(estimator, X))


@each_case()
def test_a_clone_of_a_fitted_estimator_has_only_its_arguments(case):
    estimator = case.fit()
    assert vars(clone(estimator)).keys() == estimator.get_params(deep=False).keys()
