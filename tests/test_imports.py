"""Imports run one way, and reach only what scikit-learn makes public."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import sktextsem

PACKAGE = Path(sktextsem.__file__).parent

# What each subpackage may import, beside itself and _core.
ALLOWED = {
    "_core": set(),
    "text": set(),
    "decomposition": set(),
    "classification": set(),
    "topics": set(),
    "encoders": set(),
    "datasets": set(),
    "themes": {"text", "encoders", "cluster"},
    "metrics": {"topics", "themes"},
    "cluster": {"encoders"},
    "inspection": {"text", "metrics", "themes"},
    "plotting": {"inspection", "metrics", "themes"},
}


def imports(file):
    """Yield each dotted name that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_table_has_every_subpackage_and_no_cycle():
    assert {file.parent.name for file in PACKAGE.glob("*/*.py")} == set(ALLOWED)
    assert set(TopologicalSorter(ALLOWED).static_order()) == set(ALLOWED)


@pytest.mark.parametrize("subpackage", ALLOWED)
def test_imports_run_one_way(subpackage):
    allowed = {subpackage, "_core", "__version__", *ALLOWED[subpackage]}
    forbidden = [
        (file.name, name)
        for file in (PACKAGE / subpackage).rglob("*.py")
        for name in imports(file)
        if name.startswith("sktextsem.") and name.split(".")[1] not in allowed
    ]
    assert not forbidden


def test_nothing_private_is_imported_from_scikit_learn():
    private = [
        (file.name, name)
        for file in PACKAGE.rglob("*.py")
        for name in imports(file)
        if name.startswith("sklearn.") and "._" in name
    ]
    assert not private
