"""What a study's files give, before any model runs."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..datasets import Dataset, read_groups, study_stimuli
from ..datasets.check import slips
from ..datasets.lists import unmeasured
from ..datasets.norms import read_numbers, read_ratings
from ..errors import SynergyError, some
from ..languages import DEFAULT, pack
from ..languages.en.parsing import parse_weight
from ..metrics import ALONE, MATCHED
from ..phrases.phrase import Phrase
from ..profiles import in_mode
from ..storage.files import text_digest, write_json, write_parquet
from .analysis import require_contexts
from .params import Params, data_card, locate


class Inputs(NamedTuple):
    expressions: pd.DataFrame  # with the numbers that the dataset gives for each: baselines and covariates
    readings: pd.DataFrame  # each phrase as it is measured alone, as JSON, or else its problem
    stimuli: pd.DataFrame
    user_columns: pd.DataFrame  # by expression and row
    rated: pd.DataFrame
    described: dict[str, Any]  # for the manifest


def _stimuli(dataset: Dataset, params: Params) -> pd.DataFrame:
    stimuli = study_stimuli(dataset, params.controls, params.seed)
    if stimuli.empty:
        if not params.phrase_models:
            raise SynergyError("The datasets have no sentences, and the params ask for no other measure.")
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


def _covariates(dataset: Dataset, params: Params) -> dict[str, pd.Series | None]:
    """By its name in the results: each covariate that is a column, and None for each that is a measure."""
    covariates: dict[str, pd.Series | None] = {}
    for name in params.covariates:
        values = _by_phrase(dataset, name)
        if name in ALONE and values.isna().all() and params.phrase_models:
            covariates[name] = None
        elif values.isna().any():
            lacking = dataset.expressions[values.isna().to_numpy()].iloc[0]
            place = dataset.names[lacking.group]
            raise SynergyError(f"{place}: the covariate {name!r} has no number for {lacking.phrase!r}.")
        else:
            covariates[f"user_{name}" if name in ALONE else name] = values
    return covariates


def _baselines(dataset: Dataset) -> dict[str, pd.Series]:
    """Each baseline of mined datasets that this one has as a column of numbers."""
    numbers = {}
    for name in MATCHED:
        with suppress(SynergyError):  # it is then the user's own column, of another meaning
            numbers[name] = _by_phrase(dataset, name)
    return numbers


def _readings(dataset: Dataset, params: Params, language: str) -> tuple[pd.DataFrame, list[str]]:
    """Each phrase as it is measured alone, and a warning for each cause for which some cannot be."""
    problems = [unmeasured(reading, language) for reading in dataset.readings]
    table = pd.DataFrame({"reading": map(json.dumps, dataset.readings), "problem": problems})
    lost = dataset.expressions.phrase[table.problem != ""].groupby(table.problem, sort=False)
    warnings = [f"No measure of the phrase alone for {some(list(names))}: {cause}." for cause, names in lost]
    if not dataset.own and all(problems):
        raise SynergyError(warnings[0])
    return table, warnings if params.phrase_models else []


def phrases_of(readings: pd.DataFrame) -> list[Phrase | str]:
    fields = map(json.loads, readings.reading)
    return [problem or Phrase(*each) for problem, each in zip(readings.problem, fields, strict=True)]


def _judge(dataset: Dataset, group: str, params: Params) -> str | None:
    """The models that chose a mined dataset's contexts, which must not be under study."""
    judges = dict.fromkeys(filter(None, dataset.others[group].get("judge_model", [])))
    for judge in judges:
        if Path(judge).name in [Path(model.id).name for model in params.models]:
            raise SynergyError(
                f"{dataset.names[group]}: {judge} judged which uses were figurative, so it cannot be studied "
                "on them. Mine again with another --judge, or with --sense any."
            )
    return " and ".join(judges) or None


def _described(dataset: Dataset, group: str, params: Params, root: Path) -> dict[str, Any]:
    own = dataset.expressions.expression[dataset.expressions.group == group]
    left_out = dataset.left_out[dataset.left_out.group == group].drop(columns="group")
    return {
        "path": params.datasets[group],
        "sha256": text_digest(locate(root, params.datasets[group])),
        "phrases": len(own),
        "contexts": int(dataset.contexts.expression.isin(own).sum()),
        "judge": _judge(dataset, group, params),
        "left_out": left_out.to_dict("records"),
    }


def read_inputs(params: Params, root: Path) -> Inputs:
    """Read the datasets and ratings, and make every sentence that the params ask for."""
    frames = params.frames(root)
    language = frames.language if frames else params.language or DEFAULT
    sources = {group: locate(root, path) for group, path in params.datasets.items()}
    dataset = read_groups(sources, language, params.columns)
    stimuli, covariates = _stimuli(dataset, params), _covariates(dataset, params)
    numbers = {name: values for name, values in covariates.items() if values is not None}
    numbers |= _baselines(dataset)
    expressions = dataset.expressions.join(pd.DataFrame(numbers).dropna(axis=1, how="all"), on="expression")
    readings, warnings = _readings(dataset, params, language)
    warnings += [f"{params.datasets[x.group]}, row {x.row}: {x.cause}" for x in slips(dataset).itertuples()]
    rated, unmatched = [], set[str]()
    for file in params.ratings:
        table, others, notes = read_ratings(
            locate(root, file.path), file.phrase, file.columns, expressions, pack(language)
        )
        rated.append(table)
        unmatched.update(others)
        warnings += notes
    card = data_card(params, root)
    described = {
        "datasets": {group: _described(dataset, group, params, root) for group in params.datasets},
        "has_sentences": not stimuli.empty,
        "language": language or DEFAULT,
        "covariates": list(covariates),
        "data_card": card and card.read_text(),
        "ratings_unmatched": sorted(unmatched),
        "warnings": [warning.replace(f"{root}{os.sep}", "") for warning in warnings],  # they go on the site
    }
    ratings = pd.concat(rated, axis=1) if rated else pd.DataFrame()
    return Inputs(expressions, readings, stimuli, dataset.user_columns, ratings, described)


def write_inputs(inputs: Inputs, folder: Path) -> None:
    for name in Inputs._fields[:-1]:
        write_parquet(folder / f"inputs/{name}.parquet", getattr(inputs, name), index=True)
    write_json(folder / "inputs/datasets.json", inputs.described)
