"""Choose each phrase's control among the phrases that the corpus attests."""

from ..languages.en import lexicon
from ..languages.en.types import TYPES, EnglishExpression
from ..storage.progress import batches
from . import matching
from .contexts import Sample, gist
from .pools import Pools


def candidates(kept: list[Sample], fewest: int, pools: Pools) -> list[EnglishExpression]:
    """Attested phrases, not known as idioms, whose counts so far come near those of the kept phrases."""
    census, taken = pools.census, set()
    keys = [
        (kind, words)
        for (kind, words), count in census.counts.items()
        if count >= max(2, fewest) and words[0] not in lexicon.LISTS["not_proposed"]  # "several years"
    ]
    phrases = [TYPES[kind](words, " ".join(words)) for kind, words in keys]

    def usable(i: int) -> bool:
        words = gist(phrases[i].phrase)
        if words in taken or not pools.is_free(phrases[i]):
            return False
        example = pools.example(keys[i])
        if not example or len(lexicon.verb_lemmas(example.use.verb)) > 1:  # "lay" may be counted as "lie".
            return False
        taken.add(words)
        return True

    measured = census.measures(phrases, [census.counts[key] for key in keys])
    return [phrases[i] for i in matching.shortlist(census.measured(kept), measured, usable)]


def pair(kept: list[Sample], others: list[Sample], pools: Pools, limit: float | None) -> dict[Sample, Sample]:
    """Each matched phrase's control. Pools are slow to make, so only the chosen candidates get them."""
    while True:
        others = [sample for sample in others if sample.frequency and not sample.flaw]
        chosen = matching.match(pools.census.measured(kept), pools.census.measured(others), limit)
        usable = [pools.complete(others[j]) for [j] in batches([*chosen.values()], 1, "Controls", "phrases")]
        if all(usable):
            return {kept[i]: others[j] for i, j in chosen.items()}
