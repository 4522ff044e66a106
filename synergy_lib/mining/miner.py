"""Build a dataset from a list of phrases and a corpus."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from ..datasets import tables
from ..datasets.types import TYPES
from ..errors import SynergyError
from . import corpus, listing, output, text
from .census import Census, read
from .contexts import Sample
from .controls import candidates, pair
from .pools import Pools

MASKED_MODEL = "FacebookAI/roberta-base"
SENSES = ("figurative", "literal", "any")
_progress = partial(tqdm, disable=None, leave=False)


def _check_paths(phrases: Path, corpora: Sequence[object], outputs: list[Path]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise SynergyError("The dataset and its controls need two different files.")
    if not corpora and corpus.suffix(phrases) not in tables.SUFFIXES:
        raise SynergyError(f"Name a corpus: {phrases} is no table of phrases and their sentences.")
    for path in outputs:
        tables.check_new(path)


def _stream(files: list[tuple[Path, str]], layout: str | None) -> Iterable[corpus.Sentence]:
    each = (corpus.sentences(file, name, layout) for file, name in files)
    return _progress(chain.from_iterable(each), "Reading", unit=" sentences")


def mine(
    phrases: str | Path,
    corpora: Sequence[str | Path],
    out: str | Path,
    *,
    controls: str | Path | None = None,
    max_difference: float | None = None,
    type: str | None = None,
    layout: str | None = None,
    sense: str = "figurative",
    contexts: int = 10,
    min_contexts: int = 1,
    pool: int = 10,
    max_words: int = 40,
    seed: int = 0,
    masked_model: str | None = MASKED_MODEL,
) -> str:
    """Write a dataset to `out`, matched controls to `controls` and a log beside `out`. Return a summary.

    Each phrase gets up to `contexts` sentences of at most `max_words` words, and `pool` alternatives of
    each kind. One with fewer than `min_contexts` is left out. With no corpus, the list is its own.
    """
    options = [("sense", sense, SENSES), ("type", type, TYPES), ("layout", layout, text.LAYOUTS)]
    for name, value, allowed in options:
        if value is not None and value not in allowed:
            raise SynergyError(f"The {name} must be one of {', '.join(allowed)}, not {value!r}.")
    if min(pool, max_words) < 1 or not 1 <= min_contexts <= contexts:
        raise SynergyError(
            "contexts, min_contexts, pool and max_words must be positive, and min_contexts ≤ contexts."
        )
    if max_difference is not None and not (controls and max_difference > 0):
        raise SynergyError("--max-difference must be positive, and needs --controls.")
    _check_paths(Path(phrases), corpora, [Path(path) for path in (out, controls) if path])

    files = corpus.files(corpora or [phrases])
    for file, name in files:  # A bad last file should not fail after an hour on the first.
        next(corpus.sentences(file, name, layout), None)
    sample_of = partial(Sample, size=contexts, fewest=min_contexts, max_words=max_words, seed=seed)
    listed, refused = listing.read_list(Path(phrases), type)
    readings = {name: [sample_of(each, sense) for each in found] for name, found in listed.items()}
    every_reading = list(chain.from_iterable(readings.values()))
    census = Census(every_reading, everything=bool(controls))
    read(_stream(files, layout), every_reading, census, max_words)

    samples = [listing.settled(name, each) for name, each in readings.items()]
    pools = Pools(census, census.idiomatic(readings), pool, masked_model)
    kept = [sample for sample in _progress(samples, "Pools") if pools.complete(sample)]
    pairs = {}
    if controls and kept:
        others = [sample_of(each, "literal") for each in candidates(kept, min_contexts, pools)]
        read(_stream(files, layout), others, None, max_words)
        pairs = pair(kept, others, pools, max_difference)
    if max_difference:
        for sample in set(kept) - set(pairs):
            sample.flaw = "no control close enough"
    return output.write(samples, refused, pairs, census, Path(out), controls)
