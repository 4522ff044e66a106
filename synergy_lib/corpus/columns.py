"""Which column of a table is its text, and whether its cells are sentences or the parts of sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ..errors import Ambiguous, SynergyError
from ..storage.tables import Table

WORD = ("word", "words", "token", "region", "segment")
SENTENCE = ("sentence", "text")
END = re.compile(r"[.!?…。！？][\"'”’»)\]]*$")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a file that could be read in several ways. A column is named by its header or number.

    Args:
        sentence: The column in which each cell is a whole text.
        word: The column in which each cell is a word or region.
        item: The columns that tell texts apart, in a table of words.
        position: The columns that order a text's words, or "rows" for the order of the file.
        na: Whether a cell that says NA is a word, or one that is missing.
        layout: In plain text, whether a line break ends a sentence or the lines are wrapped.
    """

    sentence: str | None = None
    word: str | None = None
    item: Sequence[str] = ()
    position: Sequence[str] = ()
    na: Literal["word", "missing"] | None = None
    layout: Literal["lines", "prose"] | None = None

    @property
    def headers(self) -> list[str]:
        """What the column of text may be called."""
        return [named] if (named := self.sentence or self.word) else [*WORD, *SENTENCE]


def called(table: pd.DataFrame, pattern: str) -> list[str]:
    """The columns whose headers match, whatever their case and punctuation."""
    return [name for name in table.columns if re.fullmatch(pattern, re.sub(r"[\W_]", "", name.casefold()))]


def ends(cells: pd.Series) -> pd.Series:
    """Whether each cell ends a sentence."""
    return cells.map({cell: bool(END.search(cell)) for cell in cells.unique()}).astype(bool)


def _readings(columns: Sequence[str], *kinds: str) -> dict[str, list[str]]:
    meanings = {"sentence": "a whole text", "word": "a word or region"}
    return {f"Each cell of {c!r} is {meanings[k]}": [f"--{k}", c] for c in columns for k in kinds}


def _are_whole(cells: pd.Series) -> bool:
    """Whether they all end as sentences do, or all begin so."""
    opening = cells.str.replace(r"^[\W\d]+", "", regex=True)
    return ends(cells).all() or (opening.str[:1].str.isupper() & ~opening.str.isupper()).all()


def _rivals(worded: pd.DataFrame, column: str, by_word: bool) -> list[str]:
    """Other columns that look as much like text, beside one that could hold mere labels."""
    if ends(worded[column]).any():
        return []

    def is_rival(cells: pd.Series) -> bool:
        if by_word:
            return cells.nunique() >= worded[column].nunique() or ends(cells).any()
        return cells.str.contains(" ").any() and not worded[column].str.contains(" ").any()

    return [name for name in worded.columns.drop(column) if is_rival(worded[name])]


def text_column(table: Table, layout: Layout) -> tuple[str, bool]:
    """The column to score, and whether it holds words or regions rather than whole texts."""
    if layout.sentence and layout.word:
        raise SynergyError("Give --sentence or --word, not both.")
    if layout.sentence or layout.word:
        return table.header(layout.headers[0]), bool(layout.word)
    text = table.text
    worded = text[[name for name in text if not text[name].str.fullmatch(r"[\d.,-]*").all()]]
    words, sentences = ([c for name in names for c in called(worded, name)] for names in (WORD, SENTENCE))
    if not words + sentences:
        raise SynergyError(
            f"{table.name}: the sentences or words are all numbers. Name their column with --word."
        )
    spaced = [column for column in sentences if text[column].str.contains(" ").any()]
    if len(spaced) > 1:
        raise Ambiguous(f"{table.name} has two columns of text.", _readings(spaced, "sentence"))
    if words and spaced:
        beside = text.groupby(spaced[0])[words[0]].unique()
        if (beside.str.len() == 1).all():  # each sentence's key word, or each region's label
            words = []
        elif all(sentence.startswith(tuple(own)) for sentence, own in beside.items()):
            return words[0], True
        else:
            readings = _readings(spaced, "sentence", "word") | _readings(words[:1], "word")
            raise Ambiguous(f"{table.name}: {words[0]!r} does not spell out {spaced[0]!r}.", readings)

    column = (words or spaced or sentences)[0]
    cells = text[column][text[column] != ""]
    by_word = bool(words) or not (spaced or _are_whole(cells))
    if rivals := _rivals(worded, column, by_word):
        readings = _readings([column, *rivals], "word" if by_word else "sentence")
        readings |= _readings([name for name in rivals if _are_whole(text[name])], "sentence")
        raise Ambiguous(f"{table.name}: {column!r} may hold labels, and not the text.", readings)
    may_be_grouped = any(not text[name].is_unique for name in text.columns.drop(column))
    if not by_word and may_be_grouped and not _are_whole(cells):
        cause = f"{table.name}: the cells of {column!r} may be regions of longer sentences."
        raise Ambiguous(cause, _readings([column], "word", "sentence"))
    return column, by_word
