"""`synergy score`: a file of sentences, words or regions in, and a row per word out."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd

from ..corpus.columns import Layout, text_column
from ..corpus.items import read_items, text_cells
from ..corpus.reading import is_table, read_texts
from ..errors import Ambiguous, SynergyError
from ..scoring import Scorer
from ..storage import output, tables
from ..storage.files import tidy
from ..storage.tables import Table
from .options import FLAT, Out

LONGEST_CELL = 1000  # of a sentence, which stands on the row of each of its words
BRACKET = re.compile(r"\\([][])|[][]")  # with a backslash, it belongs to the text
# A line that begins with a number, or has a comma or semicolon with no space after it.
TABULAR = re.compile(r'^"?\d+"?[\s.,;:)]|[,;]"?\w')


def score(
    items: Path,
    /,
    *,
    out: Out,
    model: str = "gpt2",
    layout: Annotated[Layout | None, FLAT] = None,
    bits: bool = False,
    correction: bool = True,
    bos: bool | None = None,
    window: int | None = None,
    brackets: Literal["slot", "text"] = "slot",
    keep_quotes: bool = False,
    revision: str | None = None,
    device: str | None = None,
    dtype: str = "float32",
    scheduler: str | None = None,
) -> str:
    """
    Args:
        items: A sentence to a line, or a table of sentences, words or regions.
        out: A new .csv, .tsv, .xlsx or .parquet file.
        model: A Hugging Face id or a folder.
        bits: Instead of nats.
        correction: Pimentel and Meister's, for word boundaries.
        bos: Whether a token is put before each text. One is, if the model has any.
        window: In tokens. The default is the model's, up to 2,048.
        brackets: Whether [brackets] mark a slot, or belong to the text.
        keep_quotes: Score a word processor's quotation marks as they are, and not as plain ones.
        revision: As for sl.Scorer, like the next three.
    """
    output.check_new(out)
    layout = layout or Layout()
    table, column, by_word = _read(items, layout)
    if by_word:
        texts, places, rows, grouping = read_items(table, column, layout)
    else:
        cells = text_cells(table, column, layout)
        texts, rows, grouping = cells.str.split(" ").tolist(), [[row] for row in cells.index], ""
    words = pd.DataFrame({"text": range(len(texts)), "word": texts}).explode("word", ignore_index=True)
    if brackets == "slot" and words.word.str.contains(r"[][]").any():
        words = _without_brackets(words, [f"{items}, row {own[0]}" for own in rows])
    scored = words[words.word != ""]
    if scored.empty:
        raise SynergyError(f"{items} has nothing but brackets.")
    own = scored.groupby("text").word.agg(list if by_word else " ".join).tolist()

    options: dict[str, Any] = {"revision": revision, "device": device, "dtype": dtype, "scheduler": scheduler}
    measured = Scorer(model, bos=bos, keep_quotes=keep_quotes, **options).words(own, bits, correction, window)
    added = measured.drop(columns="sentence").set_axis(scored.index).join(words.filter(["slot"]))
    given = table.given
    if by_word:
        added = added.drop(columns=["position", "word"]).reindex(places)
    else:
        given[column] = [x if len(x) <= LONGEST_CELL else x[:LONGEST_CELL] + "…" for x in table.text[column]]
        kept = scored.index.union(words.index[~(words.text.isin(scored.text) | words.text.duplicated())])
        given, added = given.iloc[words.text[kept]], added.reindex(kept).astype({"position": "Int64"})
    counts = added.filter(["n_tokens", "slot"]).columns
    is_empty, added[counts] = added.n_tokens.isna(), added[counts].fillna(0).astype(int)
    lines = [
        f"Wrote {len(added):,} rows to {out}, in {'bits' if bits else 'nats'}, under {model}.",
        f"Texts: {len(own):,}{grouping and ', '}{grouping}. The first: {measured.sentence.iloc[0][:200]}",
    ]
    if is_empty.any():
        lines.append(f"Rows with no text, and so no number: {is_empty.sum():,}.")
    if "slot" in added:
        lines.append("Brackets were not scored: `slot` numbers the words in them. See --brackets.")
    if long := measured.attrs["windowed"]:
        lines.append(f"Texts in windows of {measured.attrs['window']} tokens that overlap by half: {long:,}.")
    if not measured.attrs["scores_first"]:
        lines.append("No token stands before a text, so its first word has no surprisal.")
    return "\n".join(lines + output.write_table(output.beside(given, added, model), out))


def _read(path: Path, layout: Layout) -> tuple[Table, str, bool]:
    """The table, its column of text, and whether that holds words. A text file has a text to a line."""
    if layout.layout == "prose":
        raise SynergyError("`synergy score` takes a text to a line. Join the lines of each text first.")
    if layout.word or layout.sentence or is_table(path, layout):
        table = read_texts(path, layout)
        return table, *text_column(table, layout)
    if not (lines := tables.lines(path)):
        raise SynergyError(f"{path} is empty.")
    if tabbed := [number for number, line in lines.items() if "\t" in line]:
        raise SynergyError(f"{path}, line {tabbed[0]} has a tab. A table needs a header.")
    if not layout.layout and len(lines) > 1 and all(map(TABULAR.search, list(lines.values())[1:])):
        cause = f"{path} may be a table or a numbered list. A table needs a column 'sentence' or 'word'."
        raise Ambiguous(cause, {"All of each line is text": ["--layout", "lines"]})
    numbered = pd.DataFrame({"line": list(lines), "sentence": list(lines.values())})
    text = numbered.map(tidy).set_axis(list(lines))
    return Table(str(path), numbered, text, {}), "sentence", False


def _without_brackets(words: pd.DataFrame, places: list[str]) -> pd.DataFrame:
    """Adds `slot`: the number of the pair of brackets in its text that a word stands in, or 0."""
    marks = words.word.map(lambda word: "".join(x[0] for x in BRACKET.finditer(word) if not x[1]))
    for text, sequence in marks.groupby(words.text).sum().items():
        if sequence.replace("[]", ""):
            advice = "If they belong to the text, give --brackets text."
            raise SynergyError(f"{places[text]}: brackets that do not pair. {advice}")
    opened, closed = (marks.str.count(re.escape(mark)).groupby(words.text).cumsum() for mark in "[]")
    is_inside = (opened > closed) | marks.str.contains("]", regex=False)
    return words.assign(
        word=words.word.str.replace(BRACKET, r"\1", regex=True).str.strip(), slot=opened.where(is_inside, 0)
    )
