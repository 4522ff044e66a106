"""What a measure declares, and how it is computed for a list of phrases and kept in the cache."""

import inspect
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from ..phrases.phrase import Phrase
from ..scoring import Scorer
from ..storage.files import file_digest
from ..storage.progress import batches
from .frames import Frames
from .readout import Readout

CONFIG = ("model", "mode", "reduction")
AT_ONCE = 256  # phrases
SHOWN = ["scored", "first", "second", "type"]  # of how a phrase was read


class Metric(NamedTuple):
    """A column of `phrases.csv`. `direction` is +1 if it rises with synergy, -1 if it falls, else 0."""

    key: str
    name: str
    symbol: str  # TeX, for pages
    label: str  # plain text, for figures
    range: str
    direction: int
    anchor: str  # of its definition, if a notebook has one
    meaning: str
    varies_with: tuple[str, ...] = CONFIG  # so that a value which configs repeat is counted once


def metric(key: str, name: str, range: str, direction: int, meaning: str, anchor: str = "") -> Metric:
    """A metric of the phrase alone, whose symbol is its name."""
    label = name[0].lower() + name[1:]
    return Metric(key, name, rf"\text{{{label}}}", label, range, direction, anchor, meaning, CONFIG[:1])


class Setup(NamedTuple):
    """The model, and what it is asked with. Not every language has frames, nor every model readouts."""

    scorer: Scorer
    frames: Frames | None
    readouts: Sequence[Readout] = ()


class Measure:
    """Every table, page and methods paragraph is made from this record."""

    metrics: ClassVar[list[Metric]]
    notes: ClassVar[dict[str, str]] = {}  # its other columns, with their types
    method: ClassVar[str]  # for the methods paragraph, as Markdown
    order: ClassVar[int] = 9  # among the measures, in tables

    def __init__(self, setup: Setup) -> None:
        self.setup, self.scorer = setup, setup.scorer

    @classmethod
    def names(cls) -> dict[str, str]:
        return {each.key: "float" for each in cls.metrics} | cls.notes

    @property
    def columns(self) -> dict[str, str]:
        return self.names()

    def lacks(self, phrase: Phrase) -> str:
        """Why this phrase can have no value, or ""."""
        return ""

    def settings(self) -> Any:
        """What the values depend on, as JSON, beside the model, the phrase and the code."""
        return None

    def compute(self, phrases: list[Phrase]) -> Iterable[dict[str, Any]]:
        """The columns' values for each phrase."""
        raise NotImplementedError

    def table(self, phrases: Sequence[Phrase | None]) -> pd.DataFrame:
        """A row for each phrase, computed if the cache lacks it, and empty if it can have no value."""
        keys = {i: json.dumps(each) for i, each in enumerate(phrases) if each and not self.lacks(each)}
        keys = dict(sorted(keys.items(), key=itemgetter(1)))  # Those that begin alike then run together.
        known = {key: phrases[i] for i, key in keys.items()}
        name = type(self).__name__

        def computed(missing: list[str]) -> Iterator[dict[str, Any]]:
            for some in batches(missing, AT_ONCE, name, "phrases"):
                yield from self.compute([phrase for key in some if (phrase := known[key])])

        code = code_of(inspect.getfile(type(self)))
        rows = self.scorer.remembered([name, code, self.settings()], keys.values(), computed) if keys else []
        table = pd.DataFrame(rows, index=list(keys))
        return table.reindex(index=range(len(phrases)), columns=list(self.columns)).astype(self.columns)


@cache
def code_of(module: str) -> list[str]:
    """An edit to a measure, or to what the measures share, outdates its values in the cache."""
    shared = (Path(__file__).with_name(name) for name in ("frames.py", "readout.py", "features.py"))
    return [file_digest(path) for path in [Path(module), *shared]]


def measured(
    phrases: Sequence[Phrase | str], setup: Setup, measures: Iterable[type[Measure]]
) -> pd.DataFrame:
    """A row per phrase: how it was read, its measures, and any `problem`. A string is a row's problem."""
    usable = [each if isinstance(each, Phrase) else None for each in phrases]
    made = [measure(setup) for measure in measures]
    rows = [[getattr(each, field, "") for field in SHOWN] for each in usable]
    table = pd.concat(
        [pd.DataFrame(rows, columns=SHOWN, dtype="str"), *(m.table(usable) for m in made)], axis=1
    )
    has_value = table.select_dtypes("float").notna().any(axis=1)
    problems = []
    for phrase, is_measured in zip(phrases, has_value, strict=True):
        if isinstance(phrase, str):
            problems.append(phrase)
        else:
            problems.append("" if is_measured else "; ".join(dict.fromkeys(m.lacks(phrase) for m in made)))
    return table.assign(problem=pd.array(problems, dtype="str"))
