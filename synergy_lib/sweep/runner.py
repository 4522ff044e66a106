"""The sweep: every notebook for every config, redoing only what changed.

Work goes on in `results/<name>.unfinished/`, and is published to `results/<name>/` at the end.
"""

import errno
import os
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from ..errors import SynergyError
from ..storage import publish
from ..storage.files import digest, read_json, write_json, write_text
from ..storage.progress import TO_STDERR, bar
from . import inputs, pairing, scaffold
from .collect import COLLECTED, collect
from .earlier import written_by
from .params import Config, find_params, read_params
from .places import LATEST
from .plan import INPUTS, NOTEBOOKS, Step, input_keys, plan
from .stamps import STAMPS, Stamps
from .study import SCHEDULER
lazy from .kernels import Kernel, in_kernels

MOST_KERNELS = 4  # each holds a model's scores in memory, and the stages after scoring take seconds
DISK_FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def run(params: str | Path = "params/default.yml", scheduler: str | None = None) -> Path:
    """Bring the results of a params file up to date, and return their folder. Its manifest lists failures."""
    root, path = find_params(params)
    scaffold.require_current(root)
    pairing.sync(root)
    sweep = Sweep(root, path, scheduler)
    sweep.folder.parent.mkdir(exist_ok=True)
    try:
        with FileLock(root / "results" / f".{path.stem}.lock", timeout=0):
            sweep.run()
    except Timeout:
        raise SynergyError(f"Another run is sweeping {path.name} in {root}. Wait for it to end.") from None
    write_text(root / LATEST, path.stem + "\n")
    return sweep.folder


class Sweep:
    def __init__(self, root: Path, path: Path, scheduler: str | None) -> None:
        self.root, self.path, self.scheduler, self.params = root, path, scheduler, read_params(path)
        self.params_file = Path(os.path.relpath(path, root)).as_posix()
        self.folder = root / "results" / path.stem
        self.work = self.folder.with_name(f"{path.stem}.unfinished")
        self.sources = {name: (root / f"notebooks/{name}.py").read_text() for name in NOTEBOOKS}
        self.failures: dict[str, dict[str, str]] = {}  # by step: the notebook that failed, and why

    def run(self) -> None:
        key, models = input_keys(self.params, self.root, self.path, self.scheduler)
        before = self.claim()
        published, self.stamps = Stamps(self.folder), Stamps(self.work)
        self.stamps.record("params", None, ["inputs/params.json"])
        write_json(self.work / "inputs/params.json", self.params.model_dump())
        if not self.stamps.take("inputs", key, published):
            self.stamps.record("inputs", None, INPUTS)
            inputs.write_inputs(inputs.read_inputs(self.params, self.root), self.work)
            self.stamps.record("inputs", key, INPUTS)
        has_sentences = read_json(self.work / "inputs/datasets.json")["has_sentences"]
        steps = plan(self.params, has_sentences, {m: digest(key, models[m]) for m in models}, self.sources)
        publish.refuse_taken(
            self.folder, "results", [name for s in steps for name in s.outputs], written_by(self.folder)
        )
        stale = self.stale(steps, published)
        key = digest(self.params.model_dump(), self.params_file, [step.key for step in steps])
        if stale or not published.fresh("tables", key):
            self.execute(stale)
            self.finish(self.params.configs(has_sentences), before, key)
        self.tidy()

    def claim(self) -> list[Config]:
        """Refuse folders and files that are someone else's. Returns the configs of the last results."""
        publish.refuse_taken(self.folder, "results", [*COLLECTED, STAMPS], written_by(self.folder))
        if any(self.work.glob("[!.]*")) and not (self.work / STAMPS).exists():
            raise SynergyError(f"{self.work} is in the way, and synergy did not write it. Move it.")
        latest = self.root / LATEST
        if latest.exists() and latest.read_bytes().strip().count(b"\n"):
            raise SynergyError(f"{latest} is in the way, and synergy did not write it. Move it.")
        try:
            manifest = read_json(self.folder / "manifest.json")
        except FileNotFoundError, ValueError:
            return []
        owner = self.root / manifest.get("params_file", self.params_file)
        if owner.is_file() and not owner.samefile(self.path):
            raise SynergyError(
                f"{self.folder} holds the results of {owner}, and {self.path} would replace them. "
                "Give one of the two files another name."
            )
        return [Config(**config) for config in manifest["configs"]]

    def stale(self, steps: list[Step], published: Stamps) -> list[Step]:
        """Fetch the steps that still hold from the last results, and return the others."""
        for name in self.stamps.done.keys() - {"params", "inputs", *(step.name for step in steps)}:
            self.stamps.clear(name)
        stale: dict[str, Step] = {}
        for step in steps:
            if stale.keys() & step.needs or not self.stamps.take(step.name, step.key, published):
                stale[step.name] = step
        for name, step in stale.items():
            self.stamps.clear(name)
            publish.remove(self.work, step.outputs)
        return list(stale.values())

    def execute(self, steps: list[Step]) -> None:
        """Use one model at a time, and then run the configs side by side."""
        env = {SCHEDULER: self.scheduler or "", TO_STDERR: "1"}

        def use(model: str, kernel: Kernel) -> None:
            tqdm.write(f"Scoring with {model}")
            self.notebooks([s for s in steps if s.uses_model and s.config.model == model], None, kernel)

        # The models share a kernel, which imports PyTorch once. Loading each releases the one before.
        if models := dict.fromkeys(step.config.model for step in steps if step.uses_model):
            in_kernels([partial(use, model) for model in models], 1, self.root, env)
        rest = [step for step in steps if not step.uses_model]
        with bar("Notebooks", len(rest), "notebooks") as progress:
            jobs = [
                partial(self.notebooks, [step for step in rest if step.config == config], progress)
                for config in dict.fromkeys(step.config for step in rest)
            ]
            in_kernels(
                jobs, min(os.cpu_count() or 1, MOST_KERNELS), self.root, env | {"OMP_NUM_THREADS": "1"}
            )

    def notebooks(self, steps: list[Step], progress: tqdm | None, kernel: Kernel) -> None:
        """Run some steps in turn. One that needs a failed step fails with it."""
        for step in steps:
            if failed := [self.failures[name] for name in step.needs if name in self.failures]:
                self.failures[step.name] = failed[0]
                continue
            parameters = {name: value for name, value in step.config._asdict().items() if value}
            parameters |= {"params": self.params_file, "sweep": f"results/{self.work.name}"}
            notebook = self.work / step.outputs[0]
            earlier = set(notebook.parent.glob("*"))
            self.stamps.record(step.name, None, step.outputs)
            try:
                imports = kernel.execute(self.sources[step.notebook], notebook, parameters, progress is None)
                if unsaved := [name for name in step.outputs if not (self.work / name).exists()]:
                    raise SynergyError(f"It did not save {', '.join(unsaved)}.")
            except SynergyError as error:
                self.failures[step.name] = {"notebook": step.outputs[0], "cause": str(error)}
                continue
            saved = [f"{step.config.name}/{path.name}" for path in set(notebook.parent.glob("*")) - earlier]
            self.stamps.record(step.name, step.key, {*step.outputs, *saved}, imports)
            if progress is not None:
                progress.update()

    def finish(self, configs: list[Config], before: list[Config], key: str) -> None:
        """Collect the configs that finished, and publish them."""
        failed = {
            c: self.failures[last] for c in configs if (last := f"{c.name}/05_figures") in self.failures
        }
        failures = [{"config": config.name} | failure for config, failure in failed.items()]
        finished = [config for config in configs if config not in failed]
        if not finished or any(full in failure["cause"] for failure in failures for full in DISK_FULL):
            raise SynergyError(explain(failures, self.work))
        facts = {"params_file": self.params_file, "failures": failures}
        self.stamps.record("tables", key, collect(self.work, self.params, finished, facts))
        inherited = written_by(self.folder)
        if failed.keys() & before and not inherited:
            kept = publish.keep(self.folder, publish.ledger(self.folder, "results"))
            tqdm.write(f"The last results had configs that have now failed. They are kept whole in {kept}")
        if kept := publish.publish(
            self.work, self.folder, "results", inherited, [STAMPS, *self.stamps.outputs()]
        ):
            tqdm.write(f"Files that you may have edited are kept in {kept}")

    def tidy(self) -> None:
        """Remove our files from the work folder, and the folder too unless the user has put more there."""
        partial_files = [str(path.relative_to(self.work)) for path in self.work.rglob(".*.partial")]
        publish.remove(self.work, [*partial_files, *self.stamps.outputs(), STAMPS])
        try:
            self.work.rmdir()
        except OSError:
            write_json(self.work / STAMPS, {})


def explain(failures: list[dict[str, str]], folder: Path) -> str:
    """For each failed config: the cause, and the executed notebook that shows it."""
    return "\n".join(f"{f['config']} failed: {f['cause']}\n  Open {folder / f['notebook']}" for f in failures)
