"""The sentences of the files that users bring: running text, CoNLL-U, and tables of sentences or words."""
