"""Is the gap in H_u/H(p) more than a gap in H(p)? The ANCOVA and the exact decomposition."""

import numpy as np
import pandas as pd

from .bootstrap import FEWEST, GROUPS
from .profiles import PHRASE

_FIT = "beta_raw beta se p beta_low beta_high se_clustered p_clustered shrink gamma gamma_p corr"


def decomposition(s_idiom: float, s_nonidiom: float, h_idiom: float, h_nonidiom: float) -> dict[str, float]:
    """ΔR, the gap between the groups' ratios of mean H_s^log to mean H(p), and synergy's share of it.

    The share holds H(p) at the idioms' mean, as the report does; the reverse holds it at the other group's.
    """
    delta = s_idiom / h_idiom - s_nonidiom / h_nonidiom
    share = (s_idiom - s_nonidiom) / delta if abs(delta) > 1e-12 else np.nan
    return {"delta_r": delta, "synergy_share": share / h_idiom, "synergy_share_reverse": share / h_nonidiom}


def ancova(phrases: pd.DataFrame) -> dict[str, float]:
    """Least squares for H_s^log = α + β·idiom + γ·H(p), with one α per model if there are several.

    Several models see the same phrases, so their fit also has errors clustered by phrase, and β's interval
    and γ's p-value use those. With fewer than five phrases in a group, nothing is tested.
    """
    from statsmodels.regression.linear_model import OLS  # takes over a second to import

    result = dict.fromkeys(_FIT.split(), np.nan)
    synergy, entropy = phrases.h_s_log_idiom.to_numpy(), phrases.entropy_idiom.to_numpy()
    intercepts = pd.get_dummies(phrases.get("model", np.zeros(len(phrases))))
    design = np.column_stack([phrases.group == "idiom", entropy, intercepts]).astype(float)
    if np.linalg.matrix_rank(design) < design.shape[1] or not synergy.std():
        return result
    model = OLS(synergy, design)
    fit = trusted = model.fit()
    raw = OLS(synergy, np.delete(design, 1, axis=1)).fit().params[0]
    beta, gamma = fit.params[:2]
    result |= {"beta_raw": raw, "beta": beta, "gamma": gamma, "corr": np.corrcoef(synergy, entropy)[0, 1]}
    result["shrink"] = 1 - beta / raw if abs(raw) > 1e-12 else np.nan
    if phrases.groupby("group").phrase.nunique().min() < FEWEST:
        return result
    if intercepts.shape[1] > 1:
        clusters = phrases.groupby(PHRASE).ngroup().to_numpy()
        trusted = model.fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
        result |= {"se_clustered": trusted.bse[0], "p_clustered": trusted.pvalues[0]}
    result["beta_low"], result["beta_high"] = trusted.conf_int()[0]
    return result | {"se": fit.bse[0], "p": fit.pvalues[0], "gamma_p": trusted.pvalues[1]}


def confound(phrases: pd.DataFrame) -> pd.DataFrame:
    """One row with both analyses, for the phrases of one config or of several models together."""
    columns = {"s": "h_s_log_idiom", "h": "entropy_idiom", "ratio": "ratio_u_idiom"}
    groups = phrases.groupby("group")
    means = {f"{name}_{g}": groups[key].mean()[g] for name, key in columns.items() for g in GROUPS}
    split = decomposition(means["s_idiom"], means["s_nonidiom"], means["h_idiom"], means["h_nonidiom"])
    return pd.DataFrame([{"n": len(phrases)} | means | split | ancova(phrases)])
