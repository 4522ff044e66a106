"""Fit the readouts that come with the library, in place of those that are there.

Usage: python benchmarks/fit.py DATA [MODEL ...]
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
import public

import synergy_lib as sl
from synergy_lib.languages import pack
from synergy_lib.measures import fitting, judge, setup
from synergy_lib.measures.readout import SHIPPED, Readout
from synergy_lib.phrases.slots import Unplaced

NORMS = "Bulkes and Tanner (2017)."
NCTTI = "NCTTI (Garcia et al. 2021; Cordeiro et al. 2019; Reddy et al. 2011)."
MAGPIE = "MAGPIE (Haagsma et al. 2020)."
PLAIN = "Farahmand et al. (2015). Four Project Gutenberg novels. Model-written phrases."
WORDS = (
    f"{MAGPIE} AStitchInLanguageModels (Tayyar Madabushi et al. 2021). PARSEME 1.1 (Walsh et al. 2018). "
    "Four Project Gutenberg novels. Model-written uses."
)
# In log-odds. It brings the hits in held-out running text down to the rate of the English readout.
MULTILINGUAL_CAUTION = 0.8


def of_phrases(data: Path, scorer: sl.Scorer) -> Iterator[Readout]:
    for name in public.NORMS:
        yield sl.learn(public.norms(data, name), name, scorer, baselines=False).with_facts(credit=NORMS)
    files = {"en": "ratings.tsv", "pt": "portuguese.tsv"}
    if scorer.model != setup.MULTILINGUAL_MODEL:
        del files["pt"]
    rated = {code: public.tsv(data / "compounds" / name) for code, name in files.items()}
    phrases = [pack(code).read(phrase) for code, table in rated.items() for phrase in table.phrase]
    values = pd.concat(rated.values()).CompType.to_numpy()
    yield fitting.of_phrases(phrases, values, scorer, "compositionality").with_facts(credit=NCTTI)
    yield idiom_or_plain(data, scorer)[1].with_facts(credit=f"{NORMS} {MAGPIE} {NCTTI} {PLAIN}")


def idiom_or_plain(data: Path, scorer: sl.Scorer) -> tuple[pd.DataFrame, Readout]:
    is_multilingual = scorer.model == setup.MULTILINGUAL_MODEL
    table = public.idioms_and_plain_in_four(data) if is_multilingual else public.idioms_and_plain(data)
    phrases = [pack(row.language).read(row.phrase) for row in table.itertuples()]
    return table, fitting.of_phrases(phrases, table.p_idiom.to_numpy() == 1, scorer, "p_idiom")


def of_words(data: Path, model: str) -> tuple[pd.DataFrame, Readout]:
    """The multilingual encoder gets less English, so that the other languages count."""
    if model == judge.ENGLISH_ENCODER:
        table, languages, caution = public.marked_sentences(data), "en", 0.0
    else:
        english = public.marked_sentences(data, figurative=3, literal=5, books=1000)
        table = pd.concat([english, public.model_written("??.tsv")], ignore_index=True)
        languages, caution = "de+en+es+fr+it+pt", MULTILINGUAL_CAUTION
    readout = sl.learn(table, "usage", model, afresh=True)
    readout.weights["out.1.bias"][0] -= caution
    return table, readout.with_facts(credit=WORDS, language=languages)


def held_out_uses(table: pd.DataFrame, readout: Readout) -> Iterator[str]:
    """How well a readout of words judges the uses of the phrases that its trial fit had not seen."""
    rows = []
    for row in table[table.phrase != ""].itertuples():
        with suppress(sl.SynergyError, Unplaced):
            phrase = public.english.read(row.phrase)
            sentence, spans = public.english.locate(phrase, row.sentence)
            if fitting.is_held_out(public.english.key(phrase.scored)) and sentence in readout.unseen:
                odds = readout.unseen[sentence][judge.Words.of(sentence).within(spans), 1].mean()
                rows.append((row.phrase, row.source, phrase.type, odds, row.usage == "figurative"))
    uses = pd.DataFrame(rows, columns=["phrase", "source", "type", "odds", "truth"])
    fewest = uses.groupby("phrase").truth.transform(lambda own: min(own.sum(), (~own).sum()))
    verbs = uses[(uses.source == "MAGPIE") & uses.type.str.contains("verb") & (fewest >= 10)]
    for name, own in pd.concat([verbs.assign(source="verb idioms"), uses]).groupby("source"):
        score = fitting.score(f", {name}: {own.phrase.nunique()}", own.odds.to_numpy(), own.truth.to_numpy())
        yield f"{score}, {((own.odds > 0) == own.truth).mean():.1%} right"


if __name__ == "__main__":
    data, encoders = Path(sys.argv[1]), [judge.ENGLISH_ENCODER, judge.MULTILINGUAL_ENCODER]
    for model in sys.argv[2:] or [setup.ENGLISH_MODEL, setup.MULTILINGUAL_MODEL, *encoders]:
        if model in encoders:
            table, readout = of_words(data, model)
            print(*held_out_uses(table, readout), sep="\n")
            readouts = [readout]
        else:
            readouts = of_phrases(data, sl.Scorer(model))
        for readout in readouts:
            path = SHIPPED / f"{readout.facts.unit}s" / Path(model).name / f"{readout.facts.name}.safetensors"
            path.unlink(missing_ok=True)
            readout.save(path)
            print(readout, flush=True)
