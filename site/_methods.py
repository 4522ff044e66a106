"""A methods paragraph for a sweep, as Markdown that cites `references.bib`."""

from collections import defaultdict

from _parts import ORIGINS, PUBLIC, SHIPPED, counted, listed, measured

import synergy_lib as sl
from synergy_lib.measures import MEASURES
from synergy_lib.report.display import text
from synergy_lib.report.verdicts import correction

MODES = {"medial": "the sentences in which a word follows the phrase", "full": "all sentences"}
SCORES = {"geo": "its geometric mean probability per token", "joint": "its probability"}


def methods(results: sl.Results) -> str:
    steps = [_data, _models, _sentences, _phrases, _statistics, _ratings]
    return " ".join(sentence for step in steps for sentence in step(results))


def _data(results: sl.Results) -> list[str]:
    sentences, groups_from = [], defaultdict(list)
    for group, dataset in results.manifest["datasets"].items():
        contexts = f" in {counted(dataset['contexts'], 'sentence')}" if dataset["contexts"] else ""
        sentences.append(f"The group *{text(group)}* had {counted(dataset['phrases'], 'phrase')}{contexts}.")
        groups_from[ORIGINS.get(dataset["sha256"])].append(f"*{text(group)}*")
        if dataset.get("judge"):
            sentences.append(f"A readout of {text(dataset['judge'])} judged which uses had the sense wanted.")
    for source, credit in [
        (SHIPPED, "were written by a language model, and no person reviewed them"),
        (PUBLIC, "are those of @socolof2025idiom"),
    ]:
        if source in groups_from:
            sentences.append(f"The sentences of {listed(groups_from[source])} {credit}.")
    return sentences


def _models(results: sl.Results) -> list[str]:
    models, packages = results.manifest["models"], results.manifest["packages"]
    names = [text(f"{m['id']} (revision {str(m['revision'])[:8]}, {m['dtype']})") for m in models.values()]
    return [
        f"We ran {listed(names)} with synergy-lib {packages['synergy-lib']} [@synergylib] "
        f"and Transformers {packages['transformers']} [@wolf2020transformers]."
    ]


def _sentences(results: sl.Results) -> list[str]:
    if not results.has_sentences:
        return []
    modes, scores = (results.trials[column].unique() for column in ("mode", "reduction"))
    sentences = [
        "Following the report “Synergy over idiom contexts” [@synergyreport], we scored each phrase in its "
        "own sentences, and replaced it there by alternatives from two pools, each of which kept one of its "
        "parts.",
        f"A sentence’s score was {', or '.join(SCORES[score] for score in scores)}.",
        "With $p$ the phrase’s score and $m$ the larger of the two pools’ mean scores, "
        r"$H(p)$ is the mean of $-\log p$ and $H_u$ the mean of $-\log \min(p, m)$, "
        f"over {', or over '.join(MODES[mode] for mode in modes)}.",
        "Their ratio $H_u/H(p)$ borrows from partial information decomposition [@williams2010nonnegative], "
        "but is not one of its measures.",
    ]
    controls = {
        "s_slot": "split each phrase’s lead at its last word",
        "s_foreign": "scored it in other phrases’ sentences",
        "s_over_alternatives": "scored alternatives in sentences of their own",
    }
    if done := [controls[key] for key in measured(results, controls)]:
        sentences.append(f"To tell context from collocation, we {listed(done)}.")
    return sentences


def _phrases(results: sl.Results) -> list[str]:
    sentences = [each.method for each in MEASURES if measured(results, each.names())]
    if results.has_sentences and results.models != results.sentence_models:
        alone = results.phrases.dropna(subset="phrase_surprisal").model.unique()
        sentences.insert(0, f"The phrases were also measured alone, under {listed([*map(text, alone)])}.")
    return sentences


def _statistics(results: sl.Results) -> list[str]:
    groups = [f"*{text(group)}*" for group in results.groups]
    stretch = "twice the skewness term of @johnson1978modified"
    if results.manifest["format_version"] == 2:
        stretch = "the transformation of @hall1992removal"
    if not groups[1:]:
        return [f"Means over phrases have 95% $t$ intervals, stretched towards a long tail by {stretch}."]
    compared = f"every two of {listed(groups)}"
    if results.summary.group.nunique() == 1:
        compared = f"{groups[0]} with {' and with '.join(groups[1:])}"
    sentences = [
        f"With phrases as the unit, we compared {compared} by the wider of Student’s and Welch’s $t$ "
        f"intervals [@welch1947generalization], the latter stretched towards a long tail by {stretch}.",
        correction(results.summary) or "The intervals are at 95%.",
        "No correction was made for the number of measures or settings.",
    ]
    return [*sentences, "Effect sizes are Hedges’ $g$ [@hedges1981distribution]."]


def _ratings(results: sl.Results) -> list[str]:
    if not len(results.ratings):
        return []
    return [
        f"For the {counted(results.ratings.n.max(), 'phrase')} with ratings, agreement is Spearman’s "
        "$\\rho$, with the interval of @bonett2000sample, also with the phrase’s surprisal partialled out."
    ]
