"""What goes to the user when something is wrong, or had to be assumed."""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

notes = logging.getLogger("dem_sr")
"""Assumptions and doubts are logged here as warnings, and fitted models as information."""


class DemError(Exception):
    """A fault that the user can mend. The message gives the cause and the way out."""


@contextmanager
def hushed() -> Iterator[None]:
    """Without notes, for jobs that are only steps of another."""
    level = notes.level
    notes.setLevel(logging.ERROR)
    try:
        yield
    finally:
        notes.setLevel(level)


_FLAG = re.compile(r"(?<![\w/-])--[a-z][\w.-]*\w|(?<![\w/-])--[xyz]\b")
READING_FLAGS = {"--bidx", "--layer", "--nodata", "--z-unit"}
READING_FLAGS |= {"--x", "--y", "--z", "--columns", "--crs", "--classes", "--decimal"}


def reworded(message: str, name_of: Callable[[str], str | None]) -> str:
    """The message with its flags renamed, and without later clauses whose flag has no name.

    Readers and checks are shared by all commands, and advise flags that only some of them have.
    """
    first, *rest = re.split(r"(?<=[.;?])\s+", message)
    kept = [first, *(part for part in rest if all(map(name_of, _FLAG.findall(part))))]
    text = " ".join(kept).rstrip(";") if len(kept) <= len(rest) else message
    return _FLAG.sub(lambda flag: name_of(flag[0]) or flag[0], text)


@contextmanager
def flags_named(name_of: Callable[[str], str | None]) -> Iterator[None]:
    """Reword this thread's notes and errors within the block."""
    thread = threading.get_ident()

    def reword(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            record.msg, record.args = reworded(record.getMessage(), name_of), ()
        return True

    notes.filters.insert(0, reword)  # an inner block's names are an outer one's to judge
    try:
        yield
    except DemError as error:
        error.args = (reworded(str(error), name_of),)
        raise
    finally:
        notes.removeFilter(reword)


def reading_flags(names: Mapping[str, str]) -> AbstractContextManager[None]:
    """For reading a second input, to which the reading flags apply only under these names."""
    return flags_named(lambda flag: names.get(flag) if flag in READING_FLAGS else flag)
