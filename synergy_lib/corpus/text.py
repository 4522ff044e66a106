"""From running text to sentences: its layout, the ends of its sentences and a tokeniser's spaces."""

import re
from collections.abc import Iterator
from statistics import median
from typing import Literal, TextIO

from ..errors import Ambiguous
from ..storage.files import tidy

# The number of its first line, the offset of its first character, and its text.
type Passage = tuple[int, int, str]
CHUNK = 20_000  # Characters held at a time.
GUTENBERG = re.compile(r"^\*\*\* ?(START|END) OF .*PROJECT GUTENBERG", re.MULTILINE | re.IGNORECASE)
CLOSING = r"(?:[\"'”’»)_]| [”’)]| '')*"  # with or without a tokeniser's spaces
OPENING = r"(?:[\"'“‘„«(_¿¡]|[“‘(] |`` )*"
SENTENCE_END = (
    r"[.!?](?<!\b[A-Z].)(?<!\b(?:Mr|Ms|Dr|St|No|vs).)(?<!\bMrs.)(?<!\bProf.)"
    rf"[.!?]*{CLOSING}\s+(?={OPENING}[A-ZÀ-ÞΑ-ΩА-Я])|[。！？][”」]?"
)
STRAY_SPACE = re.compile(
    r" (?:(?=[.,;:!?%](?![\w.])|[)\]”](?!\w)|\.\.\.|’(?!\w)"
    r"|(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b)|(?<=[(\[“‘$£] )|(?<=\b(?:gon|wan) )(?=na\b)|(?<=\bgot )(?=ta\b))",
    re.IGNORECASE,
)
QUOTED = re.compile(r"([\"'])(?<!\S.) ((?:(?! \1 ).)+?) \1(?!\S)")
SPLIT_HYPHEN = re.compile(r" (?<=\w )- (?=\w)")
TREEBANK = {"``": "“", "''": "”", "-LRB-": "(", "-RRB-": ")", "-lrb-": "(", "-rrb-": ")", " @-@ ": "-"}


def splits_hyphens(sample: str) -> bool:
    """Whether " - " is a tokeniser's hyphen here. Text that uses it as a dash has plain hyphens too."""
    return len(SPLIT_HYPHEN.findall(sample)) > 5 * (1 + len(re.findall(r"\w-\w", sample)))


def detokenise(text: str, hyphens: bool) -> str:
    """Remove the spaces that a tokeniser leaves around punctuation, and around hyphens if it splits them."""
    for token, mark in TREEBANK.items():
        text = text.replace(token, mark)
    text = STRAY_SPACE.sub("", QUOTED.sub(r"\1\2\1", text))
    return SPLIT_HYPHEN.sub("-", text).replace(" ~ ", " ") if hyphens else text


def cleaned(sentence: str, hyphens: bool) -> str:
    """On one line, without the marks of _italics_, and with a word whole that a line broke at its hyphen."""
    sentence = re.sub(r"\n(?<=\w-\n)(?=[a-z])|_(?<!\w_)|_\b", "", sentence)
    return detokenise(tidy(sentence), hyphens)


def layout_of(sample: str, name: str) -> Literal["lines", "prose"]:
    """Whether a line break ends a sentence ("lines"), or lines are wrapped at a margin ("prose")."""
    breaks = re.findall(r"^ *(\S.*)\n(?= *(\S))", sample, re.MULTILINE)
    # The lengths of the lines whose sentence seems to go on in the next.
    widths = [len(line) for line, after in breaks if after.islower() and not re.search(r"[.!?]\W*$", line)]
    if len(widths) <= 0.1 * len(breaks):
        return "lines"
    margin = median(widths)
    even = sum(abs(width - margin) < 0.3 * margin for width in widths) / len(widths)
    if even >= 0.8 and re.search("[.!?]", sample):
        return "prose"
    if even < 0.6 and sample.islower():
        return "lines"
    readings = {"It does": ["--layout", "lines"], "The lines are wrapped": ["--layout", "prose"]}
    raise Ambiguous(f"{name}: cannot tell whether a line break ends a sentence.", readings)


def _paragraphs(file: TextIO, layout: str, in_licence: bool, end: re.Pattern[str]) -> Iterator[Passage]:
    """Each paragraph, or each chunk of a long one."""
    number, offset = 1, 0
    first, start, text = 1, 0, ""
    while line := file.readline(CHUNK):
        if marker := GUTENBERG.match(line):
            in_licence = marker[1].upper() == "END"
        if not text:
            first, start = number, offset
        number, offset = number + line.endswith("\n"), offset + len(line)
        blank = line.isspace() or marker or in_licence
        text += "" if blank else line
        if blank or (layout == "lines" and line.endswith("\n")):
            yield first, start, text
            text = ""
        elif len(text) >= CHUNK:
            cut = max((match.end() for match in end.finditer(text)), default=text.rfind(" ") + 1 or len(text))
            yield first, start, text[:cut]
            first, start, text = first + text.count("\n", 0, cut), start + cut, text[cut:]
    yield first, start, text


def split(file: TextIO, sample: str, layout: str) -> Iterator[Passage]:
    """Each sentence of a text that begins with `sample`."""
    in_licence = any(marker.upper() == "START" for marker in GUTENBERG.findall(sample)[:1])
    end = re.compile(SENTENCE_END, re.IGNORECASE if sample.islower() else 0)
    for line, offset, text in _paragraphs(file, layout, in_licence, end):
        start = 0
        for cut in [*(match.end() for match in end.finditer(text)), len(text)]:
            if text[start:cut].strip():
                yield line, offset + start, text[start:cut].rstrip()
            line, start = line + text.count("\n", start, cut), cut
