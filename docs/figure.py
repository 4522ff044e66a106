"""Save the README's figure from the site: `make report`, then `python docs/figure.py`."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(Path("_site/plots.html").absolute().as_uri())
    figure = page.locator("[data-name=ratio-ranking]")
    figure.scroll_into_view_if_needed()
    with page.expect_download() as download:
        figure.get_by_role("button", name="SVG").click()
    download.value.save_as(Path(__file__).with_suffix(".svg"))
