"""Stream the sentences of a corpus: plain text, CoNLL-U, tables and MAGPIE's JSON Lines."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ..errors import Ambiguous, SynergyError
from ..scoring.words import join
from ..storage import tables
from ..storage.files import open_text, tidy, without_nul
from ..storage.tables import Source, Table
from . import conllu, text
from .columns import END, WORD, Layout, text_column
from .items import Items, read_items

LABELS = {"phrase": ("phrase", "idiom"), "usage": ("usage", "label", "sense")}
# MAGPIE's other labels (f, o, ?) are neither sense.
SENSES = {"idiomatic": "figurative", "i": "figurative", "l": "literal"}
MAGPIE = (".jsonl", ".json")
NOT_CORPUS = re.compile(r"(^|/)(\.|__MACOSX|README|LICEN[CS]E)|\.log$", re.IGNORECASE)
SAMPLE = 200_000  # Characters from which a file's layout is told.


class Sentence(NamedTuple):
    """A sentence as it is written, with any phrase, usage and CoNLL-U tokens that the corpus gives it."""

    text: str
    file: str
    line: int  # or row
    start: int = 0  # in its file, if that is plain text, or else in its cell or its item
    phrase: str = ""
    usage: str = ""
    tree: Any = ()

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}"


def files(paths: Iterable[str | Path]) -> list[tuple[Path, str]]:
    """Each file, with its name in the `source` column. A folder stands for the files in and below it."""
    found: list[tuple[Path, str]] = []
    for path in map(Path, paths):
        inside = {file: file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()}
        inside = {file: name for file, name in sorted(inside.items()) if not NOT_CORPUS.search(name)}
        if path.is_dir() and not inside:
            raise SynergyError(f"The folder {path} holds no corpus file.")
        found += inside.items() or [(path, path.name)]
    return found


def sense(label: str) -> str:
    return SENSES.get(label.lower(), label.lower())


def is_table(source: Source, layout: Layout) -> bool:
    """By its name, or by a header among its first lines. "Text, like speech, is linear." is none."""
    if tables.is_table(source):
        return True
    if layout.layout:
        return False
    with open_text(Path(str(source))) as file:
        [sample] = without_nul([file.read(SAMPLE)])
    lines = [line.strip() for line in sample.splitlines() if tidy(line)][:3]
    is_named, headers = bool(layout.sentence or layout.word), {name.casefold() for name in layout.headers}

    def header_in(line: str, delimiter: str) -> str | None:
        cells = (cell.strip('" ') for cell in re.split(delimiter, line))
        return next((cell for cell in cells if cell.casefold() in headers), None)

    tabbed = [line for line in lines if "\t" in line]
    if any(is_named or (header_in(line, "\t") and not line[0].isdecimal()) for line in tabbed):
        return True
    if not (lines and (header := header_in(lines[0], "[,;]"))) or END.search(lines[0]):
        return False
    if re.search("[,;] ", lines[0]) and not is_named:
        kind = "--word" if header.casefold() in WORD else "--sentence"
        readings = {"It is a header": [kind, header], "It is text": ["--layout", "lines"]}
        raise Ambiguous(f"{source}: the first line may be a header.", readings)
    return True


def read_texts(source: Source, layout: Layout) -> Table:
    """A whole table that has a column of sentences or of words."""
    try:
        return tables.read_table(source, {"text": layout.headers})
    except tables.MissingColumn as error:
        if layout.sentence or layout.word:
            raise
        advice = "has no column 'sentence' or 'word'. Name yours with --sentence or --word."
        raise SynergyError(f"{tables.name_of(source)} {advice}") from error


def _sentence_column(source: Source, layout: Layout) -> str | None:
    """The column to stream, if the header alone shows that the rows are sentences."""
    if layout.sentence or layout.word:
        return layout.sentence
    try:
        names = tables.header_of(source, {"sentence": ["sentence"]})
    except tables.MissingColumn:
        return None
    return None if set(WORD).intersection(map(str.casefold, names)) else "sentence"


def word_table(source: Source, layout: Layout) -> tuple[Table, Items] | None:
    """A table with a row per word, and its texts. None for any other source."""
    if not is_table(source, layout) or _sentence_column(source, layout):
        return None
    table = read_texts(source, layout)
    column, by_word = text_column(table, layout)
    return (table, read_items(table, column, layout)) if by_word else None


def _table(source: Source, name: str, layout: Layout) -> Iterator[Sentence]:
    if worded := word_table(source, layout):
        for words, rows in zip(worded[1].texts, worded[1].rows, strict=True):
            joined, ends = join(words)
            for each in of_text(joined, name, Layout(layout="lines")):
                yield each._replace(line=rows[bisect_right(ends, each.start)])
        return
    column = _sentence_column(source, layout) or text_column(read_texts(source, layout), layout)[0]
    for row in tables.records(source, {"sentence": [column], **LABELS}, optional=LABELS):
        yield Sentence(row["sentence"], name, row["row"], 0, tidy(row["phrase"]), sense(tidy(row["usage"])))


def _magpie(file: Iterable[str], name: str) -> Iterator[Sentence]:
    for number, line in enumerate(file, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
            _, _, sentence, *_ = record["context"]
            phrase, usage = tidy(record["idiom"]), tidy(record["label"])
        except ValueError, KeyError, TypeError:
            raise SynergyError(
                f"{name}, line {number}: not a MAGPIE record (idiom, label and five context sentences)."
            ) from None
        yield Sentence(str(sentence), name, number, 0, phrase, sense(usage))


def _plain(file: TextIO, sample: str, name: str, layout: Layout) -> Iterator[Sentence]:
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    if lines and not layout.layout and all("\t" in line for line in lines[:-1] or lines):
        raise SynergyError(
            f"{name}: each line has a tab, but no header names a column 'sentence' or 'word'. Give a table's "
            "column with --sentence or --word, or give --layout lines if this is plain text."
        )
    for line, start, sentence in text.split(file, sample, layout.layout or text.layout_of(sample, name)):
        yield Sentence(sentence, name, line, start)


def of_text(given: str, name: str, layout: Layout) -> Iterator[Sentence]:
    """The sentences of a string."""
    return _plain(StringIO(given, newline=""), given[:SAMPLE].replace("\r\n", "\n"), name, layout)


def as_written(source: Source, name: str, layout: Layout) -> Iterator[Sentence]:
    """Each sentence of one table or file, which may be gzipped."""
    if is_table(source, layout):
        yield from _table(source, name, layout)
        return
    path = Path(str(source))
    with open_text(path) as file:
        [sample] = without_nul([file.read(SAMPLE)])
        file.seek(0)
        if tables.suffix(path) in MAGPIE:
            yield from _magpie(file, name)
        elif tables.suffix(path) in conllu.SUFFIXES or conllu.SIGN.search(sample):
            for line, sentence, tree in conllu.read(file, name):
                yield Sentence(sentence, name, line, tree=tree)
        else:
            yield from _plain(file, sample, name, layout)


def sentences(path: Path, name: str = "", layout: Layout | None = None) -> Iterator[Sentence]:
    """The same as a reader would want them: on one line, and without a tokeniser's spaces."""
    written = as_written(path, name or path.name, layout or Layout())
    first = list(islice(written, 2_000))
    is_magpie = tables.suffix(path) in MAGPIE  # which splits every hyphen
    hyphens = is_magpie or text.splits_hyphens("\n".join(sentence.text for sentence in first))
    for sentence in chain(first, written):
        yield sentence._replace(text=text.cleaned(sentence.text, hyphens))
