"""Fit the readouts that come with the library, in place of those that are there.

Usage: python benchmarks/fit.py DATA [MODEL ...]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import public

import synergy_lib as sl
from synergy_lib.languages import pack
from synergy_lib.measures import fitting, judge, setup
from synergy_lib.measures.readout import SHIPPED, Readout

NORMS = "Bulkes and Tanner (2017)."
NCTTI = "NCTTI (Garcia et al. 2021; Cordeiro et al. 2019; Reddy et al. 2011)."
MAGPIE = "MAGPIE (Haagsma et al. 2020)."
PLAIN = "Farahmand et al. (2015). Four Project Gutenberg novels. Model-written plain phrases."
WORDS = (
    f"{MAGPIE} AStitchInLanguageModels (Tayyar Madabushi et al. 2021). PARSEME 1.1 (Walsh et al. 2018). "
    "Four Project Gutenberg novels. Model-written uses of compounds."
)


def of_phrases(data: Path, scorer: sl.Scorer) -> Iterator[Readout]:
    for name in public.NORMS:
        yield sl.learn(public.norms(data, name), name, scorer, baselines=False).with_facts(credit=NORMS)
    files = {"en": "ratings.tsv", "pt": "portuguese.tsv"}
    if scorer.model != setup.MULTILINGUAL_MODEL:
        del files["pt"]
    rated = {code: public.tsv(data / "compounds" / name) for code, name in files.items()}
    phrases = [pack(code).read(phrase) for code, table in rated.items() for phrase in table.phrase]
    values = public.pd.concat(rated.values()).CompType.to_numpy()
    yield fitting.of_phrases(phrases, values, scorer, "compositionality").with_facts(credit=NCTTI)
    labelled = sl.learn(public.idioms_and_plain(data), "p_idiom", scorer, baselines=False)
    yield labelled.with_facts(credit=f"{NORMS} {MAGPIE} {NCTTI} {PLAIN}")


if __name__ == "__main__":
    data, encoders = Path(sys.argv[1]), [judge.ENGLISH_ENCODER, judge.MULTILINGUAL_ENCODER]
    for model in sys.argv[2:] or [setup.ENGLISH_MODEL, setup.MULTILINGUAL_MODEL, *encoders]:
        if model in encoders:
            table = public.marked_sentences(data)
            readouts = [sl.learn(table, "usage", model, afresh=True).with_facts(credit=WORDS)]
        else:
            readouts = of_phrases(data, sl.Scorer(model))
        for readout in readouts:
            path = SHIPPED / f"{readout.facts.unit}s" / Path(model).name / f"{readout.facts.name}.safetensors"
            path.unlink(missing_ok=True)
            readout.save(path)
            print(readout, flush=True)
