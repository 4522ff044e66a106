# Before Quarto renders, `prepare` runs the notebooks of site/ on the last sweep. It saves them in pages/ (the
# overview as index.ipynb), beside the sweep's own executed notebooks. Afterwards, `publish` copies a whole site
# from .quarto/site/, which Quarto empties, to _site/, where you may also keep files of your own.
project:
  type: website
  output-dir: .quarto/site
  pre-render: synergy site --step prepare
  post-render: synergy site --step publish
  # Without its first slash, a pattern is sought in every folder, which is slow and finds old copies.
  render: ["/index.ipynb", "/pages/*.ipynb", "/site/*.qmd"]
  # `quarto preview` watches these, and so follows an edit in site/.
  resources: ["/pages/plotly.min.js", "/pages/phrases/*", "/site/*.py", "/site/assets/site.js"]

website:
  title: Idiom synergy
  search: false # It needs a server, and the site also works from a disk.
  page-navigation: true
  bread-crumbs: false
  sidebar:
    style: docked
    # A pattern finds the pages that this sweep has. Add your own as `- site/mine.qmd`.
    contents:
      - {text: Overview, href: index.ipynb}
      - section: Method
        contents: "pages/*(0)[1-9]_*.ipynb"
      - section: Results
        contents: "pages/*(plots|tables|controls|ratings|models|magnitudes|explorer).ipynb"
      - section: Galleries
        contents: "pages/*gallery-*.ipynb"
      - section: Sources
        contents: "pages/*(replication|provenance).ipynb"

from: markdown+lists_without_preceding_blankline
filters: [site/assets/pages.lua]
bibliography: site/references.bib
link-bibliography: false
citeproc: true # also for Typst, whose own reader refuses an undated source

format:
  html:
    toc: true
    toc-depth: 2
    toc-location: body
    code-fold: true
    html-math-method: mathml
    html-table-processing: none
    grid: {sidebar-width: 270px, body-width: 800px, margin-width: 100px}
    css: site/assets/site.css
    include-in-header:
      text: |
        <link rel="icon" href="data:,">
        <script defer src="/site/assets/site.js"></script>
