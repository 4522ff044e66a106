"""`synergy ask`: whether a phrase is an idiom, in plain words."""

import html
import sys
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import SynergyError
from ..languages import DEFAULT, pack
from ..measures.judge import Judge
from ..measures.setup import Model, readouts_for, scorer_for
from ..phrases.slots import Unplaced, cut
from .rate import rate

UNSURE = (0.4, 0.6)
# What each rating is called, the two values that cut people's ratings of idioms into thirds, and the thirds.
RATINGS = {
    "familiarity": ("Familiarity", (3.3, 3.8), ["less familiar", "middling", "familiar"]),
    "literal_plausibility": ("Literal sense", (2.55, 3.8), ["implausible", "possible", "plausible"]),
    "decomposability": ("Its words give its meaning", (0.43, 0.65), ["hardly", "partly", "largely"]),
    "predictability": ("Its last word", (0.35, 0.82), ["hard to guess", "guessable", "easy to guess"]),
}
SCALES = {"familiarity": "of 5", "literal_plausibility": "of 5"}
Block = tuple[str, list[tuple[str, str]]]  # a verdict, and named details


@dataclass(frozen=True, repr=False)
class Answer:
    """Prints as a verdict on each phrase. `table` has the numbers, and `errors` their typical errors."""

    model: str
    table: pd.DataFrame
    errors: dict[str, float]

    def _details(self, row: Any) -> Iterator[tuple[str, str]]:
        is_plain = row.p_idiom <= UNSURE[0]  # The ratings are learnt from idioms, and say nothing of others.
        for key, (name, cuts, words) in RATINGS.items():
            if not is_plain and pd.notna(value := getattr(row, key)):
                size = f"{value:.1f} ± {self.errors[key]:.1f} of 5"
                if key not in SCALES:
                    size = f"{value:.0%} ± {100 * self.errors[key]:.0f} of people"
                yield name, f"{words[np.digitize(value, cuts)]} ({size})"
        if pd.notna(row.opacity):
            if not is_plain and row.topics:
                yield "Topics that its words lack", row.topics
            for word, topics in {row.first: row.topics_first, row.second: row.topics_second}.items():
                yield f"“{word}” alone", topics or "no clear topic"
            parts = f"{row.first} {row.opacity_first:.2f}, {row.second} {row.opacity_second:.2f}"
            yield "Opacity", f"{row.opacity:.2f}" + (f" ({parts})" if row.first != row.second else "")
        if row.seen is True:
            yield "Note", "the readouts were fitted on this phrase, among others"

    def _blocks(self) -> Iterator[Block]:
        for row in self.table.astype(object).itertuples():
            if row.problem:
                yield f"“{row.phrase}” cannot be judged: {row.problem}.", []
                continue
            yield _verdict(row, self.model), list(self._details(row))
            if hasattr(row, "p_figurative"):
                sense = "figurative" if row.p_figurative > 0.5 else "literal"
                yield (
                    f"In this sentence its use is {sense} ({_percent(row.p_figurative)} figurative).",
                    [("Found", row.found)],
                )

    def __repr__(self) -> str:
        blocks = []
        for verdict, details in self._blocks():
            lines = [verdict, *(f"  {name + ':':28}{value}" for name, value in details)]
            blocks.append("\n".join(textwrap.fill(line, 100, subsequent_indent=" " * 4) for line in lines))
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        blocks = []
        for verdict, details in self._blocks():
            cells = [
                f'<td style="text-align:left">{html.escape(text)}</td>' for pair in details for text in pair
            ]
            rows = "".join(
                f"<tr>{name}{value}</tr>" for name, value in zip(cells[::2], cells[1::2], strict=True)
            )
            blocks.append(f'<p><b>{html.escape(verdict)}</b></p><table style="margin:0 0 1em">{rows}</table>')
        return f'<div class="mathjax_ignore tex2jax_ignore">{"".join(blocks)}</div>'


def _percent(p: float) -> str:
    return f"{np.clip(p, 0.01, 0.99):.0%}"


def _verdict(row: Any, model: str) -> str:
    if pd.isna(row.p_idiom):
        return f"“{row.scored}” gets no verdict, as {model} has no readout for it. `synergy learn` fits one."
    readings = ["is a plain phrase", "may or may not be an idiom: unsure", "is an idiom"]
    return f"“{row.scored}” {readings[np.digitize(row.p_idiom, UNSURE)]} (p_idiom {_percent(row.p_idiom)})."


def ask(
    phrases: str | Sequence[str],
    model: Model = None,
    sentence: str | None = None,
    language: str | None = None,
) -> Answer:
    """Whether each phrase is an idiom. With `sentence`, also whether that one use of it is figurative."""
    asked, code = list(dict.fromkeys([phrases] if isinstance(phrases, str) else phrases)), language or DEFAULT
    if not asked or (sentence is not None and len(asked) > 1):
        raise SynergyError("Give a phrase in quotation marks, and only one if there is a sentence.")
    scorer = scorer_for(model, code)
    with warnings.catch_warnings():  # The answer says the same.
        warnings.filterwarnings("ignore", ".*(no readout|no value)")
        table = rate(asked, scorer, language)
    if (table.problem != "").all():
        raise SynergyError(f"{textwrap.shorten(repr(asked[0]), 60)}: {table.problem[0]}.")
    if sentence is not None:
        try:
            use = pack(code).locate(pack(code).read(asked[0]), sentence)
        except Unplaced as cause:
            raise SynergyError(f"{asked[0]!r}: {cause}.") from None
        table = table.assign(p_figurative=Judge(language=code).uses([use]), found=cut(*use).marked)
    return Answer(
        scorer.model, table, {each.facts.name: each.facts.error for each in readouts_for(scorer, code)}
    )


def command(
    *phrases: str, sentence: str | None = None, model: str | None = None, language: str | None = None
) -> str | None:
    """
    Args:
        phrases: Each in quotation marks. With none, the model stays loaded and answers line by line.
        sentence: Also say whether this use of the phrase is figurative.
        model: A Hugging Face id or a folder. The default is SmolLM2-360M, or SmolLM3-3B outside English.
        language: An ISO 639-1 code. The default is en.
    """
    if phrases or sentence:
        return repr(ask(phrases, model, sentence, language))
    scorer = scorer_for(model, language or DEFAULT)
    if sys.stdin.isatty():
        print("Type a phrase to a line. Ctrl-D ends.", file=sys.stderr)
    for line in filter(None, map(str.strip, sys.stdin)):
        try:
            print(ask(line, scorer, language=language), end="\n\n", flush=True)
        except SynergyError as error:
            print(f"synergy: {error}", file=sys.stderr, flush=True)
    return None
