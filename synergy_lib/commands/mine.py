"""`synergy mine`: a dataset from a list of phrases and a corpus."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from ..corpus import reading as corpus
from ..corpus.columns import Layout
from ..datasets.lists import read_list
from ..errors import SynergyError
from ..languages import other_than, pack
from ..measures.judge import Judge
from ..mining import listing, output
from ..mining.candidates import candidates, pair
from ..mining.census import Census, read
from ..mining.contexts import Sample
from ..mining.pools import Pools
from ..storage import tables
from ..storage.output import check_new
from ..storage.progress import bar, batches
from .options import FLAT, Out

MASKED_MODEL = "FacebookAI/roberta-base"


def _check_paths(phrases: Path, corpora: Sequence[object], outputs: list[Path]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise SynergyError("The dataset and its controls need two different files.")
    if not corpora and not tables.is_table(phrases):
        raise SynergyError(f"Name a corpus: {phrases} is no table of phrases and their sentences.")
    for path in outputs:
        check_new(path)


def _stream(files: list[tuple[Path, str]], layout: Layout) -> Iterator[corpus.Sentence]:
    with bar("Reading", unit="sentences") as progress:
        for sentence in chain.from_iterable(corpus.sentences(file, name, layout) for file, name in files):
            progress.update()
            yield sentence


def mine(
    phrases: Path,
    corpora: Sequence[Path] = (),
    /,
    *,
    out: Out,
    controls: Path | None = None,
    max_difference: float | None = None,
    type: Literal["verb-object", "compound", "particle-verb", "as-typed"] | None = None,
    sense: Literal["figurative", "literal", "any"] = "figurative",
    contexts: int = 10,
    min_contexts: int = 1,
    pool: int = 10,
    max_words: int = 40,
    seed: int = 0,
    masked_model: str = MASKED_MODEL,
    judge: Path | None = None,
    phrase: str | None = None,
    layout: Annotated[Layout | None, FLAT] = None,
) -> str:
    """Build a dataset from a list of English phrases and a corpus.

    Args:
        phrases: One to a line, or a table with a column of phrases.
        corpora: Text, CoNLL-U, a table or .jsonl; gzipped, or a folder. By default, the list's own sentences.
        out: The dataset to write. A log goes beside it.
        controls: Also write a dataset with a matched control for each phrase.
        max_difference: Drop the worst matches until each standardised difference is below this.
        type: Of each phrase that has none in a column. By default it is worked out.
        sense: Which uses to keep, by the corpus's labels or else by the judge.
        contexts: The most contexts for a phrase.
        min_contexts: Leave out a phrase with fewer.
        pool: Alternatives in each pool.
        max_words: Skip longer sentences.
        seed: For drawing contexts.
        masked_model: Tops up pools. '' turns it off.
        judge: A readout from `synergy learn`, in place of the shipped judge of uses.
        phrase: The list's column, by header or number.
    """
    layout = layout or Layout()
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
    table, judged = read_list(Path(phrases), {"phrase": phrase}), Judge(readout=judge)
    if other := other_than(pack(), table.column("phrase")):
        raise SynergyError(f"Mining is for English, and {phrases} looks like a list in {other!r}.")
    listed, refused = listing.readings_of(table, type)
    readings = {
        name: [sample_of(each, sense, judge=judged.uses) for each in found] for name, found in listed.items()
    }
    every_reading = list(chain.from_iterable(readings.values()))
    census = Census(every_reading, everything=bool(controls))
    read(_stream(files, layout), every_reading, census, max_words)

    samples = [listing.settled(name, each) for name, each in readings.items()]
    pools = Pools(census, census.idiomatic(readings), pool, masked_model)
    kept = [sample for [sample] in batches(samples, 1, "Pools", "phrases") if pools.complete(sample)]
    pairs = {}
    if controls and kept:
        others = [sample_of(each, "literal") for each in candidates(kept, min_contexts, pools)]
        read(_stream(files, layout), others, None, max_words)
        pairs = pair(kept, others, pools, max_difference)
    if max_difference:
        for sample in set(kept) - set(pairs):
            sample.flaw = "no control close enough"
    return output.write(samples, refused, pairs, census, Path(out), controls, judged.model)
