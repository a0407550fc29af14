"""Pages that versions 0.1 and 0.2 pickled. The JSON files have their states."""

import json
from pathlib import Path

import pandas as pd

from sktextsem.plotting import DocumentMap, TopicBrowser

from .pages import downloaded, ranking_of, texts_of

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
    page = open_page(view, "q=tea&view=texts")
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


def test_pages_of_0_2_open_and_say_what_their_shares_are_of(open_page):
    states = json.loads(Path(__file__).with_name("old_pages_0_2.json").read_bytes())
    page = open_page(unpickled(DocumentMap, states["DocumentMap"]))
    assert page.text_content("#status") == "6 texts, including 1 blank."
    assert ranking_of(page).loc[0, ["share", "about"]].tolist() == ["60%", "green tea"]
    page = open_page(unpickled(TopicBrowser, states["TopicBrowser"]), "topic=0")
    assert "60% of tokens" in page.inner_text("main")
