"""Put every filler of a phrase into its contexts."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from . import english
from .dataset import POOLS, Dataset, read_dataset
from .tables import Source


def _opens(row: Any) -> bool:
    """Whether the slot's capital may be due to its place at the start of a sentence or quotation."""
    return row.slot[0].isupper() and bool(re.search(r"(^|[.!?:\"“„«‘])\W*$", row.left))


def _inflected(filler: Any, context: Any) -> str:
    """An English filler with the verb form, possessor and capitals of the context's own slot."""
    lemma, _, rest = filler.filler.partition(" ")
    # The context's own verb keeps its spelling, so "spilt the beans" is set against "spilt the milk".
    same_verb = context.filler.startswith(f"{lemma} ")
    verb = context.slot.split()[0] if same_verb else english.spellings(lemma)[context.form][0]
    if "'s" in rest or "’s" in rest:
        rest = english.PLACEHOLDER.sub(lambda _: english.possessor(context.left, context.slot), rest)
    if context.slot.isupper():
        return f"{verb} {rest}".upper()
    return f"{verb.capitalize() if context.slot[0].isupper() else verb} {rest}"


def _as_typed(filler: Any, context: Any) -> str:
    """Any other filler, changed only in a capital that comes from opening a sentence."""
    first = filler.slot[0]
    if _opens(context):
        first = first.upper()
    elif context.slot[0].islower() and filler.right and _opens(filler):
        first = first.lower()
    return first + filler.slot[1:]


def _fitted(fillers: dict[str, list[Any]], context: Any) -> Iterator[tuple[str, str, str]]:
    """(condition, filler, slot) of the target and then of each distinct alternative that fits."""
    seen: set[tuple[str, str]] = set()
    for condition, rows in fillers.items():
        rows = [
            r for r in rows if r.english == context.english and (r.english or r.form in ("", context.form))
        ]
        if condition == "idiom":
            # A phrase may vary ("spill all the beans"). Other sentences get its usual wording.
            rows = ([row for row in rows if row.filler == context.filler] or rows)[:1]
        for row in rows:
            fit = _inflected if row.english else _as_typed
            slot = context.slot if row.filler == context.filler else fit(row, context)
            if not {("idiom", slot.casefold()), (condition, slot.casefold())} & seen:
                seen.add((condition, slot.casefold()))
                yield condition, row.filler, slot


def fill(dataset: Dataset, contexts: pd.DataFrame) -> pd.DataFrame:
    """A row per context and filler of the context's phrase: the target, then the head and noun pools.

    `contexts` is shaped like `Dataset.rows`. Its columns are carried over, except that condition, filler
    and slot describe the filler. `sentence[slot_start:slot_end]` is the slot.
    """
    rows = dataset.rows
    uses = rows.groupby(["phrase", "filler"]).row.transform("size").where(rows.condition == "idiom", 0)
    rows = rows.loc[uses.sort_values(ascending=False, kind="stable").index]
    distinct = rows.assign(label=rows.form.where(~rows.english, ""))
    fillers: dict[str, dict[str, list[Any]]] = {}
    for row in distinct.drop_duplicates(["phrase", "condition", "filler", "label"]).itertuples():
        fillers.setdefault(row.phrase, {key: [] for key in ("idiom", *POOLS)})[row.condition].append(row)

    columns = ["phrase", "left", "slot", "form", "filler", "english"]
    fitted = [list(_fitted(fillers[context.phrase], context)) for context in contexts[columns].itertuples()]
    filled = contexts.iloc[np.repeat(np.arange(len(contexts)), np.array([*map(len, fitted)], dtype=int))]
    new = pd.DataFrame(
        [f for some in fitted for f in some], columns=["condition", "filler", "slot"], dtype=str
    )
    filled = filled.reset_index(drop=True).assign(**new)
    return filled.assign(
        sentence=filled.left + filled.slot + filled.right,
        slot_start=filled.left.str.len(),
        slot_end=filled.left.str.len() + filled.slot.str.len(),
    )


def stimuli(source: Source) -> pd.DataFrame:
    """Every sentence to be scored for a dataset (a path or a DataFrame): each filler in each context."""
    dataset = read_dataset(source)
    return fill(dataset, dataset.rows[dataset.rows.condition == "idiom"])
