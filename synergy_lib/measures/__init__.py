"""The measures that need only the phrase. To add one, put a module with a `Measure` into this folder."""

from importlib import import_module
from pkgutil import iter_modules

from .record import Measure

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

MEASURES = sorted(Measure.__subclasses__(), key=lambda measure: (measure.order, measure.__name__))
