import re
from math import log

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp
from scored import CONTEXTS, scored

from synergy_lib.controls import against_alternatives, controls, sensitivity, slot_split
from synergy_lib.datasets import read_groups, study_stimuli
from synergy_lib.entropies import entropies
from synergy_lib.profiles import profiles
from synergy_lib.sweep.analysis import score_stimuli

VOCABULARY = 1000


class WordModel:
    """A language model over 1,000 words, all equally likely but for the one that `favour(words)` names."""

    def __init__(self, favour):
        self.favour = favour

    def score(self, sentences, score_first):
        rows = []
        for sentence in sentences:
            words, logp = sentence.split(), []
            for i in range(1, len(words)):
                favourite, nats = self.favour(words[:i]) or (None, 0)
                logp.append(nats * (words[i] == favourite) - log(VOCABULARY - 1 + np.exp(nats)))
            start, end = np.array([word.span() for word in re.finditer(r"\S+", sentence)][1:]).T
            tokens = {"token_logp": np.array(logp), "token_start": start, "token_end": end}
            rows.append(
                {"sentence": sentence, "logp": sum(logp), "n_scored": len(logp), "geo": 0, "joint": 0}
                | tokens
            )
        return pd.DataFrame(rows)


def language(numbers, own_sentences=True):
    """Phrase i is "v{i} n{i}". Its sentences have the word cue{i} before it, and end{i} after it."""
    rows = []
    for i in numbers:
        rows += [(f"v{i} n{i}", "idiom", f"a{k} cue{i} [v{i} n{i}] end{i}") for k in range(3)]
        for k in range(2):
            frame = "b c [{}] d" if own_sentences else "[{}]"
            rows.append((f"v{i} n{i}", "head", frame.format(f"v{i} x{k}")))
            rows.append((f"v{i} n{i}", "noun", frame.format(f"y{k} n{i}")))
    return pd.DataFrame(rows, columns=["phrase", "condition", "sentence"])


def measure(favour, **options):
    """The joint metrics of three "idioms", numbered 0 to 2, beside three other phrases."""
    groups = read_groups(
        {"idiom": language(range(3), **options), "nonidiom": language(range(3, 6), **options)}
    )
    scores = score_stimuli(study_stimuli(groups, controls=True, seed=0), WordModel(favour))
    table = entropies(profiles(scores[scores.set == "own"], "joint")).merge(controls(scores, "joint"))
    return table.groupby("group").mean(numeric_only=True).T


def gain(nats):
    """What a favoured word gains over a word of the unfavoured model."""
    return nats + log(VOCABULARY) - log(VOCABULARY - 1 + np.exp(nats))


def test_a_merely_frequent_pair_raises_s_but_not_the_context_controls():
    found = measure(lambda words: words[-1] in ("v0", "v1", "v2") and (f"n{words[-1][1]}", 3))
    assert found.idiom[["h_s_log_signed_idiom", "s_slot", "s_foreign"]].tolist() == approx([gain(3)] * 3)
    assert found.idiom[["s_specific", "s_continuation"]].tolist() == approx([0, 0], abs=1e-9)
    assert found.nonidiom.h_s_log_signed_idiom == approx(0, abs=1e-9)


def test_a_planted_cue_shows_as_specific_synergy_in_the_slot():
    found = measure(
        lambda words: words[-2:] in [[f"cue{i}", f"v{i}"] for i in range(3)] and (f"n{words[-1][1]}", 2)
    )
    assert found.idiom[["s_specific", "s_slot"]].tolist() == approx([gain(2)] * 2)
    assert found.idiom[["s_foreign", "s_continuation"]].tolist() == approx([0, 0], abs=1e-9)
    assert found.nonidiom.s_specific == approx(0, abs=1e-9)


def test_a_planted_continuation_shows_after_the_slot():
    found = measure(
        lambda words: words[-2:] in [[f"v{i}", f"n{i}"] for i in range(3)] and (f"end{words[-1][1]}", 2)
    )
    assert found.idiom[["s_slot", "s_continuation", "s_specific"]].tolist() == approx(
        [0, gain(2), 2], abs=1e-9
    )


def test_a_phrase_is_ranked_against_its_alternatives_in_their_own_sentences():
    # In the alternatives' sentences, x0 leads x1 by 5 nats. In its own, a phrase leads both by 2.
    def favour(words):
        if words[-1][0] == "v":
            return ("x0", 5) if words[-2] == "c" else (f"n{words[-1][1]}", 2)
        return None

    found = measure(favour).idiom
    assert found[["s_head_pool", "s_head_alternatives", "rank_head"]].tolist() == approx([2, 0, 2], abs=1e-9)
    assert found[["s_noun_pool", "s_noun_alternatives", "rank_noun"]].tolist() == approx(
        [gain(2), 0, 1], abs=1e-9
    )
    assert found.s_over_alternatives == approx((2 + gain(2)) / 2)


def test_alternatives_without_sentences_skip_that_control_alone():
    found = measure(lambda words: None, own_sentences=False)
    assert "s_over_alternatives" not in found.index
    assert "s_specific" in found.index


@settings(derandomize=True, deadline=None, max_examples=25)
@given(CONTEXTS, st.integers(0, 99))
def test_slot_and_continuation_follow_their_formulas_and_sum_to_s(contexts, seed):
    stimuli = scored(contexts)
    stimuli["logp_through_slot"] = stimuli.logp * np.random.default_rng(seed).random(len(stimuli))
    split = slot_split(stimuli)
    assert (split.s_slot + split.s_continuation).tolist() == approx(
        profiles(stimuli, "joint").s.tolist(), abs=1e-9
    )
    for row in split[split.log_q != split.log_r].itertuples():
        here = stimuli[stimuli.row == row.row]
        x, pool = here.iloc[0], here[here.role == ("first" if row.log_q > row.log_r else "second")]
        log_w = pool.logp_through_slot - logsumexp(pool.logp_through_slot)
        assert row.s_slot == approx(
            x.logp_through_slot - logsumexp(pool.logp_through_slot) + log(len(pool)), abs=1e-9
        )
        expected = x.logp - x.logp_through_slot - logsumexp(log_w + pool.logp - pool.logp_through_slot)
        assert row.s_continuation == approx(expected, abs=1e-9)


def test_each_sensitivity_row_matches_a_case_solved_by_hand():
    stimuli = scored([(-4, [-12, -24], [-40, -40])]).assign(
        n_scored=[2, 4, 4, 4, 4], parse_weight=[1, *[np.exp(-4)] * 4]
    )
    row = sensitivity(stimuli, "geo", seed=0).iloc[
        0
    ]  # geo is −2 for the target, and −3 and −6 for the head pool
    assert (row.ratio_u_mean_log, row.ratio_u_max) == approx((4.5 / 2, 3 / 2))
    assert row.ratio_u_equal_pools == approx(-log((np.exp(-3) + np.exp(-6)) / 2) / 2)
    assert row.ratio_u_equal_tokens == approx(-log((np.exp(-6) + np.exp(-12)) / 2) / 2)
    assert row.ratio_u_parse == approx(row.ratio_u_equal_pools + 0.5)


def test_equal_pools_take_away_the_edge_of_the_larger_pool():
    # One head member in four is good, so a pool cut to one holds it a quarter of the time.
    stimuli = pd.concat(
        [scored([(-1, [-1, -3, -3, -3], [-9])], phrase=f"p{i}", expression=i) for i in range(30)],
        ignore_index=True,
    )
    assert sensitivity(stimuli, "joint", seed=0).ratio_u_equal_pools.mean() == approx(
        0.25 * 1 + 0.75 * 3, abs=0.1
    )


def test_a_phrase_and_its_alternatives_meet_the_same_panel():
    own = scored([(-1, [-3, -5, -90, -90, -90, -90], [-9, -9])])
    hosts = scored([(-2, [-4, -4], [])])  # the panel is the first two members
    row = against_alternatives(own, hosts, "joint").iloc[0]
    assert row.s_head_pool == approx(-1 - log((np.exp(-3) + np.exp(-5)) / 2))
    assert (row.s_head_alternatives, row.rank_head) == approx((2, 1))
    assert np.isnan(row.rank_noun)
