"""From a phrase list and a corpus to a dataset, in this order: corpus, uses, pools, miner."""
