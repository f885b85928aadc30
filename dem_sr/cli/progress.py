"""The progress bar."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dem_sr.errors import notes


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    """Shown on a terminal only, and not with --quiet."""
    if not (sys.stderr.isatty() and notes.isEnabledFor(logging.WARNING)):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(title)

    def show(done: int, total: int) -> None:
        bar.start()  # not before, so that notes about the input are not drawn over
        bar.update(task, completed=done, total=total)

    try:
        yield show
    finally:
        bar.stop()
