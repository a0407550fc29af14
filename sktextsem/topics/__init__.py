"""Topic models of word counts."""

from sktextsem.topics._gsdmm import GSDMM
from sktextsem.topics._lda import CollapsedGibbsLDA

__all__ = ["GSDMM", "CollapsedGibbsLDA"]
