import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols

from synergy_lib.bootstrap import summarize
from synergy_lib.confound import ancova, confound, decomposition
from synergy_lib.contrasts import compare_models
from synergy_lib.intervals import gap, mean_interval, paired_gap
from synergy_lib.ratings import correlate


def groups(idiom, nonidiom, key="h_s_idiom", **columns):
    table = pd.DataFrame(
        {"group": ["idiom"] * len(idiom) + ["nonidiom"] * len(nonidiom), key: [*idiom, *nonidiom]}
    )
    return table.assign(**{"phrase": table.index.astype(str), "verb": table.index} | columns)


def test_the_percentile_interval_agrees_with_scipys_bootstrap():
    rng = np.random.default_rng(0)
    a, b = rng.exponential(2, 18), rng.exponential(1, 25)
    row = summarize(groups(a, b)).iloc[0]
    options = {"method": "percentile", "n_resamples": 20_000, "rng": 1}
    expected = stats.bootstrap((a, b), lambda x, y, axis: x.mean(axis) - y.mean(axis), **options)
    assert (row.percentile_low, row.percentile_high) == approx(tuple(expected.confidence_interval), abs=0.05)
    assert row.delta == approx(a.mean() - b.mean())


def mirrored(values):
    """Values with no skew, on which the intervals are those of the textbook."""
    return np.concatenate([values, -values])


def test_the_gap_is_tested_by_the_more_cautious_of_scipys_t_tests():
    rng = np.random.default_rng(0)
    for spread in (0.2, 5):
        a, b = mirrored(rng.normal(0, spread, 20)) + 1, mirrored(rng.normal(0, 1, 4))
        row = summarize(groups(a, b), 100).iloc[0]
        tests = [stats.ttest_ind(a, b, equal_var=equal) for equal in (True, False)]
        assert row.p == approx(max(test.pvalue for test in tests))
        assert row.ci_low == approx(min(test.confidence_interval().low for test in tests))


SIZES = [(5, 5), (6, 6), (10, 10), (18, 18), (121, 19)]


def null_studies(sizes, shape, studies=2000):
    """A frame for each group, in which each column is one study with no effect."""
    rng = np.random.default_rng(0)
    return [pd.DataFrame(getattr(rng, shape)(size=(n, studies))) for n in sizes]


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("shape", ["normal", "exponential", "lognormal"])
def test_a_null_study_shows_a_gap_in_about_5_of_100_at_most(sizes, shape):
    a, b = null_studies(sizes, shape)
    assert gap(a, b).significant.mean() <= 0.065
    paired = paired_gap(a - b)
    assert ((paired.paired_low > 0) | (paired.paired_high < 0)).mean() <= 0.065


@pytest.mark.parametrize("sizes", SIZES)
def test_it_does_so_too_when_skewed_groups_differ_in_spread_and_p_agrees(sizes):
    a, b = null_studies(sizes, "exponential", 6000)
    gaps = gap(a - 1, 2 * (b - 1))
    assert gaps.significant.mean() <= 0.065
    assert gaps.significant.equals(gaps.p < 0.05)


def test_a_real_gap_is_covered_and_mostly_found():
    a, b = null_studies((18, 18), "normal")
    gaps = gap(a + 1.5, 2 * b)
    assert 0.935 < ((gaps.ci_low < 1.5) & (gaps.ci_high > 1.5)).mean() < 0.965
    assert gaps.significant.mean() > 0.7


@pytest.mark.parametrize(
    ("shape", "mean", "n", "least"),
    [
        *(("normal", 0, n, 0.945) for n in (6, 18)),
        *(("exponential", 1, n, 0.93) for n in (6, 10, 18)),
        *(("lognormal", np.exp(1 / 2), n, least) for n, least in [(6, 0.88), (18, 0.925), (50, 0.94)]),
    ],
)
def test_a_mean_and_a_paired_gap_are_covered_on_skewed_values(shape, mean, n, least):
    [values] = null_studies([n], shape, 8000)
    paired = paired_gap(-values)
    for low, high in (mean_interval(values), (-paired.paired_high, -paired.paired_low)):
        assert least <= ((low < mean) & (high > mean)).mean() < 0.98


def test_an_interval_moves_steadily_as_one_value_moves_out():
    rest, outliers = np.linspace(1.01, 1.06, 17), np.linspace(1.06, 1.4, 200)
    _, high = mean_interval(pd.DataFrame([[*rest, outlier] for outlier in outliers]).T)
    steps = high.diff().dropna() / np.diff(outliers)
    assert steps.min() > 0 and steps.max() < 0.4
    assert (high < outliers).all()


def test_a_phrase_in_two_groups_counts_once_in_a_correlation():
    rng = np.random.default_rng(0)
    names, values = list("abcdefgh"), rng.normal(size=8)
    rated = pd.DataFrame({"rating": values + rng.normal(size=8)}, names)
    [row] = correlate(groups(values, values, "opacity", phrase=names * 2, scored=""), rated).itertuples()
    assert (row.n, row.rho) == (8, approx(stats.spearmanr(values, rated.rating).statistic))


def test_three_groups_give_three_contrasts_at_bonferronis_level():
    rng = np.random.default_rng(0)
    values = {name: mirrored(rng.normal(size=4)) + rng.normal() for name in ("z", "my group", "a")}
    table = pd.DataFrame(values).melt(var_name="group", value_name="opacity").assign(verb=range(24))
    summary = summarize(table, 100)
    assert summary[["group", "versus"]].to_numpy().tolist() == [
        ["z", "my group"],
        ["z", "a"],
        ["my group", "a"],
    ]
    test = stats.ttest_ind(values["z"], values["a"], equal_var=False)
    assert (summary.ci_low[1], summary.ci_high[1]) == approx(tuple(test.confidence_interval(1 - 0.05 / 3)))
    assert summary.p[1] == approx(min(1, 3 * test.pvalue))
    assert summary["mean_my group"].tolist() == approx([values["my group"].mean()] * 3)


def test_one_group_has_its_mean_and_no_gap():
    [row] = summarize(groups([1, 2, 3, 4, 5], [])).itertuples()
    assert (row.idiom_low, row.idiom_high) == approx(
        tuple(stats.ttest_1samp(range(1, 6), 0).confidence_interval())
    )
    assert pd.isna([row.versus, row.delta, row.ci_low]).all() and not row.significant


def test_two_models_gaps_are_compared_phrase_by_phrase():
    rng = np.random.default_rng(0)
    base, change = 50 * rng.normal(size=12), np.r_[mirrored(np.array([1, 2, 4])) + 3, mirrored(np.arange(3))]
    models = [
        groups(values[:6], values[6:], model=name, expression=range(12))
        for name, values in {"large": base + change, "small": base}.items()
    ]
    [row] = compare_models(pd.concat([models[0], models[1][::-1]])).itertuples()
    expected = stats.ttest_ind(change[:6], change[6:], equal_var=False).confidence_interval()
    assert (row.model, row.versus_model) == ("large", "small")
    assert (row.ci_low, row.ci_high) == approx(tuple(expected))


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
    assert beside.percentile_low["h_s_idiom"] == approx(summarize(alone).percentile_low[0])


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


def null_rejections(studies, sizes=(18, 18), models="abcde", shape="normal"):
    """How often each test finds an effect that is not there, when several models see the same phrases."""
    rng = np.random.default_rng(0)
    one = groups(*map(np.zeros, sizes))
    table = pd.concat([one.assign(model=model) for model in models])

    def draw():
        of_phrase = np.tile(getattr(rng, shape)(size=len(one)), len(models))
        return (
            of_phrase + 0.5 * rng.normal(size=len(table)) + np.repeat(rng.normal(size=len(models)), len(one))
        )

    fits = pd.DataFrame(
        ancova(table.assign(h_s_log_idiom=draw(), entropy_idiom=draw())) for _ in range(studies)
    )
    return (fits[["p", "beta_p"]] < 0.05).mean()


def test_only_the_clustered_test_keeps_its_level_when_models_share_few_phrases():
    rates = null_rejections(300, (6, 6))
    assert 0.005 < rates.beta_p < 0.065
    assert rates.p > 0.25


def test_the_ancovas_interval_agrees_with_statsmodels_and_holds_a_covariate_equal():
    rng = np.random.default_rng(0)
    pmi = rng.normal(size=40) + 2 * (np.arange(40) < 30)
    s = pmi + rng.normal(size=40) * np.where(np.arange(40) < 30, 0.2, 1)
    table = groups(s[:30], s[30:], "h_s_log_idiom", entropy_idiom=rng.normal(size=40), pmi=pmi)
    model = ols("h_s_log_idiom ~ I(1 * (group == 'idiom')) + entropy_idiom + pmi", table)
    expected, fit = model.fit(cov_type="HC3", use_t=True), ancova(table, ["pmi"])
    assert (fit["beta"], fit["se"]) == approx((expected.params.iloc[1], model.fit().bse.iloc[1]))
    assert (fit["beta_low"], fit["beta_high"]) == approx(tuple(expected.conf_int().iloc[1]), abs=0.02)
    assert fit["beta_low"] < 0 < ancova(table)["beta_low"]
