"""Imports of optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str, user: str) -> Any:
    """Import an optional module, or raise an error that names the extra to install.

    `user` is the name of the feature that needs the module, for the error message.
    """
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{user} needs {module.partition('.')[0]}, which could not be imported. "
            f"Install the '{extra}' extra, sktextsem[{extra}]: in a checkout, "
            f'pip install ".[{extra}]".'
        ) from error
