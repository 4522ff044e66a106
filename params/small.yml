datasets:
  idiom: data/dataset.tsv
  nonidiom: data/nonidioms_dataset.tsv
models:
  - gpt2
  - distilbert/distilgpt2
  - EleutherAI/pythia-160m
  - HuggingFaceTB/SmolLM2-135M
  - HuggingFaceTB/SmolLM2-360M
modes: [medial, full]
reductions: [geo, joint]
