"""The `synergy` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import io
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from .errors import SynergyError

LINES_SHOWN = 10


def _printing(function: str) -> Callable[[argparse.Namespace], int]:
    """The action that calls "module:name" with the options that were given, and prints its answer."""

    def action(args: argparse.Namespace) -> int:
        given = {key: value for key, value in vars(args).items() if key != "action" and value is not None}
        print(resolve_name(f"synergy_lib.{function}")(**given))
        return 0

    return action


def _print_some(label: str, lines: list[str]) -> None:
    for line in lines[:LINES_SHOWN]:
        print(f"{label}: {line}")
    if len(lines) > LINES_SHOWN:
        print(f"{label}: {len(lines) - LINES_SHOWN} more, which the results' manifest.json lists")


def _run(args: argparse.Namespace) -> int:
    from .report import site, verdicts
    from .sweep import runner

    results = runner.run(args.params, args.scheduler)
    manifest = results.manifest
    left_out = [(data["path"], row) for data in manifest["datasets"].values() for row in data["left_out"]]
    _print_some("Left out", [f"{path}, row {row['row']}: {row['cause']}" for path, row in left_out])
    _print_some("Warning", manifest["warnings"])
    _print_some("Rated, but in no dataset", manifest["ratings_unmatched"])
    for control, why in manifest["skipped"].items():
        print(f"Skipped ({control}): {why}")
    if manifest["failures"]:
        print(runner.explain(manifest["failures"], results.folder), file=sys.stderr)
    print(f"\n{verdicts.headline(results)}\nResults: {results.folder}", flush=True)
    if not args.no_site:
        print(site.missing_tools() or f"Site: {site.render(results.folder.parent.parent) / 'index.html'}")
    return 1 if manifest["failures"] else 0


def _site(args: argparse.Namespace) -> int:
    from .report import site

    if args.step:
        site.step(args.step)
    else:
        print(f"Site: {site.render(Path.cwd(), args.results) / 'index.html'}")
    return 0


def _export(args: argparse.Namespace) -> int:
    from .report.export import export

    print(f"Wrote {export(args.results, args.out, study=Path.cwd())}")
    return 0


def _check(args: argparse.Namespace) -> int:
    from .datasets.check import check

    report, ok = check(args.files, args.write, args.stimuli)
    print(report)
    return 0 if ok else 1


def _init(args: argparse.Namespace) -> int:
    from .storage.places import study_root
    from .sweep.scaffold import init, update

    if args.update:
        kept = update(study_root(args.folder or "."))
        print("The notebooks and pages are up to date.")
        if kept:
            print(f"The files that you had edited are kept in {kept}")
        return 0
    if not args.folder:
        raise SynergyError("Name a folder for the study: `synergy init DIR`.")
    for path in init(args.folder):
        print(f"Kept your {path}")
    print(f"The study folder is ready. Next:\n  cd {shlex.quote(str(args.folder.absolute()))}\n  synergy run")
    return 0


def _sync(_: argparse.Namespace) -> int:
    from .storage.places import study_root
    from .sweep.pairing import sync

    sync(study_root())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="synergy", description="Measure idiomaticity with language models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable | str, about: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about)
        sub.set_defaults(action=_printing(action) if isinstance(action, str) else action)
        return sub

    ask = command("ask", "asking:ask", "Say how idiomatic a phrase is, and which of its words is literal.")
    ask.add_argument("phrases", nargs="+", metavar="PHRASE", help="in quotation marks")
    ask.add_argument("--sentence", help="also say how figurative this use of it is")
    ask.add_argument("--model", help="a Hugging Face id or a folder (default: HuggingFaceTB/SmolLM2-360M)")

    run = command("run", _run, "Sweep the notebooks over a params file, then render the site.")
    run.add_argument("params", nargs="?", default="params/default.yml", help="default: %(default)s")
    run.add_argument("--no-site", action="store_true", help="write the results only")
    run.add_argument("--scheduler", metavar="ADDRESS", help="score on the workers of this Dask cluster")

    site = command("site", _site, "Render the site of a sweep, as `quarto render` does.")
    site.add_argument("--step", help=argparse.SUPPRESS)  # how Quarto calls back
    export = command("export", _export, "Write figures, tables, methods, references and a PDF, for a paper.")
    export.add_argument("-o", "--out", required=True, type=Path, metavar="DIR")
    for sub in (site, export):
        sub.add_argument("results", nargs="?", type=Path, metavar="RESULTS", help="default: the last sweep")

    score = command("score", "scoring.items:score_items", "Write a row for each word, with its surprisal.")
    score.add_argument("items", type=Path, metavar="ITEMS", help="a sentence to a line, or a table")
    score.add_argument("-o", "--out", required=True, type=Path, metavar="OUT.csv")
    score.add_argument("--bits", action="store_true", help="instead of nats")
    score.add_argument("--no-correction", dest="correction", action="store_false", help="for word boundaries")
    score.add_argument("--no-bos", dest="bos", action="store_const", const=False, help="put no token first")
    score.add_argument(
        "--window", type=int, metavar="N", help="in tokens (default: the model's, up to 2,048)"
    )
    score.add_argument(
        "--item", nargs="+", metavar="COLUMN", help="what tells sentences apart, in a table of words"
    )
    score.add_argument("--word", metavar="COLUMN", help="the words or regions, in such a table")
    score.add_argument("--model", help="a Hugging Face id or a folder (default: gpt2)")
    for flag in ("--revision", "--device", "--dtype", "--scheduler"):
        score.add_argument(flag, help="as for sl.Scorer")

    check = command("check", _check, "Say what was read from datasets, and what is wrong with them.")
    check.add_argument("files", nargs="+", type=Path, metavar="FILE")
    check.add_argument("--write", type=Path, metavar="OUT", help="save a copy with slots and forms marked")
    check.add_argument("--stimuli", type=Path, metavar="OUT", help="save every sentence that would be scored")

    mine = command(
        "mine", "mining.miner:mine", "Build a dataset from a list of English phrases and a corpus."
    )
    mine.add_argument("phrases", metavar="PHRASES", help="one to a line, or a table with a phrase column")
    mine.add_argument(
        "corpora",
        nargs="*",
        metavar="CORPUS",
        help="text, CoNLL-U, a table or .jsonl; gzipped, or a folder (default: PHRASES' own sentences)",
    )
    mine.add_argument("-o", "--out", required=True, metavar="OUT.tsv", help="the dataset to write")
    mine.add_argument("--controls", metavar="OUT.tsv", help="also write a matched control for each phrase")
    mine.add_argument("--sense", help="figurative (default), literal or any, where the corpus has labels")
    mine.add_argument("--layout", choices=["lines", "prose"], help="of plain text, where it cannot be told")
    mine.add_argument("--type", help="verb-object, compound or particle-verb (default: worked out)")
    mine.add_argument(
        "--max-difference",
        type=float,
        metavar="D",
        help="drop the worst matches until each standardised difference is below D",
    )
    for flag, about in {
        "--contexts": "most contexts for a phrase (default: 10)",
        "--min-contexts": "leave out a phrase with fewer (default: 1)",
        "--pool": "alternatives in each pool (default: 10)",
        "--max-words": "skip longer sentences (default: 40)",
        "--seed": "for drawing contexts (default: 0)",
    }.items():
        mine.add_argument(flag, type=int, metavar="N", help=about)
    mine.add_argument(
        "--masked-model", metavar="ID", help="tops up pools (default: roberta-base; '' for none)"
    )

    init = command("init", _init, "Make a study folder. Nothing is overwritten.")
    init.add_argument("folder", nargs="?", type=Path, metavar="DIR")
    init.add_argument(
        "--update", action="store_true", help="renew its notebooks and pages, keeping your edits aside"
    )

    command("sync", _sync, "Bring each notebook's .py and .ipynb into agreement.")
    return parser


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream may lack a phrase's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _parser().parse_args(argv)
    try:
        return args.action(args)
    except (SynergyError, OSError) as error:
        print(f"synergy: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nsynergy: stopped. Run the same command to go on.", file=sys.stderr)
        return 130
