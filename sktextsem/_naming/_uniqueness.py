"""When two names count as the same, and the names that no theme may have."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from sktextsem._core.spreadsheet import escape_cell, unescape_cell

_Id = TypeVar("_Id", bound=Hashable)

# The label of the documents that have no theme: in tables and figures, and in pages.
UNASSIGNED, NO_THEME = "unassigned", "No theme"
#: No theme may have one of these names, as an exported table could not be read back.
RESERVED_NAMES = ("-1", UNASSIGNED, NO_THEME)


class UsedNames:
    """The names in use, which a generated name must differ from.

    It must differ in its spelling and in its set of stems, so "failed top-ups" rules
    out "top up failed". The reserved names are always in use.
    """

    def __init__(
        self, names: Iterable[str], stems: Iterable[frozenset[Hashable]] = ()
    ) -> None:
        self._used = {*map(name_key, [*names, *RESERVED_NAMES]), *stems}

    def claim(self, name: str, stems: frozenset[Hashable] = frozenset()) -> bool:
        """Record a name as in use, unless it already is. Return whether it was free."""
        forms = {name_key(name), stems} if stems else {name_key(name)}
        is_free = self._used.isdisjoint(forms)
        if is_free:
            self._used |= forms
        return is_free


def name_key(name: str) -> str:
    """Normalise a name for comparison: as exported, ignoring case and spacing."""
    return " ".join(unescape_cell(escape_cell(name.strip())).casefold().split())


def is_reserved(name: str) -> bool:
    """Check whether a name would mean "no theme" when a table is read back."""
    return name_key(name) in map(str.casefold, RESERVED_NAMES)


def find_duplicate_name(
    names: Mapping[_Id, str], changes: Mapping[_Id, str]
) -> tuple[_Id, _Id] | None:
    """Find two ids that would share a name after `changes`. The second has changed.

    Such themes would be merged when an exported table is read back.
    """
    owners = {name_key(name): id_ for id_, name in names.items() if id_ not in changes}
    for id_, name in changes.items():
        if (other := owners.setdefault(name_key(name), id_)) != id_:
            return other, id_
    return None
