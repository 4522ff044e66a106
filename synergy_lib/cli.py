"""The `synergy` command. Each subcommand is imported when it is called, so that `--help` is instant."""

import io
import sys
import warnings
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from .errors import Ambiguous, SynergyError

COMMANDS = {
    "ask": ("commands.ask:command", "Say whether a phrase is an idiom, and how people would rate it."),
    "find": ("commands.find:command", "Find the idioms in running text, with or without a list."),
    "rate": ("commands.rate:command", "Add every measure of the phrase alone to a list or table."),
    "learn": ("commands.learn:command", "Fit a readout to your own ratings, labels or marked sentences."),
    "score": ("commands.score:score", "Write a row for each word, with its surprisal."),
    "init": ("commands.study:init", "Make a study folder. Nothing is overwritten."),
    "check": ("commands.study:check", "Say what was read from datasets, and what is wrong with them."),
    "mine": ("commands.mine:mine", "Build a dataset from a list of English phrases and a corpus."),
    "run": ("commands.study:run", "Sweep the notebooks over a params file, then render the site."),
    "site": ("commands.study:site", "Render the site of a sweep, as `quarto render` does."),
    "export": ("commands.study:export", "Write figures, tables, methods, references and a PDF, for a paper."),
    "sync": ("commands.study:sync", "Bring each notebook's .py and .ipynb into agreement."),
}


def _app() -> App:
    app = App(
        name="synergy",
        help="Measure idiomaticity with language models.",
        help_format="plaintext",
        default_parameter=Parameter(consume_multiple=True, negative_iterable=(), negative_none=()),
        result_action="return_value",
        version_flags=[],
    )
    for order, (name, (function, about)) in enumerate(COMMANDS.items()):
        app.command(f"{__package__}.{function}", name=name, help=about, sort_key=order)
    return app


def _warn(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"synergy: {message}", file=sys.stderr)


def main(argv: list[str] | None = None) -> int:
    """A command returns what it has to say, or else its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream may lack a phrase's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # If JupyterLab has brought this grammar of URLs, reading any notebook would spend a second loading it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    argv = sys.argv[1:] if argv is None else argv
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _warn
            result = _app()(argv, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        _warn(f"{error}\nSee `synergy --help`.")
        return 2
    except (SynergyError, OSError) as error:
        _warn(error.advice(["synergy", *argv]) if isinstance(error, Ambiguous) else str(error))
        return 1
    except KeyboardInterrupt:
        print("\nsynergy: stopped. Run the same command to go on.", file=sys.stderr)
        return 130
    if isinstance(result, str):
        print(result)
    return result if isinstance(result, int) else 0
