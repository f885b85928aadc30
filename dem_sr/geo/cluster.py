"""Running the same work on each of many windows, on a Dask scheduler's workers."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dem_sr.errors import DemError, notes
from dem_sr.geo.window import Window

_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise DemError('--scheduler needs an extra: pip install ".[dask]"') from error
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DemError(
            f"no Dask scheduler answers at {address}. Start one: dask scheduler"
        ) from error
    with client:
        yield client


def _apply(work: Callable[[Window], object], window: tuple[int, int, int, int]) -> None:
    work(Window(*window))


def on_workers(
    client: Any, work: Callable[[Window], object], windows: Sequence[Window]
) -> Iterator[Window]:
    """Each window as it is finished. Dask gives a lost worker's windows to the others."""
    import cloudpickle
    from distributed import KilledWorker, as_completed
    from distributed.client import FutureCancelledError

    if not client.nthreads():
        notes.warning("waiting for a worker: dask worker %s", client.scheduler.address)
    with warnings.catch_warnings(action="ignore"):  # that the points make a large task
        # A task rather than scattered data, as the scheduler can then make it again if it is lost.
        shared = client.submit(pickle.loads, cloudpickle.dumps(work), pure=False)
    tasks = {client.submit(_apply, shared, tuple(window), pure=False): window for window in windows}
    try:
        for task in as_completed(tasks, loop=client.loop):
            task.result()
            yield tasks[task]
    except (KilledWorker, FutureCancelledError, ImportError) as error:
        raise DemError(
            f"the cluster failed: {error} Finished tiles are kept for a rerun."
        ) from error
