"""What mining writes: a dataset, a log with a line for each phrase, and a summary of that log."""

from collections import Counter
from itertools import count
from pathlib import Path

import pandas as pd

from ..datasets.reading import CONDITIONS
from ..errors import SynergyError
from ..storage.files import write_text
from ..storage.output import write_table
from . import matching
from .census import Census
from .contexts import Sample


def _write_dataset(samples: list[Sample], measured: pd.DataFrame, path: Path, judge: str = "") -> str:
    """Write the samples' rows, with their measures beside their contexts. Say what was written."""
    rows = []
    for sample, measures in zip(samples, measured.round(4).to_dict("records"), strict=True):
        phrase = {"phrase": sample.expression.phrase, "type": sample.expression.type}
        if sample.is_judged:
            measures["judge_model"] = judge
        for role, uses in sample.rows.items():
            for use, source in uses:
                row = phrase | {"condition": CONDITIONS[role], "sentence": use.marked, "form": use.form}
                rows.append(row | {"source": source} | (measures if role == "target" else {}))
    notes = write_table(pd.DataFrame(rows).convert_dtypes(), path)
    types = ", ".join(f"{n} {name}" for name, n in measured.type.value_counts().items())
    contexts = sum(len(sample.rows["target"]) for sample in samples)
    if judged := sum(sample.is_judged for sample in samples):
        notes.append(
            f"The corpus has no labels for {judged} of them, so a readout of {judge} judged their uses."
        )
    return "\n".join([f"Wrote {path}: {len(samples)} phrases ({types}) in {contexts:,} contexts.", *notes])


def _line(sample: Sample) -> str:
    found = [sample.expression.type, f"frequency {sample.frequency}"]
    found += [f"{len(uses)} {CONDITIONS[role]} rows" for role, uses in sample.rows.items()]
    found += [f"skipped {n} {cause}" for cause, n in sample.skipped.most_common()]
    verdict = f"LEFT OUT, {sample.flaw}" if sample.flaw else "kept"
    return f"{sample.expression.phrase}: {verdict} ({'; '.join(found)})"


def _write_log(samples: list[Sample], refused: dict[str, str], pairs: dict[Sample, Sample], out: Path) -> str:
    """Write the log beside `out`, under the first name that is free. Return the counts by cause."""
    names = (out.with_suffix(f".{n}.log" if n > 1 else ".log") for n in count(1))
    log = next(name for name in names if not name.exists())
    lines = [f"{name}: LEFT OUT, {cause}" for name, cause in refused.items()] + [*map(_line, samples)]
    lines += [
        f"Control for {sample.expression.phrase}: {_line(control)}" for sample, control in pairs.items()
    ]
    write_text(log, "".join(f"{line}\n" for line in lines))

    flaws = Counter(sample.flaw for sample in samples if sample.flaw) + Counter(refused.values())
    skipped = sum((sample.skipped for sample in samples), Counter[str]())
    summary = []
    for heading, causes in {"Phrases left out:": flaws, "Sentences skipped:": skipped}.items():
        if causes:
            summary += [heading, *(f"{n:9,}  {cause}" for cause, n in causes.most_common())]
    return "\n".join([*summary, f"{log} has a line for each phrase."])


def write(
    samples: list[Sample],
    refused: dict[str, str],
    pairs: dict[Sample, Sample],
    census: Census,
    out: Path,
    controls: str | Path | None,
    judge: str,
) -> str:
    """Write the log, the dataset and any controls, and return the summary."""
    report = [f"Read {census.n_words:,} words.", _write_log(samples, refused, pairs, out)]
    kept = [sample for sample in samples if not sample.flaw]
    if not kept:
        raise SynergyError("\n".join([*report, f"No usable phrase was found, so {out} was not written."]))
    report.append(_write_dataset(kept, census.measured(kept), out, judge))
    if controls:
        if not pairs:
            raise SynergyError("\n".join([*report, f"No control was found, so {controls} was not written."]))
        chosen = list(pairs.values())
        measured = census.measured(chosen).assign(matches=[sample.expression.phrase for sample in pairs])
        report.append(_write_dataset(chosen, measured, Path(controls)))
        report.append(matching.report(census.measured(kept), measured))
    return "\n".join(report)
