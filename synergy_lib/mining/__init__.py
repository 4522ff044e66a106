"""From a list of phrases and a corpus to a dataset."""
