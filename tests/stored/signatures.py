"""The list of public signatures. Run as a module, adds those that it lacks.

    python -m tests.stored.signatures

No line is ever removed or changed: each is a call that must go on working.
"""

import inspect
from importlib import import_module
from pathlib import Path

import sktextsem

LIST = Path(__file__).with_name("signatures.txt")


def public_signatures():
    """Map each public name, methods too, to its signature; "" if it has none."""
    found = {}
    for subpackage in sktextsem._SUBPACKAGES:
        module = import_module(f"sktextsem.{subpackage}")
        for name in module.__all__:
            value, path = getattr(module, name), f"{subpackage}.{name}"
            found[path] = _signature(value)
            for method in _own_methods(value):
                found[f"{path}.{method}"] = _signature(getattr(value, method))
    return found


def read():
    """List the stored (name, signature) pairs."""
    lines = LIST.read_text(encoding="utf-8").splitlines()
    return [(name, bracket + rest) for name, bracket, rest in map(_split, lines)]


def _split(line):
    return line.partition("(")


def _own_methods(value):
    """Name a class's public methods, but for those that scikit-learn gives it."""
    owners = inspect.getmro(value) if inspect.isclass(value) else ()
    return {
        name
        for owner in owners
        if owner.__module__.startswith("sktextsem.")
        for name in vars(owner)
        # scikit-learn writes its set_*_request methods into each subclass.
        if not (name.startswith("_") or name.endswith("_request"))
        and not inspect.isclass(vars(owner)[name])
        and (callable(getattr(value, name)) or isinstance(vars(owner)[name], property))
    }


def _signature(value):
    if not callable(value):
        return ""
    parameters = inspect.signature(value).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


if __name__ == "__main__":
    LIST.touch()
    pairs = sorted({*read(), *public_signatures().items()})
    text = "".join(f"{name}{signature}\n" for name, signature in pairs)
    LIST.write_text(text, encoding="utf-8", newline="\n")
