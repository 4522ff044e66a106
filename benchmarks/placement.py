"""The share of a labelled corpus's sentences that mining can place, for 100 verb idioms drawn at random.

Usage: python benchmarks/placement.py CORPUS [SEED]

It then prints 200 of the placed sentences, drawn at random, for their spans to be checked.
"""

import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

from synergy_lib.corpus import reading as corpus
from synergy_lib.languages.en.types import expression
from synergy_lib.mining import census
from synergy_lib.mining.contexts import Sample

MAX_WORDS = 40

draw, uses = random.Random(int(sys.argv[2]) if sys.argv[2:] else 0), defaultdict(dict)
for sentence in corpus.sentences(Path(sys.argv[1])):
    if len(sentence.text.split()) <= MAX_WORDS:
        uses[sentence.phrase][sentence.text] = sentence
phrases = (expression(name, None, list(uses[name])) for name in draw.sample(sorted(uses), len(uses)))
verbal = (phrase for phrase in phrases if phrase.type in ("verb-object", "particle-verb"))

total, placed, causes, rows = Counter(), Counter(), Counter(), []
for _, phrase in zip(range(100), verbal, strict=False):
    sentences = list(uses[phrase.phrase].values())
    sample = Sample(phrase, "any", len(sentences), MAX_WORDS, 0)
    census.read(sentences, [sample], None, MAX_WORDS)
    sample.draw()
    sources = {source for _, source in sample.rows["target"]}
    total.update(sentence.usage for sentence in sentences)
    placed.update(sentence.usage for sentence in sentences if sentence.source in sources)
    causes.update(
        sample.skipped, **{"not spelt like it": len(sentences) - len(sources) - sample.skipped.total()}
    )
    rows += [(phrase.phrase, use) for use, _ in sample.rows["target"]]

for usage in total:
    print(f"{usage}: {placed[usage]:,} of {total[usage]:,} placed ({placed[usage] / total[usage]:.1%})")
split = sum(len(use.pieces) > 1 for _, use in rows)
print(f"all: {len(rows):,} of {total.total():,} ({len(rows) / total.total():.1%}), {split:,} in pieces")
print(*(f"{n:6}  {cause}" for cause, n in causes.most_common()), sep="\n")
print(*(f"{name}\t{use.marked}" for name, use in draw.sample(rows, 200)), sep="\n")
