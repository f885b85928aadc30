import gc
import os
import shutil
import sys

os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run one process a core

import pytest

from dem_sr.cli.main import main

gc.set_threshold(50_000)  # each full collection walks all of torch

# These take longest, so they start first and the short files fill in behind them.
LONGEST = ["many_processes", "training", "networks", "interpolators", "stopping", "docs", "study"]


def pytest_collection_modifyitems(items):
    rank = {f"test_{name}": index for index, name in enumerate(LONGEST)}
    items.sort(key=lambda item: rank.get(item.path.stem, len(rank)))


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        if not shutil.which(program := mark.args[0]):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _one_pictured_tile():
    """Most of a tiny run's time would go into drawing four."""
    with pytest.MonkeyPatch.context() as patch:
        if callbacks := sys.modules.get("dem_sr.training.callbacks"):
            patch.setattr(callbacks, "_PICTURED_TILES", 1)
        yield


@pytest.fixture
def cli(capsys):
    """Runs a command in this process and checks its status. Returns its stdout and stderr."""

    def run(*words, status=0):
        capsys.readouterr()
        code = main([str(word) for word in words])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


@pytest.fixture
def refused(cli, tmp_path):
    """Runs a command that must fail with one line and leave no file. Returns that line."""

    def run(*words):
        before = set(tmp_path.rglob("*"))
        last = cli(*words, status=1).err.splitlines()[-1]
        assert last.startswith("error: ")
        assert set(tmp_path.rglob("*")) == before
        return last

    return run
