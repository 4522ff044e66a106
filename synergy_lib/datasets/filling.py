"""Put a phrase's fillers into a context, or say why they do not fit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..phrases.expression import Expression
from ..phrases.slots import Spans, Unfit, Use, cut, joined
from ..storage.files import plain_quotes
from .reading import CONDITIONS, POOLS, Entry, Member


class Stimulus(NamedTuple):
    role: str
    filler: str
    sentence: str
    spans: Spans

    @property
    def marked(self) -> str:
        return cut(self.sentence, self.spans).marked


class Context(NamedTuple):
    """A sentence, and the stimuli that a phrase's fillers make of it."""

    phrase: Member
    row: int
    use: Use
    stimuli: list[Stimulus]

    def pool(self, role: str) -> list[Stimulus]:
        return [stimulus for stimulus in self.stimuli if stimulus.role == role]


def fit(expression: Expression, source: Use, context: Use) -> tuple[str, Spans]:
    """The sentence and spans of `context`, with the filler of `source` in its slot."""
    if source is context:
        return joined(context.around, context.pieces)
    pieces: Sequence[str] = expression.realise(source, context)
    if context.case:
        pieces = expression.recased(pieces, context)
    return joined(expression.around(pieces, context), pieces)


def fillers(phrase: Member) -> list[Entry]:
    """The first row of each distinct filler: the target's wordings, the usual one first, then the pools."""
    counts = Counter(entry.use.filler for entry in phrase.having("target"))
    targets = sorted(phrase.having("target"), key=lambda entry: -counts[entry.use.filler])
    distinct: dict[tuple[str, str, str], Entry] = {}
    for entry in targets + phrase.having("first") + phrase.having("second"):
        distinct.setdefault((entry.role, entry.use.filler, entry.use.label), entry)
    return list(distinct.values())


def fill(phrase: Member, entries: Iterable[Entry], host: Entry) -> tuple[Context, list[tuple[Entry, str]]]:
    """The host's sentence with the first target that fits and each distinct alternative, and the misfits."""
    stimuli: list[Stimulus] = []
    misfits, seen = [], set()
    for entry in entries:
        _, role, use = entry
        if (role == "target" and stimuli) or (use.label and use.label != host.use.label):
            continue
        try:
            sentence, spans = fit(phrase.expression, use, host.use)
        except Unfit as cause:
            misfits.append((entry, str(cause)))
            continue
        text = plain_quotes(sentence).casefold()
        if (role, text) not in seen and ("target", text) not in seen:
            seen.add((role, text))
            stimuli.append(Stimulus(role, use.filler, sentence, spans))
    return Context(phrase, host.row, host.use, stimuli), misfits


def _drop_context(phrase: Member, target: Entry, pool: str) -> None:
    """Say why no filler of a pool went into the target's sentence."""
    labels, name = {entry.use.label for entry in phrase.having(pool)}, f"{CONDITIONS[pool]} pool"
    if labels & {"", target.use.label}:
        phrase.reject(target.row, target.use.marked, f"no filler of the {name} fits this sentence")
        phrase.entries.remove(target)
    elif labels:
        cause = f"{phrase.name!r} has an empty {name} for the form {target.use.label!r}"
        phrase.reject(target.row, target.use.marked, cause, fatal=True)
    elif target is phrase.having("target")[0]:
        phrase.reject(target.row, target.use.marked, f"{phrase.name!r} has an empty {name}", fatal=True)


def own_contexts(phrase: Member) -> list[Context]:
    """The phrase's contexts with their stimuli. Whatever does not fit is added to its problems."""
    targets, contexts, counts = phrase.having("target"), [], Counter[tuple[Entry, str]]()
    alternatives = [entry for entry in fillers(phrase) if entry.role != "target"] if targets else []
    for target in targets:
        context, misfits = fill(phrase, [target, *alternatives], target)
        counts.update(misfits)
        empty = [pool for pool in POOLS if not context.pool(pool)]
        for pool in empty:
            if target in phrase.entries:
                _drop_context(phrase, target, pool)
        if not empty:
            contexts.append(context)
    for (entry, cause), count in counts.items():
        where = f"{count} of the phrase's {len(targets)} sentences"
        phrase.reject(entry.row, entry.use.marked, f"{entry.use.filler!r} does not fit {where}: {cause}")
    labels = {"", *(target.use.label for target in targets)}
    for entry in alternatives:
        if entry.use.label not in labels:
            phrase.reject(entry.row, entry.use.marked, f"no target has the form {entry.use.label!r}")
    if not (phrase.having("target") or any(problem.fatal for problem in phrase.problems)):
        cause = f"{phrase.name!r} has no usable row with the condition idiom"
        phrase.reject(phrase.rows[0].row, phrase.rows[0].sentence, cause, fatal=True)
    return contexts


def context_table(contexts: Sequence[Context]) -> pd.DataFrame:
    rows = [
        (phrase.id, phrase.group, phrase.name, phrase.expression.type, i, row, use.form, use.medial)
        for i, (phrase, row, use, _) in enumerate(contexts)
    ]
    return pd.DataFrame(
        rows, columns=["expression", "group", "phrase", "type", "context", "row", "form", "medial"]
    )


def table(sets: dict[str, list[Context]]) -> pd.DataFrame:
    """The stimuli table: a row per filler in a context."""
    contexts = [context for some in sets.values() for context in some]
    owners = context_table(contexts).assign(set=[name for name, some in sets.items() for _ in some])
    owners = owners.loc[owners.index.repeat([len(context.stimuli) for context in contexts])]
    stimuli = [stimulus for context in contexts for stimulus in context.stimuli]
    sentences = [stimulus.sentence for stimulus in stimuli]
    starts = [stimulus.spans[0][0] for stimulus in stimuli]
    ends = [stimulus.spans[-1][1] for stimulus in stimuli]
    as_lists = cache(lambda spans: [list(span) for span in spans])  # Equal spans share one list.
    return owners.reset_index(drop=True).assign(
        role=[stimulus.role for stimulus in stimuli],
        condition=[CONDITIONS[stimulus.role] for stimulus in stimuli],
        filler=[stimulus.filler for stimulus in stimuli],
        sentence=sentences,
        spans=pd.Series([as_lists(stimulus.spans) for stimulus in stimuli], dtype=object),
        slot_start=np.array(starts, dtype=int),
        slot_end=np.array(ends, dtype=int),
        left=[text[:start] for text, start in zip(sentences, starts, strict=True)],
        slot=[text[start:end] for text, start, end in zip(sentences, starts, ends, strict=True)],
        right=[text[end:] for text, end in zip(sentences, ends, strict=True)],
    )
