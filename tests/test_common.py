"""scikit-learn's contract, on every estimator that the package holds."""

import inspect
import json
import pkgutil
from importlib import import_module

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.utils import estimator_checks, get_tags

import sktextsem
from sktextsem._core.base import Estimator
from tests.estimators import CASES, Case, answers, assert_same, each_case, over, select

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::sklearn.exceptions.DataConversionWarning",
)

NUMERIC = select("counts", "matrix", "features", variants=False)

# Every check that an estimator fails: why no correct one could pass, and the test
# that stands in its place.
EXPECTED_FAILURES = {
    ("GSDMM", "check_clustering"): (
        "It gives negative values whatever the tags say, and counts cannot be "
        "negative. See test_rules.py::test_clusters_have_one_numbering."
    ),
}

# Arguments that the checks need, beyond those of the cases.
ARGUMENTS = {
    # Weights must equal repeats to seven digits.
    "OvAMarginSVM": {"tol": 1e-12, "max_iter": 100_000},
}

# check_estimator leaves these out.
NAME_CHECKS = [estimator_checks.check_dataframe_column_names_consistency]
TRANSFORMER_CHECKS = [
    estimator_checks.check_get_feature_names_out_error,
    estimator_checks.check_transformer_get_feature_names_out,
    estimator_checks.check_transformer_get_feature_names_out_pandas,
    estimator_checks.check_set_output_transform,
    estimator_checks.check_set_output_transform_pandas,
    estimator_checks.check_global_output_transform_pandas,
    estimator_checks.check_set_output_transform_polars,
    estimator_checks.check_global_set_output_transform_polars,
]

# Arguments whose type JSON changes, beyond the tuples and paths of the cases.
CHANGED_BY_JSON = [
    Case("OvAMarginSVM", "matrix", {"class_weight": {0: 0.01, 2: 5}}, "class_weight"),
    Case("DeepFeatureClusterer", "features", {"n_clusters": (2, 3)}, "candidates"),
    Case("WordCounter", "documents", {"stop_words": frozenset(["tea"])}, "stop_words"),
    Case(
        "CollapsedGibbsLDA",
        "counts",
        {
            "n_components": 2,
            "doc_topic_prior": (0.1, 0.5),
            "topic_word_prior": np.linspace(0.1, 1, 24).reshape(2, 12),
            "max_iter": 10,
        },
        "priors",
    ),
]


def is_ours(kind):
    return kind.__module__.startswith("sktextsem.")


def discover():
    """Import every subpackage, and find the public estimators that it defines."""
    for module in pkgutil.iter_modules(sktextsem.__path__, "sktextsem."):
        import_module(module.name)
    found, waiting = {}, [BaseEstimator]
    while waiting:
        kind = waiting.pop()
        waiting += kind.__subclasses__()
        is_base = inspect.isabstract(kind) or any(map(is_ours, kind.__subclasses__()))
        if is_ours(kind) and not is_base and kind.__name__[0] != "_":
            found[kind.__name__] = kind
    return found


def configured(case):
    return case.instance().set_params(**ARGUMENTS.get(case.class_name, {}))


def parameter(case, estimator, check, name):
    reason = EXPECTED_FAILURES.get((case.class_name, name))
    marks = [pytest.mark.xfail(reason=reason)] if reason else []
    return pytest.param(case, estimator, check, id=f"{case.name}-{name}", marks=marks)


def upstream_checks():
    for case in NUMERIC:
        pairs = estimator_checks.estimator_checks_generator(configured(case))
        for estimator, check in pairs:
            function = check
            while hasattr(function, "func"):
                function = function.func
            # It needs SciPy set up before its import, and we claim no array API.
            if function.__name__ != "check_array_api_input":
                yield parameter(case, estimator, check, function.__name__)


def further_checks():
    for case in NUMERIC:
        estimator = configured(case)
        checks = NAME_CHECKS + TRANSFORMER_CHECKS * hasattr(estimator, "transform")
        for check in checks:
            is_about_fit = check is estimator_checks.check_get_feature_names_out_error
            if get_tags(estimator).requires_fit or not is_about_fit:
                yield parameter(case, estimator, check, check.__name__)


def test_every_estimator_is_exported_and_has_a_case():
    found = discover()
    assert set(found) == set(sktextsem.__all__) == {c.class_name for c in CASES}
    for name, kind in found.items():
        assert issubclass(kind, Estimator)
        assert getattr(sktextsem, name) is kind
        assert name in import_module(".".join(kind.__module__.split(".")[:2])).__all__


@pytest.mark.parametrize(("case", "estimator", "check"), list(upstream_checks()))
def test_check_estimator(case, estimator, check):
    case.build()
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(("case", "estimator", "check"), list(further_checks()))
def test_feature_names_and_set_output(case, estimator, check):
    case.build()
    check(case.class_name, estimator)


@each_case("documents")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_mixin_order,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_checks_that_need_no_numbers(case, check):
    """The other checks feed numbers. test_text_input.py does their work on text."""
    check(case.class_name, case.instance())


def through_json(value):
    """Write a value as JSON and read it back. An estimator is rebuilt from its own."""
    if isinstance(value, BaseEstimator):
        if not isinstance(value, Estimator):
            return value
        parameters = value.get_params(deep=False)
        return type(value)(**{k: through_json(v) for k, v in parameters.items()})
    if isinstance(value, np.ndarray | frozenset):
        value = value.tolist() if isinstance(value, np.ndarray) else list(value)
    return json.loads(json.dumps(value, default=str))


@over(CASES + CHANGED_BY_JSON)
def test_parameters_that_went_through_json_give_the_same_model(case):
    X, y = case.data()
    original = case.build()
    copy = through_json(original)
    assert_same(answers(copy.fit(X, y), X), answers(original.fit(X, y), X))
