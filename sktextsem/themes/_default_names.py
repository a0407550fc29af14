"""Names for the themes that neither their model nor the user has named."""

from dataclasses import replace

from sktextsem.themes._record import Names, Themes

N_NAMING_WORDS = 3


def with_default_names(themes: Themes) -> Themes:
    """Name every theme and parent that lacks a name, where there is one to give."""
    parents = None if themes.parents is None else with_default_names(themes.parents)
    is_named = all(theme in themes.names for theme in themes.ids.tolist())
    names = themes.names if is_named else _suggest_names(themes) | themes.names
    return replace(themes, names=names, parents=parents)


def _suggest_names(themes: Themes) -> Names:
    return {
        theme: ", ".join(words[:N_NAMING_WORDS])
        for theme, words in zip(themes.ids.tolist(), themes.words)
        if words
    }
