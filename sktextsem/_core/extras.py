"""Imports of optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str, user: str) -> Any:
    """Import a module that `user` needs, or name the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{user} needs {module.partition('.')[0]}, which could not be imported. "
            f"Install the '{extra}' extra, sktextsem[{extra}]: in a checkout, "
            f'pip install ".[{extra}]".'
        ) from error
