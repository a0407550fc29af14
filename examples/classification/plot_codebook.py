"""
Apply a codebook, and code only what matters
============================================

:class:`~sktextsem.CodebookClassifier` starts from the names of the codes, and learns
from each text that is coded. Here the corpus's own labels stand in for a person who
codes messages to a bank (Casanueva et al. 2020, CC BY 4.0) with 25 codes.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from sktextsem import CodebookClassifier
from sktextsem.datasets import fetch_banking77

bank = fetch_banking77("test")
codes = list(bank.target_names[:25])
messages = pd.DataFrame(
    {"text": bank.data, "code": np.take(bank.target_names, bank.target)}
)
messages = messages[messages["code"].isin(codes)].sample(frac=1, random_state=0)
texts, truth = messages["text"], messages["code"]
coder = CodebookClassifier(codes).fit(texts)


def fit_and_score(read):
    """Code the texts at these positions, and return the accuracy on the others."""
    y = truth.iloc[read].reindex(texts.index)
    is_right = coder.fit(texts, y).predict(texts) == truth
    return is_right[y.isna()].mean()


# %%
# The learning curve
# ------------------
# Logistic regression on the same embeddings cannot use the names, or the texts that
# nobody has read. The texts that ``suggest`` picks teach the most.

features = normalize(coder.encoder_.transform(texts))
suggested, rows = [], {}
for n in range(0, 201, 25):
    suggested += coder.suggest(texts, n - len(suggested)).tolist()
    rows[n] = {"Random texts": fit_and_score(np.arange(n))}
    rows[n]["Suggested texts"] = fit_and_score(suggested)
    if n:
        peer = LogisticRegression(C=100).fit(features[:n], truth[:n])
        rows[n]["Logistic regression, random texts"] = peer.score(
            features[n:], truth[n:]
        )

curve = 100 * pd.DataFrame.from_dict(rows, orient="index")
_, ax = plt.subplots(layout="constrained")
curve.plot(ax=ax, marker="o", xlabel="Coded texts", ylabel="Accuracy on the others (%)")

# %%
# Which codes to trust
# --------------------
# With 200 random texts coded, these codes agree least with the person who coded them.

sample = truth[:200].reindex(texts.index)
coder.fit(texts, sample).agreement_.nsmallest(5, "f1").round(2)

# %%
# Shares to report
# ----------------
# Each code's true share is 4%.

coder.estimate_shares(texts, sample).head(8).round(3)
