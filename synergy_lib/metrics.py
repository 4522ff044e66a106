"""The one table of per-phrase metrics, which feeds every table, figure and link.

The sentence metrics stand here. Those of the phrase alone come from their modules in `measures/`.
"""

from .measures import MEASURES
from .measures.estimates import Estimates
from .measures.record import CONFIG, Metric

# fmt: off
_REPORT = [
    Metric("ratio_u_idiom", "Unique-information ratio", r"H_u/H(p)", "Hᵤ/H(p)", "≥ 1", 1,
           "03_entropies#term-ratio-u", "The headline. It is 1 when a pool matches the phrase everywhere."),
    Metric("h_u_idiom", "Unique-information entropy", r"H_u", "Hᵤ", "≥ H(p)", 0,
           "03_entropies#term-h-u", "Mean surprisal of the part of p that a pool covers."),
    Metric("entropy_idiom", "Base entropy", r"H(p)", "H(p)", "≥ 0", 0,
           "03_entropies#term-h-p", "Mean surprisal of the phrase's own sentences."),
    Metric("h_s_idiom", "Synergy entropy", r"H_s", "Hₛ", "> H(p), or ∞", -1,
           "03_entropies#term-h-s", "Mean surprisal of the excess. One context without excess makes it ∞."),
    Metric("ratio_s_idiom", "Synergy entropy ratio", r"H_s/H(p)", "Hₛ/H(p)", "> 1, or ∞", -1,
           "03_entropies#term-h-s", "The synergy entropy in units of the base entropy."),
    Metric("h_s_log_idiom", "Log-space synergy", r"H_s^{\log}", "Hₛ log", "≥ 0", 1,
           "03_entropies#term-h-s-log", "Nats gained over the better pool, with losses counted as 0."),
    Metric("ratio_s_log_idiom", "Log-space synergy ratio", r"H_s^{\log}/H(p)", "Hₛ log/H(p)", "≥ 0", 1,
           "03_entropies#term-h-s-log", "The headline ratio less 1."),
    Metric("h_s_reg_idiom", "Regularised synergy entropy", r"H_s^{\mathrm{reg}}", "Hₛ reg", "> H(p)", -1,
           "03_entropies#term-h-s-reg", "The synergy entropy, kept finite by a floor under the excess."),
    Metric("ratio_s_reg_idiom", "Regularised synergy ratio", r"H_s^{\mathrm{reg}}/H(p)", "Hₛ reg/H(p)", "> 1",
           -1, "03_entropies#term-h-s-reg", "The regularised entropy in units of the base entropy."),
    Metric("syn_frac_idiom", "Synergistic fraction", r"f_{\mathrm{syn}}", "f syn", "0 to 1", 1,
           "03_entropies#term-f-syn", "Share of contexts in which the phrase beats both pools."),
]
_SIGNED = Metric("h_s_log_signed_idiom", "Signed log-synergy", r"\bar s", "signed s", "any", 1,
                 "03_entropies#term-h-s-log", "Nats gained over the better pool, with losses counted too.")
_CONTROLS = [
    Metric("s_slot", "Synergy in the slot", r"s_{\mathrm{slot}}", "s slot", "any", 1,
           "04_confound#term-slot", "How much more expected the phrase is than its pool, in joint nats.",
           CONFIG[:2]),
    Metric("s_continuation", "Synergy in the continuation", r"s_{\mathrm{cont}}", "s continuation", "any", 1,
           "04_confound#term-slot", "How much better the phrase predicts what follows, in joint nats.",
           CONFIG[:2]),
    Metric("s_foreign", "Synergy in foreign contexts", r"s_{\mathrm{foreign}}", "s foreign", "any", 1,
           "04_confound#term-foreign", "Signed log-synergy in sentences written for other phrases."),
    Metric("s_specific", "Context-specific synergy", r"s_{\mathrm{specific}}", "s specific", "any", 1,
           "04_confound#term-foreign", "Signed log-synergy in its own sentences, less that elsewhere."),
    *(metric for key, part in [("head", "first"), ("noun", "second")] for metric in (
        Metric(f"s_{key}_pool", f"Lead over the {part} pool", rf"s_{{\mathrm{{{part}}}}}", f"s {part}",
               "any", 1, "04_confound#term-alternatives",
               f"Signed log-synergy against the panel of alternatives that keep the {part} part."),
        Metric(f"s_{key}_alternatives", f"Lead of the {part} pool's members", rf"a_{{\mathrm{{{part}}}}}",
               f"{part} alternatives", "any", 0, "04_confound#term-alternatives",
               "Mean lead of an alternative over that panel, in its own sentence."),
        Metric(f"rank_{key}", f"Rank in the {part} pool", rf"\mathrm{{rank}}_\mathrm{{{part}}}",
               f"{part} rank", "≥ 1", -1, "04_confound#term-alternatives",
               "1 when the phrase leads this pool by more than any of its members does."),
    )),
    Metric("s_over_alternatives", "Lead beyond the alternatives", r"s_{\mathrm{over}}", "s over alternatives",
           "any", 1, "04_confound#term-alternatives",
           "The phrase's lead less its alternatives', in both pools."),
]
_SENSITIVITY = [
    Metric(f"ratio_u_{key}", f"Headline ratio, {label}", rf"r_u^{{\text{{{label}}}}}", f"Hᵤ/H(p), {label}",
           "≥ 1", 1, "04_confound#term-sensitivity", meaning)
    for key, label, meaning in [
        ("mean_log", "mean log", "Each pool is the mean of its members' log scores."),
        ("max", "best member", "Each pool is as good as its best member."),
        ("equal_pools", "equal pools", "Every pool is cut at random to the size of the study's smallest."),
        ("equal_tokens", "equal tokens", "geo divides by the target's token count for every filler."),
        ("parse", "parse weight", "Sentences are weighted by the chance that the slot is verb and object."),
    ]
]
_BASELINES = [
    Metric("surprisal", "Surprisal in context", r"\text{surprisal in context}", "surprisal in context",
           "≥ 0", 0, "03_entropies#term-baselines",
           "Mean surprisal of the slot's own tokens, in nats.", CONFIG[:2]),
    Metric("n_tokens", "Phrase length", r"\text{phrase tokens}", "phrase tokens", "≥ 1", 0,
           "03_entropies#term-baselines", "Mean number of tokens in the slot.", CONFIG[:2]),
]
_MATCHED = [
    Metric(key, name, rf"\text{{{name}}}", name, "any", 0, "03_entropies#term-baselines", meaning, ())
    for key, name, meaning in [
        ("log_frequency", "log frequency", "The log of the phrase's frequency, as the dataset gives it."),
        ("pmi", "PMI", "The pointwise mutual information of its two words, as the dataset gives it."),
        ("n_letters", "letters", "The phrase's length, as the dataset gives it."),
    ]
]
# fmt: on

_ALONE = [metric for measure in MEASURES for metric in measure.metrics]
_ALL = [*_REPORT, _SIGNED, *_CONTROLS, *_SENSITIVITY, *_ALONE, *_BASELINES, *_MATCHED]
METRICS = {metric.key: metric for metric in _ALL}
REPORTED = [metric.key for metric in _REPORT]
CONTROLS = [metric.key for metric in _CONTROLS]
SENSITIVITY = [metric.key for metric in _SENSITIVITY]
ALONE = [metric.key for metric in _ALONE]  # of the phrase alone
ESTIMATES = [metric.key for metric in Estimates.metrics]
MATCHED = [metric.key for metric in _MATCHED]
