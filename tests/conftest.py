import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from tiny import save_tiny_model

from synergy_lib.sweep.scaffold import init


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that the two workers end together."""
    slowest = ("test_site.py", "test_pages.py", "test_resume.py", "test_sweep.py")
    items.sort(key=lambda item: item.path.name not in slowest)


@pytest.fixture(scope="session", autouse=True)
def score_cache(tmp_path_factory):
    os.environ["SYNERGY_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    save_tiny_model(folder)
    return str(folder)


FRAMES = {"topics": ['"{}" is on', "Of {}:\nthe"], "metaphor": '"{}" is a', "labels": ["the", "with"]}


def short_frames(root):
    """Frames whose labels a tiny model has tokens for. Returns the params' `topics`."""
    (root / "frames.yml").write_text(yaml.safe_dump(FRAMES))
    (root / "reference.txt").write_text("\n".join(f"{a}{b}t" for a in "bcmp" for b in "aeiou"))
    return {"frames": "frames.yml", "reference": "reference.txt"}


class StudyFolder:
    """A folder from `synergy init`, cut down to the first `phrases` of each group and pools of `pool`."""

    def __init__(self, root, models, phrases=6, pool=2, **params):
        self.root, self.results = root, root / "results/default"
        init(root)
        for file in root.glob("data/*.tsv"):
            header, *rows = file.read_text().splitlines()
            kept = [row for i, row in enumerate(rows[: 30 * phrases]) if i % 30 < 10 or i % 10 < pool]
            file.write_text("\n".join([header, *kept, ""]))
        self.set(
            models=models, modes=["medial"], reductions=["geo"], resamples=2000, topics=short_frames(root)
        )
        self.set(**params)

    def set(self, **params):
        path = self.root / "params/default.yml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | params, sort_keys=False))

    def start(self, *args, **options):
        command = [str(Path(sys.executable).with_name("synergy")), "run", *args]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.root, **pipes | options)

    def run(self, *args, status=0, **options):
        """`synergy run`, as a user calls it. Returns what it printed."""
        process = self.start(*args, **options)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output


@pytest.fixture(scope="session")
def new_study(tmp_path_factory, tiny_model):
    """new_study(models=..., phrases=..., pool=..., **params) gives a StudyFolder that has not yet run."""

    def make(models=(tiny_model,), **options):
        return StudyFolder(tmp_path_factory.mktemp("study") / "my study", list(models), **options)

    return make
