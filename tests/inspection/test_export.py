"""Tables with names and parents, and what a spreadsheet makes of their cells."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.cluster import KMeans

from sktextsem import TCREExplainer
from sktextsem._core.spreadsheet import escape_cell
from sktextsem.inspection import label_documents, summarize, top_documents

AWKWARD = {
    "=1+1 tea": "'=1+1 tea",
    "+tea": "'+tea",
    "- tea": "'- tea",
    "@tea": "'@tea",
    "\t=tea()": "'\t=tea()",
    "\x00=tea()": "' =tea()",
    "#REF!": "'#REF!",
    "#tea = 1": "#tea = 1",
    "tea\x1b[0m\x00": "tea [0m ",
    'tea\r\n"hot",\rcup': 'tea\n"hot",\ncup',
    "tea \uffff 猫": "tea \ufffd 猫",
    "tea " + "🍵" * 20_000: "tea " + "🍵" * 16_381 + "…",
}


def through_csv(table):
    return pd.read_csv(io.BytesIO(table.to_csv().encode()), index_col=0)


def through_excel(table):
    openpyxl = pytest.importorskip("openpyxl")
    table.to_excel(file := io.BytesIO(), engine="openpyxl")
    sheet = openpyxl.load_workbook(file).active
    assert not {cell.data_type for row in sheet for cell in row} & {"f", "e"}
    return pd.read_excel(file, index_col=0)


@pytest.mark.parametrize("through", [through_csv, through_excel])
def test_any_text_reaches_a_spreadsheet_as_text(through):
    texts = [*AWKWARD, "late bus", "bus stop"]
    model = TCREExplainer().fit(texts, [3] * len(AWKWARD) + [8, 8])
    names = {3: "=cmd()", 8: "Bus\x07"}
    table = through(label_documents(model, texts, names=names))
    assert table["text"].tolist() == [*AWKWARD.values(), "late bus", "bus stop"]
    assert table["name"].unique().tolist() == ["'=cmd()", "Bus "]
    assert_array_equal(table["theme"], model.labels_)
    summary = through(summarize(model, texts, names=names, n_examples=20, plain=True))
    assert summary["name"].tolist() == ["'=cmd()", "Bus "]
    assert summary.loc[8, "examples"] == "late bus\n\nbus stop"


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters(max_codepoint=0x7F) | st.sampled_from("\ud83d\ufffe=")))
def test_a_plain_cell_is_valid_xml_and_stays_as_it_is(text):
    from xml.dom.minidom import parseString
    from xml.sax.saxutils import escape

    cell = escape_cell(text)
    parseString(f"<a>{escape(cell)}</a>".encode())
    assert not cell.lstrip().startswith(("=", "@"))
    assert escape_cell(cell) == cell


def test_every_text_gets_its_topic_share_and_name(topics, planted):
    texts = pd.Series([*planted.texts, ""], index=range(100, 191))
    table = label_documents(topics, texts, names={1: "One"})
    assert list(table) == ["theme", "name", "strength", "status", "text"]
    assert table.index.tolist() == list(range(100, 191))
    assert table["theme"].tolist() == [*topics.predict(planted.texts), -1]
    shares = topics.transform(planted.texts).max(axis=1)
    np.testing.assert_allclose(table["strength"], [*shares, 0])
    names = table.groupby("theme")["name"].first()
    assert names[1] == "One" and names[-1] == "unassigned" and names.is_unique
    summary = summarize(topics, texts, names={1: "One"})
    assert summary["name"].to_dict() == names.to_dict()


def test_a_summary_has_names_only_if_there_are_some(topics, planted):
    plain = summarize(topics, planted.texts)
    assert list(plain) == ["size", "share", "words", "examples"]
    named = summarize(topics, planted.texts, names=["a", "b", "c"])
    assert named.pop("name").tolist() == ["a", "b", "c"]
    pd.testing.assert_frame_equal(named, plain)
    with pytest.raises(ValueError, match=r"keys \[3\]"):
        summarize(topics, planted.texts, names={3: "d"})
    with pytest.raises(ValueError, match="one level"):
        summarize(topics, planted.texts, level="parent")


def test_labels_that_are_strings_or_have_no_words_name_themselves(planted):
    model = TCREExplainer().fit(planted.texts, planted.labels)
    assert_array_equal(label_documents(model, planted.texts)["name"], planted.labels)
    X = [[0.0], [1.0], [9.0]]
    table = label_documents(KMeans(2, init=[[0.0], [9.0]]).fit(X), X)
    assert table["name"].tolist() == ["0", "0", "1"]


@pytest.mark.parametrize(
    "form",
    [
        "Ticket {0}: the printer jams",
        "The printer jams (TK-{0}A)",
        "the printer jams since 2024-{0}-1, at {0}:30",
        "printer jams, see https://example.org/{1}",
        "printer jams, write to {1}@example.org",
        "@{1} the printer jams",
        "工单{0}打印机卡纸 printer jams",
    ],
)
def test_a_form_letter_is_one_example(form):
    copies = [form.format(7**i, "ab" * i) for i in range(1, 9)]
    others = ["printer jams again", "paper jams the printer"]
    texts = [*copies, *others, "late bus", "bus stop"]
    model = TCREExplainer().fit(texts, [0] * 10 + [1] * 2)
    examples = summarize(model, texts).loc[0, "examples"]
    assert len(examples) == 3 and set(others) < set(examples)


def test_texts_of_nothing_but_codes_are_not_repeats():
    texts = ["e11 e12", "e11 e13", "e11 e14", "f21 f22", "f21 f23"]
    model = TCREExplainer().fit(texts, [0, 0, 0, 1, 1])
    assert len(top_documents(model, texts)) == 5
