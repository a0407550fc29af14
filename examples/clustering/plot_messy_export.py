"""
From a messy export to themes
=============================

A help desk's export holds signatures, form templates, HTML, quoted replies, blank cells
and "N/A". :class:`~sktextsem.ThemeModel` takes the column as it is. Here, messages to a
bank (Casanueva et al. 2020, CC BY 4.0) on eight subjects are wrapped in sample e-mails
and forms.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sktextsem import ThemeModel
from sktextsem.datasets import fetch_banking77
from sktextsem.inspection import label_documents

SUBJECTS = ["card_arrival", "exchange_rate", "pin_blocked", "terminate_account"]
SUBJECTS += ["top_up_failed", "age_limit", "request_refund", "lost_or_stolen_phone"]
WRAPPERS = [
    "Dear {name},\n\n{text}\n\nKind regards,\nAccounts team\nSent from my iPhone",
    "{text}\n\n{name} Sample\nFacilities Manager, Example Ltd\nThis e-mail is "
    "confidential and intended only for the named recipient.",
    "{text}\n\nOn 3 May, Support wrote:\n> Please rate our new mobile app.",
    "### Describe the problem\n\n{text}\n\n### Anything else?\n\n_No response_",
    "Name: {name} | Message: {text} | Newsletter: yes",
    '<div style="font-family:Arial"><p>{text}</p><br>&nbsp;</div>',
]

bank = fetch_banking77("test")
subjects = np.array(bank.target_names)[bank.target]
messages = [text for text, name in zip(bank.data, subjects) if name in SUBJECTS]
messages += ["N/A", "none", "-"] * 8
rng = np.random.default_rng(0)
cells = [
    rng.choice(WRAPPERS).format(text=text, name=rng.choice(["Ann", "Bo", "Cy", "Di"]))
    for text in messages
]
column = pd.Series(cells + [None] * 10).sample(frac=1, random_state=0)
print(*column.head(3), sep="\n\n---\n\n")

# %%
# Themes, with and without cleaning
# ---------------------------------
# By default the model fits a :class:`~sktextsem.TextCleaner` first. Without one, the
# messages are partly grouped by their wrappers.

themes = ThemeModel(random_state=0).fit(column)
uncleaned = ThemeModel(cleaner=None, random_state=0).fit(column)

_, axes = plt.subplots(1, 2, figsize=(10, 4.5), sharex=True, layout="constrained")
for ax, model, title in zip(axes, [uncleaned, themes], ["cleaner=None", "The default"]):
    largest = model.themes_.nlargest(12, "size")
    ax.barh(largest["name"], largest["size"])
    ax.set(title=f"{title}: {len(model.themes_)} themes", xlabel="Messages")
    ax.invert_yaxis()

# %%
# What was removed
# ----------------
# Read the report, to check that it has nothing that the customers wrote.

themes.cleaner_.report(column).head(20)

# %%
# Every row is accounted for
# --------------------------
# The table shows the original text. A form whose message is "N/A" is not an answer,
# however long its template is.

labelled = label_documents(themes, column)
labelled["status"].value_counts()

# %%

labelled.groupby("status").head(2)[["status", "name", "text"]]
