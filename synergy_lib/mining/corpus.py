"""Stream the sentences of plain text, tables and MAGPIE's JSON Lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..datasets.tables import SUFFIXES, reading, records, tidy
from ..errors import SynergyError

COLUMNS = {"sentence": (), "phrase": ("idiom",), "usage": ("label", "sense")}
SENSES = {
    **dict.fromkeys(["figurative", "idiomatic", "i", "f"], "figurative"),
    **dict.fromkeys(["literal", "l"], "literal"),
}
CHUNK = 20_000  # Characters of plain text held at a time.
SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No|vs))(?<!\bMrs)(?<!\bProf)[.!?]+[\"'”’)]* (?=[\"'“‘(]*[A-Z])"
)
STRAY_SPACE = re.compile(
    r" (?=[.,;:!?%)\]”](?![\w.])|\.\.\.|’(?!\w)|(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b)|(?<=[(\[“‘$£]) "
    r"|(?<=\b(?:gon|wan)) (?=na\b)|(?<=\bgot) (?=ta\b)",
    re.IGNORECASE,
)


class Sentence(NamedTuple):
    """A sentence and its place. If the corpus labels a phrase in it: that phrase and its usage."""

    text: str
    source: str
    phrase: str = ""
    usage: str = ""


def detokenise(text: str) -> str:
    """Remove the spaces that a tokeniser leaves around punctuation and before clitics."""
    return STRAY_SPACE.sub("", re.sub(r'(?<!\S)" ([^"]+) "(?!\S)', r'"\1"', text))


def _labelled(text: str, source: str, phrase: str, usage: str) -> Sentence:
    return Sentence(detokenise(text), source, phrase, SENSES.get(usage.lower(), usage))


def _magpie(path: Path) -> Iterator[Sentence]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                _, _, text, *_ = record["context"]
                phrase, usage = tidy(record["idiom"]), tidy(record["label"])
            except (ValueError, KeyError, TypeError):
                raise SynergyError(
                    f"{path}, line {number}: not a MAGPIE record (idiom, label and five context sentences)."
                ) from None
            # MAGPIE splits hyphenated words, and writes dashes as "—".
            yield _labelled(
                re.sub(r"(?<=\w) - (?=\w)", "-", tidy(text)), f"{path.name}:{number}", phrase, usage
            )


def _paragraphs(path: Path) -> Iterator[tuple[int, str]]:
    """(first line, unwrapped text) of each paragraph, or of each run of lines up to a sentence's end."""
    with path.open(encoding="utf-8-sig") as file:
        # A Project Gutenberg book stands between two marker lines.
        in_licence = bool(re.search(r"^\*\*\* ?START OF", file.read(CHUNK), re.MULTILINE))
        file.seek(0)
        number, start, text = 1, 1, ""
        while line := file.readline(CHUNK):
            if "\0" in line:
                raise UnicodeError
            marker = re.match(r"\*\*\* ?(START|END) OF", line)
            in_licence = marker[1] == "END" if marker else in_licence
            start = start if text else number
            number += line.endswith("\n")
            if line.strip() and not (marker or in_licence):
                text += line
                if len(text) < CHUNK:
                    continue
            # A long paragraph is cut after its last whole sentence, and the rest is kept for later.
            ends = (
                [end.end() for end in SENTENCE_END.finditer(text.replace("\n", " "))] if line.strip() else []
            )
            cut = ends[-1] if ends else len(text)
            yield start, text[:cut]
            start, text = start + text.count("\n", 0, cut), text[cut:]
        yield start, text


def _plain(path: Path) -> Iterator[Sentence]:
    for line, text in _paragraphs(path):
        text = re.sub(r"(?<=\w-)\n(?=[a-z])|\b_|_\b", "", text)  # Words broken at a hyphen, and _italics_.
        spaced = "\n".join(" ".join(part.split()) for part in text.split("\n"))
        start = 0
        for end in [*(end.end() for end in SENTENCE_END.finditer(spaced.replace("\n", " "))), len(spaced)]:
            if sentence := tidy(spaced[start:end]):
                yield Sentence(sentence, f"{path.name}:{line}")
            line += spaced.count("\n", start, end)
            start = end


def sentences(path: Path) -> Iterator[Sentence]:
    """Each sentence of a corpus. The suffix tells its kind: a table, .jsonl, or else plain text."""
    with reading(path):
        if path.suffix.lower() in SUFFIXES:
            for row in records(path, COLUMNS, optional=["phrase", "usage"]):
                yield _labelled(row["sentence"], f"{path.name}:{row['row']}", row["phrase"], row["usage"])
        else:
            yield from _magpie(path) if path.suffix.lower() in (".jsonl", ".json") else _plain(path)
