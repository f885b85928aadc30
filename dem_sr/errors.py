"""What goes to the user when something is wrong, or had to be assumed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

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
