"""Support for estimators that take a `cleaner` as a parameter."""

from typing import Any

from sklearn.base import BaseEstimator

from sktextsem._core.documents import check_documents, is_documents
from sktextsem._core.meta import check_subestimator, clone_with_seed, fit_transformed
from sktextsem._core.parameters import Seed
from sktextsem.text._cleaner import TextCleaner


def check_cleaner(cleaner: object) -> None:
    """Check that `cleaner` is "auto", a transformer or None."""
    if cleaner not in ("auto", None):
        wanted = '"auto", a transformer from texts to texts, or None'
        check_subestimator("cleaner", cleaner, ("transform",), wanted)


def fit_cleaner(
    cleaner: str | BaseEstimator | None, documents: list[str], random_state: Seed
) -> tuple[BaseEstimator | None, list[str]]:
    """Fit a clone of the parameter's value. Return it, and the cleaned documents."""
    if cleaner is None:
        return None, documents
    given = TextCleaner() if cleaner == "auto" else cleaner
    fitted = clone_with_seed(given, random_state)
    return fitted, _check_cleaned(fit_transformed(fitted, documents), documents)


def apply_cleaner(cleaner: BaseEstimator | None, documents: list[str]) -> list[str]:
    """Clean documents with the result of `fit_cleaner`."""
    if cleaner is None:
        return documents
    return _check_cleaned(cleaner.transform(documents), documents)


def _check_cleaned(cleaned: Any, documents: list[str]) -> list[str]:
    """Require one text from a cleaner for each document."""
    if is_documents(cleaned):
        texts = check_documents(cleaned)
        if len(texts) == len(documents):
            return texts
    raise ValueError(
        f"cleaner must return one text for each of the {len(documents):,} documents; "
        f"got a {type(cleaned).__name__} that does not hold them."
    )
