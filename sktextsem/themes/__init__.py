"""Named themes, and what any model says of themes in one form for tables and pages."""

from sktextsem.themes._theme_model import ThemeModel

__all__ = ["ThemeModel"]
