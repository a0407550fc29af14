"""
What to fix first
=================

A shop has a CSV of reviews with stars. Its manager wants the five things to fix, with
how many customers complain of each, what each costs in stars, and what the customers
say. The reviews are of women's clothing (CC0). See :doc:`/guide/passages`.
"""

import tempfile
from pathlib import Path

import pandas as pd

from sktextsem import ThemeModel
from sktextsem.datasets import fetch_clothing_reviews
from sktextsem.inspection import label_passages, top_passages, topic_impact
from sktextsem.plotting import DocumentMap, ImpactDisplay

path = Path(tempfile.mkdtemp()) / "reviews.csv"  # stands in for your file
data = fetch_clothing_reviews()
pd.DataFrame({"review": data.data, "stars": data.ratings}).to_csv(path, index=False)

# %%
# Five things to fix
# ------------------
# A cost is the drop in the mean rating of all reviews, with its 95% interval.

reviews = pd.read_csv(path)
texts, stars = reviews["review"], reviews["stars"]
themes = ThemeModel(unit="passage").fit(texts)
impact = topic_impact(themes, texts, stars)
quotes = top_passages(themes, texts, tone="negative", ratings=stars)
for theme, row in impact.query("upper < 0").head(5).iterrows():
    print(f"\n{row['name'].upper()} ({', '.join(themes.themes_['words'][theme][:5])})")
    print(f"{row.share:.0%} of reviews mention it, and {row.negative:.1%} complain.")
    print(f"Cost: {-row.impact:.3f} stars ({-row.upper:.3f} to {-row.lower:.3f})")
    for quote in quotes.loc[quotes["theme"] == theme, "text"]:
        print(f'  "{quote}"')

# %%
# Common is not the same as costly
# --------------------------------
# These costs are associations. They say where to look first, and do not prove what a
# fix would gain.

_ = ImpactDisplay(impact).plot()

# %%
# One review, several themes
# --------------------------

label_passages(themes, texts[2:3])[["text", "name", "tone"]].round(1)

# %%
# The report
# ----------
# The page below is live, and ``save("report.html")`` writes it as one file for the
# manager. Click a theme for its complaints, its praise and all its reviews.

DocumentMap.from_estimator(
    themes,
    texts,
    metadata=reviews,
    rating="stars",
    title="Reviews of women's clothing",
    perplexity=30,
    random_state=0,
)
