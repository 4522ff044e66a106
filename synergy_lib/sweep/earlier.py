"""Results folders from before there were ledgers."""

from pathlib import Path

from ..storage.files import read_json
from ..storage.publish import ledger
from .collect import TABLES
from .params import Params
from .plan import INPUTS, NOTEBOOKS


def written_by(folder: Path) -> list[str]:
    """The files that a sweep wrote into a folder that has a manifest of ours, but no ledger."""
    try:
        manifest = {} if ledger(folder, "results") else read_json(folder / "manifest.json")
        params = Params(**manifest["params"])
    except (OSError, ValueError, KeyError, TypeError):
        return []
    tables = TABLES[:5] if manifest["format_version"] == 1 else TABLES
    names = ["manifest.json", "stamps.json", "inputs/params.json", *INPUTS]
    names += [f"tables/{name}.parquet" for name in tables]
    names += [f"{name}.csv" for name in tables if name != "ratings" or params.ratings]
    names += [f"scores/{model.name}.{suffix}" for model in params.models for suffix in ("parquet", "json")]
    saved = [file for name, files in NOTEBOOKS.items() for file in [f"{name}.ipynb", *files]]
    saved += ["controls.parquet", *(f"{group}.json" for group in params.datasets)]
    configs = [*params.configs(), *params.configs(has_sentences=False)]
    return names + [f"{config.name}/{file}" for config in configs for file in saved]
