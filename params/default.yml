datasets:
  idiom: data/dataset.tsv
  nonidiom: data/nonidioms_dataset.tsv
models:
  - {id: gpt2, measures: sentences}  # as in the report
  - {id: HuggingFaceTB/SmolLM2-360M, measures: phrases}  # which knows more idioms
modes: [medial, full]
reductions: [geo, joint]
