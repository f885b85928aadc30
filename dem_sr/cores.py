"""Threads. The heavy loops release the GIL, so threads use every core without copying data."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(work, items))
