"""Print the phrases of a labelled corpus that are spelt like a verb, an optional determiner and a noun.

Usage: python benchmarks/idiom_list.py CORPUS > idioms.txt
"""

import sys
from pathlib import Path

from synergy_lib.datasets import english
from synergy_lib.mining import corpus, uses

for phrase in sorted({sentence.phrase for sentence in corpus.sentences(Path(sys.argv[1]))}):
    pattern = uses.pattern_of(phrase)
    shaped = pattern and pattern.middle in [(), ("the",), ("a",), (uses.OWNER,)]
    if shaped and phrase.split()[0] == pattern.verb and english.is_noun(pattern.noun):
        print(phrase)
