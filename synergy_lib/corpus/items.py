"""From a table with a row per word or region to its texts. A table that can be read in two ways is refused."""

from typing import NamedTuple

import pandas as pd

from ..errors import Ambiguous, SynergyError
from ..storage.tables import Table
from .columns import Layout, called, ends

# Headers, matched without regard to case or punctuation.
NUMBER = "(id|no|nr|num|number)"
ITEM = rf"(item|story|text|sent|sentence|passage|trial|cond|condition){NUMBER}?"
READER = rf"(subj|subject|participant|worker|list){NUMBER}?"
POSITION = rf"position|zone|wnum|(word|region|token)(in\w+)?({NUMBER}|index|pos|position)"
ROWS = "rows"  # as a position: the order of the file
MISSING = ("NA", "NaN", "N/A", "#N/A", "NULL", "<NA>")


class Items(NamedTuple):
    texts: list[list[str]]  # the words of each
    places: pd.Series  # for each row of the table, its word's place among all those words, if it has one
    rows: list[int]  # the first of each text
    grouping: str  # how they were told apart, in words


def require_filled(table: Table, columns: list[str]) -> None:
    for column in columns:
        if len(empty := table.text.index[table.text[column] == ""]):
            raise SynergyError(f"{table.name}, row {empty[0]}: {column!r} is empty. Every row needs it.")


def _words(table: Table, column: str, layout: Layout) -> pd.Series:
    table.require_text(column)
    words = table.text[column]
    if not layout.na and len(doubtful := words[words.isin(MISSING)]):
        readings = {"No word stands there": ["--na", "missing"], "It is a word": ["--na", "word"]}
        raise Ambiguous(f"{table.name}, row {doubtful.index[0]}: {column!r} is {doubtful.iloc[0]}.", readings)
    return words.mask(words.isin(MISSING), "") if layout.na == "missing" else words


def _numbers(cells: pd.Series) -> pd.Series:
    """3, 3.0 and R3 are all 3. Any other cell is NaN."""
    return cells.str.extract(r"^[^\d-]*(-?\d+)(?:[.,]0*)?$", expand=False).astype(float)


def _numbered(others: pd.DataFrame, keys: list[str]) -> pd.Series:
    return others.groupby(keys, sort=False).ngroup() if keys else pd.Series(0, others.index)


def _told_apart(*choices: list[str]) -> dict[str, list[str]]:
    return {f"A text is the rows that share {', '.join(keys)}": ["--item", *keys] for keys in choices if keys}


def _position(others: pd.DataFrame, keys: list[str]) -> list[str]:
    """The column that says it orders the words, after the sentence's number if texts run across sentences."""
    numbered = [c for c in called(others, "word|region") if others[c].str.isdecimal().all()]
    inner = (called(others, POSITION) + numbered)[:1]
    outer = [c for c in called(others, f"sent(ence)?{NUMBER}?") if _numbers(others[c]).notna().all()]
    return [*(c for c in outer[:1] if c not in keys), *inner] if inner else []


def _check_grouping(
    name: str, others: pd.DataFrame, words: pd.Series, keys: list[str], may_split: bool
) -> None:
    """Stop if the texts would be as whole with one more column to tell them apart, or more so with one fewer."""
    is_end = ends(words)

    def are_whole(columns: list[str]) -> pd.Series:
        """For each row, whether its text under these columns has two words and a sentence's end."""
        texts = is_end.groupby(_numbered(others, columns))
        return (texts.transform("size") > 1) & (texts.transform("any") | ~is_end.any())

    texts, choices = _numbered(others, keys), []
    for column in others.columns.drop(keys) if may_split else []:
        splits = others[column].groupby(texts).transform("nunique") > 1
        if splits.any() and (splits & are_whole([*keys, column])).groupby(texts).all().any():
            choices.append([*keys, column])
    if is_end.any() and not are_whole(keys).all():
        choices += [
            fewer for key in keys if are_whole(fewer := [k for k in keys if k != key]).all() and fewer
        ]
    if choices:
        raise Ambiguous(f"{name}: its words can be grouped in several ways.", _told_apart(keys, *choices))


def _check_row_order(name: str, others: pd.DataFrame, words: pd.Series, texts: pd.Series) -> None:
    """Stop if a column counts the words in another order than the rows', or a text does not end at its end."""
    is_end = ends(words[words != ""]).groupby(texts)
    is_jumbled = (is_end.any() & ~is_end.last()).any()
    choices = []
    for column, cells in others.items():
        numbers = _numbers(cells)
        steps = numbers.sort_values().groupby(texts).diff().dropna()
        may_order = numbers.notna().all() and (steps > 0).all() and (is_jumbled or steps.nunique() == 1)
        if may_order and (numbers.groupby(texts).diff() < 0).any():
            choices.append(str(column))
    if choices or is_jumbled:
        readings = {f"The words are in the order of {c!r}": ["--position", c] for c in choices}
        readings["The words are in the order of the rows"] = ["--position", ROWS]
        raise Ambiguous(f"{name}: its rows may not be in the order of the words.", readings)


def _check_positions(
    name: str, others: pd.DataFrame, distinct: pd.DataFrame, keys: list[str], position: list[str]
) -> None:
    """`distinct` has each text's words in order, indexed by row."""
    step = distinct.groupby(["text", *position[:-1]])[position[-1]].diff()
    if (step == 0).any():
        cause = f"{name}, row {(step == 0).idxmax()}: an earlier row has another word at this {position[-1]}."
        rows = others.loc[distinct.index]
        choices = [
            [*keys, c]
            for c in rows.columns.drop(keys + position)
            if not rows.duplicated([*keys, c, *position]).any()
        ]
        raise Ambiguous(cause, _told_apart(*choices)) if choices else SynergyError(cause)
    restarts = not distinct[position[-1]].is_unique and len(position) == 1
    if (faulty := (step > 1) | (step.isna() & (distinct[position[-1]] > 1) & restarts)).any():
        raise SynergyError(
            f"{name}, row {faulty.idxmax()}: the {position[-1]} before this one has no row. Add it, empty if it "
            f"has no word. A text is the rows that share {', '.join(keys)}; --item names other columns."
        )


def read_items(table: Table, column: str, layout: Layout) -> Items:
    """The texts that the words in `column` make."""
    name, words, others = table.name, _words(table, column, layout), table.text.drop(columns=column)
    named = [table.header(each) for each in layout.item]
    if column in named:
        raise SynergyError(f"{name}: {column!r} holds the words, so it cannot tell texts apart.")
    keys = named or called(others, ITEM)
    if not keys:
        readings = _told_apart(*([c] for c in others if not others[c].is_unique))
        cause = f"{name} has words but no column 'item'."
        raise Ambiguous(cause, readings) if readings else SynergyError(f"{cause} Add one.")
    position = [table.header(each) for each in layout.position if each != ROWS]
    if not layout.position:
        position = _position(others, keys)
    if not (named or position):  # with positions, all readers' rows fill in one text
        keys += called(others, READER)
    require_filled(table, keys)

    rows = pd.DataFrame({"text": _numbered(others, keys), "word": words})
    places = {f"place {n}": _numbers(others[each]) for n, each in enumerate(position)}
    for each, numbers in zip(position, places.values(), strict=True):
        if numbers.isna().any():
            raise SynergyError(f"{name}, row {numbers.isna().idxmax()}: {each!r} is not a whole number.")
    rows = rows.assign(**places or {"place": range(len(rows))})
    distinct = rows.drop_duplicates().sort_values(["text", *rows.columns[2:]], kind="stable")
    if position:
        _check_positions(
            name, others, distinct.rename(columns=dict(zip(places, position, strict=True))), keys, position
        )
    if not named:  # A position that starts again in each text has shown where the texts are.
        once = distinct.index
        _check_grouping(
            name,
            others.loc[once],
            words[once],
            keys,
            distinct.iloc[:, -1].is_unique and len(once) == len(rows),
        )
    if not (position or layout.position):
        _check_row_order(name, others, words, rows.text)

    distinct = distinct[distinct.word != ""].reset_index(names="row")
    found = rows.merge(distinct.reset_index(), how="left")["index"]
    grouping = f"told apart by {', '.join(keys)}, in the order of {', '.join(position) or 'the rows'}"
    texts = distinct.groupby("text")
    return Items(texts.word.agg(list).tolist(), found, texts.row.first().tolist(), grouping)
