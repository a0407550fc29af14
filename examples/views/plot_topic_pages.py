"""
Browse topics and map papers
============================

The two interactive views of Hooge (2016), "LDA Topic Modeling on NIPS 2015 Papers".
Both pages below are live, and ``save`` writes either as one file. The abstracts belong
to their authors, so ``show_text=False`` keeps them out.
"""

# sphinx_gallery_thumbnail_path = "_static/topic_browser.png"
from sklearn.pipeline import make_pipeline

from sktextsem import CollapsedGibbsLDA, WordCounter
from sktextsem.datasets import fetch_nips2015, fetch_smart_stop_words
from sktextsem.plotting import DocumentMap, TopicBrowser

papers = fetch_nips2015()
model = make_pipeline(
    WordCounter(stop_words=fetch_smart_stop_words(), min_length=4, min_count=5),
    CollapsedGibbsLDA(8, max_iter=2000, random_state=0),
).fit(papers.data)
about = {
    "titles": papers.titles,
    "metadata": {"Status": [papers.target_names[status] for status in papers.target]},
    "show_text": False,
}

# %%
# The topics
# ----------
# Click a topic, then move the slider to the left to favour the words that only this
# topic uses. Click a word to list the topics that share it.

TopicBrowser.from_estimator(model, papers.data, title="NIPS 2015 topics", **about)

# %%
# The papers
# ----------
# For Hooge's three maps, go to "Map" and press "Compare PCA, MDS and t-SNE". Draw
# around some points in one to find them in the other two and among the titles, or
# search for ``bandit``.

DocumentMap.from_estimator(
    model, papers.data, title="NIPS 2015 papers", random_state=0, **about
)
