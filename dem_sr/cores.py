"""Threads. The heavy loops release the GIL, so threads use every core without copying data."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import LibController, ThreadpoolController

_blas_lock, _blas_users = threading.Lock(), 0
_blas_threads: dict[LibController, int] = {}


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(work, items))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, for work that is already spread over the cores.

    The limit is the whole process's, so it is lifted only when the last job that needs it ends.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            _blas_threads.update({library: library.num_threads for library in libraries})
            _set_blas_threads(dict.fromkeys(libraries, 1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _set_blas_threads(_blas_threads)
                _blas_threads.clear()


def _set_blas_threads(counts: dict[LibController, int]) -> None:
    """In a passing thread, as threadpoolctl obeys only the last thread that it did, while alive."""
    with ThreadPoolExecutor(1) as passing:
        for library, count in counts.items():
            passing.submit(library.set_num_threads, count).result()
