# `quarto render` hands over to `synergy site`. That fills the templates in site/ from the last sweep, renders
# them as a website in a scratch folder with the settings below, and replaces _site/ once the new one is whole.
project:
  pre-render: synergy site
  render: ["!*"]

website:
  title: Idiom synergy
  search: false # It needs a server, and the site also works from a disk.
  page-navigation: true
  bread-crumbs: false
  sidebar:
    style: docked
    contents:
      - {text: Overview, href: index.qmd}
      - section: Theory
        contents: "0[1-3]_*.qmd"
      - section: Analysis
        contents:
          - 04_confound.qmd
          - controls.qmd
          - auto: "ratings.*"
          - magnitudes.qmd
      - section: Results
        contents: [05_figures.qmd, plots.qmd, tables.qmd, explorer.qmd]
      - section: Galleries
        contents: "gallery-*.qmd"
      - section: Sources
        contents: [replication.qmd, provenance.qmd]

format:
  html:
    toc: true
    toc-depth: 2
    toc-location: body
    html-math-method: mathml
    grid: {sidebar-width: 270px, body-width: 800px, margin-width: 100px}
    css: [assets/table.css, assets/explorer.css, assets/site.css]
    include-in-header:
      text: |
        <link rel="icon" href="data:,">
        <script defer src="assets/explorer.js"></script>
        <script defer src="assets/site.js"></script>
