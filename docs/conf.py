"""Settings for Sphinx, which `make docs` runs."""

project = "permbn"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4
# Docstrings name things in single backticks.
default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
# scikit-learn adds these to an estimator, with links into its own manual.
autodoc_default_options = {"exclude-members": "set_fit_request, set_score_request"}
