"""Measure how much better a phrase fits its contexts than either of its words explains."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `synergy --help` waits for neither pandas nor torch.
_HOMES = {
    "LeftOutWarning": "errors",
    "Results": "report.results",
    "Scorer": "scoring",
    "Study": "sweep.study",
    "SynergyError": "errors",
    "analyze": "sweep.analysis",
    "ask": "commands.ask",
    "explore": "commands.explore",
    "find": "commands.find",
    "learn": "commands.learn",
    "rate": "commands.rate",
    "read_dataset": "datasets.dataset",
    "stimuli": "datasets.dataset",
    "topics": "commands.rate",
    "uses": "commands.uses",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
