"""What a reader sees. Notebooks and pages share display, figures, verdicts and explorer.

`pages` fills the templates in `site/` with them, and `site` runs Quarto.
"""
