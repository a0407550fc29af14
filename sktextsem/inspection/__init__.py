"""Tables of the words and documents behind a fitted model.

The functions that are imported here but not listed in ``__all__`` are internal. They
give `plotting` the data behind these tables.
"""

from sktextsem.inspection._corpus import corpus_statistics, word_positions
from sktextsem.inspection._documents import (
    label_documents,
    make_summary_table,
    make_top_documents_table,
    summarize,
    top_documents,
)
from sktextsem.inspection._effects import make_effects_table, topic_effects
from sktextsem.inspection._impact import (
    make_impact_table,
    tabulate_impact,
    topic_impact,
)
from sktextsem.inspection._matching import match_topics
from sktextsem.inspection._passages import label_passages, locate_passages, top_passages
from sktextsem.inspection._prevalence import (
    fit_prevalence_curves,
    make_prevalence_table,
    topic_prevalence,
)
from sktextsem.inspection._quotations import Quotations
from sktextsem.inspection._ratings import check_ratings
from sktextsem.inspection._stability import topic_stability
from sktextsem.inspection._tcre import TCREExplainer
from sktextsem.inspection._tones import TONE_CLASSES, classify_tones, score_tones
from sktextsem.inspection._words import outlier_words, rank_words, top_words
from sktextsem.inspection._words_by_group import top_words_by_group

__all__ = [
    "TCREExplainer",
    "corpus_statistics",
    "label_documents",
    "label_passages",
    "match_topics",
    "outlier_words",
    "summarize",
    "top_documents",
    "top_passages",
    "top_words",
    "top_words_by_group",
    "topic_effects",
    "topic_impact",
    "topic_prevalence",
    "topic_stability",
    "word_positions",
]
