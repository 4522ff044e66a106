"""`sl.explore`: the sentence measures of one phrase that is typed in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..datasets import study_stimuli, survey
from ..entropies import entropies
from ..errors import SynergyError
from ..measures.setup import Model
from ..profiles import check_config, profiles
from ..report import display
from ..report.explorer import SHOWN, markup
from ..scoring import Scorer
from ..sweep.analysis import score_stimuli
from .ask import ask

SEPARATOR = "[,;/|\n]| and | or "


@dataclass(frozen=True, repr=False)
class Exploration:
    """A typed phrase's `metrics`, its `contexts`, its `scores` by sentence, and what was `left_out`."""

    metrics: pd.DataFrame
    contexts: pd.DataFrame
    scores: pd.DataFrame
    left_out: list[str]

    def __repr__(self) -> str:
        tables = self.metrics, self.contexts[["sentence", "log_p", "log_q", "log_r", "s"]]
        blocks = [table.to_string(index=False, float_format="%.3f") for table in tables]
        return "\n\n".join([*blocks, *(f"Left out: {note}" for note in self.left_out)])

    def _repr_markdown_(self) -> str:
        notes = (f"**Left out:** {display.text(note)}" for note in self.left_out)
        reduction, model = self.metrics.reduction.item(), self.metrics.model.item()
        table = display.table_markdown(self.metrics, "phrase", display.latex(self.metrics))
        return "\n\n".join([*notes, table, markup(self.scores, reduction, model)])


def _may_be_several(item: str, phrase: str) -> bool:
    """True of "hit the wall or hit the ball" and of "[hit the wall], [hit the ball]"."""
    if "[" in item:
        return bool(re.fullmatch(rf"(\[[^][]*\] ?({SEPARATOR})+ ?)+\[[^][]*\]", item.strip()))
    return any(mark not in phrase for mark in re.findall(SEPARATOR, item.strip()))


def explore(
    phrase: str,
    sentences: str | Sequence[str] = (),
    head: str | Sequence[str] = (),
    noun: str | Sequence[str] = (),
    model: Model = None,
    reduction: str = "geo",
) -> Any:
    """What `synergy ask` says of a phrase or, given sentences and pools, an `Exploration` of it.

    `sentences` use the phrase; brackets may mark it. `head` lists alternatives that keep its first part and
    `noun` those that keep its second, each bare or as a sentence with brackets.
    """
    check_config(reduction=reduction)
    given = {"sentences": sentences, "head": head, "noun": noun}
    items = []
    for name, some in given.items():
        if some is not None:
            items += [(name, str(item)) for item in ([some] if isinstance(some, str) else some)]
    if not items:
        return ask(phrase, model=model)
    if empty := [name for name in given if name not in dict(items)]:
        raise SynergyError(f"`{empty[0]}` is empty: give at least one.")
    for name, item in items:
        if name != "sentences" and _may_be_several(item, phrase):
            advice = "Give several as a list, or one in [brackets]."
            raise SynergyError(f"`{name}`: is {item!r} one alternative or several? {advice}")
    rows = [(phrase, "target", item) for name, item in items if name == "sentences"]
    rows += [(phrase, name, item if "[" in item else f"[{item}]") for name, item in items[len(rows) :]]

    dataset = survey({"idiom": pd.DataFrame(rows, columns=["phrase", "condition", "sentence"])})
    places = {row: f"`{name}`, {item!r}" for row, (name, item) in enumerate(items, start=2)}
    problems = [
        re.sub(r"\brow (\d+)", lambda row: places[int(row[1])], f"row {problem.row}: {problem.cause}")
        for problem in dataset.problems
    ]
    if len(dataset.errors):
        raise SynergyError("\n".join(problems))
    scorer = model if isinstance(model, Scorer) else Scorer(model or "gpt2")
    scored = score_stimuli(study_stimuli(dataset, controls=False, seed=0), scorer)
    contexts = profiles(scored, reduction)
    metrics = entropies(contexts).assign(model=scorer.model, reduction=reduction)[
        ["phrase", "model", "reduction", *SHOWN]
    ]
    return Exploration(metrics, contexts, scored, problems)
