"""How well every measure agrees with people, in one table with 95% intervals.

Usage: python benchmarks/validity.py --ratings ratings.tsv --classes classes.tsv --magpie magpie.tsv
           --compounds COMPOUNDS --idioms IDIOMS --controls CONTROLS

COMPOUNDS, IDIOMS and CONTROLS are datasets from `synergy mine` (see docs/topics.md). A test is skipped if its
files are not given. Each measure is turned so that higher should mean more idiomatic, and so are the ratings.
A phrase's hash puts it in the design part, on which the frames were chosen, or in the report part.
"""

import argparse
import hashlib
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from synergy_lib.asking.cueing import locate

import synergy_lib as sl
from synergy_lib import controls, datasets, entropies, metrics, profiles
from synergy_lib.contrasts import FEWEST
from synergy_lib.languages.en.types import expression
from synergy_lib.sweep.analysis import score_stimuli

SMALL, LARGE = "HuggingFaceTB/SmolLM2-360M", "HuggingFaceTB/SmolLM2-1.7B"
BERT = "google-bert/bert-base-uncased"
TOPIC = [*metrics.TOPICS, "phrase_surprisal"]
SENTENCE = [*metrics.REPORTED, "h_s_log_signed_idiom", "s_slot", "s_continuation", "surprisal"]
IDIOMS_A_PART, USES_A_SENSE, MAX_WORDS, A_CLASS, RESAMPLES = 40, 4, 30, 100, 2000

Result = tuple[float, float, float, int]


def in_report(phrase: str) -> bool:
    return hashlib.sha256(f"0:{phrase}".encode()).digest()[0] % 2 == 1


def resampled(statistic: Callable, *samples: np.ndarray, paired: bool = False) -> tuple[float, float, float]:
    options = {"paired": paired, "n_resamples": RESAMPLES, "method": "percentile", "rng": 0}
    return statistic(*samples, axis=-1), *stats.bootstrap(samples, statistic, **options).confidence_interval


def spearman(x: np.ndarray, y: np.ndarray, axis: int) -> np.ndarray:
    return stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis).statistic


def auc(higher: np.ndarray, lower: np.ndarray, axis: int = -1) -> np.ndarray:
    wins = stats.mannwhitneyu(higher, lower, axis=axis, method="asymptotic").statistic
    return wins / higher.shape[axis] / lower.shape[axis]


def rho(rows: pd.DataFrame) -> Result:
    return *resampled(spearman, rows.value.to_numpy(), rows.truth.to_numpy(), paired=True), len(rows)


def separation(rows: pd.DataFrame) -> Result:
    return *resampled(auc, *(rows.value[rows.truth == side].to_numpy() for side in (1, 0))), len(rows)


def within_idioms(rows: pd.DataFrame) -> Result:
    """The mean AUC for an idiom's figurative uses over its literal ones. The interval resamples idioms."""
    both = [uses for _, uses in rows.groupby("phrase") if uses.truth.nunique() == 2]
    aucs = np.array([auc(uses.value[uses.truth == 1], uses.value[uses.truth == 0]) for uses in both])
    return *resampled(np.mean, aucs), len(aucs)


def sample_uses(path: Path) -> pd.DataFrame:
    """Equally many uses of each sense, for a seeded sample of the idioms that have enough."""
    rows = datasets.tables.read_table(path, dict.fromkeys(["phrase", "usage", "sentence"], ()))
    rows = rows[(rows.sentence.str.count(" ") < MAX_WORDS) & ~rows.sentence.str.contains(r"[][\\]")]
    kept: dict[bool, list[pd.DataFrame]] = {True: [], False: []}
    for phrase, uses in rows.sample(frac=1, random_state=0).groupby("phrase", sort=False):
        has_enough = (uses.usage.value_counts() >= USES_A_SENSE).sum() == 2
        if has_enough and len(kept[in_report(phrase)]) < IDIOMS_A_PART:
            uses = uses.assign(spans=[found(phrase, sentence) for sentence in uses.sentence]).dropna()
            uses = uses.groupby("usage").head(USES_A_SENSE)
            if len(uses) == 2 * USES_A_SENSE:
                kept[in_report(phrase)].append(uses)
    uses = pd.concat(kept[True] + kept[False], ignore_index=True)
    return uses.assign(truth=uses.usage == "figurative")


def found(phrase: str, sentence: str) -> list | None:
    try:
        return list(locate(phrase, sentence)[1]) if len(expression(phrase).words) > 1 else None
    except sl.SynergyError:
        return None


def bert_cosines(contexts: pd.DataFrame) -> np.ndarray:
    """Minus the cosine of the slot's words with the rest of the sentence, after BERT's first layer.

    This follows Miletić and Schulte im Walde (EACL 2023).
    """
    import torch
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()  # it would list the layers that are left out

    tokenizer, model = (
        AutoTokenizer.from_pretrained(BERT),
        AutoModel.from_pretrained(BERT, num_hidden_layers=1),
    )
    cosines = []
    for sentence, spans in zip(contexts.sentence, contexts.spans, strict=True):
        encoded = tokenizer(sentence, return_tensors="pt", return_offsets_mapping=True)
        starts = encoded.pop("offset_mapping")[0, 1:-1, 0]
        with torch.no_grad():
            states = model(**encoded).last_hidden_state[0, 1:-1]
        inside = torch.stack([(start <= starts) & (starts < end) for start, end in spans]).any(0)
        word_of = torch.tensor(encoded.word_ids()[1:-1])
        words = torch.stack([states[word_of == word].mean(0) for word in word_of[inside].unique()])
        cosines.append(-torch.cosine_similarity(words, states[~inside].mean(0, keepdim=True)).mean().item())
    return np.array(cosines)


def sentence_measures(stimuli: pd.DataFrame, scorer: sl.Scorer, unit: list[str]) -> pd.DataFrame:
    """The report's measures (medial, geo) and the slot's split, for each phrase or each use."""
    scored = score_stimuli(profiles.in_mode(stimuli, "medial"), scorer)
    if "sentence" in unit:
        scored["expression"] = scored.context
    split = controls.slot_split(scored).groupby("expression")[["s_slot", "s_continuation"]].mean()
    table = entropies.phrase_table(profiles.profiles(scored, "geo")).set_index("expression").join(split)
    names = scored[scored.role == "target"].groupby("expression")[unit].first()
    return names.join(table[SENTENCE])


def with_pools(uses: pd.DataFrame, idioms: Path) -> pd.DataFrame:
    """The stimuli of those uses whose idioms were mined, with the mined alternatives."""
    mined = datasets.tables.read_table(idioms, dict.fromkeys(["phrase", "type", "condition", "sentence"], ()))
    pools = mined[mined.phrase.isin(uses.phrase) & ~mined.condition.isin(["target", "idiom"])]
    targets = uses[["phrase", "sentence"]].merge(pools[["phrase", "type"]].drop_duplicates())
    table = pd.concat([targets.assign(condition="target"), pools.drop(columns="row")], ignore_index=True)
    faulty = datasets.survey({"idiom": table}).errors
    return sl.stimuli(table[~table.phrase.isin(faulty.phrase)])


def measures(
    args: argparse.Namespace, items: pd.DataFrame, stimuli: pd.DataFrame | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each model, the items with a column for each measure."""
    are_uses = "sentence" in items
    unit = ["phrase", "sentence"] if are_uses else ["phrase"]
    for model in args.models:
        scorer = sl.Scorer(model)
        some = (
            items[items.phrase.map(in_report)]
            if model in args.report_only and "rating" not in items
            else items
        )
        table = sl.uses(some, scorer) if are_uses else some.join(sl.topics(some, scorer)[TOPIC])
        if stimuli is not None and model in args.sentence_models:
            table = table.merge(sentence_measures(stimuli, scorer, unit), how="left")
        yield model, table
    if are_uses:
        yield BERT, items.assign(bert_cosine=bert_cosines(items))
    elif stimuli is not None:
        targets = stimuli[stimuli.role == "target"]
        cosines = targets.assign(bert_cosine=bert_cosines(targets)).groupby("phrase").bert_cosine.mean()
        yield BERT, items.join(cosines, on="phrase")


def tests(args: argparse.Namespace) -> Iterator[tuple[pd.DataFrame, pd.DataFrame | None, Callable, dict]]:
    """The items, their stimuli if they have any, the statistic, and by test the items' true values."""
    if args.ratings:
        rated = pd.read_csv(args.ratings, sep="\t").rename(
            columns={"compound": "phrase", "CompType": "rating"}
        )
        stimuli = sl.stimuli(args.compounds) if args.compounds else None
        truths = {"ρ rating": -rated.rating}
        if stimuli is not None:
            truths["ρ rating, with sentences"] = -rated.rating[rated.phrase.isin(stimuli.phrase)]
        truths |= {f"ρ {part} word": -rated[f"{part}_literal"] for part in ("first", "second")}
        yield rated, stimuli, rho, truths
    if args.classes:
        classes = (
            pd.read_csv(args.classes, sep="\t").sample(frac=1, random_state=0).groupby("group").head(A_CLASS)
        )
        pairs = [("idiom", "collocation"), ("collocation", "free")]
        yield classes, None, separation, {f"AUC {a} > {b}": classes.group.map({a: 1, b: 0}) for a, b in pairs}
    if args.idioms and args.controls:
        mined = datasets.read_groups({"idiom": args.idioms, "control": args.controls})
        truth = (mined.expressions.group == "idiom").astype(int)
        stimuli = datasets.study_stimuli(mined, controls=False, seed=0)
        yield mined.expressions, stimuli, separation, {"AUC MAGPIE idiom > control": truth}
    if args.magpie:
        uses = sample_uses(args.magpie)
        stimuli = with_pools(uses, args.idioms) if args.idioms else None
        yield uses, stimuli, within_idioms, {"AUC figurative > literal use": uses.truth.astype(int)}


def results(args: argparse.Namespace) -> Iterator[tuple]:
    for items, stimuli, statistic, truths in tests(args):
        items = items.assign(**truths)
        for model, table in measures(args, items, stimuli):
            parts = {"report": table[table.phrase.map(in_report)]}
            if len(table) == len(items):
                parts["whole"] = table
            for key in table.columns.drop(items.columns):
                sign = metrics.METRICS[key].direction or 1 if key in metrics.METRICS else 1
                for test, (part, rows) in product(truths, parts.items()):
                    rows = rows[["phrase"]].assign(value=sign * rows[key], truth=rows[test]).dropna()
                    if rows.phrase.nunique() >= FEWEST:
                        yield part, Path(model).name, key, test, *statistic(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("ratings", "classes", "magpie", "compounds", "idioms", "controls"):
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--models", nargs="+", default=["gpt2", SMALL, LARGE])
    parser.add_argument(
        "--sentence-models", nargs="*", default=["gpt2"], help="those that score sentences too"
    )
    parser.add_argument(
        "--report-only", nargs="*", default=[LARGE], help="skip the design part, but for ratings"
    )
    warnings.simplefilter("ignore", datasets.LeftOutWarning)

    columns = ["part", "model", "measure", "test", "value", "low", "high", "n"]
    table = pd.DataFrame(results(parser.parse_args()), columns=columns)
    if table.empty:
        parser.error("give the files of one test at least")
    table["cell"] = [f"{r.value:z.2f} [{r.low:z.2f}, {r.high:z.2f}] n={r.n}" for r in table.itertuples()]
    wide = table.pivot_table("cell", columns[:3], "test", aggfunc="first", fill_value="", sort=False)
    print(wide.sort_index(level=["part", "model"], sort_remaining=False).to_string())


if __name__ == "__main__":
    main()
