"""`synergy find`: the idioms in running text, or every occurrence of the phrases of a list."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from os.path import exists
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..corpus import reading as corpus
from ..corpus.columns import Layout, text_column
from ..corpus.items import Items
from ..corpus.numbering import Numbered, numbered, of_file
from ..datasets.lists import Listed, read_list
from ..errors import SynergyError
from ..languages import other_than, pack
from ..languages.language import words_of
from ..measures.judge import AT_ONCE, Hit, Judge
from ..measures.readout import Readout
from ..phrases.phrase import Phrase
from ..phrases.slots import Spans
from ..report.hits import Hits, in_brackets
from ..scoring.words import join
from ..storage import output, tables
from ..storage.files import tidy
from ..storage.places import in_study
from ..storage.progress import bar
from ..storage.tables import Column, Table
from .options import FLAT, OUT
from .rate import count_problems, readings

type Texts = str | Path | pd.DataFrame | Iterable[str | Path]
COLUMNS = {"text": int, "start": int, "end": int, "words": "str", "p_figurative": float, "phrase": "str"}
COLUMNS |= {"file": "str", "line": int, "sentence": "str", "sentence_start": int}
MOST_CHARACTERS = 40_000  # that are held at once
# A gap between words, with any marks of _italics_, or a character with its accents.
LETTERS = re.compile(r"([\s_]+)|.[\u0300-\u036f]*")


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

    def occurrences(self, sentence: str) -> list[tuple[Spans, str]]:
        """They are looked for in tidy text, and placed in the sentence as it is written."""
        listed = {k: v for word in words_of(tidy(sentence)) for k, v in self.index.get(word, {}).items()}
        if not listed:
            return []
        letters = [(x, at) for at in LETTERS.finditer(sentence) for x in (" " if at[1] else tidy(at[0]))]
        plain = "".join(letter for letter, _ in letters)
        return sorted(
            (tuple((letters[start][1].start(), letters[end - 1][1].end()) for start, end in spans), name)
            for phrase, name in listed.items()
            for spans in self.language.find(phrase, plain)
        )

    def hits(self, sentences: Sequence[str], judge: Judge) -> list[list[Hit]]:
        found = [self.occurrences(sentence) for sentence in sentences]
        chances = iter(
            judge.uses([(s, spans) for s, own in zip(sentences, found, strict=True) for spans, _ in own])
        )
        return [[Hit(spans[0][0], spans[-1][1], next(chances), name) for spans, name in own] for own in found]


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
    given: list[Any], judge: Judge, listed: Concordance | None, language: str | None, layout: Layout
) -> tuple[Hits, pd.DataFrame]:
    """The hits, and the table for the user: the same, or their own if it has a row per word."""
    alone: Any = given[0] if len(given) == 1 else None
    is_frame = isinstance(alone, pd.DataFrame)
    is_source = is_frame or (isinstance(alone, Path) and not alone.is_dir())
    worded = corpus.word_table(alone, layout) if is_source else None
    if is_frame and worded:
        texts: list[Any] = [join(words)[0] for words in worded[1].texts]
    elif is_frame:
        table = corpus.read_texts(alone, layout)
        texts = table.given.iloc[:, list(table.text).index(text_column(table, layout)[0])].tolist()
    else:
        texts = []
        for each in given:
            texts += [path for path, _ in corpus.files([each])] if isinstance(each, Path) else [each]
    paths = [each for each in texts if isinstance(each, Path)]
    for path in paths if paths[1:] else []:  # A bad last file should not fail after an hour.
        next(of_file(path, layout), None)
    hits = Hits(_hits(numbered(texts, layout), judge, listed, language))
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
    given: list[Any] = [texts]
    if isinstance(texts, Iterable) and not isinstance(texts, str | bytes | Mapping | pd.DataFrame):
        given = list(texts)
    are_files = all(map(tables.is_file, given))  # Among texts, "See notes.txt" is one too.
    given = [in_study(x) if tables.is_file(x) and (are_files or exists(x)) else x for x in given]  # noqa: PTH110
    layout |= {key: [layout[key]] for key in ("item", "position") if isinstance(layout.get(key), str | int)}
    listed = None if phrases is None else Concordance(phrases, language, phrase)
    return _found(given, Judge(model, language, readout), listed, language, Layout(**layout))[1]


def _names_file(argument: str) -> bool:
    return len(argument.split()) == 1 or tables.is_file(argument) or exists(argument)  # noqa: PTH110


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
    given = [in_study(each) if _names_file(each) else each for each in texts]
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
