"""`sl.uses`: how figurative each use of a phrase is."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ..datasets.lists import read_list
from ..datasets.reading import MAX_SENTENCE
from ..languages import pack
from ..measures.figurative import figurative
from ..measures.frames import Given, read_frames
from ..measures.judge import Judge
from ..measures.readout import Readout
from ..measures.setup import Model, scorer_for
from ..phrases.phrase import Phrase
from ..phrases.slots import Spans, Unplaced, cut
from ..storage.tables import Column, Source, Table
from .rate import readings, with_problems

Located = tuple[Phrase, str, Spans]


def located(table: Table, phrases: list[Phrase | str]) -> Iterator[Located | str]:
    """Each row's phrase, its sentence without the slot's brackets, and the slot. Or else its problem."""
    for phrase, marked in zip(phrases, table.column("sentence"), strict=True):
        try:
            if isinstance(phrase, str):
                raise Unplaced(phrase)
            if not marked:
                raise Unplaced("the sentence is missing")
            if len(marked) > MAX_SENTENCE:
                raise Unplaced(f"the sentence has more than {MAX_SENTENCE:,} characters")
            yield phrase, *pack(phrase.language).locate(phrase, marked)
        except Unplaced as cause:
            yield str(cause)


def uses(
    table: Source,
    model: Model = None,
    frames: Given = None,
    reference: Given = None,
    language: str | None = None,
    *,
    judge: str | Path | Readout | None = None,
    phrase: Column | None = None,
    sentence: Column | None = None,
) -> pd.DataFrame:
    """The rows of a table or file with `phrase` and `sentence`, and whether each use is figurative.

    `p_figurative` is the judge's probability, and above 0.5 means yes. `figurative` is `model`'s own measure,
    which rests on no human data. `found` shows the phrase in its sentence, where brackets may also mark it.
    """
    given = read_list(table, {"phrase": phrase, "sentence": sentence}, {"sentence": ["sentence"]})
    asked = read_frames(frames, reference, language)
    phrases, code = readings(given, language, asked, needs_parts=False)
    rows = list(located(given, phrases))
    placed = {i: row for i, row in enumerate(rows) if not isinstance(row, str)}
    judged = Judge(language=code, readout=judge)
    added = pd.DataFrame({"figurative": np.nan, "p_figurative": np.nan}, index=range(len(rows)))
    scorer = scorer_for(model)
    if placed:
        added.loc[list(placed), "p_figurative"] = judged.uses([row[1:] for row in placed.values()])
    if placed and asked and asked.use:
        added.loc[list(placed), "figurative"] = figurative(scorer, asked, list(placed.values()))
    added["found"] = pd.array(
        ["" if isinstance(row, str) else cut(*row[1:]).marked for row in rows], dtype="str"
    )
    added["problem"] = pd.array([row if isinstance(row, str) else "" for row in rows], dtype="str")
    return with_problems(given, added, scorer.model)
