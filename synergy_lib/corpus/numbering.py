"""Users' strings and files as numbered texts, whose sentences know the character at which they start."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import Ambiguous, SynergyError
from ..storage import tables
from . import reading, text
from .columns import Layout
from .reading import Sentence

type Numbered = tuple[int, Sentence]  # after the number of its text


def _of_string(given: str, layout: Layout) -> Iterator[Sentence]:
    try:
        own = layout.layout or text.layout_of(given[: reading.SAMPLE], "")
    except Ambiguous:  # A few lines seldom show it, and as prose they lose no idiom.
        own = "prose"
    return reading.of_text(given, "", Layout(layout=own))


def _first_row(path: Path, layout: Layout) -> int:
    """The number of a table's first row, whether or not it has a sentence."""
    header = [name.casefold() for name in tables.header_of(path, {"text": layout.headers})]
    columns = {str(at): [name] for at, name in enumerate(header) if name and header.count(name) == 1}
    return next((record["row"] for record in tables.records(path, columns)), 0)


def of_file(path: Path, layout: Layout) -> Iterator[Numbered]:
    """A plain file is one text, and so is each row of a table or sentence of a treebank."""
    written, is_table = reading.as_written(path, str(path), layout), reading.is_table(path, layout)
    if is_table and not reading.word_table(path, layout):
        first = _first_row(path, layout)
        for row in written:
            for sentence in _of_string(row.text, layout):
                yield row.line - first, sentence._replace(file=row.file, line=row.line)
        return
    with path.open("rb") as file:  # `read_text` keeps this mark, so it counts as a character.
        has_mark = not is_table and file.read(3) == BOM_UTF8
    number = 0
    for place, sentence in enumerate(written):
        number += place > 0 and sentence.start == 0
        is_plain = not (sentence.tree or sentence.phrase)
        yield number, sentence._replace(start=sentence.start + (has_mark and is_plain))


def numbered(texts: Iterable[Any], layout: Layout) -> Iterator[Numbered]:
    """Only a Path is a file. A missing value or a number is a text with no idiom."""
    first = 0
    for given in texts:
        last = first
        if isinstance(given, Path):
            for number, sentence in of_file(given, layout):
                yield (last := first + number), sentence
        elif isinstance(given, str):
            yield from ((first, sentence) for sentence in _of_string(given, layout))
        elif isinstance(given, bytes) or not pd.api.types.is_scalar(given):
            raise SynergyError(f"Text {first} is not text: {given!r:.80}.")
        first = last + 1
