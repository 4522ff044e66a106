"""Small datasets, written a row to a string, and a judge that needs no model."""

import pandas as pd

from synergy_lib import stimuli


def table(phrase, *rows):
    """Rows are "condition|sentence" or "condition|sentence|form"."""
    cells = [[phrase, *row.split("|"), ""][:4] for row in rows]
    return pd.DataFrame(cells, columns=["phrase", "condition", "sentence", "form"])


def kick(*rows):
    return table("kick the bucket", *rows, "head|[kick the ball]", "noun|[throw the bucket]")


def slots_of(frame):
    return stimuli(frame).slot.tolist()


class WordJudge:
    """Stands in for `Judge`. A use is literal if "kitchen" follows the phrase, so the spans matter."""

    model = "word-judge"

    def __init__(self, language=None, readout=None):
        pass

    def uses(self, uses):
        return [0.1 if "kitchen" in sentence[spans[-1][1] :] else 0.9 for sentence, spans in uses]
