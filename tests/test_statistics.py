import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from synergy_lib import SynergyError
from synergy_lib.bootstrap import resampled_means, summarize
from synergy_lib.confound import ancova, confound, decomposition
from synergy_lib.ratings import correlate, read_ratings


def groups(idiom, nonidiom, key="h_s_idiom", **columns):
    table = pd.DataFrame(
        {"group": ["idiom"] * len(idiom) + ["nonidiom"] * len(nonidiom), key: [*idiom, *nonidiom]}
    )
    return table.assign(**{"phrase": table.index.astype(str), "verb": table.index} | columns)


def test_the_interval_agrees_with_scipys_bootstrap():
    rng = np.random.default_rng(0)
    a, b = rng.exponential(2, 18), rng.exponential(1, 25)
    row = summarize(groups(a, b)).iloc[0]
    options = {"method": "percentile", "n_resamples": 20_000, "rng": 1}
    expected = stats.bootstrap((a, b), lambda x, y, axis: x.mean(axis) - y.mean(axis), **options)
    assert (row.ci_low, row.ci_high) == approx(tuple(expected.confidence_interval), abs=0.05)
    assert row.delta == approx(a.mean() - b.mean())


def test_the_interval_covers_the_true_gap_about_95_times_in_100():
    rng = np.random.default_rng(0)  # each column is one simulated study, with a true gap of 1
    a, b = pd.DataFrame(rng.normal(1, 1, (18, 2000))), pd.DataFrame(rng.normal(0, 2, (18, 2000)))
    gaps = resampled_means(a, 2000, (0, 0)) - resampled_means(b, 2000, (0, 1))
    low, high = np.percentile(gaps, [2.5, 97.5], axis=0)
    assert (
        0.915 < np.mean((low < 1) & (high > 1)) < 0.96
    )  # a percentile interval runs a little short at n = 18


def test_infinite_values_are_left_out_and_counted():
    row = summarize(groups([1, 2, 3, 4, 5, np.inf], [11, 12, 13, 14, 15])).iloc[0]
    assert (row.mean_idiom, row.finite_idiom, row.n_idiom, row.delta, row.significant) == (3, 5, 6, -10, True)
    assert row.hedges_g == approx(-10 / np.sqrt(2.5) * (1 - 3 / 31))


def test_fewer_than_five_finite_phrases_give_no_interval_and_no_mark():
    row = summarize(groups([1, 2, 3, 4, np.inf], [11, 12, 13, 14, 15])).iloc[0]
    assert (row.delta, row.significant) == (-10.5, False)
    assert np.isnan([row.ci_low, row.ci_high, row.hedges_g]).all()


def test_a_metrics_interval_does_not_depend_on_the_other_metrics():
    alone = groups(range(9), range(9, 18))
    beside = summarize(alone.assign(ratio_u_idiom=[np.inf, *range(17)])).set_index("metric")
    assert beside.ci_low["h_s_idiom"] == approx(summarize(alone).ci_low[0])


def test_pairing_by_verb_finds_a_gap_that_the_verbs_hide():
    base = np.arange(8) * 10.0
    row = summarize(groups(base + 1, base[::-1], verb=[*range(8), *range(8)[::-1]])).iloc[0]
    assert (row.n_pairs, row.paired_low, row.paired_high) == approx((8, 1, 1))
    assert not row.significant


def test_the_ancova_matches_a_case_solved_by_hand():
    # S = 1 + 2·idiom − 0.5·H + e, where e is orthogonal to the design. RSS = 20 on 7 degrees of freedom,
    # and var(β)/σ² = 1/5 + 1/5 + (gap in H)²/(within-group squares of H) = 0.4 + 1/20.
    h, e = np.array([1, 2, 3, 4, 5, 2, 3, 4, 5, 6.0]), np.array([1, -2, 0, 2, -1] * 2)
    s = 1 + 2 * (np.arange(10) < 5) - 0.5 * h + e
    fit = ancova(groups(s[:5], s[5:], "h_s_log_idiom", entropy_idiom=h))
    se = np.sqrt(20 / 7 * 0.45)
    assert [fit[key] for key in ("beta", "gamma", "beta_raw", "shrink", "se")] == approx(
        [2, -0.5, 2.5, 0.2, se]
    )
    assert fit["p"] == approx(2 * stats.t.sf(2 / se, 7))


def test_the_decomposition_matches_the_known_answers():
    one = decomposition(0.597, 0.268, 4.405, 4.733)
    assert (one["delta_r"], one["synergy_share"]) == approx((0.079, 0.95), abs=0.005)
    pooled = decomposition(0.830, 0.343, 4.277, 4.840)
    assert (pooled["synergy_share"], pooled["synergy_share_reverse"]) == approx((0.92, 0.82), abs=0.005)


def test_the_same_data_on_both_sides_has_no_effect_and_no_shares():
    s, h = [1, 3, 2, 5, 4.0], [9, 7, 8, 8, 6.0]
    row = confound(groups(s, s, "h_s_log_idiom", entropy_idiom=h * 2, ratio_u_idiom=1)).iloc[0]
    assert (row.beta, row.delta_r, row.p) == approx((0, 0, 1), abs=1e-9)
    assert np.isnan([row.synergy_share, row.shrink]).all()


def null_rejections(studies):
    """How often each test finds an effect that is not there, when five models see the same 36 phrases."""
    rng = np.random.default_rng(0)
    one = groups(np.zeros(18), np.zeros(18))
    table = pd.concat([one.assign(model=model) for model in "abcde"])

    def draw():
        return (
            np.tile(rng.normal(size=36), 5) + 0.5 * rng.normal(size=180) + np.repeat(rng.normal(size=5), 36)
        )

    fits = pd.DataFrame(
        ancova(table.assign(h_s_log_idiom=draw(), entropy_idiom=draw())) for _ in range(studies)
    )
    return (fits[["p", "p_clustered"]] < 0.05).mean()


def test_only_the_clustered_test_keeps_its_level_when_models_share_phrases():
    rates = null_rejections(1000)
    assert 0.035 < rates.p_clustered < 0.075
    assert rates.p > 0.25


def test_rank_correlations_agree_with_scipy_and_cover_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        x, y = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 30).T
        row = correlate(groups([*x, np.inf], []), pd.Series([*y, 0], map(str, range(31)))).iloc[0]
        assert (row.n, row.rho) == approx((30, stats.spearmanr(x, y).statistic))
        covered.append(row.ci_low < 6 / np.pi * np.arcsin(0.3) < row.ci_high)
    assert np.mean(covered) == approx(0.95, abs=0.035)


def test_ratings_are_averaged_by_phrase_and_strays_are_listed(tmp_path):
    path, phrases = (
        tmp_path / "ratings.csv",
        pd.Series(["a b", "c d", "e f", "g h", "lose one's head", "k l"]),
    )
    path.write_text("Phrase;Rating\nA B;1\na b;2\nc d;2,5\ne f;3\ng h;4\nlose one’s head;5\nk l;\ny z;6\n")
    ratings, strays = read_ratings(path, phrases)
    assert ratings.to_dict() == {"a b": 1.5, "c d": 2.5, "e f": 3, "g h": 4, "lose one's head": 5}
    assert strays == ["y z"]
    path.write_text("phrase,rating\na b,1\nc d,high\n")
    with pytest.raises(SynergyError, match="ratings.csv, row 3: 'high' is not a number"):
        read_ratings(path, phrases)
    path.write_text("phrase,rating\na b,1\n")
    with pytest.raises(SynergyError, match="rates 1 of"):
        read_ratings(path, phrases)
