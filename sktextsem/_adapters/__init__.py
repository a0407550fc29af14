"""One interface to every kind of fitted model, for tables, scores and pages.

A *theme* is a topic, a component, a cluster or a class. There are two entry points:

- `get_adapter(model)` returns the model's `Adapter`, which provides everything that
  does not depend on documents: word weights, names and parents.
- `read_themes(model, X)` runs the model on documents and returns a `Themes` record,
  with each document's theme and each theme's words and name.

Both accept an estimator, a Pipeline or a hyperparameter search, and locate the `Step`
that holds the model.

To support a new family of models:

1. Subclass `Adapter` in `_families.py` and implement `assign`. One of the functions in
   `_assignment.py` usually builds its result. Override the other methods that the
   docstring of `Adapter` lists if the model has word weights, names or parents.
2. Add the family's name to `Family` in `_steps.py`, and the subclass to `ADAPTERS`.
3. Set ``__theme_family__`` to that name on the estimator's class.

Every table, score and page then accepts the model.
"""

from sktextsem._adapters._base import Adapter, WordWeights
from sktextsem._adapters._default_names import N_NAMING_WORDS, with_default_names
from sktextsem._adapters._families import ModelOrMatrix, get_adapter
from sktextsem._adapters._given_names import GivenNames, check_names, names_by_id
from sktextsem._adapters._public_words import PublicWords
from sktextsem._adapters._reading import read_themes
from sktextsem._adapters._record import LEVELS, Names, Passages, Themes
from sktextsem._adapters._steps import Step, find_labeller, find_model

__all__ = [
    "LEVELS",
    "N_NAMING_WORDS",
    "Adapter",
    "GivenNames",
    "ModelOrMatrix",
    "Names",
    "Passages",
    "PublicWords",
    "Step",
    "Themes",
    "WordWeights",
    "check_names",
    "find_labeller",
    "find_model",
    "get_adapter",
    "names_by_id",
    "read_themes",
    "with_default_names",
]
