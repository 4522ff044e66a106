datasets:
  idiom: data/dataset.tsv
  nonidiom: data/nonidioms_dataset.tsv
models:
  - gpt2
modes: [medial, full]
reductions: [geo, joint]
