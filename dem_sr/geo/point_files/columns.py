"""Which columns or fields are east, north and height."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from dem_sr.errors import DemError
from dem_sr.geo.units import METRES, height_unit

LONGITUDES = "lon long lng longitude longitud laenge lange"
LATITUDES = "lat latitude latitud breite"
_WORDS = {
    "x": ["easting eastings east este est rechtswert ostwert ost", "x e", LONGITUDES],
    "y": ["northing northings north norte nord hochwert nordwert", "y n", LATITUDES],
    "z": [
        "z elevation elevations elev ele height heights altitude hohe hoehe cota cote quota",
        "h alt level rl dem dtm elv el ht hgt depth depths tiefe bathymetry topography contour",
        "value",
    ],
}
"""For each axis, words that name it, the surest first."""

_FILLERS = (
    "coord coords coordinate point pt pos position utm wgs deg degrees dd decimal grid ground"
)
_UNITS = "m ft feet foot us metre metres meter meters cm mm km msl asl amsl"
_NOT_HEIGHTS = (
    "std sd sigma err error acc accuracy rms precision antenna rod pole target instrument"
)
_IDENTIFIERS = "id fid oid objectid pk no nr num number point pt index row code cat gid pid"


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[xyzXYZ])(?=(?i:coord))", " ", plain)
    return re.findall(r"[a-z]+", spaced.lower())


def _rank(name: str, axis: str) -> int | None:
    """Lower is surer. A name with other words in it, such as "bed elevation", is less sure."""
    words = _words(name)
    if set(words) & set(_NOT_HEIGHTS.split()):
        return None
    for rank, known in enumerate(_WORDS[axis]):
        if matches := set(words) & set(known.split()):
            others = set(words) - matches - {*_FILLERS.split(), *_UNITS.split()}
            if not others or rank < 2 or axis != "z":
                return rank + (10 if others else 0)
    return None


def known_names(row: Sequence[str]) -> int:
    """How many of x, y and z a row names."""
    return sum(any(_rank(name, axis) is not None for name in row) for axis in _WORDS)


def is_degrees(x_name: str, y_name: str) -> bool:
    pairs = (x_name, LONGITUDES), (y_name, LATITUDES)
    return all(set(_words(name)) & set(known.split()) for name, known in pairs)


def unit_in(name: str) -> str | None:
    units = (height_unit(word, None) for word in _words(name)[1:])
    return next((unit for unit in units if unit in METRES), None)


@dataclass
class Columns:
    """`names` is empty for a table without a header. `numeric` lists the columns of numbers."""

    source: str
    names: list[str]
    numeric: list[int]
    width: int

    def choose(self, asked: dict[str, str | int | None]) -> dict[str, tuple[int, str]]:
        """For each axis in `asked`, its column and the reason."""
        chosen = {
            axis: (self._find(axis, given), f"given by --{axis}")
            for axis, given in asked.items()
            if given is not None
        }
        for axis in [axis for axis in asked if axis not in chosen]:
            if (column := self._by_name(axis, self._free(chosen))) is not None:
                chosen[axis] = column, "by its name"
        missing, free = [axis for axis in asked if axis not in chosen], self._free(chosen)
        free = [i for i in free if not self._is_identifier(i)]
        if missing == ["z"] and len(free) == 1:
            chosen["z"] = free[0], "the only other column of numbers"
        elif missing[:2] == ["x", "y"] and free == list(range(len(missing))):
            chosen |= {axis: (i, "by its place") for i, axis in enumerate(missing)}
        elif missing:
            raise DemError(self._question(missing))
        if len({column for column, _ in chosen.values()}) < len(chosen):
            raise DemError("--x, --y and --z must be different columns")
        return {axis: chosen[axis] for axis in asked}

    def label(self, column: int) -> str:
        is_named = column < len(self.names) and self.names[column]
        return self.names[column][:60] if is_named else f"column {column + 1}"

    def _free(self, chosen: dict[str, tuple[int, str]]) -> list[int]:
        return [i for i in self.numeric if i not in [column for column, _ in chosen.values()]]

    def _is_identifier(self, column: int) -> bool:
        known = set(_IDENTIFIERS.split())
        return column < len(self.names) and known.issuperset(_words(self.names[column]))

    def _find(self, axis: str, given: str | int) -> int:
        text = str(given).strip()
        for names in (self.names, [name.casefold() for name in self.names]):
            for wanted in (text, text.casefold()):
                if wanted in names:
                    return names.index(wanted)
        if text.isdigit() and 1 <= int(text) <= self.width:
            return int(text) - 1
        raise DemError(f"{self.source} has no column {text} for --{axis} ({self._found()})")

    def _by_name(self, axis: str, free: list[int]) -> int | None:
        ranks = {i: _rank(self.names[i], axis) for i in free if i < len(self.names)}
        best = min((rank for rank in ranks.values() if rank is not None), default=None)
        matches = [i for i, rank in ranks.items() if rank == best and best is not None]
        if len(matches) > 1:
            rivals = " or ".join(map(self.label, matches))
            raise DemError(f"in {self.source}, {axis} could be {rivals}. Name one with --{axis}.")
        return matches[0] if matches else None

    def _found(self) -> str:
        if not self.names:
            return f"it has {self.width} columns and no header"
        more = ", ..." if len(self.numeric) > 12 else ""
        return f"found: {', '.join(map(self.label, self.numeric[:12])) or 'no numbers'}{more}"

    def _question(self, missing: list[str]) -> str:
        meanings = " and ".join({"x": "east", "y": "north", "z": "height"}[a] for a in missing)
        flags = " ".join(f"--{axis} COLUMN" for axis in missing)
        matrix = " A matrix of heights must first be saved as a raster." if self.width > 30 else ""
        return (
            f"{self.source} does not say which column is {meanings} ({self._found()}). "
            f"Give {flags}, by name or by number from 1.{matrix}"
        )
