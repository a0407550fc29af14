"""A model's themes, with their words where it has any."""

from typing import Any

from sktextsem._core.pipelines import find_model
from sktextsem._core.weights import has_words, is_topic_model
from sktextsem.inspection._themes import Themes, read_themes
from sktextsem.plotting._style import check_names

N_NAMING_WORDS = 3


def themes_to_draw(
    model: Any, X: Any, feature_names: Any = None, n_words: int = N_NAMING_WORDS
) -> Themes:
    """Read themes. A picture can do without the vocabulary, where a table cannot."""
    found = find_model(model)
    if has_words(found, feature_names) or not is_topic_model(found.model):
        return read_themes(model, X, n_words=n_words, feature_names=feature_names)
    themes = read_themes(model, X, n_words=0)
    return themes._replace(words=[[] for _ in themes.ids])


def describe_themes(themes: Themes, names: Any) -> dict[Any, str]:
    """Name each theme as the user has, or else by its words."""
    ids = themes.ids.tolist()
    by_words = {id_: ", ".join(words) for id_, words in zip(ids, themes.words) if words}
    return by_words | check_names(names, ids)
