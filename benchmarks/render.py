"""Time a study's render and each page's first screen: `python benchmarks/render.py [DIR] [--against OLD]`.

OLD is a checkout of another version. Its default sweep is brought up to date, and the two render in turn.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

# Every figure in view is drawn, and so is the explorer.
READY = """[...document.querySelectorAll('.plot, synergy-phrase')].every(element => {
    const box = element.getBoundingClientRect();
    return box.top > innerHeight || box.left > innerWidth || element.querySelector('.main-svg, details');
})"""


def first_screens(folder):
    """Each page's seconds until its first screen is drawn."""
    seconds = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in sorted(folder.rglob("*.html")):
            page = browser.new_page(viewport={"width": 1280, "height": 800})  # with an empty cache
            page.goto(path.as_uri())
            page.wait_for_function(READY)
            seconds[path.stem] = page.evaluate("performance.now()") / 1000
            page.close()
    return seconds


def synergy(folder, *arguments):
    """The wall and CPU seconds of a command, run with the folder's own library if it has one."""
    env = os.environ | ({"PYTHONPATH": str(folder)} if (folder / "synergy_lib").is_dir() else {})
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(["synergy", *arguments], cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(os.times()[2:4]) - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", type=Path, default=Path())
    parser.add_argument("--against", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    folders = [folder.absolute() for folder in (options.study, options.against) if folder]
    for folder in folders[1:]:
        synergy(folder, "run", "--no-site")
    rounds = [[synergy(folder, "site") for folder in folders] for _ in range(options.rounds)]
    medians = []
    for folder, own in zip(folders, zip(*rounds, strict=True), strict=True):
        wall, cpu = map(statistics.median, zip(*own, strict=True))
        medians.append((wall, cpu))
        size = sum(path.stat().st_size for path in folder.glob("_site/**/*.*")) / 1e6
        print(f"{folder}: render {wall:.1f} s (CPU {cpu:.1f} s), {size:.1f} MB", flush=True)
    for wall, cpu in medians[1:]:
        print(f"ratio {medians[0][0] / wall:.2f} (CPU {medians[0][1] / cpu:.2f})", flush=True)
    for name, seconds in first_screens(folders[0] / "_site").items():
        print(f"first screen of {name}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
