"""A job's files: what it reads, what it writes, and how all that it writes arrives at once."""

import inspect
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property, wraps
from pathlib import Path
from typing import Any

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import is_set, would_join
from dem_sr.geo.sidecars import files_of, other_owners, sidecars_of

PARTIAL = ".partial-"
CUT_SHORT = "part of it was not stored; is the disk full?"

_WRITTEN = ("out", "uncertainty", "variogram_plot", "preview", "report")
"""The arguments that name outputs. Any other that names a file counts as an input."""

_MAY_BE_SETS = ("source", "truth", "like", "mask")
_SPARE_BYTES = 2**16
_running: ContextVar[Job | None] = ContextVar("job", default=None)


class Job:
    """The files and options of one call, taken from its arguments.

    Outputs are written as drafts in hidden folders beside their places. When the `with` block ends
    well they all move into place, and otherwise none does.
    """

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.overwrite = bool(arguments.get("overwrite"))
        self.outputs = [Path(arguments[n]) for n in _WRITTEN if arguments.get(n) is not None]
        self.options = {name: value for name, value in arguments.items() if name not in _WRITTEN}
        self.inputs = {
            name: [os.fspath(path) for path in paths if _is_input(name, path)]
            for name, value in self.options.items()
            for paths in [value if isinstance(value, list | tuple) else [value]]
        }
        self.afterwards: list[Callable[[], None]] = []
        """What to do once the outputs are in place."""
        self._folders: dict[Path, Path] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Job:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if failure is None:
                self._commit()
                for step in self.afterwards:
                    step()

    @cached_property
    def files_read(self) -> dict[str, set[Path]]:
        """For each argument, every file that it leads to."""
        return {
            name: set().union(*map(files_of, paths)) for name, paths in self.inputs.items() if paths
        }

    def check_outputs(self) -> None:
        """Refuse outputs that cannot or must not be written, before any work is done."""
        if len({path.resolve() for path in self.outputs}) < len(self.outputs):
            raise DemError("the output, --uncertainty and the pictures must be different files")
        for path in self.outputs:
            if not path.parent.is_dir():
                raise DemError(f"the folder {path.parent} does not exist")
            for source in (source for paths in self.inputs.values() for source in paths):
                if is_set(source) and would_join(path, source):
                    raise DemError(
                        f"{path} would lie among the inputs in {source}. Write elsewhere."
                    )
            if path.exists() and not path.is_file():
                raise DemError(f"{path} is not a file. Name the file to write.")
            if self._is_read(path):
                raise DemError(f"{path} is an input, or part of one. Write to another file.")
            if path.exists() and not self.overwrite:
                raise _exists(path)

    def draft(self, path: Path) -> Path:
        """Where to write `path`. Files that are written beside the draft arrive with it."""
        if path not in self._folders:
            hidden = tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent)
            self._folders[path] = Path(self._cleanup.enter_context(hidden))
        return self._folders[path] / path.name

    def moves(self, path: Path, draft: Path) -> dict[Path, Path | None]:
        """What each of an output's places gets: a draft, or None if an old sidecar must go.

        A sidecar that another dataset reads may stay as it is, and is otherwise refused.
        """
        moves: dict[Path, Path | None] = dict.fromkeys(sidecars_of(path))
        moves |= {path.with_name(file.name): file for file in draft.parent.iterdir()}
        for place, file in list(moves.items()):
            owners = other_owners(place, path)
            if not (owners or self._is_read(place)):
                continue
            if not (file and place.exists() and _say_the_same(place, file)):
                raise DemError(
                    f"{path} would share {place.name} with {owners[0] if owners else 'an input'}, "
                    "and change how one of them is read. Give the output another name."
                )
            del moves[place]
        return moves

    def _is_read(self, path: Path) -> bool:
        if not path.exists():
            return False
        return any(path.samefile(file) for files in self.files_read.values() for file in files)

    def _commit(self) -> None:
        moves: dict[Path, Path | None] = {}
        for path in self._folders:
            for place, file in self.moves(path, self.draft(path)).items():
                if (rival := moves.get(place)) and not (file and _say_the_same(rival, file)):
                    raise DemError(f"two outputs would share {place}. Give them different names.")
                moves[place] = file
        # Main files go last, so that none is seen without its sidecars.
        places = sorted(moves, key=self._folders.__contains__)
        with ExitStack() as undo:
            for path in () if self.overwrite else self._folders:
                try:
                    path.touch(exist_ok=False)  # of two runs, only one can do this
                except FileExistsError:
                    raise _exists(path) from None
                undo.callback(path.unlink, missing_ok=True)
            for place in places:
                is_last = place == places[-1]  # nothing can fail after it
                if place.is_file() and not is_last:
                    owner = next(path for path in self._folders if path.parent == place.parent)
                    kept = place.replace(self._folders[owner] / f"{place.name}.earlier")
                    undo.callback(kept.replace, place)
                if file := moves[place]:
                    file.replace(place)
                    if not is_last:
                        undo.callback(place.unlink)
            undo.pop_all()


def _is_input(name: str, value: object) -> bool:
    if not isinstance(value, str | os.PathLike):
        return False
    return name in _MAY_BE_SETS or (os.path.exists(value) and not is_set(value))


def _exists(path: Path) -> DemError:
    return DemError(f"{path} exists. Give --overwrite to replace it.")


def _say_the_same(first: Path, second: Path) -> bool:
    if first.read_bytes() == second.read_bytes():
        return True
    if first.suffix.lower() != ".prj":
        return False
    from dem_sr.geo.crs import parse_crs

    try:
        return parse_crs(first.read_text("latin-1")) == parse_crs(second.read_text("latin-1"))
    except DemError:
        return False


def job[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a public function as a `Job` made from all of its arguments."""
    signature = inspect.signature(function)

    @wraps(function)
    def run(*values: Arguments.args, **named: Arguments.kwargs) -> Result:
        bound = signature.bind(*values, **named)
        bound.apply_defaults()
        arguments = dict(bound.arguments)
        arguments |= arguments.pop("reading", {})
        with Job(arguments) as this, _running.set(this):
            this.check_outputs()
            return function(*values, **named)

    return run


def running_job() -> Job:
    """The job of the innermost public function that is running in this thread."""
    this = _running.get()
    assert this, "only a function that is marked with @job has one"
    return this


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A draft to write instead of `path`.

    An output of the running job arrives when that job ends. Any other file arrives, and replaces
    what was there, when this block ends.
    """
    this = _running.get()
    try:
        if this and path in this.outputs:
            yield this.draft(path)
        else:
            with Job({"overwrite": True}) as own:
                yield own.draft(path)
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.__cause__ or error}") from error


class WriteError(DemError, OSError):
    """An output could not be stored."""


def check_room_left(draft: Path) -> None:
    """GDAL's drivers ignore a full disk when they close a file. It is then still full."""
    for path in draft.parent.iterdir():
        size = path.stat().st_size
        with path.open("ab") as file:
            file.write(bytes(_SPARE_BYTES))
        os.truncate(path, size)
