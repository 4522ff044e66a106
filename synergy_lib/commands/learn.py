"""`synergy learn`: the user's ratings, labels or marked sentences become a readout."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..corpus.reading import LABELS, sense
from ..datasets import norms
from ..datasets.lists import PHRASE, read_rows
from ..datasets.reading import MAX_SENTENCE
from ..errors import Ambiguous, LeftOutWarning, SynergyError, some
from ..languages import Language, pack
from ..measures import MEASURES, fitting
from ..measures.estimates import Estimates
from ..measures.frames import read_frames
from ..measures.judge import encoder_for
from ..measures.opacity import Opacity
from ..measures.readout import Readout, Score
from ..measures.record import SHOWN, Setup, measured
from ..measures.setup import Model, scorer_for
from ..measures.surprisal import Surprisal
from ..phrases.phrase import Phrase
from ..phrases.slots import WORD, Unplaced, unmark
from ..scoring import Scorer
from ..storage import output, tables
from ..storage.tables import Column, Source, Table
from .options import Out
from .rate import count_problems, readings
from .uses import located

YES = {"1", "yes", "y", "true", "idiom", "idiomatic", "figurative"}
BY_PHRASE = "To learn ratings, name the phrases' column with --phrase, and theirs with --column."
STRAY = 5  # times the range of the middle 80% of values
BASELINE_PHRASES = 200  # opacity takes several times as long as the fit


def _label(cell: object) -> str:
    """A column with gaps has 1.0 for 1."""
    return sense(str(cell)).removesuffix(".0")


def _values(table: Table, positive: object) -> pd.Series:
    """The column's numbers by row. Two labels become 1 and 0."""
    cells, header = norms.given(table.column("value")), table.headers["value"]
    if positive is None and (cells.empty or cells.str.contains(r"\d").any()):
        return norms.read_numbers(cells, table.name)
    labels = sorted(set(cells.map(_label)))
    chosen = (YES if positive is None else {_label(positive)}).intersection(labels)
    is_clear = len(labels) == 1 or (len(labels) == 2 and len(chosen) == 1)
    if not (is_clear if positive is None else chosen):
        readings = {f"The probability of {label!r}": ["--positive", label] for label in labels[:5]}
        raise Ambiguous(f"{table.name}: {header!r} has the labels {some(labels)}.", readings)
    return cells.map(_label).isin(chosen).astype(float)


def _warn_of_strays(table: Table, values: pd.Series) -> None:
    """One total, or one code such as -99, would outweigh all the ratings."""
    low, high = values.quantile([0.1, 0.9])
    strays = values[~values.between(low - STRAY * (high - low), high + STRAY * (high - low))]
    if low < high and len(strays):
        first = f"{table.name}, row {strays.index[0]}: {strays.iloc[0]:g}"
        cause = f"is far from most values, which are {low:g} to {high:g} (rows like it: {len(strays):,})."
        warnings.warn(f"{first} {cause} Delete any total, or code for a missing value.", stacklevel=4)


def _baselines(
    phrases: list[Phrase], values: np.ndarray, unseen: np.ndarray, setup: Setup
) -> Iterator[Score]:
    """Surprisal and opacity, each turned the way that suits it, on a sample that spans the values."""
    rows = np.argsort(values, kind="stable")[:: -(-len(values) // BASELINE_PHRASES)]
    if len(rows) < len(values):
        yield fitting.score(" on the baselines’ sample", unseen[rows], values[rows], len(rows) / 2)
    table = measured([phrases[i] for i in rows], setup, [Surprisal, Opacity])
    for key, name in [("phrase_surprisal", "surprisal"), ("opacity", "opacity")]:
        own, truth = table[key].dropna().to_numpy(), values[rows][table[key].notna()]
        if len(own) >= fitting.FEWEST and len(set(truth)) > 1:
            ways = {f" of {name} alone": own, f" of {name} alone, reversed": -own}
            yield max((fitting.score(*way, truth) for way in ways.items()), key=lambda each: each.value)


def _of_phrases(
    table: Table, values: pd.Series, name: str, model: Model, language: str | None, baselines: bool
) -> Readout:
    with suppress(SynergyError):  # The rows that lack a phrase are then left out.
        names = norms.filled_down(table.column("phrase"), values.index, table.name)
        table.text.loc[names.index, table.headers["phrase"]] = names
    read, code = readings(table, language, needs_parts=False)
    rows = pd.DataFrame({"phrase": pd.Series(read, table.text.index, object), "value": values})
    rows["phrase"] = rows.phrase.mask(rows.value.isna(), f"{table.headers['value']!r} has no value")
    is_usable = rows.phrase.map(lambda each: isinstance(each, Phrase)).astype(bool)
    count_problems(table, rows.phrase[~is_usable], "were left out")
    rows = rows[is_usable].assign(scored=[each.scored for each in rows.phrase[is_usable]])
    _warn_of_strays(table, rows.value)
    # One row a phrase, however it is spelt, so that no fold can split it.
    by_phrase = rows.groupby(rows.scored.map(pack(code).key))
    if merged := [" = ".join(own) for own in by_phrase.scored.unique() if len(own) > 1]:
        warnings.warn(f"{table.name}: each of these counts as one phrase: {some(merged)}.", stacklevel=3)
    phrases, means = by_phrase.phrase.first().tolist(), by_phrase.value.mean().to_numpy()
    truth = means == 1 if set(means) == {0, 1} else means
    fitting.require_enough(truth, name)
    scorer = scorer_for(model, code)
    readout = fitting.of_phrases(phrases, truth, scorer, name)
    if baselines:
        setup = Setup(scorer, read_frames(language=code))
        beside = _baselines(phrases, truth, readout.unseen, setup)
        return readout.with_facts(scores=[*readout.facts.scores, *beside])
    return readout


def _marked(sentence: str, label: float, language: Language) -> list[fitting.Use] | str:
    """The uses in a row that names no phrase: one for each pair of brackets."""
    try:
        text, spans = unmark(sentence)
    except Unplaced as cause:
        return str(cause)
    uses = [fitting.Use(text, [span], label == 1, language.key(text[slice(*span)])) for span in spans]
    return uses or [fitting.Use(text)]


def _uses(table: Table, values: pd.Series | None, language: Language) -> list[fitting.Use]:
    """Without `values`, whatever is marked is figurative."""
    if values is not None and not set(values) <= {0, 1}:
        raise SynergyError(f"{table.name}: a use is 1 or 0, and has no rating. {BY_PHRASE}")
    found = located(table, read_rows(table, language, needs_parts=False))
    rows: dict[int, list[fitting.Use] | str] = {}
    for (row, phrase), sentence, use in zip(
        table.column("phrase").items(), table.column("sentence"), found, strict=True
    ):
        label = 1 if values is None else values.get(row)
        if not WORD.search(sentence) or len(sentence) > MAX_SENTENCE:
            rows[row] = f"the sentence must have a word, and at most {MAX_SENTENCE:,} characters"
        elif label is None and (phrase or "[" in sentence):
            rows[row] = "it has no label"
        elif phrase and isinstance(use, str):
            rows[row] = use
        elif not isinstance(use, str):
            rows[row] = [fitting.Use(use[1], use[2], label == 1, language.key(use[0].scored))]
        elif values is not None and label and "[" not in sentence:
            rows[row] = "it is figurative, but neither a phrase nor brackets say where"
        else:
            rows[row] = _marked(sentence, label or 0, language)
    count_problems(
        table, pd.Series({row: x for row, x in rows.items() if isinstance(x, str)}), "were left out"
    )
    return [use for own in rows.values() if not isinstance(own, str) for use in own]


def _is_of_uses(table: Table, values: pd.Series | None) -> bool:
    if "sentence" not in table.headers:
        return False
    labels = set(norms.given(table.column("value")).map(sense))
    if values is None or "phrase" not in table.headers or labels <= {"figurative", "literal"}:
        return True
    sentences = table.column("sentence").groupby(table.column("phrase")).nunique()
    if values.nunique() == 2 and (sentences > 1).any():
        readings = {"They are of each phrase": ["--of", "phrases"], "They are of each use": ["--of", "uses"]}
        raise Ambiguous(f"{table.name} has labels, and several sentences for a phrase.", readings)
    return False


def learn(
    table: Source,
    column: Column | None = None,
    model: Model = None,
    language: str | None = None,
    *,
    name: str | None = None,
    positive: str | float | None = None,
    of: Literal["phrases", "uses"] | None = None,
    phrase: Column | None = None,
    sentence: Column | None = None,
    baselines: bool = True,
    afresh: bool = False,
) -> Readout:
    """A readout of one `column` of a table or file, with its cross-validated `accuracy` and `.save(path)`.

    Ratings or labels of phrases give one for `rate`, and marked sentences one for `find`.
    The other arguments are those of `synergy learn`.
    """
    given = _read(table, {"sentence": sentence, "phrase": phrase, "value": column})
    values = _values(given, positive) if "value" in given.headers else None
    for note in norms.dont_knows(given, "value"):
        warnings.warn(note, LeftOutWarning, stacklevel=2)
    if of == "uses" or (of is None and _is_of_uses(given, values)):
        if _label(positive) == "literal":
            raise SynergyError("For uses, --positive names the figurative ones.")
        encoder = encoder_for(model.model if isinstance(model, Scorer) else model, language)
        return fitting.of_words(_uses(given, values, pack(language)), encoder, pack(language).code, afresh)
    if values is None or "phrase" not in given.headers:
        raise SynergyError(f"{given.name} has the columns {some(list(given.text))}. {BY_PHRASE}")
    name = name or given.headers["value"]
    if name in (*SHOWN, "problem", "seen", *(k for m in MEASURES if m is not Estimates for k in m.names())):
        name = f"user_{name}"
    return _of_phrases(given, values, name, model, language, baselines)


def _read(source: Source, named: dict[str, Column | None]) -> Table:
    if not isinstance(source, str | Path | pd.DataFrame):
        raise SynergyError(f"Give a DataFrame or a file to learn from, and not a {type(source).__name__}.")
    columns: dict[str, Any] = {"sentence": ["sentence"], "phrase": PHRASE, "value": LABELS["usage"]}
    columns |= {key: [header] for key, header in named.items() if header is not None}
    optional = [key for key, header in named.items() if header is None]
    if named["value"] is not None:
        try:  # A title above the header has a column 1 too, so the phrases' column is asked for first.
            return tables.read_table(source, columns, set(optional) - {"phrase"})
        except tables.MissingColumn:
            return tables.read_table(source, columns, optional)
    try:
        return tables.read_list(source, columns, ["phrase", "value"])
    except tables.MissingColumn as error:
        raise SynergyError(f"{error} To learn ratings or labels, name their column with --column.") from None


def command(
    table: Path,
    /,
    *,
    out: Out,
    column: str | None = None,
    model: str | None = None,
    language: str | None = None,
    name: str | None = None,
    positive: str | None = None,
    of: Literal["phrases", "uses"] | None = None,
    phrase: str | None = None,
    sentence: str | None = None,
    baselines: bool = True,
    afresh: bool = False,
    credit: str = "",
) -> str:
    """
    Args:
        table: Phrases with ratings or labels, or sentences in which [brackets] or a column mark the idioms.
        out: The readout's new file.
        column: The ratings or labels, by header or number.
        model: A Hugging Face id or a folder. The default is that of `rate`, or for sentences that of `find`.
        language: An ISO 639-1 code. The default is en.
        name: Of the column that `rate` will give. By default, the header of --column.
        positive: The label whose probability is wanted.
        of: What the labels belong to, if that could be either.
        phrase: The column of phrases, by header or number.
        sentence: The same for sentences.
        baselines: Whether surprisal and opacity are scored beside a readout of phrases.
        afresh: Fit a readout of sentences from nothing, and not from the shipped one.
        credit: The data's source, to be kept in the file.
    """
    output.check_new(out, suffixes=())
    options: dict[str, Any] = {"name": name, "positive": positive, "baselines": baselines, "afresh": afresh}
    readout = learn(table, column, model, language, of=of, phrase=phrase, sentence=sentence, **options)
    credits = " ".join(filter(None, [readout.facts.credit, credit]))
    readout.with_facts(credit=credits).save(out)
    use = "rate" if readout.facts.unit == "phrase" else "find"
    return f"{readout!r}\nWrote {out}. `synergy {use} --readout` takes it."
