"""Writing under a temporary name, so that a failure leaves nothing that looks finished."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import is_set, would_join

PARTIAL = ".partial-"
CUT_SHORT = "part of it was not stored; is the disk full?"
_SPARE_BYTES = 2**16


def check_target(path: Path, overwrite: bool, *inputs: object) -> None:
    """Refuse a target that cannot or must not be written, before any work is done."""
    if not path.parent.is_dir():
        raise DemError(f"the folder {path.parent} does not exist")
    for source in inputs:
        if is_set(source) and would_join(path, str(source)):
            raise DemError(f"{path} would lie among the inputs in {source}. Write elsewhere.")
    if not path.exists():
        return
    if not path.is_file():
        raise DemError(f"{path} is not a file. Name the file to write.")
    for source in inputs:
        is_file = isinstance(source, str | os.PathLike) and os.path.exists(source)
        if is_file and path.samefile(str(source)):
            raise DemError(f"{path} is an input. Write to another file.")
    if not overwrite:
        raise DemError(f"{path} exists. Give --overwrite to replace it.")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path to write to. On success it, and any files written beside it, move into place."""
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as name:
        draft = Path(name) / path.name
        yield draft
        for written in sorted(Path(name).iterdir(), key=draft.__eq__):  # the main file goes last
            written.replace(path.with_name(written.name))


def check_room_left(draft: Path) -> None:
    """GDAL's drivers ignore a full disk when they close a file. It is then still full."""
    for path in draft.parent.iterdir():
        size = path.stat().st_size
        with path.open("ab") as file:
            file.write(bytes(_SPARE_BYTES))
        os.truncate(path, size)
