"""Progress bars that vanish when their work is done, in a terminal and in a notebook."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm
lazy from IPython.display import display

TO_STDERR = "SYNERGY_ECHO"  # set in a kernel whose stderr goes to the user's terminal
DELAY = 1  # seconds, so that quick work shows nothing
_busy = ContextVar("busy", default=False)


class _Cell:
    """A notebook's output that each write replaces. What goes to stderr could never be taken back."""

    handle: Any = None

    def write(self, text: str) -> None:
        data = {"text/plain": text.strip()} if text.strip() else {}
        if self.handle:
            self.handle.update(data, raw=True)
        elif data:
            self.handle = display(data, raw=True, display_id=True)


@contextmanager
def bar(description: str, total: int | None = None, unit: str = "") -> Iterator[tqdm]:
    """A bar to update. Work that is part of a larger piece shows none of its own."""
    in_notebook = "ipykernel" in type(sys.stderr).__module__ and TO_STDERR not in os.environ
    file: Any = _Cell() if in_notebook else None
    options: dict[str, Any] = {"file": file, "leave": False, "delay": DELAY, "disable": _busy.get()}
    token = _busy.set(True)
    try:
        with tqdm(desc=description, total=total, unit=f" {unit}", **options) as shown:
            yield shown
    finally:
        _busy.reset(token)


def batches[T](items: list[T], size: int, description: str, unit: str) -> Iterable[list[T]]:
    """`items`, so many at a time, under a bar."""
    with bar(description, len(items), unit) as shown:
        for start in range(0, len(items), size):
            yield items[start : start + size]
            shown.update(min(size, len(items) - start))
