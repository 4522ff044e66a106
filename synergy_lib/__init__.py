"""Measure how much better a phrase fits its contexts than either of its words explains."""

# Lazy, so that `synergy --help` waits for neither pandas nor torch.
lazy from .commands.ask import ask
lazy from .commands.explore import explore
lazy from .commands.find import find
lazy from .commands.learn import learn
lazy from .commands.rate import rate, topics
lazy from .commands.uses import uses
lazy from .datasets.dataset import read_dataset, stimuli
lazy from .errors import LeftOutWarning, SynergyError
lazy from .report.results import Results
lazy from .scoring import Scorer
lazy from .sweep.analysis import analyze
lazy from .sweep.study import Study

__all__ = [
    "LeftOutWarning",
    "Results",
    "Scorer",
    "Study",
    "SynergyError",
    "analyze",
    "ask",
    "explore",
    "find",
    "learn",
    "rate",
    "read_dataset",
    "stimuli",
    "topics",
    "uses",
]
