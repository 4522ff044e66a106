"""Conclusions in words, computed from the result tables. Each holds for one config or for many."""

import math
from dataclasses import dataclass

import pandas as pd

from ..metrics import METRICS
from .display import interval, number, term, text

HEADLINE = "ratio_u_idiom"
ROUNDING = 1e-12


@dataclass(frozen=True)
class Tally:
    """Estimates with 95% intervals, one per `unit`, counted by the side of 0 on which the interval lies."""

    values: pd.Series
    low: pd.Series
    high: pd.Series
    unit: str = "configs"
    reductions: pd.Series | None = None  # of each estimate, if they are in nats per token or per sentence

    @property
    def sizes(self) -> str:
        """The range of the estimates, for each reduction apart if their units differ."""
        if self.reductions is None or self.reductions.nunique() == 1:
            return span(self.values)
        groups = self.values.groupby(self.reductions.to_numpy(), sort=False)
        return " and ".join(f"{span(part)} under `{name}`" for name, part in groups if part.notna().any())

    @property
    def above(self) -> int:
        return int((self.low > ROUNDING).sum())

    @property
    def below(self) -> int:
        return int((self.high < -ROUNDING).sum())

    @property
    def tested(self) -> int:
        return int(self.low.notna().sum())

    @property
    def zero(self) -> bool:
        return bool(len(self.values) and (self.values.abs() < ROUNDING).all())

    @property
    def reversal(self) -> str:
        everywhere = self.above + self.below == len(self.values)
        return "The effect is reversed" if everywhere else "Where the effect is clear, it is reversed"

    def scope(self, count: int) -> str:
        """' in 3 of 4 configs', or nothing where there is only one."""
        total = len(self.values)
        share = f"{count} of {total}" if count < total else "both" if total == 2 else f"all {total}"
        return f" in {share} {self.unit}" if total > 1 else ""

    def side(self, up: str, down: str, unclear: str) -> str:
        """Words to follow 'is': which way the intervals point, and how many of them do."""
        if self.above and self.below:
            return f"{up} in {self.above} and {down}{self.scope(self.below)}"
        if self.above or self.below:
            return (up if self.above else down) + self.scope(self.above + self.below)
        return unclear if self.tested else "not testable on these phrases"

    def evidence(self, name: str) -> str:
        """The estimates and where their intervals lie."""
        opening = name[0].upper() + name[1:]
        if self.values.isna().all():
            return f"{opening} cannot be computed: too few values are finite, or they do not vary."
        if len(self.values) == 1:
            bounds = f"95% interval {interval(self.low.iloc[0], self.high.iloc[0])}"
            return (
                f"{opening} is {self.sizes} ({bounds if self.tested else 'too few phrases for an interval'})."
            )
        counts = {
            "lies above 0": self.above,
            "lies below 0": self.below,
            "includes 0": self.tested - self.above - self.below,
            "is withheld, for too few phrases,": len(self.values) - self.tested,
        }
        places = " and ".join(
            place + self.scope(count).removesuffix(" " + self.unit)
            for place, count in counts.items()
            if count
        )
        return f"Across {self.unit}, {name} is {self.sizes}. Its 95% interval {places}."


def span(values: pd.Series, percent: bool = False, sign: bool = True) -> str:
    """One value, or the least and greatest of several."""
    ends = values.min(), values.max()
    low, high = (f"{end:z.0%}".replace("-", "−") if percent else number(end, sign) for end in ends)
    return low if low == high else f"{low} to {high}"


def rows_for(summary: pd.DataFrame, key: str) -> pd.DataFrame:
    """One metric's rows. The slot split is the same under every reduction, so it is counted once."""
    rows = summary[summary.metric == key]
    if key in ("s_slot", "s_continuation") and "reduction" in rows:
        return rows.drop_duplicates(["model", "mode"]).drop(columns="reduction")
    return rows


def _tally(summary: pd.DataFrame, key: str, *columns: str) -> Tally:
    rows = rows_for(summary, key)
    value, low, high = (rows[c] for c in columns or ("delta", "ci_low", "ci_high"))
    in_nats = "rho" not in columns and not key.startswith(("ratio_", "syn_frac"))
    unit = "configs"
    if "reduction" not in rows and len(rows) > 1:
        varied = [c for c in ("model", "mode") if rows[c].nunique() > 1]
        unit = f"{varied[0]}s" if len(varied) == 1 else "model–mode pairs"
    return Tally(value, low, high, unit, rows.get("reduction") if in_nats else None)


def _claim(tally: Tally, label: str, direction: int) -> str:
    """The conclusion about a gap. `direction` is the sign that more synergy in idioms would give it."""
    if tally.zero:
        return f"There is no effect: idioms and literal phrases have the same mean {label}."
    if not tally.tested:
        return f"There are too few phrases with a finite {label} to compare the groups."
    if not (tally.above or tally.below):
        return f"There is no clear difference in {label} between idioms and literal phrases."
    finding = f"compared with literal phrases, idioms’ mean {label} is {tally.side('higher', 'lower', '')}."
    if tally.above and tally.below:
        return f"The results are mixed: {finding}"
    if direction * (tally.above - tally.below) < 0:
        return f"{tally.reversal}: {finding}"
    return "C" + finding[1:]


def _caution(tally: Tally) -> str:
    unclear = tally.tested and not (tally.above or tally.below or tally.zero)
    return (
        " An interval that includes 0 leaves a difference open; it does not rule one out." if unclear else ""
    )


def gap(summary: pd.DataFrame, key: str = HEADLINE) -> str:
    """Whether idioms and literal phrases differ in one metric, as Markdown."""
    tally = _tally(summary, key)
    claim = _claim(tally, term(key), METRICS[key].direction)
    return f"**{claim}** {tally.evidence('the idiom − literal gap')}{_caution(tally)}"


def headline(summary: pd.DataFrame) -> str:
    """The main result as one sentence of plain text."""
    return _claim(_tally(summary, HEADLINE), METRICS[HEADLINE].label, METRICS[HEADLINE].direction)


def config(row: pd.Series) -> str:
    """The name of the config that a row belongs to, as Markdown."""
    return " · ".join(text(row[c]) for c in ("model", "mode", "reduction") if c in row)


def _decomposition(fit: pd.Series) -> str:
    if math.isnan(fit.synergy_share) or abs(fit.delta_r) < ROUNDING:
        return "The gap between the groups’ ratios of means, ΔR, is 0, so there is nothing to split."
    shares = pd.Series([fit.synergy_share, fit.synergy_share_reverse]).round(2)
    opposed = (
        "" if shares.between(0, 1).all() else " (outside 0–100%, the two terms pull in opposite directions)"
    )
    return (
        f"Of ΔR = {number(fit.delta_r, sign=True)}, the gap between the groups’ ratios of means, "
        f"synergy makes up {span(shares[:1], True)}, or {span(shares[1:], True)} in the other order{opposed}."
    )


def confound(fits: pd.DataFrame, brief: bool = False) -> str:
    """Whether the synergy gap remains at equal H(p), as Markdown. Pooled fits decide, where there are any."""
    pooled = fits[fits.p_clustered.notna()] if "p_clustered" in fits else fits[:0]
    rows = pooled if len(pooled) else fits
    unit = "pooled fits" if len(pooled) else "configs"
    tally = Tally(rows.beta, rows.beta_low, rows.beta_high, unit, rows.get("reduction"))
    synergy, base, first = term("h_s_log_idiom"), term("entropy_idiom"), rows.iloc[0]
    if not tally.tested:
        claim = f"The phrases are too few, or vary too little, to test the gap at equal {base}."
    elif tally.zero:
        claim = f"There is no effect: at equal {base}, idioms and literal phrases have the same {synergy}."
    elif not (tally.above or tally.below):
        claim = f"At equal {base}, there is no clear difference in {synergy} between the groups."
    else:
        opening = "The results are mixed: at" if tally.above and tally.below else "At"
        opening = opening if tally.above else f"{tally.reversal}: at"
        side = tally.side("higher", "lower", "")
        claim = f"{opening} equal {base}, idioms’ {synergy} is {side}, compared with literal phrases."
    if brief:
        return claim
    name = "the adjusted gap β" + (", with errors clustered by phrase," if len(pooled) else "")
    where = f"In {config(first)}, adjusting" if len(rows) > 1 else "Adjusting"
    change = f"{where} takes the gap from {number(first.beta_raw, True)} to {number(first.beta, True)}."
    change = "" if math.isnan(first.beta) or tally.zero else change
    return f"**{claim}** {tally.evidence(name)}{_caution(tally)} {change} {_decomposition(first)}"


def level(summary: pd.DataFrame, key: str) -> str:
    """Whether each group's own mean differs from 0, as Markdown."""
    words = "clearly above 0", "clearly below 0", "not clearly different from 0"
    tallies = [_tally(summary, key, f"mean_{g}", f"{g}_low", f"{g}_high") for g in ("idiom", "nonidiom")]
    idiom, literal = (f"{tally.sizes}, which is {tally.side(*words)}" for tally in tallies)
    return f"The idioms’ mean {term(key)} is {idiom}. The literal phrases’ is {literal}."


def _share(summary: pd.DataFrame, part: str, rest: str) -> str:
    """One of two parts of the idioms' mean log-synergy as a percentage, or '' unless both are positive."""
    a, b = (rows_for(summary, key).mean_idiom.to_numpy() for key in (part, rest))
    both = len(a) and len(a) == len(b) and (a > 0).all() and (b > 0).all()
    return span(pd.Series(a / (a + b)), percent=True) if both else ""


def context(summary: pd.DataFrame) -> str:
    """The outcome of the controls in one sentence of Markdown, or '' if none that bears on it was run."""
    key, words = "s_specific", "gain from their own sentences"
    if rows_for(summary, key).delta.isna().all():
        key, words = "s_continuation", "gain on the words that follow them"
    tally = _tally(summary, key)
    if tally.values.empty:
        return ""
    side = "the same" if tally.zero else tally.side("larger", "smaller", "not clearly different")
    shares = []
    if share := _share(summary, "s_foreign", "s_specific"):
        shares.append(f"{share} of their log-synergy is still there in unrelated sentences")
    if share := _share(summary, "s_slot", "s_continuation"):
        shares.append(
            f"{share} of {'it' if shares else 'their log-synergy'} arises before the phrase has ended"
        )
    finding = f"Compared with literal phrases, what idioms {words} ({term(key)}) is {side}"
    return f"{finding}; {', and '.join(shares)}." if shares else f"{finding}."


def sensitivity(summary: pd.DataFrame, keys: list[str]) -> str:
    """Whether any variant of the headline ratio moves its interval to another side of 0, as Markdown."""
    rows = summary[summary.ci_low.notna()]
    rows = rows.assign(side=(rows.ci_low > ROUNDING).astype(int) - (rows.ci_high < -ROUNDING))
    both = rows[rows.metric.isin(keys)].merge(
        rows[rows.metric == HEADLINE], on=["model", "mode", "reduction"], suffixes=("", "_headline")
    )
    if both.empty:
        return "**There are too few phrases to compare the variants’ intervals.**"
    changed = (both.side != both.side_headline).groupby(both.metric, sort=False).agg(["sum", "size"])
    sizes = f"The variants’ gaps are {span(both.delta)}; the headline’s is {span(both.delta_headline)}."
    if not changed["sum"].any():
        return f"**No variant changes whether the gap’s interval lies above, below or across 0.** {sizes}"
    names = [f"{term(str(key))} in {n} of {total}" for key, (n, total) in changed.iterrows() if n]
    return (
        "**The conclusion depends on how the score is built.** Counting configs, the gap’s interval changes "
        f"between lying above, below and across 0 for {', '.join(names)}. {sizes}"
    )


def paired(summary: pd.DataFrame) -> str:
    """The headline gap within pairs of phrases that share a verb, as Markdown."""
    tally = _tally(summary, HEADLINE, "paired_delta", "paired_low", "paired_high")
    if tally.values.isna().all():
        return "**The phrases do not pair off by verb,** so there is no paired comparison."
    claim = _claim(tally, term(HEADLINE), 1)
    return f"**{claim}** {tally.evidence('the mean gap within a pair')}{_caution(tally)}"


def reliability(table: pd.DataFrame) -> str:
    """How far a ranking of phrases within their group can be trusted, as Markdown."""
    known = table[table.reliability.notna()]
    if known.empty:
        return "**There are too few phrases or contexts to say how reliable a ranking of phrases is.**"
    good, needed = int((known.reliability >= 0.8).sum()), known.contexts_needed
    finite = needed[needed < math.inf]
    advice = ""
    if len(finite):
        most = f"{finite.max():.0f}"
        count = most if finite.nunique() == 1 else f"{finite.min():.0f} to {most}"
        advice = f" Reaching 0.8 takes an estimated {count} contexts a phrase."
    if flat := len(known) - len(finite):
        advice += f" In {flat} of them, sampling alone could explain how the phrases differ."
    return (
        f"**{'All' if good == len(known) else good or 'None'} of the {len(known)} rankings, "
        f"one per group and config, {'reaches' if good < 2 else 'reach'} a reliability of 0.8.** "
        f"The estimated reliability is {span(known.reliability, sign=False)}.{advice}"
    )


def ratings(table: pd.DataFrame, key: str) -> str:
    """Whether one metric rises or falls with people's ratings, as Markdown."""
    tally = _tally(table, key, "rho", "ci_low", "ci_high")
    side = tally.side("positive", "negative", "not clearly different from 0")
    return f"**The correlation of {term(key)} with the ratings is {side}.** {tally.evidence('Spearman’s ρ')}"
