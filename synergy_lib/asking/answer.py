"""`synergy ask`: a phrase's topic measures in plain words, beside familiar phrases under the same model."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.tables import tidy
from ..datasets.types import expression
from ..errors import SynergyError
from .cueing import cues, unsuited, use_cues
from .frames import read_frames
from .measuring import Model, scorer_for, topics, uses

# Landmarks give the scale its two ends, and play no part in any value. Verbs score higher, so have their own.
LITERAL = {
    "verb": ["open the door", "read a book", "wash the car"],
    "other": ["apple juice", "bus driver", "train station"],
}
IDIOMS = {
    "verb": ["kick the bucket", "spill the beans", "bite the bullet"],
    "other": ["red herring", "couch potato", "piece of cake"],
}
USES = [
    ("spill the beans", "literal", "The cook tripped and spilled the beans all over the kitchen floor."),
    ("spill the beans", "figurative", "The witness finally spilled the beans about the secret deal."),
    ("hot potato", "literal", "She took a hot potato from the oven and added butter."),
    ("hot potato", "figurative", "Pension reform is a hot potato for the new government."),
]
KNOWN = 3  # nats of association, which most real compounds reach and most shuffled ones do not
BAR = 30  # characters


@dataclass(frozen=True, repr=False)
class Answer:
    """Prints as a verdict and a scale. `table` and `landmarks` have the numbers."""

    model: str
    table: pd.DataFrame
    landmarks: pd.DataFrame
    uses: pd.DataFrame | None  # the asked use, and then the landmarks'

    def __repr__(self) -> str:
        blocks = []
        for kind, asked in self.table.groupby("kind", sort=False):
            marks = self.landmarks.set_index("phrase").opacity
            literal, idioms = marks[LITERAL[kind]], marks[IDIOMS[kind]]
            blocks += [_wrapped(_verdict(row, literal, idioms)) for row in asked.itertuples()]
            blocks.append(_scale(asked.set_index("phrase").opacity, pd.concat([literal, idioms]), self.model))
        if self.uses is not None:
            blocks.append(_wrapped([_use(self.uses)]))
        return "\n\n".join(blocks)


def _wrapped(lines: Iterator[str] | list[str]) -> str:
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="    ") for line in lines)


def _verdict(row: Any, literal: pd.Series, idioms: pd.Series) -> Iterator[str]:
    def place(opacity: float) -> float:
        """0 among the literal landmarks and 1 among the idioms, on a log scale."""
        low, high = np.log(literal).mean(), np.log(idioms).mean()
        return (np.log(opacity) - low) / (high - low)

    if literal.max() >= idioms.min():
        yield f'"{row.phrase}" cannot be judged: this model mixes up the landmarks. Use a larger one.'
        return
    reading = ("literal", "partly idiomatic", "idiomatic")[np.digitize(place(row.opacity), [1 / 3, 2 / 3])]
    yield f'"{row.phrase}" reads as {reading}: its opacity is {row.opacity:.2f}.'
    if row.association < KNOWN:
        yield "  The model does not seem to know this phrase, so this is a guess from its words."
    for word, opacity, own in [
        (row.first, row.opacity_first, row.topics_first),
        (row.second, row.opacity_second, row.topics_second),
    ]:
        sense = "literal" if place(opacity) < 1 / 2 else "not literal"
        yield f'  "{word}" is {sense} here ({opacity:.2f}). Alone it suggests: {own or "nothing"}.'
    yield f"  Topics that the phrase has and its words lack: {row.topics or 'none'}."


def _scale(asked: pd.Series, landmarks: pd.Series, model: str) -> str:
    values = asked.combine_first(landmarks).sort_values()
    width = values.index.str.len().max()
    lines = [f"Opacity under {model}, from literal to idiomatic:"]
    for phrase, value in values.items():
        mark, ink = (">", "█") if phrase in asked else (" ", "░")
        lines.append(f"{mark} {phrase:{width}}  {value:.2f}  {ink * round(BAR * value / values.max())}")
    return "\n".join(lines)


def _use(table: pd.DataFrame) -> str:
    value, means = table.figurative.iloc[0], table.groupby("sense").figurative.mean()
    return (
        f"In this sentence the use leans {(means - value).abs().idxmin()}: it scores {value:.2f}, where "
        f"plainly literal uses get {means.literal:.2f} and figurative ones {means.figurative:.2f}."
    )


def ask(phrases: str | Sequence[str], model: Model = None, sentence: str | None = None) -> Answer:
    """How idiomatic each English phrase is. With `sentence`, also how figurative that one use is."""
    asked, frames = list(dict.fromkeys([phrases] if isinstance(phrases, str) else phrases)), read_frames()
    if not asked or (sentence is not None and len(asked) > 1):
        raise SynergyError("Give a phrase in quotation marks, and only one if there is a sentence.")
    if foreign := [phrase for phrase in asked if not cues(frames, {"phrase": phrase})]:
        raise SynergyError(unsuited(foreign))
    found = [expression(tidy(phrase)) for phrase in asked]
    kinds = ["verb" if "verb" in each.type else "other" for each in found]
    first, second = [each.first for each in found], [each.second for each in found]
    landmarks = [phrase for kind in LITERAL for phrase in LITERAL[kind] + IDIOMS[kind]]

    scorer = scorer_for(model)
    used = None
    if sentence is not None:
        rows = pd.DataFrame([(asked[0], None, sentence), *USES], columns=["phrase", "sense", "sentence"])
        use_cues(frames, rows.iloc[0].to_dict())  # so that a fault is not blamed on a row of a table
        used = uses(rows, scorer)
    table = topics([*asked, *landmarks], scorer)
    own = table[: len(asked)].assign(kind=kinds, first=first, second=second)
    return Answer(scorer.model, own, table[len(asked) :], used)
