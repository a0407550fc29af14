"""Figures and interactive pages. The figures need the ``plot`` extra."""

from sktextsem.plotting._class_accuracy import ClassAccuracyDisplay
from sktextsem.plotting._components import ComponentScoresDisplay, SpectrumDisplay
from sktextsem.plotting._document_map import DocumentMap
from sktextsem.plotting._effects import EffectsDisplay
from sktextsem.plotting._exemplars import ExemplarDisplay
from sktextsem.plotting._hierarchy import HierarchyDisplay
from sktextsem.plotting._impact import ImpactDisplay
from sktextsem.plotting._ldavis import to_ldavis
from sktextsem.plotting._one_against_all import OneAgainstAllDisplay
from sktextsem.plotting._prevalence import PrevalenceDisplay
from sktextsem.plotting._projection import ProjectionDisplay
from sktextsem.plotting._proportions import TopicProportionsDisplay
from sktextsem.plotting._score_curve import ScoreCurveDisplay
from sktextsem.plotting._top_words import TopWordsDisplay
from sktextsem.plotting._topic_browser import TopicBrowser
from sktextsem.plotting._trace import TraceDisplay
from sktextsem.plotting._word_positions import WordPositionsDisplay

__all__ = [
    "ClassAccuracyDisplay",
    "ComponentScoresDisplay",
    "DocumentMap",
    "EffectsDisplay",
    "ExemplarDisplay",
    "HierarchyDisplay",
    "ImpactDisplay",
    "OneAgainstAllDisplay",
    "PrevalenceDisplay",
    "ProjectionDisplay",
    "ScoreCurveDisplay",
    "SpectrumDisplay",
    "TopWordsDisplay",
    "TopicBrowser",
    "TopicProportionsDisplay",
    "TraceDisplay",
    "WordPositionsDisplay",
    "to_ldavis",
]
