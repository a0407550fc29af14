"""
From unlabelled texts to an interactive page
============================================

Find themes without specifying their number, name them, and put them on one
page. The texts are the descriptions of SciPy's functions. Their subpackages are not
used in the fit. They are on the page only for comparison with the themes.
"""

# sphinx_gallery_thumbnail_path = "_static/document_map.png"
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

from sktextsem import ThemeModel, WordCounter
from sktextsem.datasets import load_docstrings
from sktextsem.plotting import DocumentMap

corpus = load_docstrings()

# %%
# These features come from word counts, so the example downloads nothing. Leave
# ``encoder`` out to use the pretrained default, which does better on short texts.

encoder = make_pipeline(
    WordCounter(min_df=3), TfidfTransformer(), TruncatedSVD(50, random_state=0)
)
themes = ThemeModel(encoder=encoder, random_state=0).fit(corpus.data)

# %%
# The page is live: open a theme, search for ``filter``, filter by subpackage, or
# go to the map. ``page.save("themes.html")`` writes it as one file that
# needs no network.

page = DocumentMap.from_estimator(
    themes,
    corpus.data,
    titles=corpus.titles,
    metadata={"Subpackage": [corpus.target_names[label] for label in corpus.target]},
    title="SciPy's functions",
    random_state=0,
)
page

# %%
# The same themes label new texts.

themes.predict(["Design a low-pass filter", "A test that two samples have equal means"])
