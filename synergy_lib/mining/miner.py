"""Build a dataset from a list of phrases and a corpus."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from ..datasets import english, read_phrases, tables
from ..datasets.reading import CONDITIONS, POOLS
from ..datasets.slots import Unplaced
from ..datasets.types import MAX_WORDS, TYPES, Expression, expression
from ..errors import SynergyError
from . import corpus, matching, output, text
from .census import Census, read
from .contexts import NO_FIT, Sample, gist
from .pools import Pools

MASKED_MODEL = "FacebookAI/roberta-base"
SENSES = ("figurative", "literal", "any")
_progress = partial(tqdm, disable=None, leave=False)


def _readings(name: str, type: str | None) -> list[Expression]:
    """What a phrase may be, the likeliest first. Only sentences can tell "mark time" from "think tank"."""
    guess = expression(name, type)
    if len(guess.words) < 2:
        raise Unplaced("not a phrase of two words or more")
    if type or guess.type == "particle-verb" or len(guess.words) > MAX_WORDS:
        return [guess]
    first, others = guess.words[0].lower(), []
    if len(guess.words) == 2 and first not in english.FUNCTION_WORDS | english.LISTS["no_modifier"]:
        others.append("compound")
    if english.verb_lemmas(first):
        others.append("verb-object")
    return list(dict.fromkeys([guess, *(expression(name, other) for other in others)]))


def _listed(path: Path, type: str | None) -> tuple[dict[str, list[Expression]], dict[str, str]]:
    """The readings of each phrase on the list, and the cause for each that cannot be mined."""
    listed, refused, first = {}, {}, dict[Expression, str]()
    for name, declared in read_phrases(path).items():
        try:
            readings = _readings(name, declared or type)
            if first.setdefault(readings[0], name) != name:
                raise Unplaced("the same as an earlier phrase")
            listed[name] = readings
        except Unplaced as cause:
            refused[name] = str(cause)
    return listed, refused


def _settled(name: str, samples: list[Sample], fewest: int) -> Sample:
    """The sample of the reading that the sentences bear out. Another, if the parser refuses them all."""
    sentences = sorted({sentence.text for sample in samples for sentence in sample.held.values()})
    shown = expression(name, None, sentences) if len(samples) > 1 else None
    likeliest = max(samples, key=lambda sample: (sample.expression == shown, bool(sample.held)))
    for sample in dict.fromkeys([likeliest, *samples]):
        sample.draw(fewest)
        if sample.rows["target"]:
            return sample
    return likeliest


def _complete(sample: Sample, fewest: int, pools: Pools) -> bool:
    """Give a sample its contexts and pools, or else its flaw. Return whether it can be used."""
    sample.draw(fewest)
    for role in POOLS:
        while not (sample.flaw or sample.rows.get(role)):
            sample.rows[role], refused = pools.pool(sample, role)
            if refused and not sample.rows[role]:  # One odd sentence should not cost the whole phrase.
                del sample.rows["target"][refused.most_common(1)[0][0]]
                sample.skipped[NO_FIT] += 1
                sample.draw(fewest)
            elif not sample.rows[role]:
                sample.flaw = f"no alternative for the {CONDITIONS[role]} pool"
    return not sample.flaw


def _measured(samples: Sequence[Sample], census: Census) -> pd.DataFrame:
    return census.measures(
        [sample.expression for sample in samples], [sample.frequency for sample in samples]
    )


def _candidates(kept: list[Sample], fewest: int, pools: Pools) -> list[Expression]:
    """Attested phrases, not known as idioms, whose counts so far come near those of the kept phrases."""
    common = ((key, n) for key, n in pools.census.counts.items() if n >= max(2, fewest))
    counts = {key: n for key, n in common if key[1][0] not in english.LISTS["not_proposed"]}
    keys, phrases = list(counts), [TYPES[kind](words, " ".join(words)) for kind, words in counts]
    taken: set[tuple[str, ...]] = set()

    def usable(i: int) -> bool:
        words = gist(phrases[i].phrase)
        example = words not in taken and pools.is_free(phrases[i]) and pools.example(keys[i])
        if not example or len(english.verb_lemmas(example.use.verb)) > 1:  # "lay" may be counted as "lie".
            return False
        taken.add(words)
        return True

    measured = pools.census.measures(phrases, list(counts.values()))
    return [phrases[i] for i in matching.shortlist(_measured(kept, pools.census), measured, usable)]


def _pairs(
    kept: list[Sample], candidates: list[Sample], fewest: int, pools: Pools, limit: float | None
) -> dict[Sample, Sample]:
    """Each matched phrase's control. Pools are slow to make, so only the chosen candidates get them."""
    while True:
        candidates = [sample for sample in candidates if sample.frequency and not sample.flaw]
        chosen = matching.match(_measured(kept, pools.census), _measured(candidates, pools.census), limit)
        usable = [_complete(candidates[j], fewest, pools) for j in _progress(chosen.values(), "Controls")]
        if all(usable):
            return {kept[i]: candidates[j] for i, j in chosen.items()}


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
    if controls and Path(controls).resolve() == Path(out).resolve():
        raise SynergyError("The dataset and its controls need two different files.")
    if not corpora and corpus.suffix(Path(phrases)) not in tables.SUFFIXES:
        raise SynergyError(f"Name a corpus: {phrases} is no table of phrases and their sentences.")
    for path in [out, controls] if controls else [out]:
        tables.check_new(Path(path))
    files = corpus.files(corpora or [phrases])
    for file, name in files:  # A bad last file should not fail after an hour on the first.
        next(corpus.sentences(file, name, layout), None)

    def stream() -> Iterator[corpus.Sentence]:
        each = (corpus.sentences(file, name, layout) for file, name in files)
        return iter(_progress(chain.from_iterable(each), "Reading", unit=" sentences"))

    listed, refused = _listed(Path(phrases), type)
    readings = {
        name: [Sample(each, sense, contexts, max_words, seed) for each in found]
        for name, found in listed.items()
    }
    census = Census([*chain.from_iterable(readings.values())], everything=bool(controls))
    read(stream(), chain.from_iterable(readings.values()), census, max_words)
    samples = [_settled(name, each, min_contexts) for name, each in readings.items()]
    pools = Pools(census, census.idiomatic(readings), pool, masked_model)
    kept = [sample for sample in _progress(samples, "Pools") if _complete(sample, min_contexts, pools)]

    pairs = {}
    if controls and kept:
        shortlist = _candidates(kept, min_contexts, pools)
        candidates = [Sample(each, "literal", contexts, max_words, seed) for each in shortlist]
        read(stream(), candidates, None, max_words)
        pairs = _pairs(kept, candidates, min_contexts, pools, max_difference)
        for sample in set(kept) - set(pairs) if max_difference else ():
            sample.flaw = "no control close enough"
            kept.remove(sample)

    report = [f"Read {census.n_words:,} words.", output.write_log(samples, refused, pairs, Path(out))]
    if not kept:
        raise SynergyError("\n".join([*report, f"No usable phrase was found, so {out} was not written."]))
    report.append(output.write_dataset(kept, _measured(kept, census), Path(out)))
    if controls and not pairs:
        raise SynergyError("\n".join([*report, f"No control was found, so {controls} was not written."]))
    if controls:
        chosen = list(pairs.values())
        measured = _measured(chosen, census).assign(matches=[sample.expression.phrase for sample in pairs])
        report.append(output.write_dataset(chosen, measured, Path(controls)))
        report.append(matching.report(_measured(kept, census), measured))
    return "\n".join(report)
