"""`synergy score`: a file of sentences, words or regions in, and a row per word out."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..datasets import tables
from ..datasets.tables import tidy
from ..errors import SynergyError
from .scorer import Scorer

WORD = ("word", "region", "token", "segment")
SENTENCE = ("sentence", "text")
# Headers, matched without regard to case or punctuation.
ITEM = r"(item|story|text|sent|sentence|passage|trial|cond|condition)(id|no|nr|num|number)?"
READER = r"(subj|subject|participant|worker|list)(id|no|nr|num|number)?"
POSITION = r"position|zone|wnum|(word|region|token)(id|no|nr|num|number|index|pos|position)"
LONGEST_CELL = 1000  # of a sentence, which stands on the row of each of its words


def score_items(
    items: Path,
    out: Path,
    model: str = "gpt2",
    bits: bool = False,
    correction: bool = True,
    window: int | None = None,
    item: Sequence[str] = (),
    word: str | None = None,
    **options: Any,
) -> str:
    """Write the rows of `items` with their surprisal. `item` and `word` name columns of a word table."""
    tables.check_new(out)
    table = _read(items, word)
    column, by_word = (_named(items, table, [word])[0], True) if word else _layout(items, table)
    if by_word:
        texts, places, grouping = _texts(items, table, column, _named(items, table, item))
    else:
        _require(items, table, [column])
        texts, grouping = table[column].tolist(), ""
    words = Scorer(model, **options).words(texts, bits, correction, window)
    if by_word:
        added = words[["surprisal", "entropy", "n_tokens"]].reset_index(drop=True).reindex(places)
        added["n_tokens"] = added.n_tokens.fillna(0).astype(int)
    else:
        table[column] = [x if len(x) <= LONGEST_CELL else x[:LONGEST_CELL] + "…" for x in texts]
        table, added = table.iloc[words.index], words.drop(columns="sentence")
    lines = [f"Wrote {len(table):,} rows to {out}, in {'bits' if bits else 'nats'}, under {model}."]
    lines.append(f"Texts: {len(texts):,}{grouping}. The first: {words.sentence.iloc[0][:200]}")
    table = table.reset_index(drop=True)
    for name, values in added.items():
        free = str(name)
        while free in table:
            free += f"_{Path(model).name}"
        if free != name:
            lines.append(f"Your column {name!r} is unchanged, and the new one is {free!r}.")
        table[free] = values.to_numpy()
    if long := words.attrs["windowed"]:
        lines.append(f"Texts in windows of {words.attrs['window']} tokens that overlap by half: {long:,}.")
    if table[column].str.contains("[‘’“”]").any():
        lines.append("Curly quotes were scored as typed. Models can find them very surprising.")
    tables.write_table(table, out)
    return "\n".join(lines)


def _read(path: Path, word: str | None) -> pd.DataFrame:
    """Every column as text, indexed by row. A text file is a table only if it opens with a header."""
    names = (tidy(word).casefold(),) if word else WORD + SENTENCE
    if path.suffix.lower() not in (*tables.SUFFIXES, ".xls", ".ods", ".numbers"):
        if not (lines := tables.lines(path)):
            raise SynergyError(f"{path} is empty.")
        first = re.split("[\t,;]", next(iter(lines.values())).casefold())
        if not word and not {cell.strip('" ') for cell in first} & set(names):
            if tabbed := [number for number, line in lines.items() if "\t" in line]:
                raise SynergyError(f"{path}, line {tabbed[0]} has a tab. A table needs a header.")
            return pd.DataFrame({"line": map(str, lines), "sentence": map(tidy, lines.values())}, list(lines))
    try:
        return tables.read_all(path, {names[0]: names[1:]})[0]
    except tables.MissingColumn:
        wanted = repr(word) if word else "'sentence' or 'word'"
        raise SynergyError(f"{path} has no column {wanted}. Rename yours, or name it with --word.") from None


def _columns(table: pd.DataFrame, pattern: str) -> list[str]:
    return [name for name in table.columns if re.fullmatch(pattern, re.sub(r"[\W_]", "", name.casefold()))]


def _named(path: Path, table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    headers = {header.casefold(): header for header in table.columns}
    if absent := [name for name in names if name.casefold() not in headers]:
        raise SynergyError(f"{path} has no column {absent[0]!r}. It has: {', '.join(table.columns)}.")
    return [headers[name.casefold()] for name in names]


def _require(path: Path, table: pd.DataFrame, columns: list[str]) -> None:
    for column in columns:
        if len(empty := table.index[table[column] == ""]):
            raise SynergyError(f"{path}, row {empty[0]}: {column!r} is empty. Every row needs it.")


def _layout(path: Path, table: pd.DataFrame) -> tuple[str, bool]:
    """The column to score, and whether it holds words or regions rather than sentences."""
    worded = table.loc[:, [not table[column].str.fullmatch(r"[\d.]*").all() for column in table]]
    words = [column for name in WORD for column in _columns(worded, name)]
    sentences = [column for name in SENTENCE for column in _columns(worded, name)]
    spaced = [column for column in sentences if table[column].str.contains(" ").any()]
    if words and spaced:
        beside = table.groupby(spaced[0])[words[0]].unique()
        if (beside.str.len() == 1).all():  # each sentence's key word
            return spaced[0], False
        if not all(sentence.startswith(tuple(own)) for sentence, own in beside.items()):
            raise SynergyError(f"{path}: {words[0]!r} does not spell out {spaced[0]!r}. Rename one of them.")
    if words:
        return words[0], True
    if not sentences:
        raise SynergyError(f"{path}: the sentences or words are all numbers. Name their column with --word.")
    in_parts = _columns(table, f"{POSITION}|word|region") or not spaced
    return sentences[0], bool(in_parts) and sentences[0].casefold() == "text"


def _texts(path: Path, table: pd.DataFrame, word: str, keys: list[str]) -> tuple[list, pd.Series, str]:
    """Each item's words; each row's place among all those words; and how the rows were grouped."""
    others = table.drop(columns=word)
    numbered = [c for c in _columns(others, "word|region") if others[c].str.isdecimal().all()]
    position = next(iter(_columns(others, POSITION) + numbered), None)
    if position and len(odd := table.index[~table[position].str.fullmatch(r"-?\d+([.,]0*)?")]):
        raise SynergyError(f"{path}, row {odd[0]}: {position!r} is not a whole number.")
    guessed = not keys
    if guessed and not (keys := _columns(others, ITEM)):
        raise SynergyError(f"{path} has words but no column 'item'. Add one, or name it with --item.")
    if guessed and not position:  # with positions, all readers' rows fill in one text
        keys += _columns(others, READER)
    _require(path, table, keys)
    advice = f"A text is the rows that share {', '.join(keys)}; --item names other columns."
    rows = pd.DataFrame({"text": table.groupby(keys, sort=False).ngroup(), "word": table[word]})
    rows["position"] = rows.groupby("text").cumcount()
    if position:
        rows["position"] = table[position].str.replace("[.,].*", "", regex=True).astype(int)
    distinct = rows.drop_duplicates().sort_values(["text", "position"], kind="stable")
    by_text = distinct.groupby("text")
    step, pair = by_text.position.diff(), distinct.word + " " + by_text.word.shift(-1)
    late = step.isna() & (distinct.position > 1) & (not distinct.position.is_unique)
    again = step.notna() & (pair == pair.groupby(distinct.text).transform("first"))
    for faulty, cause in (
        (step == 0, f"an earlier row has another word at this {position}"),
        ((step > 1) | late, f"the {position} before this one has no row (add it, empty if it has no word)"),
        (again & (guessed and not position), "the text seems to begin again"),
    ):
        if faulty.any():
            raise SynergyError(f"{path}, row {faulty.idxmax()}: {cause}. {advice}")
    distinct = distinct[distinct.word != ""].reset_index(drop=True)
    places = rows.merge(distinct.reset_index(), how="left")["index"]
    grouping = f", told apart by {', '.join(keys)}, in the order of {position or 'the rows'}"
    return distinct.groupby("text").word.agg(list).tolist(), places, grouping
