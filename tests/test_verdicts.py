import re

import numpy as np
import pandas as pd
import pytest

from synergy_lib.report import verdicts

NAN = np.nan
UP, DOWN, ACROSS, FEW = (0.2, 0.1, 0.3), (-0.2, -0.3, -0.1), (0.05, -0.1, 0.2), (0.2, NAN, NAN)


def summary(*gaps, key="ratio_u_idiom", **columns):
    frame = pd.DataFrame(gaps, columns=["delta", "ci_low", "ci_high"])
    models = [f"m{i}" for i in range(len(gaps))]
    return frame.assign(**{"model": models, "mode": "medial", "reduction": "geo", "metric": key} | columns)


def words(markdown):
    return re.sub(r"<[^>]*>|\*\*", "", markdown)


@pytest.mark.parametrize(
    ("gaps", "said", "unsaid"),
    [
        ([UP], "is higher. The idiom − literal gap is +0.200 (95% interval [0.100, 0.300])", "reversed"),
        ([UP, UP, UP], "higher in all 3 configs", "includes 0"),
        ([UP, ACROSS, FEW], "higher in 1 of 3 configs", "all"),
        ([UP, ACROSS, FEW], "includes 0 in 1 of 3 and is withheld", "below"),
        ([DOWN, DOWN], "The effect is reversed", "higher"),
        ([DOWN, ACROSS], "Where the effect is clear, it is reversed", "both"),
        ([UP, DOWN, DOWN], "higher in 1 and lower in 2 of 3 configs", "reversed"),
        ([ACROSS], "does not rule one out", "same"),
        ([(0, -0.1, 0.1)], "There is no effect", "higher"),
        ([FEW], "too few phrases", "higher"),
        ([(NAN, NAN, NAN)], "cannot be computed", "nan"),
    ],
)
def test_the_gap_verdict_follows_the_intervals(gaps, said, unsaid):
    verdict = words(verdicts.gap(summary(*gaps)))
    assert said in verdict
    assert unsaid not in verdict


@pytest.mark.parametrize(
    ("key", "gap", "reverses"),
    [("h_s_idiom", DOWN, False), ("h_s_idiom", UP, True), ("entropy_idiom", DOWN, False)],
)
def test_reversed_means_against_the_metrics_own_direction(key, gap, reverses):
    assert ("reversed" in verdicts.gap(summary(gap, key=key), key)) == reverses


def test_nats_per_token_and_per_sentence_are_not_mixed_in_one_range():
    table = summary(UP, ACROSS, (3, 2, 4), key="h_s_log_idiom", reduction=["geo", "geo", "joint"])
    assert "+0.050 to +0.200 under `geo` and +3.000 under `joint`" in verdicts.gap(table, "h_s_log_idiom")


def test_the_headline_is_plain_text():
    assert not re.search(r"[<*\n]", verdicts.headline(summary(UP, UP)))


def fits(*betas, shares=(0.95, 0.88), **columns):
    frame = summary(*betas).rename(columns={"delta": "beta", "ci_low": "beta_low", "ci_high": "beta_high"})
    known = {"beta_raw": 0.3, "delta_r": 0.08, "synergy_share": shares[0], "synergy_share_reverse": shares[1]}
    return frame.assign(**known | {"p_clustered": NAN} | columns)


def test_the_clustered_pooled_fit_overrules_single_models():
    table = fits(UP, UP, ACROSS, model=["a", "b", "pooled"], p_clustered=[NAN, NAN, 0.4])
    verdict = words(verdicts.confound(table))
    assert "no clear difference" in verdict and "clustered by phrase" in verdict


def test_the_confound_verdict_gives_both_orders_and_explains_odd_shares():
    assert "ratios of means, synergy makes up 95%, or 88% in the other order." in verdicts.confound(fits(UP))
    assert "opposite directions" in verdicts.confound(fits(UP, shares=(1.2, 1.1)))
    assert "nothing to split" in verdicts.confound(fits((0, -1, 1), shares=(NAN, NAN), delta_r=0))
    assert "reversed" in verdicts.confound(fits(DOWN))
    assert "too few" in verdicts.confound(fits(FEW))


def split(slot, continuation):
    rows = [("s_slot", slot), ("s_continuation", continuation)]
    return pd.concat(
        summary(UP, UP, key=key, model="m", reduction=["geo", "joint"], mean_idiom=mean) for key, mean in rows
    )


def test_the_slot_split_is_not_counted_once_per_reduction():
    assert "configs" not in verdicts.gap(split(3, 1), "s_continuation")


def test_the_slots_share_is_a_percentage_only_when_both_parts_are_positive():
    assert "75%" in verdicts.context(split(3, 1))
    assert "%" not in verdicts.context(split(3, -1))


@pytest.mark.parametrize(("gap", "said"), [(UP, "larger"), (DOWN, "smaller"), (ACROSS, "not clearly")])
def test_the_controls_outcome_can_fall_either_way(gap, said):
    assert said in verdicts.context(summary(gap, key="s_specific", mean_idiom=1))


def test_without_controls_there_is_no_outcome():
    assert verdicts.context(summary(UP)) == ""


def test_sensitivity_names_only_the_variants_that_change_the_conclusion():
    keys = ["ratio_u_max", "ratio_u_mean_log"]
    table = pd.concat([summary(UP, UP), summary(UP, ACROSS, key=keys[0]), summary(UP, UP, key=keys[1])])
    verdict = words(verdicts.sensitivity(table, keys))
    assert "best member in 1 of 2" in verdict and "mean log" not in verdict
    assert "No variant changes" in verdicts.sensitivity(table, keys[1:])


def test_reliability_gives_no_number_of_contexts_where_none_would_do():
    table = pd.DataFrame({"reliability": [0.9, 0.5, 0], "contexts_needed": [3, 20, np.inf]})
    verdict = verdicts.reliability(table)
    assert "1 of the 3" in verdict and "3 to 20 contexts" in verdict and "inf" not in verdict
