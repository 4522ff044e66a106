"""Conclusions in Markdown, computed from the result tables, with a paragraph for each contrast.

"Clearly" always means that an interval excludes 0, and the counts in a claim add up to its rows.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..entropies import RELIABLE
from ..metrics import METRICS, SENSITIVITY
from . import display
from .display import config_name, interval, number, term, text
from .rows import CONFIG, estimates, groups_of, rows_for
lazy from .results import Results

HEADLINE = "ratio_u_idiom"
HIGHER = {1: "higher", -1: "lower", 0: "different"}
STRONGER = {1: "stronger", -1: "weaker", 0: "different"}
OPEN = "An interval that includes 0 leaves a difference open; it does not rule one out."
STRENGTHS = (0.3, 0.6)  # of ρ, from which it is called moderate and strong
SIGNED = {1: "above 0", -1: "below 0", 0: "different from 0"}


def span(values: pd.Series, percent: bool = False, sign: bool = True) -> str:
    """One value, or the least and greatest of several."""
    ends = values.min(), values.max()
    low, high = (f"{end:z.0%}".replace("-", "−") if percent else number(end, sign) for end in ends)
    return low if low == high else f"{low} to {high}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _count(count: int, rows: pd.DataFrame, negated: bool = False) -> str:
    """' in 3 of 4 configs', or nothing if there is only one row."""
    if len(rows) == 1:
        return ""
    unit = "config" if "reduction" in rows else "mode"
    if "model" in rows and (rows.model == "pooled").all():
        unit = "fit"
    if count < len(rows):
        return f" in {count} of {len(rows)} {unit}s"
    if negated:  # "not ... in all 4" could be read as "in some"
        return f" in either {unit}" if count == 2 else f" in any of the {count} {unit}s"
    return f" in both {unit}s" if count == 2 else f" in all {count} {unit}s"


def _where(holds: pd.Series, rows: pd.DataFrame, negated: bool = False) -> str:
    """In which of the rows something holds. Several models are named."""
    if "model" not in rows or rows.model.nunique() == 1:
        return _count(holds.sum(), rows, negated)
    by_count = defaultdict(list)
    for model, own in rows.groupby("model", sort=False):
        if count := holds[own.index].sum():
            by_count[_count(count, own, negated)].append(text(model))
    return " and".join(f"{count} under {listed(models)}" for count, models in by_count.items())


def _findings(rows: pd.DataFrame, words: dict[int, str]) -> str:
    """Where the intervals of some `estimates` lie, in `words` for each side."""
    findings = []
    for side, word in words.items():
        if (holds := rows.side == side).any():
            findings.append(f"{'' if side else 'not '}clearly {word}{_where(holds, rows, not side)}")
    if rows.side.isna().any():
        findings.append(f"untested{_where(rows.side.isna(), rows)}")
    return ", and ".join(findings)


def _claim(rows: pd.DataFrame, subject: str, words: dict[int, str] = HIGHER, few: str = "phrases") -> str:
    if rows.side.isna().all():
        return f"There are too few usable {few} to tell whether {subject} is {words[0]}."
    return f"{subject[0].upper()}{subject[1:]} is {_findings(rows, words)}."


def _size(rows: pd.DataFrame, name: str, sign: bool = True) -> str:
    """The `estimates` behind a claim. Those under two reductions may differ in unit, and stay apart."""
    known = rows.dropna(subset="value")
    parts = known.value.groupby(known.get("reduction", np.zeros(len(known))), sort=False)
    sizes = [span(part, sign=sign) + (f" under `{key}`" if len(parts) > 1 else "") for key, part in parts]
    if len(rows) == 1 and rows.side.count():
        sizes[0] += f" ({display.level(rows)} interval {interval(rows.low.item(), rows.high.item())})"
    return f" {name} is {' and '.join(sizes)}." if sizes else ""


def _contrasts(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for (group, versus), part in rows.groupby(["group", "versus"], sort=False):
        yield f"for *{text(group)}*, compared with *{text(versus)}*,", part


def correction(summary: pd.DataFrame) -> str:
    """How the intervals allow for the number of contrasts, or '' if there is only one."""
    if (count := summary.groupby(["group", "versus"]).ngroups) < 2:
        return ""
    return (
        f"As {count} pairs of groups are compared, each gap has a {display.level(summary)} interval, so that "
        "they hold together at 95% (Bonferroni’s correction)."
    )


def gap(summary: pd.DataFrame, key: str = HEADLINE) -> str:
    """Whether each two groups differ in one metric. A lone group is described."""
    rows = estimates(rows_for(summary, key))
    paragraphs: list[str] = []
    for contrast, part in _contrasts(rows):
        words = f"**{_claim(part, f'the mean {term(key)} {contrast}')}**{_size(part, 'The gap')}"
        signs = np.sign(part.value.round(12))
        if len(part) > 1 and (part.side == 0).any() and abs(signs.sum()) == len(part):
            words += f" Its estimate is {'positive' if signs.sum() > 0 else 'negative'} throughout."
        if (part.side == 0).any() and OPEN not in "".join(paragraphs):
            words += f" {OPEN}"
        paragraphs.append(words)
    if not paragraphs:
        mean = _size(rows, f"The mean {term(key)} of *{text(summary.group.iloc[0])}*", sign=False)
        return mean.strip() or f"No phrase has a finite {term(key)}."
    return "\n\n".join([*paragraphs, correction(rows)]).strip()


def plainly(summary: pd.DataFrame, key: str, what: str) -> str:
    """Every contrast in one sentence, in which the metric is called `what`. A lone group gets its mean."""
    rows = estimates(rows_for(summary, key)).dropna(subset="value")
    if rows.empty:
        return ""
    under = f" under {text(rows.model.iloc[0])}" if rows.model.nunique() == 1 else ""
    if rows.versus.isna().all():
        return _size(rows, f"The mean {what} of *{text(rows.group.iloc[0])}*{under}", sign=False).strip()
    findings, untested = [], []
    for (group, versus), part in rows.groupby(["group", "versus"], sort=False):
        one, other = f"*{text(group)}*", f"*{text(versus)}*"
        words = {side: f"{w} for {one} {'than for' if side else 'and'} {other}" for side, w in HIGHER.items()}
        if part.side.count():
            findings.append(_findings(part, words))
        else:
            untested.append(_claim(part, what, words))
    found = [f"{what[0].upper()}{what[1:]}{under} is {'; '.join(findings)}."] if findings else []
    return " ".join(found + untested)


def headline(results: Results) -> str:
    """The main results as plain text, a line each."""
    keys = dict.fromkeys([results.headline, "opacity"])
    lines = [plainly(results.summary, key, METRICS[key].name.lower()) for key in keys]
    return html.unescape(re.sub(r"[*`]|</?span[^>]*>", "", "\n".join(filter(None, lines))))


def level(summary: pd.DataFrame, key: str) -> str:
    """Whether each group's own mean differs from 0."""
    rows = rows_for(summary.drop(columns="versus"), key)
    means = {text(group): estimates(rows, f"mean_{group}", group) for group in groups_of(rows)}
    return " ".join(_claim(mean, f"the mean {term(key)} of *{name}*", SIGNED) for name, mean in means.items())


def paired(summary: pd.DataFrame, key: str = HEADLINE) -> str:
    """The gap within pairs of phrases that share their first part."""
    paragraphs = []
    for contrast, rows in _contrasts(estimates(rows_for(summary, key), "paired_delta", "paired")):
        claim = _claim(rows, f"the paired {term(key)} {contrast}", few="pairs")
        pairs = int(rows.n_pairs.max())
        count = f"The phrases form {pairs or 'no'} {'pair' if pairs == 1 else 'pairs'}."
        paragraphs.append(f"**{claim}** {count}{_size(rows, 'The mean gap within a pair')}")
    return "\n\n".join(paragraphs) or "With one group there are no pairs to compare."


def _decomposition(fit: pd.Series) -> str:
    if not fit.get("ratio_differs", fit.side != 0):
        return f"Under {config_name(fit)}, the ratio has no clear gap, so there is none to apportion."
    if np.isnan(fit.synergy_share):
        return "ΔR, the gap between the groups’ ratios of means, is 0, so there is nothing to split."
    shares = pd.Series([fit.synergy_share, fit.synergy_share_reverse]).round(2)
    opposed = "" if shares.between(0, 1).all() else " (the two terms pull in opposite directions)"
    return (
        f"Under {config_name(fit)}, synergy makes up {span(shares[:1], True)} of ΔR = "
        f"{number(fit.delta_r, True)}, or {span(shares[1:], True)} in the other order{opposed}."
    )


def confound(fits: pd.DataFrame, brief: bool = False) -> str:
    """Whether the synergy gap remains at equal H(p). Fits that pool the models decide, if there are any."""
    pooled, paragraphs = fits[fits.p_clustered.notna()], []
    for contrast, rows in _contrasts(estimates(pooled if len(pooled) else fits, "beta", "beta")):
        claim = _claim(rows, f"at equal {term('entropy_idiom')}, the {term('h_s_log_idiom')} {contrast}")
        if len(pooled):
            claim = f"{claim[:-1]}, with the models pooled."
        raw = _size(rows.assign(value=rows.beta_raw, side=np.nan), "The unadjusted gap")
        details = f"{_size(rows, 'The adjusted gap β')}{raw} {_decomposition(rows.iloc[0])}"
        paragraphs.append(claim if brief else f"**{claim}**{details}")
    return "\n\n".join(paragraphs) or "With one group there is no gap to adjust."


def context(summary: pd.DataFrame) -> str:
    """The outcome of the controls in brief, or '' if none that bears on it was run."""
    first, key, gain = summary.group.iloc[0], "s_specific", "from a phrase’s own sentences"
    if rows_for(summary, key).delta.isna().all():
        key, gain = "s_continuation", "on the words after a phrase"
    sentences = [
        _claim(rows, f"the gain {gain} ({term(key)}) {contrast}")
        for contrast, rows in _contrasts(estimates(rows_for(summary, key)))
    ]
    for keys, place in [
        (["s_foreign", "s_specific"], "is still there in unrelated sentences"),
        (["s_slot", "s_continuation"], "arises before the phrase has ended"),
    ]:
        part, rest = (rows_for(summary, key)[f"mean_{first}"] for key in keys)
        if len(part) == len(rest) > 0 and (part > 0).all() and (rest > 0).all():
            sentences.append(
                f"In *{text(first)}*, {span(part / (part + rest), True)} of the log-synergy {place}."
            )
    return " ".join(sentences)


def sensitivity(summary: pd.DataFrame) -> str:
    """Whether any variant of the headline ratio moves a gap's interval to another side of 0."""
    rows = estimates(summary.dropna(subset="ci_low"))
    both = rows[rows.metric.isin(SENSITIVITY)].merge(
        rows[rows.metric == HEADLINE], on=[*CONFIG, "group", "versus"]
    )
    if both.empty:
        return "**No gap has an interval,** so the variants cannot change a conclusion."
    changed = both.metric_x[both.side_x != both.side_y].value_counts(sort=False)
    sizes = f"The variants’ gaps are {span(both.delta_x)}, and the headline’s {span(both.delta_y)}."
    if changed.empty:
        return f"**No variant changes whether an interval lies above, below or across 0.** {sizes}"
    names = ", ".join(
        f"{n} of {(both.metric_x == key).sum()} for {term(str(key))}" for key, n in changed.items()
    )
    moved = f"Intervals that change between lying above, below and across 0: {names}."
    return f"**The conclusion depends on how the score is built.** {moved} {sizes}"


def reliability(table: pd.DataFrame) -> str:
    """How far a ranking of the phrases within each group can be trusted."""
    paragraphs = []
    for group, rows in table.groupby("group", sort=False):
        subject, good = f"The reliability of the ranking within *{text(group)}*", rows.reliability >= RELIABLE
        claim = f"reaches {RELIABLE}{_where(good, rows)}" if good.any() else f"is below {RELIABLE}"
        words = f"**{subject} {claim}.** It is {span(rows.reliability, sign=False)}."
        if rows.reliability.isna().all():
            words = f"**{subject} is unknown:** it takes two or more phrases, contexts and values."
        elif np.isinf(needed := rows.contexts_needed.max()):
            words += " At 0, sampling alone could explain how the phrases differ."
        elif not good.all():
            words += f" An estimated {needed:.0f} contexts a phrase would be enough."
        paragraphs.append(words)
    return "\n\n".join(paragraphs)


def agreement(table: pd.DataFrame, key: str) -> str:
    """Whether a metric agrees with one column of ratings, whichever way their scale runs."""
    rows, rating = estimates(rows_for(table, key), "rho", "ci"), f"*{text(table.rating.iloc[0])}*"
    clear, size = rows[rows.side.abs() == 1], _size(rows, "Spearman’s ρ")
    if clear.empty or clear.side.nunique() > 1:
        return f"**{_claim(rows, f'the correlation of {term(key)} with {rating}', SIGNED)}**{size}"
    strength = ("weakly", "moderately", "strongly")[np.digitize(clear.value.abs().min(), STRENGTHS)]
    return (
        f"**Yes: {term(key)} goes {strength} with {rating}{_where(rows.side.abs() == 1, rows)}.**{size} "
        f"The higher a phrase’s {term(key)}, the {HIGHER[clear.side.iloc[0]]} people rate it. "
        "The sign says only which way their scale runs."
    )


def _beside_surprisal(held: pd.DataFrame) -> str:
    """The difference stands with the two correlations that it comes from, on the phrases that have both."""
    partial, ahead = estimates(held, "rho_partial", "partial"), estimates(held, "advantage", "advantage")
    kinds = ["surprisal" if mode else "phrase_surprisal" for mode in held["mode"]]
    baseline = " or ".join(map(term, dict.fromkeys(kinds)))
    words = _claim(partial, f"with {baseline} held equal, ρ", SIGNED) + _size(partial, "It then")
    words += f" {_claim(ahead, 'beside that baseline’s own, its agreement', STRONGER)}"
    if "rho_shared" not in held:  # as in results of format 2
        return words
    both = f"On the phrases that have both, ρ is {span(held.rho_shared)} against {span(held.rho_surprisal)}"
    return words + _size(ahead, f"{both}, and the difference in size")


def ratings(table: pd.DataFrame, key: str) -> str:
    """The same for each column of ratings, and whether the metric adds to surprisal."""
    paragraphs = []
    for _, part in table.groupby("rating", sort=False):
        words, held = agreement(part, key), rows_for(part, key, "surprisal")
        if held.rho_partial.count():
            words += f" {_beside_surprisal(held.dropna(subset='rho_partial'))}"
        paragraphs.append(words)
    return "\n\n".join(paragraphs)


def comparisons(table: pd.DataFrame, key: str) -> str:
    """Whether each two models differ in a metric's gap, or with one group in its mean."""
    pairs, paragraphs = ["model", "versus_model", "group", "versus"], []
    differences = estimates(rows_for(table, key))
    for (one, other, group, versus), rows in differences.groupby(pairs, sort=False, dropna=False):
        what = "mean" if pd.isna(versus) else f"*{text(group)}* − *{text(versus)}* gap in"
        claim = _claim(rows, f"the {what} {term(key)} under {text(one)}, compared with {text(other)},")
        paragraphs.append(f"**{claim}**{_size(rows, 'The difference')}")
    return "\n\n".join(paragraphs)
