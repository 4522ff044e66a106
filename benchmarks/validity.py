"""How well the measures of a phrase agree with people, with 95% intervals.

Usage: python benchmarks/validity.py DATA [MODEL] [--no-opacity]

Every readout is fitted anew, and each phrase's estimate comes from folds without it. A phrase's hash puts it
in the design half, on which frames, layers and features were chosen, or in the report half.
"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

import fit
import numpy as np
import pandas as pd
import public

import synergy_lib as sl
from synergy_lib.commands.ask import UNSURE
from synergy_lib.languages import pack
from synergy_lib.measures import fitting, setup
from synergy_lib.measures.readout import Readout


def in_report(phrase: str) -> bool:
    return hashlib.sha256(f"0:{phrase}".encode()).digest()[0] % 2 == 1


def agreement(name: str, phrases: pd.Series, values: pd.Series, truth: pd.Series) -> None:
    table = pd.DataFrame({"value": np.asarray(values), "truth": np.asarray(truth)}, phrases).dropna()
    for part, rows in [("all", table), ("report half", table[table.index.map(in_report)])]:
        print(f"{name:42}{part:13}{fitting.score('', rows.value.to_numpy(), rows.truth.to_numpy())}")


def fitted(table: pd.DataFrame, column: str, scorer: sl.Scorer, language: str = "en") -> Readout:
    phrases = [pack(language).read(phrase) for phrase in table.phrase]
    return fitting.of_phrases(phrases, table[column].to_numpy(), scorer, column)


def one_each(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table.phrase.map(public.english.key).duplicated()]


def ratings(data: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in public.NORMS:
        yield name, one_each(public.norms(data, name))
    yield "CompType", public.tsv(data / "compounds/ratings.tsv")


def portuguese(data: Path, scorer: sl.Scorer) -> None:
    english, own = (public.tsv(data / "compounds" / name) for name in ("ratings.tsv", "portuguese.tsv"))
    phrases = [*map(pack("en").read, english.phrase), *map(pack("pt").read, own.phrase)]
    both = fitting.of_phrases(phrases, np.append(english.CompType, own.CompType), scorer, "CompType")
    agreement("Portuguese, fitted with English", own.phrase, both.unseen[len(english) :], own.CompType)
    from_english = sl.rate(own.phrase, scorer, "pt", fitted(english, "CompType", scorer)).CompType
    agreement("Portuguese, from English alone", own.phrase, from_english, own.CompType)


def idiom_or_plain(data: Path, scorer: sl.Scorer) -> None:
    table, readout = fit.idiom_or_plain(data, scorer)
    table = table.astype({"p_idiom": bool}).assign(p=readout.unseen)
    table["right"] = (table.p > 0.5) == table.p_idiom
    table["sure and right"] = table.right & ~table.p.between(*UNSURE)
    for by in (["language", "p_idiom"], "source"):
        print(table.groupby(by)[["right", "sure and right"]].mean().assign(n=table.value_counts(by)))
    bands = pd.cut(table.p, [0, 0.1, 0.4, 0.6, 0.9, 1])
    print(table.groupby(bands).agg(n=("p", "size"), mean=("p", "mean"), idioms=("p_idiom", "mean")))


def opacity(data: Path, scorer: sl.Scorer) -> None:
    """Each measure is turned so that agreement is positive."""
    rated, norms = public.tsv(data / "compounds/ratings.tsv"), public.norms(data, "decomposability")
    for table, column in [(rated, "CompType"), (norms, "decomposability")]:
        values = sl.topics(table.phrase, scorer)
        for key in ("opacity", "topic_shift", "metaphoricity", "s_topic", "phrase_surprisal"):
            agreement(f"{key}, {column}", table.phrase, -values[key], table[column])
    for part in ("first", "second"):
        truth, values = pd.to_numeric(rated[f"{part}_literal"]), sl.topics(rated.phrase, scorer)
        agreement(f"opacity_{part}", rated.phrase, -values[f"opacity_{part}"], truth)
    classes = public.tsv(data / "compounds/classes.tsv").sample(frac=1, random_state=0)
    classes = classes[classes.group != "free"].groupby("group").head(100)
    values = sl.topics(classes.phrase, scorer).opacity
    agreement("opacity, idiom over collocation", classes.phrase, values, classes.group == "idiom")


if __name__ == "__main__":
    folder, *model = (each for each in sys.argv[1:] if each != "--no-opacity")
    data, scorer = Path(folder), setup.scorer_for(next(iter(model), None))
    pd.set_option("display.precision", 3)
    for name, table in ratings(data):
        readout = fitted(table, name, scorer)
        agreement(
            f"{name}, typical error {readout.facts.error:.2f}", table.phrase, readout.unseen, table[name]
        )
    idiom_or_plain(data, scorer)
    if scorer.model == setup.MULTILINGUAL_MODEL:
        portuguese(data, scorer)
    if "--no-opacity" not in sys.argv:
        opacity(data, scorer)
