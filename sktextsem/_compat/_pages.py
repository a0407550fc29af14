"""Migrations of the document maps and topic browsers of releases 0.1 and 0.2."""

from typing import Any

import numpy as np

from sktextsem.plotting._columns import RawColumn, encode_columns
from sktextsem.plotting._content import (
    PassageLists,
    describe_layouts,
    describe_unassigned,
)
from sktextsem.plotting._layout import METHODS, Projection
from sktextsem.plotting._word_uses import WordCounts

State = dict[str, Any]


def migrate_page(name: str, state: State, pickle_format: int) -> State:
    """Convert the state of a "document_map" or "topic_browser" to today's format."""
    return _from_format_1_or_2(name, state) if pickle_format <= 2 else state


def _from_format_1_or_2(name: str, state: State) -> State:
    is_format_1 = "_subtitle" not in state
    if is_format_1:
        state = _page_from_format_1(state)
    content = dict(state["_content"])
    state = state | {"_content": content}
    main = np.asarray(content["documents"]["theme"], int)
    content["documents"] = content["documents"] | {
        "passages": PassageLists(lengths=np.ones_like(main), codes=main),
        "isMultilabel": False,
    }
    if name == "topic_browser":
        _convert_browser(content)
        if is_format_1:  # format 1 stored only the words that the bar chart can show
            content["hasEveryWord"] = False
    elif is_format_1:
        _add_layouts(state)
    else:
        last = content["themes"][-1]
        last["isBlank"] = last["key"].endswith(" blank")
    return state


def _convert_browser(content: State) -> None:
    """Add the fields that an earlier browser lacks. It holds only top documents."""
    main, terms = np.asarray(content["documents"]["theme"], int), content["terms"]
    content["themes"] = [
        topic | {"size": None, "topRows": np.flatnonzero(main == position)}
        for position, topic in enumerate(content["themes"])
    ]
    content["outlierShare"] = 1 - sum(topic["share"] for topic in content["themes"])
    content["wordIndex"] = None
    content.setdefault("shareOf", "tokens")
    # It has each topic's share of a word's expected occurrences, and no count of texts.
    spreads = [
        [(topic, n) for topic, share in spread if (n := round(share * total))]
        for spread, total in zip(terms["spreads"], terms["totals"])
    ]
    uses = [WordCounts(total=sum(n for _, n in own), byTopic=own) for own in spreads]
    content["terms"] = terms | {"uses": uses, "useNoun": "occurrence"}


def _page_from_format_1(state: State) -> State:
    """Convert the themes and the documents, which both kinds of page have."""
    content = dict(state["_content"])
    content["themes"] = [
        theme
        | {
            "key": theme["id"],
            "name": theme["name"] or ", ".join(theme["words"][:3]) or theme["id"],
            "parent": None,
        }
        for theme in content["themes"]
    ]
    documents = content["documents"]
    columns = [
        RawColumn(column["role"], column["name"], column["cells"], categories=())
        for column in documents["columns"]
    ]
    rows = np.arange(len(documents["strength"]))
    by_strength = np.argsort(np.negative(documents["strength"]), kind="stable")
    content["documents"] = documents | {
        "rank": np.argsort(by_strength),
        "columns": [column._asdict() for column in encode_columns(columns, rows)],
    }
    return state | {"_subtitle": content.pop("subtitle"), "_content": content}


def _add_layouts(state: State) -> None:
    """Add the fields that a document map of format 1 lacks.

    Such a map stores only the documents that it draws.
    """
    content, drawn = state["_content"], state["coordinates_"]
    maps = {
        method: Projection(
            drawn[[f"{method}_x", f"{method}_y"]].to_numpy(),
            state["trustworthiness_"][method],
            state["perplexity_"] if method == "tsne" else None,
        )
        for method in METHODS
    }
    content |= {
        "layouts": describe_layouts(maps),
        "maxDrawn": len(drawn),
        "parents": [],
    }
    content["themes"][-1] = describe_unassigned(
        "-1", "-1", content["themes"][-1]["name"]
    )
    content["documents"]["total"] = content["sampledFrom"] or len(drawn)
