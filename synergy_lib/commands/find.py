"""`synergy find`: the idioms in running text, or every occurrence of the phrases of a list."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..corpus import reading as corpus
from ..corpus import text
from ..corpus.columns import Layout, text_column
from ..corpus.items import Items
from ..corpus.reading import Sentence
from ..datasets.lists import Listed, read_list
from ..errors import SynergyError
from ..languages import other_than, pack
from ..languages.language import words_of
from ..measures.judge import AT_ONCE, Hit, Judge
from ..measures.readout import Readout
from ..phrases.phrase import Phrase
from ..report.hits import Hits, in_brackets
from ..scoring.words import join
from ..storage import output, tables
from ..storage.progress import bar
from ..storage.tables import Column, Table
from .options import FLAT, OUT
from .rate import count_problems, readings

type Texts = str | Path | pd.DataFrame | Iterable[str | Path]
type Numbered = tuple[int, Sentence]  # after the number of its text
COLUMNS = {"text": int, "start": int, "end": int, "words": "str", "p_figurative": float, "phrase": "str"}
COLUMNS |= {"file": "str", "line": int, "sentence": "str", "sentence_start": int}
MOST_CHARACTERS = 40_000  # that are held at once


class Concordance:
    """A list's phrases, indexed by their rarest words, so that few are tried on a sentence."""

    def __init__(self, phrases: Listed, language: str | None, column: Column | None) -> None:
        table = read_list(phrases, {"phrase": column})
        read, code = readings(table, language, needs_parts=False)
        problems = pd.Series(read, table.text.index)[[isinstance(each, str) for each in read]]
        if len(problems) == len(read):
            raise SynergyError(f"{table.name} has no phrase to look for{''.join(': ' + problems[:1])}.")
        count_problems(table, problems, "are not looked for")
        self.language, self.index = pack(code), defaultdict[str, dict[Phrase, str]](dict)
        for written, phrase in zip(table.column("phrase"), read, strict=True):
            if isinstance(phrase, Phrase):
                for word in self.language.rarest(phrase):
                    self.index[word].setdefault(phrase, written)

    def occurrences(self, sentence: str) -> list[tuple[Any, str]]:
        listed = {k: v for word in words_of(sentence) for k, v in self.index.get(word, {}).items()}
        found = [
            (spans, name) for phrase, name in listed.items() for spans in self.language.find(phrase, sentence)
        ]
        return sorted(found)

    def hits(self, sentences: Sequence[str], judge: Judge) -> list[list[Hit]]:
        found = [self.occurrences(sentence) for sentence in sentences]
        chances = iter(
            judge.uses([(s, spans) for s, own in zip(sentences, found, strict=True) for spans, _ in own])
        )
        return [[Hit(spans[0][0], spans[-1][1], next(chances), name) for spans, name in own] for own in found]


def _sentences(texts: Iterable[Any], layout: Layout, may_be_files: bool = True) -> Iterator[Numbered]:
    """A string or a plain file is one text, and so is each row of a table or sentence of a treebank."""
    number = -1
    for given in texts:
        if may_be_files and tables.is_file(given):
            for path, name in corpus.files([given]):
                number += 1
                for place, sentence in enumerate(corpus.as_written(path, name, layout)):
                    number += place > 0 and sentence.start == 0
                    yield number, sentence
            continue
        number += 1
        if isinstance(given, str):
            own = layout.layout or text.layout_of(given[: corpus.SAMPLE], f"Text {number}")
            yield from ((number, each) for each in corpus.of_text(given, "", Layout(layout=own)))
        elif not (pd.api.types.is_scalar(given) and pd.isna(given)):
            raise SynergyError(f"Text {number} is not text: {given!r:.80}.")


def _chunks(sentences: Iterable[Numbered]) -> Iterator[list[Numbered]]:
    chunk, size = [], 0
    for each in sentences:
        chunk.append(each)
        size += len(each[1].text)
        if len(chunk) == AT_ONCE or size > MOST_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _require_language(sentences: list[str], language: str | None) -> None:
    if not language and (other := other_than(pack(), sentences)) not in (None, "und"):
        raise SynergyError(f"The text looks like {other!r}. Name its language with --language or `language`.")


def _hits(
    sentences: Iterable[Numbered], judge: Judge, listed: Concordance | None, language: str | None
) -> pd.DataFrame:
    rows = []
    with bar("Finding", unit="sentences") as progress:
        for done, chunk in enumerate(_chunks(sentences)):
            texts = [sentence.text for _, sentence in chunk]
            if not done:
                _require_language(texts, language)
            found = listed.hits(texts, judge) if listed else judge.hits(texts)
            for (number, (sentence, file, line, at, *_)), own in zip(chunk, found, strict=True):
                place = (file, line, sentence, at)
                for start, end, p, phrase in own:
                    rows.append((number, at + start, at + end, sentence[start:end], p, phrase, *place))
            progress.update(len(chunk))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _beside_words(table: Table, items: Items, hits: pd.DataFrame, model: str) -> pd.DataFrame:
    """The user's rows, with the hit that each word lies in. Of two that overlap, it is the likelier."""
    firsts = [0, *accumulate(map(len, items.texts))]
    ends, owner = [np.array(join(words)[1]) for words in items.texts], np.full(firsts[-1] + 1, -1)
    for hit in hits.sort_values("p_figurative").itertuples():
        first, last = firsts[hit.text] + ends[hit.text].searchsorted([hit.start + 1, hit.end])
        owner[first : last + 1] = hit.Index
    added = hits.assign(hit=pd.array(hits.index + 1, "Int64"))[["hit", "words", "p_figurative", "phrase"]]
    own = added.reindex(owner[items.places.fillna(-1).astype(int)]).rename(columns={"words": "hit_words"})
    return output.beside(table.given, own, model)


def _found(
    texts: Texts, judge: Judge, listed: Concordance | None, language: str | None, layout: Layout
) -> tuple[Hits, pd.DataFrame]:
    """The hits, and the table for the user: the same, or their own if it has a row per word."""
    given: list[Any] = [texts] if isinstance(texts, str | Path | pd.DataFrame) else list(texts)
    alone = given[0] if len(given) == 1 else None
    is_frame, worded = isinstance(alone, pd.DataFrame), None
    if is_frame or (tables.is_file(alone) and not Path(str(alone)).is_dir()):
        worded = corpus.word_table(alone, layout)
    if worded:
        sentences = _sentences((join(words)[0] for words in worded[1].texts), Layout(layout="lines"), False)
    elif is_frame:
        table = corpus.read_texts(alone, layout)
        cells = table.given.iloc[:, list(table.text).index(text_column(table, layout)[0])]
        sentences = _sentences(cells, layout, False)
    else:
        for file in filter(tables.is_file, given):  # A bad last file should not fail after an hour.
            next(_sentences([file], layout), None)
        sentences = _sentences(given, layout)
    hits = Hits(_hits(sentences, judge, listed, language))
    return hits, _beside_words(*worded, hits, judge.model) if worded else hits


def find(
    texts: Texts,
    phrases: Listed | None = None,
    model: str | Path | None = None,
    language: str | None = None,
    *,
    readout: str | Path | Readout | None = None,
    phrase: Column | None = None,
    **layout: Any,
) -> pd.DataFrame:
    """A row for each idiom in some strings, files or a table: `texts[text][start:end]` are its `words`.

    With `phrases`, a row for each occurrence of one, literal or not. A table with a row per word comes back
    with each row's `hit`. `layout` takes the options of `synergy find` on how to read a file, such as `word`.
    """
    listed = None if phrases is None else Concordance(phrases, language, phrase)
    return _found(texts, Judge(model, language, readout), listed, language, Layout(**layout))[1]


def command(
    texts: list[str],
    /,
    *,
    out: Annotated[Path | None, OUT] = None,
    phrases: Path | None = None,
    model: str | None = None,
    language: str | None = None,
    readout: Path | None = None,
    phrase: str | None = None,
    layout: Annotated[Layout | None, FLAT] = None,
) -> str:
    """
    Args:
        texts: Files or folders of text, CoNLL-U or tables. Or a sentence in quotation marks.
        out: A new .csv, .tsv, .xlsx or .parquet file. Without it, the hits are shown in their sentences.
        phrases: A list. Every occurrence of its phrases is found, literal ones too, and nothing else.
        model: A Hugging Face id or a folder. By default roberta-base, or xlm-roberta-base outside English.
        language: An ISO 639-1 code. The default is en.
        readout: A file from `synergy learn`, in place of the shipped one.
        phrase: The list's column, by header or number.
    """
    if out:
        output.check_new(out)
    given = [Path(each) if " " not in each or os.path.exists(each) else each for each in texts]  # noqa: PTH110
    listed = Concordance(phrases, language, phrase) if phrases else None
    judge = Judge(model, language, readout)
    hits, table = _found(given, judge, listed, language, layout or Layout())
    figurative = f"{(hits.p_figurative > 0.5).sum():,}"
    count = (
        f"Occurrences: {len(hits):,}, of which {figurative} figurative" if listed else f"Idioms: {figurative}"
    )
    lines = (
        [*output.write_table(table, out), f"Wrote {out}."] if out else in_brackets(hits, sys.stdout.isatty())
    )
    return "\n".join([*lines, f"{count}, under {judge.model}."])
