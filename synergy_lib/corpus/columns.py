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
# Patterns for `called`.
NUMBER = "(id|no|nr|num|number)"
POSITION = rf"position|zone|wnum|(word|region|token)(in\w+)?({NUMBER}|index|pos|position)"
CONTEXT = r"\w*context\w*|preamble|prefix"
MOSTLY = 0.8
MISSING = ("NA", "NaN", "N/A", "#N/A", "NULL", "<NA>")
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


def positions(table: pd.DataFrame) -> list[str]:
    """The columns whose headers say that they count words or regions."""
    numbered = [name for name in called(table, "word|region") if table[name].str.isdecimal().all()]
    return called(table, POSITION) + numbered


def ends(cells: pd.Series) -> pd.Series:
    """Whether each cell ends a sentence."""
    return cells.map({cell: bool(END.search(cell)) for cell in cells.unique()}).astype(bool)


def opens(cells: pd.Series) -> pd.Series:
    """Whether each cell begins as a sentence does. One that is all in capitals does not show it."""
    letters = cells.map(lambda cell: "".join(filter(str.isalpha, cell))).astype(str)
    return letters.str[:1].str.isupper() & ((letters.str.len() == 1) | ~letters.str.isupper())


def _readings(columns: Sequence[str], *kinds: str) -> dict[str, list[str]]:
    meanings = {"sentence": "a whole text", "word": "a word or region"}
    return {f"Each cell of {c!r} is {meanings[k]}": [f"--{k}", c] for c in columns for k in kinds}


def _has_words(cells: pd.Series) -> bool:
    return not (cells.str.fullmatch(r"[\d.,:/ -]*") | cells.isin(MISSING)).all()


def _are_whole(cells: pd.Series) -> bool:
    cells = cells[cells != ""]
    return ends(cells).all() or opens(cells).all()


def _spells(words: Sequence[str], sentence: str) -> bool:
    """Whether nothing but punctuation is left of the sentence without these words."""
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return not re.search(r"\w", re.sub(longest_first, "", sentence))


def _rivals(worded: pd.DataFrame, column: str, by_word: bool) -> list[str]:
    """Other columns that look as much like text, or that may hold what comes before it."""
    own = worded[column]
    if by_word and ends(own).all():
        return [name for name in worded.columns.drop(column) if worded[name].str.contains(" ").any()]
    if ends(own).any():
        return [name for name in called(worded.drop(columns=column), CONTEXT) if ends(worded[name]).any()]

    def is_rival(name: str) -> bool:
        cells = worded[name]
        if ends(cells).any() or (by_word and name.casefold() in WORD + SENTENCE):
            return True
        if by_word and cells.nunique() >= own.nunique():
            return True
        return cells.str.contains(" ").any() and not own.str.contains(" ").any()

    return [name for name in worded.columns.drop(column) if is_rival(name)]


def _spellers(worded: pd.DataFrame, column: str) -> dict[str, bool]:
    """The columns whose cells are the pieces of some sentences beside them, and whether of all."""
    if worded[column].is_unique:
        return {}
    spellers = {}
    for name in worded.columns.drop(column):
        pieces = worded[name].groupby(worded[column]).unique()
        if any(_spells(own, sentence) for sentence, own in pieces.items() if len(own) > 1):
            spellers[name] = all(map(_spells, pieces, pieces.index, strict=True))
    return spellers


def _may_be_regions(text: pd.DataFrame, column: str, layout: Layout) -> bool:
    """Whether what looks like a column of sentences could hold the parts of longer texts."""
    others = text.drop(columns=column)
    if layout.item or layout.position or (column.casefold() == "text" and positions(others)):
        return True
    cells = text[column][text[column] != ""]
    if _are_whole(cells) or all(others[name].is_unique for name in others):
        return False
    # Sentences from a corpus may lack a capital or a full stop, but few do, and not one after the other.
    is_end, is_start = ends(cells), opens(cells)
    goes_on = ~is_start.shift(-1, fill_value=True)[~is_end]
    return max(is_end.mean(), is_start.mean()) < MOSTLY or goes_on.mean() >= 1 / 2


def text_column(table: Table, layout: Layout) -> tuple[str, bool]:
    """The column to score, and whether it holds words or regions rather than whole texts."""
    if layout.sentence and layout.word:
        raise SynergyError("Give --sentence or --word, not both.")
    if layout.sentence or layout.word:
        return table.header(layout.headers[0]), bool(layout.word)
    text = table.text
    worded = text[[name for name in text if _has_words(text[name])]]
    words, sentences = ([c for name in names for c in called(worded, name)] for names in (WORD, SENTENCE))
    if not words + sentences:
        raise SynergyError(
            f"{table.name}: the sentences or words are all numbers, or empty. Name their column with --word."
        )
    spaced = [column for column in sentences if text[column].str.contains(" ").any()]
    if len(spaced) > 1:
        raise Ambiguous(f"{table.name} has two columns of text.", _readings(spaced, "sentence"))
    if spaced and (pieces := _spellers(worded, spaced[0])):
        if named := [name for name in words + sentences if pieces.get(name)]:
            return named[0], True
        readings = _readings(list(pieces), "word") | _readings(spaced, "sentence")
        raise Ambiguous(f"{table.name}: another column spells out {spaced[0]!r}.", readings)
    if words and spaced:
        if text.groupby(spaced[0])[words[0]].nunique().max() > 1:
            readings = _readings(spaced, "sentence", "word") | _readings(words[:1], "word")
            raise Ambiguous(f"{table.name}: {words[0]!r} does not spell out {spaced[0]!r}.", readings)
        words = []  # each sentence's key word, or each region's label

    column = (words or spaced or sentences)[0]
    by_word = bool(words) or not (spaced or _are_whole(text[column]))
    if rivals := _rivals(worded, column, by_word):
        readings = _readings([column, *rivals], "word" if by_word else "sentence")
        readings |= _readings([name for name in rivals if _are_whole(text[name])], "sentence")
        raise Ambiguous(f"{table.name}: {column!r} may not hold the text, or not all of it.", readings)
    if not by_word and _may_be_regions(text, column, layout):
        cause = f"{table.name}: the cells of {column!r} may be regions of longer sentences."
        raise Ambiguous(cause, _readings([column], "word", "sentence"))
    return column, by_word
