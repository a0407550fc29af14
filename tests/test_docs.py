"""Omissions that a build of the site would not notice."""

from importlib import import_module
from pathlib import Path

import sktextsem

DOCS = Path(__file__).parent.parent / "docs"


def test_the_api_page_lists_every_public_name():
    listed = set((DOCS / "api.rst").read_text(encoding="utf-8").split())
    for subpackage in sktextsem._SUBPACKAGES:
        assert set(import_module(f"sktextsem.{subpackage}").__all__) <= listed


def test_every_fragment_is_included_in_a_page():
    pages = [*DOCS.glob("*.rst"), *DOCS.glob("guide/*.rst")]
    included = {
        Path(line.split()[-1]).name
        for page in pages
        for line in page.read_text(encoding="utf-8").splitlines()
        if line.startswith(".. include::")
    }
    fragments = DOCS.glob("benchmarks/*.rst")
    assert {fragment.name for fragment in fragments} <= included
