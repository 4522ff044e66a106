from decimal import Decimal, localcontext
from math import inf, log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pytest import approx
from scipy import stats
from scored import CONTEXTS, scored

from synergy_lib import SynergyError
from synergy_lib.entropies import entropies, intervals, reliability, vectors
from synergy_lib.profiles import in_mode, phi, profiles

seeded = settings(derandomize=True, deadline=None, max_examples=30)


def from_probabilities(*contexts):
    logs = [(log(p), np.log(head), np.log(noun)) for p, head, noun in contexts]
    return profiles(scored(logs), "joint")


def test_a_phrase_solved_by_hand():
    # m is 0.2 and then 0.1, so U is 0.2 and 0.1, and S is 0.2 and 0.7.
    contexts = from_probabilities((0.4, [0.1, 0.3], [0.1]), (0.8, [0.05], [0.15, 0.05]))
    row = entropies(contexts).iloc[0]
    assert row.entropy_idiom == approx(-log(0.4 * 0.8) / 2)
    assert row.h_u_idiom == approx(-log(0.2 * 0.1) / 2)
    assert row.h_s_idiom == row.h_s_reg_idiom == approx(-log(0.2 * 0.7) / 2)
    assert row.h_s_log_idiom == approx(log(2 * 8) / 2)
    assert row.ratio_u_idiom == approx(log(0.02) / log(0.32))
    assert row.ratio_s_idiom == row.ratio_s_reg_idiom == approx(log(0.14) / log(0.32))
    assert (row.syn_frac_idiom, row.n_idiom_ctx, row.n_head_ctx, row.n_non_ctx) == (1, 2, 2, 2)
    assert vectors(contexts).q_ctx[0] == approx([0.2, 0.05])


@pytest.mark.parametrize("lost_first", [True, False])
def test_one_context_without_synergy_makes_only_h_s_infinite(lost_first):
    pair = [(0.1, [0.4], [0.2]), (0.4, [0.2], [0.1])]
    row = entropies(from_probabilities(*(pair if lost_first else pair[::-1]))).iloc[0]
    assert row.h_s_idiom == row.ratio_s_idiom == inf
    assert row.h_s_reg_idiom == approx(-log(0.01 * 0.1 * 0.2) / 2)
    assert row.h_s_log_idiom == approx(log(2) / 2)
    assert row.h_s_log_signed_idiom == approx(log(2 / 4) / 2)
    assert (row.syn_frac_idiom, row.bound_ok) == (0.5, True)


def test_geo_averages_the_pool_after_taking_each_root():
    stimuli = scored([(log(0.25), [log(0.01), log(0.09)], [log(0.01)])], n_scored=2)
    assert np.exp(profiles(stimuli, "geo")[["log_p", "log_q", "log_r"]].iloc[0]).tolist() == approx(
        [0.5, 0.2, 0.1]
    )


@seeded
@given(CONTEXTS)
def test_profiles_match_exact_arithmetic_where_floats_would_underflow(contexts):
    with localcontext(prec=60):
        for (target, head, noun), row in zip(
            contexts, profiles(scored(contexts), "joint").itertuples(), strict=True
        ):
            m = max(sum(Decimal(x).exp() for x in pool) / len(pool) for pool in (head, noun))
            assert row.s == approx(target - float(m.ln()), abs=1e-9)


@seeded
@given(CONTEXTS)
def test_the_covered_part_and_the_excess_sum_to_p(contexts):
    table = profiles(scored(contexts), "joint")
    assert np.logaddexp(table.log_u, table.log_excess).tolist() == approx(table.log_p.tolist(), abs=1e-9)


@seeded
@given(CONTEXTS)
def test_the_identity_and_the_bound_hold(contexts):
    row = entropies(profiles(scored(contexts), "joint")).iloc[0]
    assert row.h_u_idiom == approx(row.entropy_idiom + row.h_s_log_idiom, abs=1e-9)
    assert row.h_u_idiom + row.h_s_idiom >= 2 * row.entropy_idiom + 2 * log(2) - 1e-9
    assert row.bound_ok


@seeded
@given(CONTEXTS)
def test_h_s_is_the_base_entropy_plus_the_mean_of_phi(contexts):
    table = profiles(scored(contexts), "joint")
    with localcontext(prec=60):
        terms = [float(-(1 - Decimal(-s).exp()).ln()) if s > 0 else inf for s in table.s]
    row = entropies(table).iloc[0]
    assert row.h_s_idiom == approx(row.entropy_idiom + np.mean(terms), abs=1e-9)


def test_the_bound_is_met_exactly_when_one_word_covers_half():
    row = entropies(profiles(scored([(-1500, [-1500 - log(2)], [-1900])]), "joint")).iloc[0]
    assert row.h_u_idiom + row.h_s_idiom == approx(3000 + 2 * log(2), abs=1e-9)
    assert row.bound_ok


def test_phi_keeps_its_precision_at_both_ends():
    assert phi(np.array([1e-300, 50, 0, -1])).tolist() == approx(
        [300 * log(10), np.exp(-50), inf, inf], abs=0, rel=1e-9
    )


def test_an_empty_pool_and_an_unknown_config_are_errors():
    with pytest.raises(SynergyError, match="pool of 'x'"):
        profiles(scored([(-1, [], [-2])]), "geo")
    with pytest.raises(SynergyError, match="'mean'.*geo or joint"):
        profiles(scored([(-1, [-2], [-2])]), "mean")
    with pytest.raises(SynergyError, match="'final'.*medial or full"):
        in_mode(scored([(-1, [-2], [-2])]), "final")


def test_a_phrases_interval_is_students_and_scales_to_the_ratio():
    gains = [2.0, 2.5, 3.5, 4.0, 3.0]
    row = intervals(profiles(scored([(-10, [-10 - gain], [-99]) for gain in gains]), "joint")).iloc[0]
    low, high = stats.ttest_1samp(gains, 0).confidence_interval()
    assert (row.h_s_log_low, row.h_s_log_high) == approx((low, high))
    assert (row.ratio_u_low, row.ratio_u_high) == approx((1 + low / 10, 1 + high / 10))
    assert intervals(profiles(scored([(-1, [-2], [-3])]), "joint")).ratio_u_high.isna().all()


def test_reliability_recovers_planted_variances():
    rng = np.random.default_rng(
        0
    )  # phrases vary by 1 and contexts by 4: five give 1/(1 + 4/5), and 16 give 0.8
    s = 20 + rng.normal(size=(4000, 1)) + 2 * rng.normal(size=(4000, 5))
    row = reliability(
        pd.DataFrame({"group": "idiom", "expression": np.arange(20_000) // 5, "s": s.ravel()})
    ).iloc[0]
    assert row.reliability == approx(1 / 1.8, abs=0.03)
    assert row.contexts_needed == approx(16, abs=2)
