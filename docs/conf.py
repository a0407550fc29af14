"""Sphinx settings. Build with: sphinx-build -W docs docs/_build/html"""

import re

from docutils import nodes
from latex2mathml.converter import convert

import sktextsem

project = "sktextsem"
author = project_copyright = "The sktextsem developers"
release = version = sktextsem.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
# The last are fragments, which benchmarks.rst includes.
exclude_patterns = ["_build", "_templates", "benchmarks/*.rst"]
default_role = "literal"

# A broken link to one of our names is an error. Other libraries' names are not linked,
# so that the site builds without a network.
nitpicky = True
nitpick_ignore_regex = [("py:.*", r"(?!sktextsem\.).*")]

autodoc_typehints = "none"
numpydoc_show_class_members = False
maximum_signature_line_length = 88
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "ignore_pattern": r"quickstart\.py",
    "subsection_order": [
        f"../examples/{name}"
        for name in ("classification", "topics", "clustering", "views")
    ],
    "within_subsection_order": "FileNameSortKey",
    "backreferences_dir": "generated/backreferences",
    "doc_module": ("sktextsem",),
    "download_all_examples": False,
    "remove_config_comments": True,
    "show_signature": False,
}

html_theme = "pydata_sphinx_theme"
html_title = project
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"
html_show_sourcelink = False
html_sidebars = {page: [] for page in ("benchmarks", "contributing")}
html_theme_options = {
    "navbar_align": "left",
    "secondary_sidebar_items": ["page-toc"],
    "footer_start": ["copyright"],
    "footer_end": [],
}

_INHERITED = {"fit_predict", "fit_transform", "get_feature_names_out"}


def _skip_plumbing(app, what, name, member, skip, options):
    """Leave get_params, set_output and their kin to scikit-learn's own pages."""
    is_upstream = (getattr(member, "__module__", None) or "").startswith("sklearn.")
    return (is_upstream and name not in _INHERITED) or None


def _escape_shapes(app, what, name, member, options, lines):
    """Keep the attribute in "of shape (n_clusters_,)" from being read as a link."""
    lines[:] = [
        before + of + re.sub(r"_(?=[,) ])", r"\\_", shape)
        for before, of, shape in (line.partition("of shape") for line in lines)
    ]


def _write_formula(translator, node):
    """Write MathML, which browsers set themselves. MathJax would need a network."""
    if isinstance(node, nodes.math):
        translator.body.append(convert(node.astext()))
    else:
        for formula in node.astext().strip().split("\n\n"):
            markup = convert(formula, display="block")
            translator.body.append(f'<div class="math">{markup}</div>')
    raise nodes.SkipNode


def setup(app):
    writer = (_write_formula, None)
    app.add_html_math_renderer("mathml", writer, writer)
    app.connect("autodoc-process-docstring", _escape_shapes, priority=400)
    app.connect("autodoc-skip-member", _skip_plumbing)
