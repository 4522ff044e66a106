# The report's sentence measures against model size. About 70 minutes on one core, with 8 GB of memory.
# For the public idioms, name data/prosody_stickiness_scores.csv, as params/replication.yml does.
datasets:
  idiom: data/dataset.tsv
  nonidiom: data/nonidioms_dataset.tsv
models:
  - {id: gpt2, number: 0.124}
  - {id: HuggingFaceTB/SmolLM2-1.7B, number: 1.7}
  - {id: HuggingFaceTB/SmolLM3-3B, number: 3.1}
number_name: billions of parameters
modes: [medial]
reductions: [geo, joint]
controls: false
topics: false
