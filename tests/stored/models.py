"""Fitted estimators, as releases stored them. Run as a module, adds those missing.

    python -m tests.stored.models

No file is ever overwritten. Run it under the oldest dependencies first, as pickles
of pandas and SciPy objects load in later versions but not always in earlier ones;
then with torch, for the estimators that need it.
"""

import json
import os
import pickle
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import sktextsem
from sktextsem.cluster import _cells, _graph, _neighbors
from tests.estimators import CASES, EMBED, NETWORKS, Case, answers, dense
from tests.stored import messy, passages

FOLDER = Path(__file__).parent


def _has_foreign_part(case):
    parts = case.instance().get_params().values()
    return any(type(part).__module__.startswith("sklearn.") for part in parts)


# scikit-learn makes no promise about its own estimators, so none is a part of these.
_THEMES = {"clusterer": sktextsem.DeepFeatureClusterer(3)}
_STATIC = {"encoder": NETWORKS / "static", "min_size": 3}


class Edited(Case):
    """A ThemeModel that has been through every edit, and a second batch."""

    def fit(self, **changes):
        model = super().fit(**changes).merge([0, 1]).split(0).set_aside([2])
        model.rename({0: "Named"}).regroup({0: "Moved"})
        return model.partial_fit(["hot pen", "late letter, hot tea", ""])


class Wrapped(Case):
    """A TextCleaner that has learned the boilerplate of some e-mails."""

    def data(self):
        X, y = super().data()
        mail = "<p>Dear Ann,</p>{}.<br>Kind regards,<br>Bo Li<br>此致敬礼\n> Old mail"
        return [mail.format(text.capitalize()) for text in X], y


class Messy(Case):
    """A TextCleaner that is stored with its results on many kinds of messy text."""

    def data(self):
        return messy.training_texts(), None


class Labelled(Case):
    """A ThemeModel that was made from labels."""

    def fit(self, **changes):
        parameters = self.build(**changes).get_params(deep=False)
        return sktextsem.ThemeModel.from_labels(*self.data(), **parameters)


class Approximate(Case):
    """A model of a large input, whose neighbours are searched approximately."""

    def data(self):
        y = np.arange(600) % 3
        return np.random.RandomState(0).normal(5 * np.eye(3, 20)[y]), y

    @mock.patch.object(_graph, "MAX_NODES", 300)
    @mock.patch.object(_cells, "_N_CELLS", 15)
    @mock.patch.object(_neighbors, "N_CANDIDATES", 50)
    def fit(self, **changes):
        return super().fit(**changes)


_CODEBOOK = {
    "codes": {0: "tea", 1: ["bus", "ticket"], 2: "ink"},
    "encoder": NETWORKS / "static",
}

STORED = [
    *(case for case in CASES if not _has_foreign_part(case)),
    Wrapped("TextCleaner", "documents", variant="wrapped"),
    Messy("TextCleaner", "documents", variant="messy"),
    Approximate("GraphClustering", "features", {"n_neighbors": 5}, "approximate"),
    Case("TCREExplainer", "documents", _THEMES, "themes", EMBED),
    Case("ThemeModel", "documents", _STATIC, needs=("tokenizers",)),
    Labelled("ThemeModel", "documents", _STATIC, "labelled", ("tokenizers",)),
    Case("CodebookClassifier", "documents", _CODEBOOK, needs=("tokenizers",)),
    Edited("ThemeModel", "documents", _STATIC, "edited", ("tokenizers",)),
    Edited(
        "ThemeModel",
        "documents",
        _STATIC | {"unit": "passage"},
        "passages",
        ("tokenizers",),
    ),
]


def store(case, path):
    """Write a fitted estimator, and beside it an input and what it gave for that."""
    # Relative paths, so that the pickle loads in any checkout.
    files = {
        name: value.relative_to(FOLDER).as_posix()
        for name, value in case.arguments.items()
        if isinstance(value, Path)
    }
    with mock.patch.object(Path, "absolute", lambda path: path):
        estimator = case.fit(**files)
    X = messy.checked_texts() if isinstance(case, Messy) else case.data()[0][:4]
    X = [*X, "late bus, cold tea"] if case.takes == "documents" else dense(X).tolist()
    record = {
        "needs": case.needs,
        "attributes": sorted(n for n in vars(estimator) if n[0] != "_" == n[-1]),
        "X": X,
        "answers": {name: v.tolist() for name, v in answers(estimator, X).items()},
    }
    stored = pickle.dumps(estimator, protocol=4)
    assert os.fsencode(FOLDER) not in stored
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".json").write_text(json.dumps(record) + "\n", newline="\n")
    path.write_bytes(stored)


if __name__ == "__main__":
    os.chdir(FOLDER)
    for case in STORED:
        path = FOLDER / sktextsem.__version__ / f"{case.name}.pkl"
        if not path.exists():
            try:
                store(case, path)
                print("Stored", case.name)
            except pytest.skip.Exception as reason:
                print(f"Left out {case.name}: {reason}")
    if not (path := FOLDER / sktextsem.__version__ / "passages.json").exists():
        passages.store(path)
