"""Pages that version 0.1.0 pickled. `old_pages.json` has the state of one of each."""

import json
from pathlib import Path

import pandas as pd

from sktextsem.plotting import DocumentMap, TopicBrowser

from .pages import downloaded, texts_of

STATES = json.loads(Path(__file__).with_name("old_pages.json").read_text("utf-8"))


def unpickled(kind, state):
    page = kind.__new__(kind)
    page.__setstate__(state)
    return page


def test_an_old_map_opens_with_the_sample_that_it_has(open_page):
    state = STATES["DocumentMap"]
    drawn = pd.DataFrame(**state["coordinates_"])
    view = unpickled(DocumentMap, state | {"coordinates_": drawn})
    assert repr(view) == "<DocumentMap: 8 documents in 2 themes>"
    page = open_page(view, "q=tea")
    assert "a sample of 6 of 8" in page.text_content("#limits")
    csv = downloaded(page)[1]
    assert sorted(csv["Row"]) == drawn.query("theme == 0").index.tolist()
    assert set(csv["Theme name"]) == {"Drinks"}


def test_an_old_browser_opens(open_page):
    page = open_page(
        unpickled(TopicBrowser, STATES["TopicBrowser"]), "word=bus&topic=1"
    )
    assert texts_of(page, "#topic-list .id") == ["1"]
    assert all("bus" in text for text in texts_of(page, ".entry .text"))
    assert texts_of(page, ".term .word") == ["bus", "night"]
