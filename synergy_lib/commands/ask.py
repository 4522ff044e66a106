"""`synergy ask`: whether a phrase is an idiom, in plain words."""

import html
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.lists import SINGLE_WORD, read_list
from ..errors import SynergyError
from ..languages import pack
from ..measures import MEASURES
from ..measures.estimates import Estimates
from ..measures.frames import read_frames
from ..measures.judge import Judge
from ..measures.opacity import Opacity
from ..measures.record import Measure, measured
from ..measures.setup import Model, scorer_for
from ..phrases.slots import Unplaced, cut
from ..storage import output
from .rate import measuring

SHOWN = (Estimates, Opacity)  # in words. Each measure costs a pass of the model.
UNSURE = (0.4, 0.6)
# What each rating is called, the two values that cut people's ratings of idioms into thirds, and the thirds.
RATINGS = {
    "familiarity": ("Familiarity", (3.3, 3.8), ["less familiar", "middling", "familiar"]),
    "literal_plausibility": ("Literal sense", (2.55, 3.8), ["implausible", "possible", "plausible"]),
    "decomposability": ("Its words give its meaning", (0.43, 0.65), ["hardly", "partly", "largely"]),
    "predictability": ("Its last word", (0.35, 0.82), ["hard to guess", "guessable", "easy to guess"]),
}
OF_FIVE = ("familiarity", "literal_plausibility")
LEARN = "`synergy learn` fits one for `synergy rate`."
NO_PHRASE = "it is a single word. Give two or more, within quotation marks on a command line"
type Block = tuple[str, list[tuple[str, str]]]  # a verdict, and named details


@dataclass(frozen=True, repr=False)
class Answer:
    """Prints as a verdict on each phrase. `table` has the numbers, and `errors` their typical errors."""

    model: str
    table: pd.DataFrame
    errors: dict[str, float]
    untested: list[str]  # the estimates that were learnt in another language

    def _details(self, row: Any) -> Iterator[tuple[str, str]]:
        is_plain = row.p_idiom < UNSURE[0]  # The ratings are learnt from idioms, and say nothing of others.
        for key, (name, cuts, words) in RATINGS.items():
            if not is_plain and pd.notna(value := getattr(row, key)):
                if key in OF_FIVE:  # It is rounded first, so that one figure never gets two words.
                    value, size = round(value, 1), f"{value:.1f} ± {self.errors[key]:.1f} of 5"
                else:
                    value, size = round(value, 2), f"{100 * value:.0f} ± {self.errors[key]:.0%} of people"
                yield name, f"{words[np.digitize(value, cuts)]} ({size})"
        if pd.notna(row.opacity):
            if not is_plain and row.topics:
                yield "Topics that its words lack", row.topics
            for word, topics in {row.first: row.topics_first, row.second: row.topics_second}.items():
                yield f"“{word}” alone", topics or "no clear topic"
            parts = f"{row.first} {row.opacity_first:.2f}, {row.second} {row.opacity_second:.2f}"
            yield "Opacity", f"{row.opacity:.2f}" + (f" ({parts})" if row.first != row.second else "")
        if not is_plain and RATINGS.keys() & self.untested:
            yield "Caution", "the ratings were learnt in another language, and are untested in this one"
        if row.seen is True:
            yield "Note", "the readouts were fitted on this phrase, among others"

    def _blocks(self) -> Iterator[Block]:
        for row in self.table.astype(object).itertuples():
            if row.problem:
                yield f"“{row.phrase}” cannot be judged: {row.problem}.", []
                continue
            yield _verdict(row, self.model), list(self._details(row))
            if hasattr(row, "p_figurative"):
                yield _verdict_on_use(row), [("Found", row.found)]

    def __repr__(self) -> str:
        blocks = []
        for verdict, details in self._blocks():
            lines = [verdict, *(f"  {name + ':':28}{value}" for name, value in details)]
            blocks.append("\n".join(textwrap.fill(line, 100, subsequent_indent=" " * 4) for line in lines))
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        blocks = []
        for verdict, details in self._blocks():
            cell = '<td style="text-align:left;padding-right:1em">{}</td>'.format
            rows = "".join(f"<tr>{cell(html.escape(a))}{cell(html.escape(b))}</tr>" for a, b in details)
            blocks.append(f'<p><b>{html.escape(verdict)}</b></p><table style="margin:0 0 1em">{rows}</table>')
        return f'<div class="mathjax_ignore tex2jax_ignore">{"".join(blocks)}</div>'


def _percent(p: float) -> str:
    return f"{np.clip(p, 0.01, 0.99):.0%}"


def _verdict(row: Any, model: str) -> str:
    if pd.isna(row.p_idiom):
        return f"“{row.scored}” gets no verdict, as {model} has no readout for it. {LEARN}"
    readings = ["is a plain phrase", "may or may not be an idiom: unsure", "is an idiom"]
    return f"“{row.scored}” {readings[np.digitize(row.p_idiom, UNSURE)]} (p_idiom {_percent(row.p_idiom)})."


def _verdict_on_use(row: Any) -> str:
    """The judge sees the sentence, and so may know better than the verdict on the phrase alone."""
    is_figurative, chance = row.p_figurative > 0.5, f"({_percent(row.p_figurative)} figurative)"
    if is_figurative and row.p_idiom < UNSURE[0]:
        return f"That is the phrase alone. This sentence gives it a figurative sense {chance}."
    return f"In this sentence its use is {'figurative' if is_figurative else 'literal'} {chance}."


def _answer(
    phrases: str | Iterable[str],
    model: Model,
    sentence: str | None,
    language: str | None,
    measures: Sequence[type[Measure]] = SHOWN,
) -> Answer:
    if isinstance(phrases, pd.DataFrame):
        raise SynergyError("Give phrases, and not a table. `rate` takes those.")
    asked = list(dict.fromkeys([phrases] if isinstance(phrases, str) else phrases))
    if not asked or (sentence is not None and len(asked) > 1):
        raise SynergyError("Give a phrase in quotation marks, and only one if there is a sentence.")
    listed = read_list(asked, {})
    with warnings.catch_warnings():  # A phrase or two seldom show their language.
        warnings.filterwarnings("ignore", ".*does not look")
        read, code, setup = measuring(listed, model, language, read_frames(language=language))
    table = output.beside(listed.given, measured(read, setup, measures), setup.scorer.model)
    table["problem"] = table.problem.replace(SINGLE_WORD, NO_PHRASE)
    if (table.problem != "").all():
        raise SynergyError(f"{textwrap.shorten(repr(asked[0]), 60)}: {table.problem[0]}.")
    if sentence is not None:
        try:
            use = pack(language).locate(pack(language).read(asked[0]), sentence)
        except Unplaced as cause:
            raise SynergyError(f"{asked[0]!r}: {cause}.") from None
        table = table.assign(p_figurative=Judge(language=language).uses([use]), found=cut(*use).marked)
    facts = [readout.facts for readout in setup.readouts]
    untested = [each.name for each in facts if not each.knows(code)]
    return Answer(setup.scorer.model, table, {each.name: each.error for each in facts}, untested)


def ask(
    phrases: str | Iterable[str],
    model: Model = None,
    sentence: str | None = None,
    language: str | None = None,
) -> Answer:
    """Whether each phrase is an idiom. With `sentence`, also whether that one use of it is figurative."""
    return _answer(phrases, model, sentence, language, MEASURES)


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
        return repr(_answer(phrases, model, sentence, language))
    scorer = scorer_for(model, language)
    if sys.stdin.isatty():
        print("Type a phrase to a line. Ctrl-D ends.", file=sys.stderr)
    for line in filter(None, map(str.strip, sys.stdin)):
        try:
            print(_answer(line, scorer, None, language), end="\n\n", flush=True)
        except SynergyError as error:
            print(f"synergy: {error}", file=sys.stderr, flush=True)
    return None
