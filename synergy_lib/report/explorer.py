"""Look inside one phrase: its contexts, p, q and r in each, and every filler token by token."""

import base64
import html
import json
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from ..metrics import ALONE, CONTROLS
from ..profiles import Reduction, check_config, log_score, profiles
from . import display
lazy from .results import Results

SHOWN = ["ratio_u_idiom", "entropy_idiom", "h_s_log_idiom", "h_s_log_signed_idiom", "syn_frac_idiom"]
WORDS = ["topics", "topics_first", "topics_second"]


def phrase_data(scored: pd.DataFrame) -> dict[int, list[dict[str, Any]]]:
    """The contexts of each expression as `assets/explorer.js` draws them, under both reductions."""
    contexts: dict[int, dict[str, Any]] = {}
    phrases: dict[int, list[dict[str, Any]]] = {}
    for row in scored[scored.role == "target"].itertuples():
        contexts[row.context] = {"medial": row.medial, "pools": display.pool_names(row.type), "fillers": []}
        phrases.setdefault(row.expression, []).append(contexts[row.context])
    for reduction in get_args(Reduction):
        scored = scored.assign(**{reduction: log_score(scored, reduction).round(5)})
        for row in profiles(scored, reduction).itertuples():
            contexts[row.context][reduction] = [round(x, 6) for x in (row.log_p, row.log_q, row.log_r, row.s)]
    for row in scored.itertuples():
        filler = {"role": row.role, "sentence": row.sentence, "geo": row.geo, "joint": row.joint}
        filler["spans"] = [list(map(int, piece)) for piece in row.spans]
        filler["cuts"] = [int(row.token_start[0]), *row.token_end.tolist()]
        filler["surprisal"] = (-row.token_logp.astype(float)).round(2).tolist()
        contexts[row.context]["fillers"].append(filler)
    return phrases


def _element(name: str, data: dict[str, Any]) -> str:
    """One of the elements of `explorer.js`, with its script in a form that Markdown leaves alone."""
    payload = html.escape(display.safe_json(data))
    script = base64.b64encode(display.asset("explorer.js").encode()).decode()
    return (
        f"<style>{display.asset('explorer.css')}</style>\n\n"
        f'<div class="mathjax_ignore"><{name} data-view="{payload}"></{name}></div>\n'
        f'<script src="data:text/javascript;charset=utf-8;base64,{script}"></script>'
    )


def markup(scored: pd.DataFrame, reduction: str, model: str) -> str:
    contexts = [context for contexts in phrase_data(scored).values() for context in contexts]
    return _element("synergy-phrase", {"contexts": contexts, "reduction": reduction, "model": model})


def view(scored: pd.DataFrame, reduction: str = "geo", model: str = "") -> None:
    """Show the explorer for the scored stimuli of one phrase."""
    check_config(reduction=reduction)
    display.publish(markup(scored, reduction, model), "<phrase explorer>")


def _keys(results: Results) -> list[str]:
    return list(results.phrases.filter([*SHOWN, *CONTROLS, *ALONE]).dropna(axis=1, how="all"))


def browse(results: Results) -> None:
    """Show the explorer for a whole sweep. It loads the files of `write_data` from `phrases/`."""
    keys = _keys(results)
    phrases = results.expressions[["group", "phrase", "expression", "first", "second"]].to_numpy().tolist()
    data = {"configs": results.configs, "models": results.models, "phrases": phrases}
    values = "\n".join(f"- {display.term(key)} <output></output>" for key in keys)
    shown = f'{_element("synergy-explorer", data)}\n\n<div class="synergy-values">\n\n{values}\n\n</div>'
    display.publish(f'{shown}\n\n<div class="synergy-contexts"></div>', "<phrase explorer>")


def write_data(results: Results, folder: Path) -> None:
    """Write a file per model and phrase. They are scripts, since a page on a disk may not fetch JSON."""
    folder.mkdir(parents=True, exist_ok=True)
    keys = _keys(results)
    for index, model in enumerate(results.models):
        contexts = (
            phrase_data(results.scores(model).query("set == 'own'"))
            if model in results.sentence_models
            else {}
        )
        data: dict[int, dict[str, Any]] = {}
        for row in results.phrases[results.phrases.model == model].to_dict("records"):
            entry = data.setdefault(row["expression"], {"contexts": contexts.get(row["expression"], [])})
            entry["topics"] = [row[key] for key in WORDS if pd.notna(row.get(key))]
            entry[f"{row['mode']} {row['reduction']}"] = [display.shown_as(key, row[key]) for key in keys]
        for expression, entry in data.items():
            script = f"document.currentScript.data={json.dumps(entry, separators=(',', ':'))}"
            (folder / f"{index}-{expression}.js").write_text(script)
