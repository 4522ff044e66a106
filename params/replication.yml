# The public idiom stimuli of Socolof, O'Donnell and Wagner, which are not ours to ship. Put your copy of the
# file, from github.com/michaelasocolof/idiom_processing, into data/.
datasets:
  idiom: data/prosody_stickiness_scores.csv
  nonidiom: data/nonidioms_dataset.tsv
models:
  - gpt2
modes: [medial, full]
reductions: [geo, joint]
