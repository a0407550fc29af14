"""A codebook gets the same report as a model of passages."""

from sktextsem import CodebookClassifier
from sktextsem.inspection import (
    label_documents,
    label_passages,
    summarize,
    topic_impact,
)
from sktextsem.plotting import DocumentMap
from tests.themes.reviews import Opinionated

from .cases import survey
from .pages import assert_shown, downloaded, listed_rows, ranking_of, texts_of


def test_codes_are_ranked_counted_and_highlighted(open_page):
    frame = survey()[1][:150]
    texts, codes = frame["text"], ["waiter", "pizza", "parking"]
    y = [[code for code in codes if code in text] for text in texts.fillna("")]
    model = CodebookClassifier(codes, encoder=Opinionated(), random_state=0).fit(
        texts, y
    )
    view = DocumentMap.from_estimator(
        model, texts, metadata=frame, rating="stars", max_documents=10
    )
    page, impact = open_page(view), topic_impact(model, texts, frame["stars"])
    shown = ranking_of(page)
    assert shown["name"].tolist() == impact.index.tolist()
    assert_shown(shown["size"], summarize(model, texts)["size"][impact.index])
    for column in "share", "negative", "positive", "impact":
        assert_shown(shown[column], impact[column])
    n_uncoded = (label_documents(model, texts)["status"] == "no theme").sum()
    assert f"including {n_uncoded} without a theme" in page.text_content("#status")
    assert page.locator("[data-key=group]").count() == 0

    page.click("[data-key='theme pizza']")
    own = label_passages(model, texts).query("theme == 'pizza'").set_index("document")
    assert sorted(downloaded(page)[1]["Row"]) == own.index.unique().tolist()
    marked = own["text"][listed_rows(page)].tolist()
    assert texts_of(page, "#entries mark.passage") == marked
    assert page.locator(".quotations q").count() == 6
