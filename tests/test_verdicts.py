import re
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from made_up import sweep

from synergy_lib.ratings import correlate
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


PLACE = r"(?: in (?:(\d+) of (\d+)|(both|either)|(?:all|any of the) (\d+)) \w+)?"
PLACE += r"(?: under ((?:[abc]\b(?:, | and )?)+))?"


def claimed(paragraph, rows):
    """{(model, side): number of rows} as a reader would take it from the bold claim. None is untested."""
    claim, sizes = re.search(r"\*\*(.+?)\*\*(?: |$)", paragraph)[1], Counter(rows.model)
    if claim.startswith("There are too few"):
        return {(model, None): size for model, size in sizes.items()}
    found = {}
    for word, places in re.findall(rf"(?:clearly ({'|'.join(SIDES)})|untested)(.*?)(?:, and |\.$)", claim):
        for place in re.split(" and(?= in | under )", places):
            some, of, two, every, models = re.fullmatch(PLACE, place).groups()
            for model in re.findall(r"\b[abc]\b", models) if models else sizes:
                assert sizes[model] == (2 if two else int(of or every or 1))
                found[model, SIDES.get(word)] = int(some or sizes[model])
    return found


def counted(rows, stem="ci"):
    ends = zip(rows[f"{stem}_low"], rows[f"{stem}_high"], strict=True)
    sides = [None if np.isnan(low) else (low > 1e-9) - (high < -1e-9) for low, high in ends]
    return Counter(zip(rows.model, sides, strict=True))


@pytest.mark.parametrize("key", ["ratio_u_idiom", "s_slot", "opacity"])
@pytest.mark.parametrize("study", STUDIES)
def test_a_gap_verdict_counts_the_rows_of_the_table_shown_under_it(study, key):
    summary = STUDIES[study].summary
    table, verdict = gaps(summary, key), verdicts.gap(summary, key)
    if study == "one group":
        assert "clearly" not in verdict and display.number(table.mean_nouns.max()) in verdict
        return
    pairs = list(combinations(STUDIES[study].phrases.group.unique(), 2))
    for (group, other), paragraph in zip(pairs, verdict.split("\n\n")[: len(pairs)], strict=True):
        rows = table[(table.group == group) & (table.versus == other)] if len(pairs) > 1 else table
        assert f"*{group}*, compared with *{other}*" in paragraph
        assert claimed(paragraph, rows) == counted(rows)
        assert display.number(rows.delta.min(), True) in paragraph
        assert verdicts.OPEN not in paragraph or any(side == 0 for _, side in counted(rows))
    assert ("98.3% interval" in verdict and "Bonferroni" in verdict) == (len(pairs) == 3)


@pytest.mark.parametrize("study", STUDIES)
def test_the_other_verdicts_count_their_tables_too(study):
    results = STUDIES[study]
    for verdict, table, stem in [
        (verdicts.paired(results.summary), results.summary.query("metric == 'ratio_u_idiom'"), "paired"),
        (verdicts.confound(results.confound), results.confound, "beta"),
    ]:
        assert not re.search(r"\bnan\b|e−1\d|None", verdict)
        if study == "one group":
            assert verdict.startswith("With one group")
            continue
        contrasts = table.groupby(["group", "versus"], sort=False)
        for paragraph, (_, rows) in zip(verdict.split("\n\n"), contrasts, strict=True):
            assert claimed(paragraph, rows) == counted(rows, stem)
    assert not re.search(r"[<*$`]|\bnan\b", verdicts.headline(results))


def test_the_second_and_third_groups_are_compared_too():
    verdict = verdicts.plainly(STUDIES["three groups, the first gap open"].summary, "opacity", "opacity")
    assert verdict == (
        "Opacity under small is not clearly different for *idiom* and *collocation*; clearly higher for "
        "*idiom* than for *free*; clearly higher for *collocation* than for *free*."
    )


def test_the_order_of_the_groups_implies_no_prediction():
    verdict = verdicts.gap(STUDIES["reversed"].summary)
    assert "clearly lower in both configs" in verdict and not re.search("reverse|synergy would", verdict)


def test_a_value_that_configs_repeat_is_counted_once_and_models_are_named():
    summary = STUDIES["three groups, mixed"].summary
    assert "clearly higher in both configs under a" in verdicts.gap(summary)
    opacity = verdicts.gap(summary, "opacity")
    assert "clearly higher under a" in opacity and "clearly lower under c" in opacity
    assert not re.search("config|of 3", opacity)


def test_a_gap_of_one_sign_is_not_said_to_have_it_only_where_it_is_clear():
    summary = STUDIES["reversed"].summary.query("metric == 'entropy_idiom'").assign(ci_high=[-1, 1])
    verdict = verdicts.gap(summary, "entropy_idiom")
    assert "clearly lower in 1 of 2 configs" in verdict and "negative throughout" in verdict
    assert re.search("under `geo` and .* under `joint`", verdict)


def test_one_phrase_a_group_is_too_few_and_a_tie_is_no_clear_difference():
    assert "too few" in verdicts.gap(STUDIES["a phrase a group"].summary)
    assert "not clearly different" in verdicts.gap(STUDIES["ties"].summary)


def test_few_pairs_are_called_pairs():
    summary = STUDIES["two groups"].summary.assign(n_pairs=3, paired_low=np.nan, paired_high=np.nan)
    assert re.search("too few usable pairs.* form 3 pairs", verdicts.paired(summary))


def test_a_strong_negative_correlation_is_agreement_and_its_direction_is_explained():
    verdict = verdicts.ratings(STUDIES["two groups"].ratings, "opacity")
    assert re.match(r"\*\*Yes: .* goes strongly with \*literalness\*\.\*\* .* −1\.000", verdict)
    assert "the lower people rate it" in verdict and "held equal" in verdict


def test_a_difference_from_surprisal_stands_with_both_correlations_on_the_shared_phrases():
    phrases = STUDIES["two groups"].phrases
    phrases = phrases.assign(surprisal=phrases.surprisal.mask(phrases.index < 6))
    rated = phrases.set_index("phrase")[["s_slot"]].rename(columns={"s_slot": "rating"})
    table = correlate(phrases, rated).assign(model="m", mode="medial", reduction="geo")
    ours, theirs = (phrases[key][6:].corr(phrases.s_slot, "spearman") for key in ("opacity", "surprisal"))
    shown = [display.number(value, True) for value in (ours, theirs, abs(ours) - abs(theirs))]
    assert "ρ is {} against {}, and the difference in size is {}".format(*shown) in verdicts.ratings(
        table, "opacity"
    )


@pytest.mark.parametrize(
    ("rho", "said"),
    [
        (0.2, "Yes.* weakly .* higher people"),
        (-0.5, "Yes.* moderately .* lower people"),
        (0.05, "not clearly"),
    ],
)
def test_agreement_is_as_strong_as_its_correlation(rho, said):
    table = STUDIES["two groups"].ratings.assign(rho=rho, ci_low=rho - 0.1, ci_high=rho + 0.1)
    verdict = verdicts.agreement(table, "opacity")
    assert re.search(said, verdict) and ("Yes" in verdict) == (abs(rho) > 0.1)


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


def test_without_a_clear_gap_in_the_ratio_nothing_is_apportioned():
    verdict = verdicts.confound(STUDIES["three groups, the first gap open"].confound).split("\n\n")
    assert "none to apportion" in verdict[0] and "ΔR" not in verdict[0] and "makes up" in verdict[1]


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
    assert "reaches 0.8 under m." in a and "20 contexts" in a
    assert "below 0.8" in b and "contexts" not in b
