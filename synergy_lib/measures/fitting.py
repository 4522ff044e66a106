"""Fit a readout, of phrases or of words, and score it on phrases that played no part in the fit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.special import expit

from .. import intervals
from ..errors import SynergyError
from ..languages import pack
from ..phrases.phrase import Phrase
from ..phrases.slots import Spans
from ..ridge import Ridge
from ..scoring import Scorer
from ..scoring.checkpoint import resolve
from ..storage.files import digest
from ..storage.progress import batches
from . import judge, setup
from .features import features, states, usual_layers
from .readout import Facts, Readout, Score, mark
lazy from ..scoring import encoder, tagger

FEWEST, FEWEST_OF_A_KIND, MOST_PHRASES, MOST_SENTENCES = 30, 10, 5_000, 50_000
LAYERS_TRIED, MOST_BY_LAYER = 12, 1000
WORD_DEPTHS = (1 / 3, 2 / 3)
HELD_OUT = 5  # one phrase in so many


def score(name: str, estimates: np.ndarray, truth: np.ndarray, n: float | None = None) -> Score:
    """Spearman's ρ with ratings, or the AUC for true and false. The interval is for `n` independent rows."""
    if truth.dtype == bool:
        kind, estimate = "AUC", intervals.auc(estimates, truth, n or len(truth))
    else:
        rho = pd.Series(estimates).corr(pd.Series(truth), "spearman")
        kind, estimate = "Spearman’s ρ", intervals.fisher(rho, n or len(truth))
    return Score(name=f"{kind}{name}", n=len(truth), **estimate._asdict())


def require_enough(values: np.ndarray, name: str) -> None:
    counts = Counter(values)
    if not FEWEST <= len(values) <= MOST_PHRASES:
        limits = f"{FEWEST} to {MOST_PHRASES:,}"
        raise SynergyError(f"{len(values):,} phrases have a value of {name!r}, and a readout needs {limits}.")
    if len(counts) == 1:
        raise SynergyError(f"{name!r} is the same for every phrase, so there is nothing to learn.")
    if (others := len(values) - max(counts.values())) < FEWEST_OF_A_KIND:
        raise SynergyError(
            f"{name!r} is the same for all but {others} of the phrases, and {FEWEST_OF_A_KIND} must differ."
        )


def of_phrases(phrases: Sequence[Phrase], values: np.ndarray, scorer: Scorer, name: str) -> Readout:
    """`values` are ratings or, if they are true and false, labels. No phrase may be there twice."""
    require_enough(values, name)
    layers, are_labels, y = usual_layers(scorer.depth), values.dtype == bool, values.astype(float)
    parts = [features(scorer, some, layers) for some in batches(list(phrases), 256, "Reading", "phrases")]
    vectors, numbers = map(np.concatenate, zip(*parts, strict=True))
    ridge = Ridge(vectors.reshape(len(phrases), -1), numbers, are_labels)
    unseen = ridge.cross_validated(y)
    errors = (unseen > 0) != values if are_labels else abs(unseen.clip(y.min(), y.max()) - y)
    facts = Facts(
        name=name,
        unit="phrase",
        model=scorer.model,
        revision=scorer.variant,
        probe=setup.probe(scorer, layers),
        layers=layers,
        language="+".join(sorted({phrase.language for phrase in phrases})),
        kinds=Counter(phrase.type for phrase in phrases),
        data_sha256=digest([phrase.scored for phrase in phrases], y.tolist()),
        scale=None if are_labels else (y.min(), y.max()),
        # The folds share most of their fits, which doubles the variance under chance.
        scores=[score("", unseen, values, len(y) / 2)],
        error=errors.mean(),
        seen=sorted(mark(pack(phrase.language).key(phrase.scored)) for phrase in phrases),
    )
    return Readout(facts, ridge.weights(y), expit(unseen) if are_labels else unseen)


def by_layer(scorer: Scorer, texts: Sequence[str], rated: pd.DataFrame) -> pd.DataFrame:
    """The cross-validated ρ of a readout of each single layer, for each column of the texts' ratings."""
    rated, rows = rated.loc[:, (rated.count() >= FEWEST) & (rated.nunique() > 1)], []
    if len(rated.columns) and scorer.depth:
        layers = np.unique(np.linspace(1, scorer.depth, LAYERS_TRIED).round()).astype(int).tolist()
        parts = batches(list(texts), 128, "Reading", "phrases")
        vectors = np.concatenate([states(scorer, some, layers, keep=False) for some in parts])
        for (name, values), (i, layer) in product(rated.items(), enumerate(layers)):
            y, own = values.dropna().to_numpy(), vectors[values.notna(), i]
            unseen = Ridge(own, own[:, :0]).cross_validated(y)
            rows.append((name, layer, layer / scorer.depth, score("", unseen, y).value))
    return pd.DataFrame(rows, columns=["rating", "layer", "depth", "rho"])


class Use(NamedTuple):
    """A phrase in a sentence. A sentence with no idiom has no `spans`."""

    sentence: str
    spans: Spans = ()
    is_figurative: bool = False
    key: str = ""  # of the phrase


def is_held_out(key: str) -> bool:
    return int(mark(key), 16) % HELD_OUT == 0


def _word_scores(odds: list[np.ndarray], sentences: list) -> tuple[list[Score], float]:
    """How well idioms stand out from the likeliest other word of each sentence, and from literal uses."""
    peaks, uses = [], []
    for own, sentence in zip(odds, sentences, strict=True):
        peaks += [(own[words, 0].max(), True) for words, is_figurative in sentence.uses if is_figurative]
        peaks.append((own[~sentence.inside, 0].max(initial=-99), False))
        uses += [(own[words, 1].mean(), is_figurative) for words, is_figurative in sentence.uses]
    scores = []
    for name, rows in [(", idioms against other words", peaks), (", figurative against literal uses", uses)]:
        values, truth = map(np.array, zip(*rows, strict=True))
        if truth.any() and not truth.all():
            scores.append(score(name, values, truth))
    return scores, float(np.mean([(value > 0) != truth for value, truth in uses]))


def of_words(uses: Sequence[Use], model: str, language: str, afresh: bool = False) -> Readout:
    """Unless `afresh`, it starts from the model's shipped readout, so that a few sentences can refine it."""
    by_sentence = defaultdict(list)
    for use in uses:
        by_sentence[use.sentence].append(use)
    counts = Counter(is_held_out(use.key) for use in uses if use.is_figurative)
    if min(counts[True], counts[False]) < FEWEST_OF_A_KIND // 2 or len(by_sentence) > MOST_SENTENCES:
        raise SynergyError(
            f"{len(by_sentence):,} sentences mark {counts.total():,} figurative uses. A readout needs some "
            "50, of 20 phrases or more so that some can be held out, "
            f"in {MOST_SENTENCES:,} sentences at most."
        )
    checkpoint, start = resolve(model, None, False, True), None
    depth = encoder.load(checkpoint)[1].config.num_hidden_layers
    layers = sorted({max(1, round(share * depth)) for share in WORD_DEPTHS})
    with suppress(SynergyError):
        shipped = judge.Judge(model)
        start = shipped.readout if shipped.checkpoint and not afresh else None
    marked = {}
    for some in batches(list(by_sentence), 1024, "Reading", "sentences"):
        worded = [judge.Words.of(sentence) for sentence in some]
        read = encoder.word_states(checkpoint, [words.texts for words in worded], layers)
        for sentence, words, vectors in zip(some, worded, read, strict=True):
            own = [(words.within(use.spans), use.is_figurative) for use in by_sentence[sentence] if use.spans]
            if words.texts and all(words.texts[place] for place, _ in own):  # Underscores are no words.
                marked[sentence] = tagger.Marked(vectors.astype(np.float16, copy=False), own)

    unseen = {s: marked[s] for s in marked if any(is_held_out(use.key or s) for use in by_sentence[s])}
    held, rest = list(unseen.values()), [marked[s] for s in marked if s not in unseen]
    before, read = start.weights if start else None, [each.states for each in held]
    odds = tagger.apply(tagger.fit(rest, before), read)
    scores, error = _word_scores(odds, held)
    for each in _word_scores(tagger.apply(before, read), held)[0] if before else []:
        scores.append(each.model_copy(update={"name": f"{each.name}, of the shipped readout"}))
    facts = Facts(
        name="p_figurative",
        unit="word",
        model=model,
        revision=checkpoint.revision,
        probe=judge.probe(checkpoint, layers),
        layers=layers,
        language="+".join(sorted({language, *(start.facts.language.split("+") if start else [])})),
        kinds=Counter("figurative" if u.is_figurative else "literal" if u.spans else "plain" for u in uses),
        data_sha256=digest(uses),
        credit=start.facts.credit if start else "",
        scores=scores,
        error=error,
        seen=sorted({*(mark(use.key) for use in uses if use.key), *(start.facts.seen if start else [])}),
    )
    return Readout(facts, tagger.fit(list(marked.values()), before), dict(zip(unseen, odds, strict=True)))
