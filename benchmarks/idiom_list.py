"""Print the phrases of a labelled corpus that are spelt like a verb, an optional determiner and a noun.

Usage: python benchmarks/idiom_list.py CORPUS > idioms.txt
"""

import sys
from pathlib import Path

from synergy_lib.corpus import reading as corpus
from synergy_lib.languages.en import lexicon
from synergy_lib.languages.en.types import expression
from synergy_lib.mining import census

for phrase in sorted({sentence.phrase for sentence in corpus.sentences(Path(sys.argv[1]))}):
    found = expression(phrase)
    is_adjective = len(found.words) == 2 and lexicon.is_adjective(found.second)
    if found.type == "verb-object" and census.shapes(found) and not (found.takes_object or is_adjective):
        print(phrase)
