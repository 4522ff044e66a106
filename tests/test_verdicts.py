import re

import numpy as np
import pandas as pd
import pytest
from made_up import sweep

from synergy_lib.report import display, verdicts
from synergy_lib.report.rows import gaps

MANY = {"models": ["a", "b", "c"], "reductions": ["geo", "joint"]}
STUDIES = {
    "one group": sweep({"nouns": 1}, models=["a", "b"]),
    "two groups": sweep({"idiom": 3, "free": 0}),
    "reversed": sweep({"idiom": 0, "free": 3}, reductions=["geo", "joint"]),
    "three groups, mixed": sweep({"idiom": [3, 0.5, -3], "collocation": 0, "free": -1}, **MANY),
    "three groups, the first gap open": sweep({"idiom": 3, "collocation": 3, "free": -3}),
    "a phrase a group": sweep({"idiom": 0, "free": 0}, n=1, noise=0),
    "four phrases a group": sweep({"idiom": 3, "free": 0}, n=4),
    "ties": sweep({"idiom": 0, "free": 0}, noise=0),
}
SIDES = {"higher": 1, "above 0": 1, "lower": -1, "below 0": -1, "different": 0, "different from 0": 0}


def claimed(paragraph, total):
    """{side: number of rows} as a reader would take it from the bold claim. None is untested."""
    claim = re.search(r"\*\*(.+?)\*\*(?: |$)", paragraph)[1]
    if claim.startswith("There are too few"):
        return {None: total}
    found = re.findall(
        rf"(?:clearly ({'|'.join(SIDES)})|untested)(?: in (\d+) of (\d+)|(?=\.| in |, ))", claim
    )
    assert all(int(of) == total for _, _, of in found if of)
    assert all(int(n) == total for n in re.findall(r" in (?:all|any of the) (\d+)", claim))
    assert total == 2 or not re.search(" in (both|either) ", claim)
    return {SIDES.get(word): int(count or total) for word, count, _ in found}


def counted(lows, highs):
    sides = [None if np.isnan(a) else (a > 1e-9) - (b < -1e-9) for a, b in zip(lows, highs, strict=True)]
    return {side: sides.count(side) for side in sides}


@pytest.mark.parametrize("key", ["ratio_u_idiom", "s_slot", "opacity"])
@pytest.mark.parametrize("study", STUDIES)
def test_a_gap_verdict_counts_the_rows_of_the_table_shown_under_it(study, key):
    summary = STUDIES[study].summary
    table, verdict = gaps(summary, key), verdicts.gap(summary, key)
    if study == "one group":
        assert "clearly" not in verdict and display.number(table.mean_nouns.max()) in verdict
        return
    others = list(summary.versus.unique())
    for other, paragraph in zip(others, verdict.split("\n\n"), strict=False):
        rows = table[table.versus == other] if len(others) > 1 else table
        assert f"*idiom*, compared with *{other}*" in paragraph
        assert claimed(paragraph, len(rows)) == counted(rows.ci_low, rows.ci_high)
        assert display.number(rows.delta.min(), True) in paragraph
        assert verdicts.OPEN not in paragraph or 0 in counted(rows.ci_low, rows.ci_high)
        assert ("reverse" in paragraph) == (rows.ci_high < -1e-9).any()
    assert ("97.5% interval" in verdict and "Bonferroni" in verdict) == (len(others) == 2)


@pytest.mark.parametrize("study", STUDIES)
def test_the_other_verdicts_count_their_tables_too(study):
    results = STUDIES[study]
    headline = results.summary.query("metric == 'ratio_u_idiom'")
    for verdict, table, by, stem in [
        (verdicts.paired(results.summary), headline, "versus", "paired"),
        (verdicts.confound(results.confound), results.confound, "versus", "beta"),
        (verdicts.ratings(results.ratings, "h_s_log_idiom"), results.ratings, "rating", "ci"),
    ]:
        table = table.query("metric == 'h_s_log_idiom'") if by == "rating" else table
        for paragraph, (_, rows) in zip(verdict.split("\n\n"), table.groupby(by, sort=False), strict=False):
            assert claimed(paragraph, len(rows)) == counted(rows[f"{stem}_low"], rows[f"{stem}_high"])
        assert not re.search(r"\bnan\b|e−1\d|None", verdict)
    assert not re.search(r"[<*$`]|\bnan\b", verdicts.headline(results))


def test_a_value_that_configs_repeat_is_counted_once():
    summary = STUDIES["three groups, mixed"].summary
    assert "of 6 configs" in verdicts.gap(summary) and "of 3 models" in verdicts.gap(summary, "opacity")


def test_a_gap_of_one_sign_is_not_said_to_have_it_only_where_it_is_clear():
    summary = STUDIES["reversed"].summary.query("metric == 'entropy_idiom'").assign(ci_high=[-1, 1])
    verdict = verdicts.gap(summary, "entropy_idiom")
    assert "clearly lower in 1 of 2 configs" in verdict and "negative in both configs" in verdict
    assert "reverse" not in verdict  # H(p) has no direction
    assert re.search("under `geo` and .* under `joint`", verdict)


def test_one_phrase_a_group_is_too_few_and_a_tie_is_no_clear_difference():
    assert "too few" in verdicts.gap(STUDIES["a phrase a group"].summary)
    assert "not clearly different" in verdicts.gap(STUDIES["ties"].summary)


def test_few_pairs_are_called_pairs():
    summary = STUDIES["two groups"].summary.assign(n_pairs=3, paired_low=np.nan, paired_high=np.nan)
    assert re.search("too few usable pairs.* form 3 pairs", verdicts.paired(summary))


def test_a_perfect_correlation_is_a_finding():
    verdict = verdicts.ratings(STUDIES["two groups"].ratings, "opacity")
    assert "clearly below 0" in verdict and "−1.000" in verdict and "surprisal held equal" in verdict


def test_two_models_are_compared_by_the_difference_of_their_gaps():
    verdict = verdicts.comparisons(STUDIES["three groups, mixed"].comparisons, "opacity")
    assert re.search(r"\*free\* gap in .* under a, compared with c, is clearly higher\.", verdict)


def test_the_pooled_fit_overrules_single_models():
    fit = STUDIES["two groups"].confound
    pooled = fit.assign(model="pooled", beta_low=-1, p_clustered=0.4)
    assert "not clearly different, with the models pooled" in verdicts.confound(pd.concat([fit, pooled]))


def test_the_confound_verdict_gives_both_orders_and_explains_odd_shares():
    def verdict(one, other):
        return verdicts.confound(
            STUDIES["two groups"].confound.assign(synergy_share=one, synergy_share_reverse=other)
        )

    assert re.search(r"95% of ΔR = \S+, or 88% in the other order\.", verdict(0.95, 0.88))
    assert "opposite directions" in verdict(1.2, 1.1)
    assert "nothing to split" in verdict(np.nan, np.nan)


def test_the_slots_share_is_a_percentage_only_when_both_parts_are_positive():
    summary = STUDIES["two groups"].summary
    slot = summary.query("metric == 's_slot'").assign(mean_idiom=3)
    shares = [
        verdicts.context(pd.concat([slot, slot.assign(metric="s_continuation", mean_idiom=rest)]))
        for rest in (1, -1)
    ]
    assert "75%" in shares[0] and "%" not in shares[1]
    assert verdicts.context(summary.query("metric == 'opacity'")) == ""


def test_sensitivity_names_the_variants_that_change_the_conclusion():
    summary = STUDIES["two groups"].summary
    assert "No variant changes" in verdicts.sensitivity(summary)
    shaken = summary.assign(ci_low=summary.ci_low.mask(summary.metric == "ratio_u_max", -1))
    assert re.search("1 of 1 for .*best member", verdicts.sensitivity(shaken))


def test_reliability_gives_no_number_of_contexts_where_none_would_do():
    table = pd.DataFrame({"group": list("aabb"), "model": list("mnmn"), "reliability": [0.9, 0.5, 0.5, 0]})
    a, b = verdicts.reliability(table.assign(contexts_needed=[3, 20, 20, np.inf])).split("\n\n")
    assert "in 1 of 2 models" in a and "20 contexts" in a
    assert "below 0.8" in b and "contexts" not in b
