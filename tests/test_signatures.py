"""Every call that a release allowed is still allowed, with the same defaults."""

import inspect

import pytest

from tests.stored import signatures


def parameters(signature):
    """Parse a signature, whose defaults are all literals."""
    return inspect.signature(eval(f"lambda {signature[1:-1]}: None")).parameters


def honours(new, old):
    """Tell whether `new` only adds optional arguments after those of `old`."""
    if new == old or not (new and old):
        return new == old
    new, old = parameters(new), parameters(old)
    positional = [name for name, p in old.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    return (
        list(new)[: len(positional)] == positional
        and all(new.get(name) == p for name, p in old.items())
        and all(p.default is not p.empty for name, p in new.items() if name not in old)
    )


def test_no_released_signature_is_broken():
    present = signatures.public_signatures()
    broken = [
        name + old
        for name, old in signatures.read()
        if name not in present or not honours(present[name], old)
    ]
    assert not broken


def test_every_public_signature_is_listed():
    unlisted = signatures.public_signatures().items() - set(signatures.read())
    assert not unlisted, "To keep them for good: python -m tests.stored.signatures"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("(X, n=1, *, tol=0.1, verbose=False)", True),
        ("(X, n=1, m=2, *, tol=0.1)", True),
        ("(X, m=2, n=1, *, tol=0.1)", False),
        ("(X, n=2, *, tol=0.1)", False),
        ("(X, *, n=1, tol=0.1)", False),
        ("(X, n=1)", False),
        ("(X, n=1, *, tol=0.1, seed)", False),
        ("", False),
    ],
)
def test_what_counts_as_a_break(new, expected):
    assert honours(new, "(X, n=1, *, tol=0.1)") is expected
