"""From a table with a row per word or region to its texts. One that can be read in two ways is refused."""

from typing import NamedTuple

import pandas as pd

from ..errors import Ambiguous, SynergyError
from ..storage.tables import Table
from .columns import MISSING, NUMBER, Layout, called, ends, opens, positions

# Patterns for `called`.
ITEM = rf"(item|story|text|sent|sentence|passage|trial|cond|condition){NUMBER}?"
READER = rf"(subj|subject|participant|worker|list){NUMBER}?"
ROWS = "rows"  # as a position: the order of the file


class Items(NamedTuple):
    texts: list[list[str]]  # the words of each
    places: pd.Series  # for each row of the table, its word's place among all those words, if it has one
    rows: list[list[int]]  # of those words
    grouping: str  # how they were told apart, in words


def _require_filled(table: Table, columns: list[str]) -> None:
    for column in columns:
        if len(empty := table.text.index[table.text[column] == ""]):
            raise SynergyError(f"{table.name}, row {empty[0]}: {column!r} is empty. Every row needs it.")


def text_cells(table: Table, column: str, layout: Layout) -> pd.Series:
    """The column as its readers saw it. A cell that R or a spreadsheet marks as missing is a question."""
    table.require_text(column)
    cells = table.text[column]
    is_missing = cells.isin(MISSING)
    if is_missing.any() and not layout.na:
        row = is_missing.idxmax()
        readings = {"No word stands there": ["--na", "missing"], "It is a word": ["--na", "word"]}
        raise Ambiguous(f"{table.name}, row {row}: {column!r} is {cells[row]}.", readings)
    if layout.na == "missing":
        cells = cells.mask(is_missing, "")
    if not cells.any():
        raise SynergyError(f"{table.name}: {column!r} holds no text.")
    return cells


def _numbers(cells: pd.Series) -> pd.Series:
    """3, 3.0 and R3 are all 3. Any other cell is NaN."""
    return cells.str.extract(r"^[^\d-]*(-?\d+)(?:[.,]0*)?$", expand=False).astype(float)


def _numbered(others: pd.DataFrame, keys: list[str]) -> pd.Series:
    return others.groupby(keys, sort=False).ngroup() if keys else pd.Series(0, others.index)


def _told_apart(*choices: list[str]) -> dict[str, list[str]]:
    return {f"A text is the rows that share {', '.join(keys)}": ["--item", *keys] for keys in choices if keys}


def _position(others: pd.DataFrame, keys: list[str]) -> list[str]:
    """The column that orders the words, after the sentence's number if texts run across sentences."""
    inner = positions(others)[:1]
    outer = [c for c in called(others, f"sent(ence)?{NUMBER}?") if _numbers(others[c]).notna().all()]
    return [*(c for c in outer[:1] if c not in keys), *inner] if inner else []


def _shapes(words: pd.Series, texts: pd.Series) -> pd.DataFrame:
    """For each row: whether its text is more than a piece, has a sentence's end, and has a capital first."""
    is_end, is_start = ends(words), opens(words)
    is_sentence = is_end & is_start & words.str.contains(" ")
    return pd.DataFrame(
        {
            "long": (words.groupby(texts).transform("size") > 1) | is_sentence,
            "ended": is_end.groupby(texts).transform("any") | ~is_end.any(),
            "opened": is_start.groupby(texts).transform("first"),
        }
    )


def _finer(others: pd.DataFrame, words: pd.Series, keys: list[str]) -> list[list[str]]:
    """`keys` with each further column that cuts some text into whole ones, and then with all that do."""

    def cuts(column: str, columns: list[str]) -> bool:
        texts = _numbered(others, columns)
        is_cut = others[column].groupby(texts).nunique() > 1
        if not is_cut.any():
            return False
        parts = _shapes(words, _numbered(others, [*columns, column])).groupby(texts).all()
        return (is_cut & parts.long & (parts.ended | parts.opened)).any()

    cutting = [column for column in others.columns.drop(keys) if cuts(column, keys)]
    finest = list(keys)
    for column in cutting:
        if cuts(column, finest):
            finest.append(column)
    return [[*keys, column] for column in cutting] + ([finest] if cutting else [])


def _coarser(others: pd.DataFrame, words: pd.Series, keys: list[str]) -> list[list[str]]:
    """If `keys` leave some texts in pieces, the other columns under which all are whole."""

    def are_whole(columns: list[str]) -> bool:
        shapes = _shapes(words, _numbered(others, columns))
        return (shapes.long & shapes.ended).all()

    if are_whole(keys):
        return []
    fewer = [[key for key in keys if key != dropped] for dropped in keys]
    if not others.duplicated(keys).any():  # they number the rows
        fewer += [[column] for column in others.columns.drop(keys)]
    return [columns for columns in fewer if columns and are_whole(columns)]


def _check_restarts(name: str, others: pd.DataFrame, words: pd.Series, keys: list[str]) -> None:
    """Stop if a text seems to begin again: its first two cells recur, or some column starts to count anew."""
    texts, is_end = _numbered(others, keys), ends(words)
    by_text = words.groupby(texts)
    pairs = words + " " + by_text.shift(-1)
    signs = [pairs == pairs.groupby(texts).transform("first")]
    for _, cells in others.items():
        numbers = _numbers(cells)
        is_first = numbers == numbers.groupby(texts).transform("first")
        if (is_first != (numbers.groupby(texts).diff() == 1)).all() and not is_first.all():
            signs.append(is_first)
    may_begin = (is_end.groupby(texts).shift(fill_value=False) | ~is_end.any()) & (by_text.cumcount() > 1)
    if (again := pd.concat(signs, axis=1).any(axis=1) & may_begin).any():
        cause = "the text seems to begin again. If this is another text, add a column that tells them apart."
        raise Ambiguous(f"{name}, row {again.idxmax()}: {cause}", _told_apart(keys))


def _check_row_order(name: str, others: pd.DataFrame, words: pd.Series, texts: pd.Series) -> None:
    """Stop if a column counts the words otherwise than the rows do, or a text does not end at its end."""
    is_end = ends(words[words != ""]).groupby(texts)
    is_jumbled = (is_end.any() & ~is_end.last()).any()
    choices = []
    for column, cells in others.items():
        numbers = _numbers(cells)
        steps = numbers.sort_values().groupby(texts).diff().dropna()
        if numbers.isna().any() or (steps == 0).any():
            continue
        starts = numbers.groupby(texts).min()
        starts_late = starts.median() <= 1 < starts.max() and not numbers.is_unique
        has_gaps = steps.median() == 1 and (steps.max() > 1 or starts_late)
        may_order = is_jumbled or steps.nunique() == 1
        if has_gaps or (may_order and (numbers.groupby(texts).diff() < 0).any()):
            choices.append(str(column))
    if choices or is_jumbled:
        readings = {f"The words are in the order of {c!r}": ["--position", c] for c in choices}
        readings["The rows are all there, and in order"] = ["--position", ROWS]
        raise Ambiguous(f"{name}: its rows may be out of order, or some may be missing.", readings)


def _in_order(name: str, others: pd.DataFrame, words: pd.Series, keys: list[str], by: list[str]) -> pd.Series:
    """For each row, the rank of its word. The rows of several readers may share one."""
    places = others[by].apply(_numbers)
    for column, numbers in places.items():
        if numbers.isna().any():
            raise SynergyError(f"{name}, row {numbers.isna().idxmax()}: {column!r} is not a whole number.")
    texts, last = _numbered(others, keys), by[-1]
    ranks = words.groupby([texts, *(places[column] for column in by)]).ngroup()
    advice = f"A text is the rows that share {', '.join(keys)}. See --item and --position."
    if (clashes := words != words.groupby(ranks).transform("first")).any():
        cause = f"{name}, row {clashes.idxmax()}: an earlier row has another word at this {last}."
        choices = [
            finer
            for finer in _finer(others, words, keys)
            if words.groupby([ranks, _numbered(others, finer)]).nunique().max() == 1
        ]
        raise Ambiguous(cause, _told_apart(*choices)) if choices else SynergyError(f"{cause} {advice}")

    places = places.loc[ranks.drop_duplicates().sort_values().index]
    steps = places[last].groupby([texts, *(places[column] for column in by[:-1])]).diff()
    restarts = len(by) == 1 and not places[last].is_unique
    starts_late = steps.isna() & (places[last] > 1) & restarts
    if (faulty := (steps > 1) | starts_late).any():
        cause = f"the {last} before this one has no row. Add it, empty if it has no word."
        raise SynergyError(f"{name}, row {faulty.idxmax()}: {cause} {advice}")
    return ranks


def _keys(table: Table, others: pd.DataFrame, layout: Layout) -> list[str]:
    """The columns that tell texts apart, as the user or their headers say."""
    if named := list(dict.fromkeys(map(table.header, layout.item))):
        return named
    if keys := called(others, ITEM):
        return keys
    readings = _told_apart(*([column] for column in others if not others[column].is_unique))
    cause = f"{table.name} has words but no column 'item'."
    raise Ambiguous(cause, readings) if readings else SynergyError(f"{cause} Add one.")


def read_items(table: Table, column: str, layout: Layout) -> Items:
    """The texts that the words in `column` make."""
    name, words, others = table.name, text_cells(table, column, layout), table.text.drop(columns=column)
    keys = _keys(table, others, layout)
    position = [table.header(each) for each in layout.position if each != ROWS]
    if column in keys + position:
        raise SynergyError(f"{name}: {column!r} holds the words, so it cannot be their item or position.")
    if not layout.position:
        position = _position(others, keys)
    if not (layout.item or position):  # with positions, all readers' rows fill in one text
        keys += called(others, READER)
    _require_filled(table, keys)

    texts = _numbered(others, keys)
    ranks = _in_order(name, others, words, keys, position) if position else texts.rank(method="first")
    once = ranks.drop_duplicates().sort_values().index
    if not layout.item:
        choices = _coarser(others.loc[once], words[once], keys)
        # A position that starts again in each text has shown where the texts are.
        if not position or others.loc[once, position[-1]].is_unique:
            choices += _finer(others.loc[once], words[once], keys)
        if choices:
            raise Ambiguous(f"{name}: its words can be grouped in several ways.", _told_apart(keys, *choices))
        if not (position or layout.position):
            _check_restarts(name, others, words, keys)
    if not (position or layout.position):
        _check_row_order(name, others, words, texts)

    rows = once[words[once] != ""]
    by_text = pd.DataFrame({"word": words[rows], "row": rows}).groupby(texts)
    places = ranks.map(pd.Series(range(len(rows)), ranks[rows]))
    grouping = f"told apart by {', '.join(keys)}, in the order of {', '.join(position) or 'the rows'}"
    return Items(by_text.word.agg(list).tolist(), places, by_text.row.agg(list).tolist(), grouping)
