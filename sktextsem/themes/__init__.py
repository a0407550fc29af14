"""Named themes of a corpus, which can be edited and extended with later batches.

Start with `ThemeModel.fit` in `_theme_model.py`. It builds a `Corpus`, clusters it with
the stages of `sktextsem.cluster`, names the clusters with `sktextsem._naming`, and
stores the result as one `ThemeState`. Edits and later batches are functions from one
state to the next.
"""

from sktextsem.themes._corpus import count_fitted_terms
from sktextsem.themes._theme_model import ThemeModel

__all__ = ["ThemeModel"]
