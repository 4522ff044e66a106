"""The share of 1,000 random sentences of a labelled corpus in which their phrase is found, as by `sl.uses`.

Usage: python benchmarks/placement.py CORPUS [SEED]

It then prints 200 of the placed sentences, for their spans to be checked, and those that were not placed.
"""

import random
import sys

from synergy_lib.commands.uses import located
from synergy_lib.datasets.lists import read_list, read_rows
from synergy_lib.languages import pack
from synergy_lib.phrases.slots import cut

SENTENCES, SHOWN = 1000, 200

seed, columns = int(sys.argv[2]) if sys.argv[2:] else 0, {"sentence": ["sentence"]}
table = read_list(read_list(sys.argv[1], {}, columns).text.sample(SENTENCES, random_state=seed), {}, columns)
found = located(table, read_rows(table, pack(), needs_parts=False))

placed, missed = [], []
for phrase, sentence, row in zip(table.column("phrase"), table.column("sentence"), found, strict=True):
    if isinstance(row, str):
        missed.append(f"{phrase}\t{sentence}")
    else:
        placed.append(f"{phrase}\t{cut(*row[1:]).marked}")

print(f"Placed: {len(placed):,} of {SENTENCES:,}", *random.Random(seed).sample(placed, SHOWN), sep="\n")
print("Not placed:", *missed, sep="\n")
