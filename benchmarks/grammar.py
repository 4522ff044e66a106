"""Print 200 stimuli of mined datasets, drawn at random, for their grammar to be checked.

Usage: python benchmarks/grammar.py IDIOMS.tsv COMPOUNDS.tsv [SEED]

Each is one filler in one context: 100 in split slots and 50 in unbroken ones from the first dataset, and 50
from the second. Sentences that came from running text, not from a table, are not drawn.
"""

import random
import sys

from synergy_lib import read_dataset

draw = random.Random(int(sys.argv[3]) if sys.argv[3:] else 0)


def contexts(path: str) -> list:
    dataset = read_dataset(path)
    corpora = dataset.others["idiom"].source.str.partition(":")[0]
    return [context for context in dataset.own if corpora[context.row].endswith(".tsv")]


idioms, compounds = map(contexts, sys.argv[1:3])
split = [context for context in idioms if len(context.use.pieces) > 1]
unbroken = [context for context in idioms if len(context.use.pieces) == 1]
print(f"Contexts: {len(split):,} split, {len(unbroken):,} unbroken and {len(compounds):,} of compounds")
drawn = draw.sample(split, 100) + draw.sample(unbroken, 50) + draw.sample(compounds, 50)
for number, context in enumerate(drawn, 1):
    print(number, " … ".join(context.use.pieces), draw.choice(context.stimuli[1:]).marked, sep="\t")
