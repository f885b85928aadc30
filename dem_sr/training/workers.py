"""How the processes that load batches are started."""

import os
import signal
import sys
from threading import Thread
from typing import Any


def worker_options(count: int) -> dict[str, Any]:
    """The DataLoader's arguments for `count` workers.

    On Linux they are forked. They then share the rasters in memory, start at once, and do not run
    the user's script again. Other systems cannot fork safely, and keep Python's default.
    """
    if not count or sys.platform != "linux":
        return {"num_workers": count}
    return {
        "num_workers": count,
        "multiprocessing_context": "fork",
        "worker_init_fn": _obey_only_the_parent,
    }


def _obey_only_the_parent(_worker: int) -> None:
    """A cluster sends SIGTERM to every process. A worker that died of it would crash the training
    process before that had saved its checkpoint."""

    def wait() -> None:
        while signal.sigwaitinfo({signal.SIGTERM}).si_pid != os.getppid():
            pass
        os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    Thread(target=wait, daemon=True).start()
