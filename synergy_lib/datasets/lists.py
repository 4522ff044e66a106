"""A list of phrases, however it is given, and each of its rows as it is read."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from ..errors import SynergyError
from ..languages import Language
from ..languages.en.kinds import TYPES
from ..phrases.phrase import Phrase
from ..phrases.slots import Unplaced
from ..storage import tables
from ..storage.files import plain_quotes
from ..storage.places import in_study
from ..storage.tables import Column, Columns, Table

type Listed = str | Path | pd.DataFrame | Iterable[str]
PHRASE = ("phrase", "idiom", "expression", "compound", "")
OPTIONAL = {"first": ["first"], "second": ["second"], "type": ["type"]}
BY_NUMBER = "A column can be named by header or number, as in --phrase 1."
SINGLE_WORD = "a single word needs its two parts, in columns `first` and `second`"
LONGEST = 100  # characters in a phrase that is measured


def read_list(source: Listed, named: Mapping[str, Column | None], required: Columns | None = None) -> Table:
    """The table with a column "phrase" and those `required`. `named` has the user's names for any."""
    columns = {"phrase": PHRASE, **(required or {}), **OPTIONAL}
    columns |= {key: [name] for key, name in named.items() if name is not None}
    optional = [key for key in OPTIONAL if named.get(key) is None]
    if isinstance(source, str) and not tables.is_file(source):
        source = [source]
    if not isinstance(source, str | Path | pd.DataFrame):
        cells = source if isinstance(source, pd.Series) else pd.Series(list(source), dtype=object)
        source = cells.to_frame("phrase")
    try:
        return (tables.read_table if required else tables.read_list)(source, columns, optional)
    except tables.MissingColumn as error:
        is_text = isinstance(source, str | Path) and tables.suffix(source) not in (".xlsx", ".parquet")
        if is_text and not tables.lines(in_study(str(source)), 1):
            raise SynergyError(f"{source} is empty.") from None
        raise tables.MissingColumn(f"{error} {BY_NUMBER}") from None


def not_in(language: str, other: str) -> str:
    likely = "" if other == "und" else f", and looks like {other!r}"
    return f"it is not in the language {language!r}{likely}. Name its own with --language or `language`"


def unmeasured(reading: Phrase | str, language: str) -> str:
    """Why a phrase can have no value in a study in this language, or "". A study may have none named."""
    if isinstance(reading, str):
        return reading
    return not_in(language, reading.language) if language not in ("", reading.language) else ""


def type_named(label: str) -> str:
    """One of our types, or "" if the label is the user's own."""
    spelt = label.casefold().translate(str.maketrans(" _–", "---"))
    return next((name for name in TYPES if spelt.replace("-", "") == name.replace("-", "")), "")


def with_parts(phrase: Phrase, first: str, second: str, needed: bool = True) -> Phrase | str:
    """The phrase with any parts that the user gave, or why it cannot be measured."""
    first, second = (plain_quotes(part) if any(map(str.isalpha, part)) else "" for part in (first, second))
    phrase = phrase._replace(first=first or phrase.first, second=second or phrase.second)
    if (length := max(map(len, phrase[1:4]))) > LONGEST:
        return f"the phrase has {length:,} characters, and may have {LONGEST}"
    if not (phrase.first and phrase.second):
        if needed and phrase.language == "en":
            return SINGLE_WORD
        return phrase._replace(first="", second="")
    return phrase


def read_rows(table: Table, language: Language, needs_parts: bool = True) -> list[Phrase | str]:
    """Each row's phrase, or why it has none."""
    known: dict[tuple[str, ...], Phrase | str] = {}
    rows = list(zip(*(table.column(key) for key in ("phrase", "type", "first", "second")), strict=True))
    for row in dict.fromkeys(rows):
        written, label, first, second = row
        try:
            if len(written) > 10 * LONGEST:
                raise Unplaced(f"the phrase has {len(written):,} characters, and may have {LONGEST}")
            phrase = language.read(written, type_named(label) if " " in written else "")
            known[row] = with_parts(phrase, first, second, needs_parts)
        except Unplaced as cause:
            known[row] = str(cause)
    return [known[row] for row in rows]
