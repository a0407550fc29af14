"""The edits of a ThemeModel. Each validates its arguments and returns a new state."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.documents import is_blank
from sktextsem._core.parameters import ParameterError, check_integer
from sktextsem._core.spreadsheet import unescape_cell
from sktextsem._naming import (
    UNASSIGNED,
    find_duplicate_name,
    is_reserved,
    name_key,
    split_name,
)
from sktextsem.cluster import (
    N_NEIGHBORS,
    GraphSettings,
    find_communities,
    find_hierarchy,
    label_rows,
    make_voters,
    neighbor_graph,
    sample_nodes,
)
from sktextsem.themes._namers import name_by_phrases
from sktextsem.themes._state import (
    Level,
    ThemeState,
    index_themes,
)

Ids = int | Iterable[int]


def merge(state: ThemeState, ids: Ids) -> ThemeState:
    """Move the rows of all these themes to the first."""
    ids = check_ids(ids, state.parent_of, "theme")
    if not ids:
        raise ParameterError("merge needs the ids of the themes to merge; got none.")
    is_merged = np.isin(state.labels, ids)
    merged = replace(
        _drop_themes(state, set(ids) - {ids[0]}),
        labels=np.where(is_merged, ids[0], state.labels),
        is_fixed=state.is_fixed | is_merged,
    )
    return _name_after_edit(state, merged)


def set_aside(state: ThemeState, ids: Ids) -> ThemeState:
    """Hide these themes. Their rows keep their labels in the state."""
    ids = check_ids(ids, state.parent_of, "theme")
    remaining = replace(
        _drop_themes(state, ids),
        is_fixed=state.is_fixed | np.isin(state.labels, ids),
    )
    return _name_after_edit(state, remaining)


def split(
    state: ThemeState, theme: int, n_themes: int, n_jobs: int | None
) -> ThemeState:
    """Divide a theme and name its parts. The largest keeps the id and a given name."""
    (theme,) = check_ids([theme], state.parent_of, "theme")
    check_integer("n_themes", n_themes, low=2)
    rows = np.flatnonzero(state.labels == theme)
    parts = np.zeros(0, int)
    if len(rows):
        parts = _cluster_rows(state, rows, min(n_themes, len(rows)), n_jobs)
    if parts.max(initial=0) + 1 < n_themes:
        raise ValueError(
            f"Theme {theme} cannot be split into {n_themes}: of its {len(rows):,} "
            "distinct texts, too few differ in their features."
        )
    next_id = state.themes.next_id + n_themes - 1
    ids = [theme, *range(state.themes.next_id, next_id)]
    labels, names = state.labels.copy(), dict(state.themes.names)
    labels[rows] = np.array(ids)[parts]
    if theme not in state.themes.given:
        del names[theme]
    divided = replace(
        state,
        labels=labels,
        parent_of=state.parent_of | dict.fromkeys(ids, state.parent_of[theme]),
        themes=Level(names, state.themes.given, next_id),
        is_fixed=state.is_fixed | (state.labels == theme),
        indexed_rows=index_themes(state.indexed_rows, labels, ids),
    )
    return _name_after_edit(state, divided)


def rename(
    state: ThemeState,
    themes: Mapping[int, str] | None,
    parents: Mapping[int, str] | None,
) -> ThemeState:
    """Set the names of some themes and parents."""
    theme_names = _check_mapping("themes", themes, state.theme_ids, "theme")
    parent_names = _check_mapping("parents", parents, state.parent_ids, "parent")
    return replace(
        state,
        themes=_rename_level(state.themes, state.theme_ids, theme_names, "theme"),
        parents=_rename_level(state.parents, state.parent_ids, parent_names, "parent"),
    )


def regroup(state: ThemeState, parents: Mapping[int, int | str]) -> ThemeState:
    """Move themes to parents, given by id or by name. A new name makes a new parent."""
    moves = _check_mapping("parents", parents, state.theme_ids, "theme")
    names = {i: state.parents.names[i] for i in state.parent_ids}
    given, next_id = set(state.parents.given), state.parents.next_id
    for theme, parent in moves.items():
        if isinstance(parent, str):
            name = _check_name(parent, theme)
            matches = (i for i in names if name_key(names[i]) == name_key(name))
            parent = moves[theme] = next(matches, next_id)
            names.setdefault(parent, name)
            given.add(parent)
            next_id = max(next_id, parent + 1)
        else:
            (moves[theme],) = check_ids([parent], state.parent_ids, "parent")
    level = Level(names, sorted(given), next_id)
    moved = replace(state, parent_of=state.parent_of | moves, parents=level)
    return _name_after_edit(state, moved)


def _cluster_rows(
    state: ThemeState, rows: np.ndarray, n_clusters: int, n_jobs: int | None
) -> np.ndarray:
    """Divide some rows into a given number of clusters, the largest first.

    These are the stages of a fit, except for those that concern outliers and sizes.
    """
    settings = GraphSettings(
        n_clusters=n_clusters,
        n_parents=1,
        n_neighbors=N_NEIGHBORS,
        min_size=1,
        allow_noise=False,
        n_jobs=n_jobs,
    )
    vectors, n_copies = state.corpus.vectors(rows), state.corpus.count_copies()[rows]
    nodes = sample_nodes(vectors, n_copies, settings, seed=0)
    graph = neighbor_graph(nodes.index)
    hierarchy = find_hierarchy(find_communities(graph), settings)
    return label_rows(make_voters(hierarchy, -np.inf, graph, nodes), vectors).labels


def _drop_themes(state: ThemeState, ids: Collection[int]) -> ThemeState:
    themes = replace(
        state.themes,
        names={i: name for i, name in state.themes.names.items() if i not in ids},
        given=[i for i in state.themes.given if i not in ids],
    )
    parent_of = {i: parent for i, parent in state.parent_of.items() if i not in ids}
    return replace(state, themes=themes, parent_of=parent_of)


def _name_after_edit(before: ThemeState, after: ThemeState) -> ThemeState:
    """Name what has no name, and each parent whose automatic name has become untrue.

    A parent is renamed in two cases:

    - it had one theme, and now has more;
    - its name shares a phrase with a theme that has left, and with no remaining theme.
    """
    n_before, n_after = (Counter(state.parent_of.values()) for state in (before, after))
    untrue = {parent for parent in n_before if n_before[parent] == 1 < n_after[parent]}
    gone: list[tuple[int, str]] = []
    remaining: dict[int, str] = defaultdict(str)
    for theme, parent in before.parent_of.items():
        name = before.themes.names[theme]
        if after.parent_of.get(theme) == parent:
            remaining[parent] += name + "\n"
        else:
            gone += [(parent, phrase) for phrase in split_name(name)]
    for parent, phrase in gone:
        find = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE).search
        if find(before.parents.names[parent]) and not find(remaining[parent]):
            untrue.add(parent)
    untrue -= set(after.parents.given)
    names = {i: name for i, name in after.parents.names.items() if i not in untrue}
    return name_by_phrases(replace(after, parents=replace(after.parents, names=names)))


def _rename_level(level: Level, ids: list[int], given: dict, kind: str) -> Level:
    given = {i: _check_name(name, i) for i, name in given.items()}
    names = {i: name for i, name in level.names.items() if i in ids}
    if duplicate := find_duplicate_name(names, given):
        first, second = duplicate
        remedy = "merge" if kind == "theme" else "regroup"
        raise ValueError(
            f"The {kind}s {first} and {second} would both be named "
            f"{given[second]!r:.60}, so nothing was changed. Choose another name, or "
            f"join them with {remedy}."
        )
    return Level(names | given, sorted({*level.given, *given}), level.next_id)


def check_ids(ids: object, known: Collection[int], kind: str) -> list[int]:
    """Return one id or several as a list, if all of them are `known`."""
    is_many = isinstance(ids, Iterable) and not isinstance(ids, str)
    listed: list[Any] = list(ids) if isinstance(ids, Iterable) and is_many else [ids]
    for id_ in listed:
        is_integer = isinstance(id_, Integral) and not isinstance(id_, bool)
        if not (is_integer and id_ in known):
            raise ValueError(
                f"This model has no {kind} with the id {id_!r:.40}, so nothing was "
                f"changed. The ids are the index of {kind}s_, and may have gaps."
            )
    return list(map(int, listed))


def _check_mapping(name: str, value: object, known: Collection[int], kind: str) -> dict:
    """Convert a mapping or Series whose keys are ids to a dict."""
    if value is None:
        return {}
    if not isinstance(value, Mapping | pd.Series):
        raise ParameterError(
            f"{name} must be a dict whose keys are {kind}s' ids; got {value!r:.60}."
        )
    # The table of `summarize` ends with a row for the texts without a theme.
    items = {i: item for i, item in value.items() if (i, item) != (-1, UNASSIGNED)}
    return dict(zip(check_ids(items, known, kind), items.values()))


def _check_name(name: object, id_: int) -> str:
    if not isinstance(name, str) or is_blank(name):
        raise ParameterError(
            f"A name must be a string that is not blank; got {name!r:.60} for {id_}."
        )
    if is_reserved(name):
        raise ValueError(
            f"Tables use the name {name!r} for texts without a theme, so nothing was "
            "changed. Choose another name, or drop the theme with set_aside."
        )
    return unescape_cell(name.strip())
