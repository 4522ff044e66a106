"""Results folders of earlier formats, which are kept whole when a sweep replaces them."""

from pathlib import Path

from ..storage.files import read_json
from ..storage.publish import ledger
from .collect import FORMAT_VERSION, TABLES
from .params import Params
from .plan import INPUTS, NOTEBOOKS


def written_by(folder: Path) -> list[str]:
    """The files that an earlier version's sweep wrote into a folder. Format 1 had no ledger."""
    try:
        manifest = read_json(folder / "manifest.json")
        params, version = Params(**manifest["params"]), manifest["format_version"]
    except OSError, ValueError, KeyError, TypeError:
        return []
    if listed := ledger(folder, "results"):
        return list(listed) if version < FORMAT_VERSION else []
    tables = TABLES[:5] if version == 1 else TABLES
    names = ["manifest.json", "stamps.json", "inputs/params.json", *INPUTS]
    names += [f"tables/{name}.parquet" for name in tables]
    names += [f"{name}.csv" for name in tables if name != "ratings" or params.ratings]
    names += [f"scores/{model.name}.{suffix}" for model in params.models for suffix in ("parquet", "json")]
    saved = [file for name, files in NOTEBOOKS.items() for file in [f"{name}.ipynb", *files]]
    saved += ["controls.parquet", *(f"{group}.json" for group in params.datasets)]
    configs = [*params.configs(), *params.configs(has_sentences=False)]
    return names + [f"{config.name}/{file}" for config in configs for file in saved]
