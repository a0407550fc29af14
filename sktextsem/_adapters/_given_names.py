"""Checking the names that a user gives to themes, in the argument `names`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import pandas as pd

from sktextsem._adapters._record import Names
from sktextsem._core.documents import is_blank
from sktextsem._core.spreadsheet import unescape_cell
from sktextsem._naming import find_duplicate_name, is_reserved

#: The user's `names` argument: a mapping from id to name, or names in the ids' order.
GivenNames: TypeAlias = Mapping[Any, str] | Iterable[str] | None


def check_names(
    names: GivenNames, ids: Iterable[Hashable], own: Names | None = None
) -> Names:
    """Return the user's names by id. Refuse blank, reserved and duplicate names.

    `own` holds the model's names, which remain for themes that the user does not name.
    """
    ids = list(ids)
    given = {id_: unescape_cell(name) for id_, name in names_by_id(names, ids).items()}
    kept = {id_: id_ for id_ in ids if isinstance(id_, str)} | (own or {})
    for id_, name in given.items():
        if is_blank(name) or (is_reserved(name) and id_ not in (-1, name)):
            raise ValueError(
                f"names gives {id_!r} the name {name!r}, which tables read as no "
                "theme. Choose another name."
            )
    if duplicate := find_duplicate_name(kept, given):
        first, second = duplicate
        raise ValueError(
            f"names would give both {first!r} and {second!r} the name "
            f"{given[second]!r:.60}, so a table could not tell them apart. Choose "
            "another name."
        )
    return given


def names_by_id(names: GivenNames, ids: Iterable[Hashable]) -> Names:
    """Convert the user's mapping or list of names to a dict, without missing names."""
    ids = list(ids)
    if names is None:
        return {}
    if isinstance(names, Mapping | pd.Series):
        known = {*ids, -1}
        unknown = [key for key, _ in names.items() if key not in known]
        if unknown:
            raise ValueError(
                f"names has the keys {unknown!r:.80}, which are not among the ids "
                f"{ids!r:.80}."
            )
        return {key: str(name) for key, name in names.items() if not _is_missing(name)}
    names = [names] if isinstance(names, str) else list(names)
    if len(names) != len(ids):
        ids = [id_ for id_ in ids if id_ != -1]
    if len(names) != len(ids):
        raise ValueError(
            f"names has {len(names)} entries for {len(ids)} ids. Pass one for each, "
            "or a dict from id to name for some of them."
        )
    return names_by_id(dict(zip(ids, names)), ids)


def _is_missing(name: object) -> bool:
    return pd.api.types.is_scalar(name) and pd.isna(name)
