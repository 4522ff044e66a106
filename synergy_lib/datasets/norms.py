"""Read people's ratings of phrases, as norms are published and as R and spreadsheets save them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import SynergyError
from ..intervals import FEWEST
from ..languages import Language
from ..languages.language import words_of
from ..storage.files import plain_quotes
from ..storage.tables import Column, Table
from .lists import read_list

UNKNOWN = r"\?+|dk|idk|unknown|not known|(i )?do ?n[o']?t know.*"  # what a rater may say in place of a number
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", ".")


def is_unknown(cells: pd.Series) -> pd.Series:
    return cells.map(plain_quotes).astype(str).str.fullmatch(UNKNOWN, case=False)


def given(cells: pd.Series) -> pd.Series:
    """The cells that hold a value."""
    return cells[~(cells.str.casefold().isin(MISSING) | is_unknown(cells))]


def _grouped(cells: pd.Series, mark: str) -> pd.Series:
    """Whether `mark` could stand between thousands in each cell."""
    return cells.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^\d{mark}]\d+)?")


def read_numbers(cells: pd.Series, place: str) -> pd.Series:
    """A column's numbers, by row. Its own cells must show whether a comma or a point marks decimals."""
    cells = given(cells).str.replace("−", "-")
    commas, points = (cells[cells.str.contains(mark, regex=False)] for mark in ",.")
    decimal_comma, decimal_point = not _grouped(commas, ",").all(), not _grouped(points, ".").all()
    # With neither shown, "1.020" is taken at its word, unless it stands among numbers such as 950.
    doubtful = points if commas.empty and cells.str.fullmatch(r"\d{3}").any() else commas
    if decimal_comma == decimal_point and len(doubtful):
        raise SynergyError(
            f"{place}, row {doubtful.index[0]}: {doubtful.iloc[0]!r} is ambiguous, as its mark may be for "
            "decimals or for thousands. Save the column with decimal points and no thousands separator."
        )
    thousands, decimal = ".," if decimal_comma else ",."
    values = pd.to_numeric(cells.str.replace(thousands, "").str.replace(decimal, "."), errors="coerce")
    if len(bad := cells[~np.isfinite(values)].head(10)):
        raise SynergyError("\n".join(f"{place}, row {row}: {x!r} is not a number." for row, x in bad.items()))
    return values


def filled_down(phrases: pd.Series, rated: pd.Index, path: object) -> pd.Series:
    """The phrase of each `rated` row, also where a phrase is written on its first row only."""
    filled = phrases.where(phrases != "").ffill()[rated]
    under = filled[phrases[rated] == ""]
    # Rows without a phrase in a few places may as well be totals, or a slip.
    if under.isna().any() or 0 < under.nunique() <= max(1, filled.nunique() / 2):
        raise SynergyError(f"{path}, row {under.index[0]}: a rating without a phrase. Add one, or delete it.")
    return filled


def dont_knows(table: Table, key: str) -> list[str]:
    """A note of how many of a column's cells say "don't know", if any do."""
    if not (count := is_unknown(table.column(key)).sum()):
        return []
    return [f'{table.name}: {count:,} of {table.headers[key]!r} say "don\'t know", and count as missing.']


def read_ratings(
    path: Path,
    phrase: Column | None,
    columns: Mapping[str, Column],
    phrases: pd.DataFrame,
    language: Language,
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The mean ratings of `phrases`, the rated phrases that are not among them, and notes.

    A phrase is matched by its very words or, failing that, by its language's key.
    """
    wanted = {
        f"rating {name}": [header, "score"] if header == "rating" else [header]
        for name, header in columns.items()
    }
    table = read_list(path, {"phrase": phrase}, wanted)
    values = pd.DataFrame(
        {name: read_numbers(table.column(key), str(path)) for name, key in zip(columns, wanted, strict=True)}
    )
    names = filled_down(table.column("phrase"), values.index, path)
    phrases = phrases.drop_duplicates("phrase").set_index("phrase", drop=False)
    keys = names.map({name: language.key(name) for name in names.unique()})
    rated = pd.DataFrame(np.nan, phrases.index, values.columns)
    own_keys = [phrases[column].map(language.key) for column in ("phrase", "scored")]
    wordings = [written.map(words_of).map(" ".join) for written in (names, phrases.phrase)]
    for theirs, ours in [wordings, *((keys, own) for own in own_keys)]:
        rated = rated.fillna(values.groupby(theirs).mean().reindex(ours).set_axis(phrases.index))
    for name, count in rated.count().items():
        if count < FEWEST:
            raise SynergyError(
                f"{path} rates {count} of the study's phrases under {name!r}, and a correlation needs "
                f"{FEWEST}. Write them as the datasets do, such as {phrases.index[0]!r}."
            )
    unmatched = sorted(set(names[~keys.isin(pd.concat(own_keys))]))
    return rated.dropna(how="all"), unmatched, [note for key in wanted for note in dont_knows(table, key)]
