"""What a study's files give, before any model runs."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..asking import read_frames
from ..asking.cueing import LONGEST, cues, unsuited
from ..datasets import Dataset, read_groups, study_stimuli
from ..datasets.check import slips
from ..datasets.parsing import parse_weight
from ..errors import SynergyError
from ..metrics import MATCHED
from ..profiles import in_mode
from ..storage.files import file_digest, write_json, write_parquet
from .analysis import require_contexts
from .norms import read_numbers, read_ratings
from .params import Params, data_card, locate


class Inputs(NamedTuple):
    expressions: pd.DataFrame  # with the numbers that the dataset gives for each: baselines and covariates
    stimuli: pd.DataFrame
    user_columns: pd.DataFrame  # by expression and row
    rated: pd.DataFrame
    described: dict[str, Any]  # for the manifest


def _stimuli(dataset: Dataset, params: Params) -> pd.DataFrame:
    stimuli = study_stimuli(dataset, params.controls, params.seed)
    if stimuli.empty:
        if not params.topics:
            raise SynergyError("The datasets have no sentences and the params say `topics: false`.")
        return stimuli
    for group, own in stimuli[stimuli.set == "own"].groupby("group"):
        if "medial" in params.modes and not own.medial.any():  # single phrases just go without a value
            require_contexts(own, "medial", dataset.names[group])
    stimuli = in_mode(stimuli, params.widest_mode).reset_index(drop=True)
    if params.parse_weight:
        own = stimuli[stimuli.set == "own"]
        if len(others := own[own.type != "verb-object"]):
            raise SynergyError(
                f"parse_weight needs verbs with objects, and {others.phrase.iloc[0]!r} is none."
            )
        stimuli.loc[own.index, "parse_weight"] = parse_weight(own.sentence, own.slot_start, own.slot_end)
    return stimuli


def _by_phrase(dataset: Dataset, name: str) -> pd.Series:
    """By expression, the mean of the numbers in the user's column of this name, in any letter case."""
    headers = [header for header in dataset.user_columns if header.casefold() == name.casefold()]
    if not headers:
        return pd.Series(index=dataset.expressions.expression, dtype=float)
    cells = dataset.user_columns[headers].astype(str).sum(axis=1)  # each group has one of them
    means = []
    for group, ids in dataset.expressions.groupby("group").expression:
        own = cells[cells.index.get_level_values(0).isin(ids)]
        rows = own.index.get_level_values(-1)
        values = read_numbers(own.set_axis(rows).astype(str), dataset.names[group])
        means.append(values.reindex(rows).set_axis(own.index).groupby(level=0).mean())
    return pd.concat(means).reindex(dataset.expressions.expression)


def _phrase_numbers(dataset: Dataset, covariates: list[str]) -> pd.DataFrame:
    """Each covariate, and each baseline of mined datasets that this one has as a column of numbers."""
    numbers = {name: _by_phrase(dataset, name) for name in covariates}
    for name, values in numbers.items():
        if values.isna().any():
            lacking = dataset.expressions[values.isna().to_numpy()].iloc[0]
            place = dataset.names[lacking.group]
            raise SynergyError(f"{place}: the covariate {name!r} has no number for {lacking.phrase!r}.")
    for name in MATCHED:
        with suppress(SynergyError):  # it is then the user's own column, of another meaning
            numbers[name] = _by_phrase(dataset, name)
    return pd.DataFrame(numbers).dropna(axis=1, how="all")


def _suits_frames(expressions: pd.DataFrame, params: Params, root: Path) -> list[bool]:
    """Whether each phrase can get topic measures."""
    frames = read_frames(**params.topic_files(root))
    rows = expressions.to_dict("records")
    return [len(row["phrase"]) <= LONGEST and bool(row["second"] and cues(frames, row)) for row in rows]


def read_inputs(params: Params, root: Path) -> Inputs:
    """Read the datasets and ratings, and make every sentence that the params ask for."""
    dataset = read_groups({group: locate(root, path) for group, path in params.datasets.items()})
    stimuli = _stimuli(dataset, params)
    expressions = dataset.expressions.join(_phrase_numbers(dataset, params.covariates), on="expression")
    expressions["suits_frames"] = _suits_frames(expressions, params, root)
    warnings = [f"{params.datasets[x.group]}, row {x.row}: {x.cause}" for x in slips(dataset).itertuples()]
    if params.topics and not expressions.suits_frames.all():
        warnings.insert(0, unsuited(expressions.phrase[~expressions.suits_frames].tolist()))
        if stimuli.empty and not expressions.suits_frames.any():
            raise SynergyError(warnings[0])
    rated, unmatched = pd.DataFrame(), list[str]()
    if params.ratings:
        rated, unmatched = read_ratings(locate(root, params.ratings.path), params.ratings, expressions.phrase)
    datasets = {}
    for group, path in params.datasets.items():
        own = expressions.expression[expressions.group == group]
        datasets[group] = {
            "path": path,
            "sha256": file_digest(locate(root, path)),
            "phrases": len(own),
            "contexts": int(dataset.contexts.expression.isin(own).sum()),
            "left_out": dataset.left_out[dataset.left_out.group == group]
            .drop(columns="group")
            .to_dict("records"),
        }
    card = data_card(params, root)
    described = {
        "datasets": datasets,
        "has_sentences": not stimuli.empty,
        "data_card": card and card.read_text(encoding="utf-8"),
        "ratings_unmatched": unmatched,
        "warnings": warnings,
    }
    return Inputs(expressions, stimuli, dataset.user_columns, rated, described)


def write_inputs(inputs: Inputs, folder: Path) -> None:
    for name in Inputs._fields[:-1]:
        write_parquet(folder / f"inputs/{name}.parquet", getattr(inputs, name), index=True)
    write_json(folder / "inputs/datasets.json", inputs.described)
