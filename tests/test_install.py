import os
import subprocess
import sys

from synergy_lib.sweep.pairing import AGREED
from synergy_lib.sweep.scaffold import SOURCE, init


def files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*.*")
        if path.suffix != ".ipynb" and path.name != AGREED
    }


def test_init_overwrites_nothing_and_fills_in_the_rest(tmp_path):
    (tmp_path / "params").mkdir()
    (tmp_path / "params/default.yml").write_text("mine")
    assert init(tmp_path) == [tmp_path / "params/default.yml"]
    assert (tmp_path / "params/default.yml").read_text() == "mine"
    assert len(list(tmp_path.glob("notebooks/*.ipynb"))) == 7


def test_the_wheel_makes_the_same_study_folder_as_the_checkout(tmp_path):
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path / "lib", SOURCE], check=True
    )
    script = "from synergy_lib import cli; print(cli.__file__); cli.main(['init', 'from wheel'])"
    env = os.environ | {"PYTHONPATH": str(tmp_path / "lib")}
    assert (
        str(tmp_path)
        in subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env, text=True).split(
            "\n"
        )[0]
    )
    init(tmp_path / "from checkout")
    assert files(tmp_path / "from wheel") == files(tmp_path / "from checkout")


def test_help_imports_nothing_heavy():
    script = "import sys, synergy_lib.cli; print({'pandas', 'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
