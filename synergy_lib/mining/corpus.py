"""Stream the sentences of a corpus: plain text, CoNLL-U, tables and MAGPIE's JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..datasets.tables import SUFFIXES, records, tidy
from ..errors import SynergyError
from ..storage.files import open_text, without_nul
from . import conllu, text

COLUMNS = {"sentence": (), "phrase": ("idiom",), "usage": ("label", "sense")}
# MAGPIE's other labels (f, o, ?) are neither sense.
SENSES = {"idiomatic": "figurative", "i": "figurative", "l": "literal"}
NOT_CORPUS = re.compile(r"(^|/)(\.|__MACOSX|README|LICEN[CS]E)|\.log$", re.IGNORECASE)
SAMPLE = 200_000  # Characters from which a file's layout is told.


class Sentence(NamedTuple):
    """A sentence and its place, with any phrase and usage that the corpus gives it, and its CoNLL-U rows."""

    text: str
    source: str
    phrase: str = ""
    usage: str = ""
    tree: str = ""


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


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _labelled(sentence: str, source: str, phrase: str, usage: str) -> Sentence:
    return Sentence(sentence, source, phrase, SENSES.get(usage.lower(), usage.lower()))


def _table(path: Path, name: str) -> Iterator[Sentence]:
    def rows() -> Iterator[dict[str, str]]:
        return records(path, COLUMNS, optional=["phrase", "usage"])

    hyphens = text.splits_hyphens("\n".join(row["sentence"] for row in islice(rows(), 2_000)))
    for row in rows():
        sentence = text.detokenise(row["sentence"], hyphens)
        yield _labelled(sentence, f"{name}:{row['row']}", row["phrase"], row["usage"])


def _magpie(file: Iterable[str], name: str) -> Iterator[Sentence]:
    for number, line in enumerate(file, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
            _, _, sentence, *_ = record["context"]
            phrase, usage = tidy(record["idiom"]), tidy(record["label"])
        except (ValueError, KeyError, TypeError):
            raise SynergyError(
                f"{name}, line {number}: not a MAGPIE record (idiom, label and five context sentences)."
            ) from None
        yield _labelled(text.detokenise(tidy(sentence), hyphens=True), f"{name}:{number}", phrase, usage)


def sentences(path: Path, name: str = "", layout: str | None = None) -> Iterator[Sentence]:
    """Each sentence of one file, which may be gzipped."""
    name = name or path.name
    if suffix(path) in SUFFIXES:
        yield from _table(path, name)
        return
    with open_text(path) as file:
        [sample] = without_nul([file.read(SAMPLE)])
        file.seek(0)
        hyphens = text.splits_hyphens(sample)
        if suffix(path) in (".jsonl", ".json"):
            yield from _magpie(file, name)
        elif suffix(path) in (".conllu", ".conll") or conllu.ROW.search(sample):
            for line, sentence, tree in conllu.read(file, name):
                yield Sentence(text.detokenise(tidy(sentence), hyphens), f"{name}:{line}", tree=tree)
        else:
            for line, sentence in text.split(file, sample, layout or text.layout_of(sample, name), hyphens):
                yield Sentence(tidy(sentence), f"{name}:{line}")
