"""Which columns or fields are east, north and height."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from dem_sr.errors import DemError
from dem_sr.geo.units import METRES, height_unit

LONGITUDES = "lon long lng longitude longitud laenge lange"
LATITUDES = "lat latitude latitud breite"
_POSITIONS = [
    (
        0,
        "easting eastings east este est rechtswert ostwert ost",
        "northing northings north norte nord hochwert nordwert",
    ),
    (1, "x", "y"),
    (1, "e", "n"),
    (2, LONGITUDES, LATITUDES),
]
"""Words that name east and north as a pair, with their rank. Lower is surer."""

_HEIGHTS = [
    "z elevation elevations elev ele height heights altitude hohe hoehe cota cote quota",
    "h alt level rl dem dtm elv el ht hgt depth depths tiefe bathymetry topography contour",
    "value",
]
_KINDS_OF_HEIGHT = (
    "bed water spot reduced surface terrain bottom ortho orthometric ell ellipsoid ellipsoidal "
    "geoid navd ngvd nn nhn ahd od lidar gps gnss raw corrected"
)
_FILLERS = (
    "coord coords coordinate point pt pos position utm wgs deg degrees dd decimal grid ground"
)
_UNITS = "m ft feet foot us metre metres meter meters cm mm km msl asl amsl"
_NOT_HEIGHTS = (
    "std sd sigma err error acc accuracy rms precision antenna rod pole target instrument"
)
_IDENTIFIERS = "id fid oid objectid pk no nr num number point pt index row code cat gid pid"


@lru_cache(4096)
def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[xyzXYZ])(?=(?i:coord))", " ", plain)
    return re.findall(r"[a-z]+", spaced.lower())


@lru_cache(4096)
def _others(name: str, known: str) -> frozenset[str] | None:
    """The name's telling words besides those in `known`, or None if it has none of those."""
    words = set(_words(name))
    if words & set(_NOT_HEIGHTS.split()) or not words & set(known.split()):
        return None
    return frozenset(words - {*known.split(), *_FILLERS.split(), *_UNITS.split()})


def _height_rank(name: str, shared: frozenset[str] = frozenset()) -> int | None:
    """Lower is surer. `shared` has the words that the names of east and north have in common.

    A letter or a vague word, as in "z score", "pH" or "battery level", names no height if an
    unknown word stands beside it.
    """
    for rank, known in enumerate(_HEIGHTS):
        if (others := _others(name, known)) is not None:
            is_telling = rank == 0 and _others(name, known.removeprefix("z ")) is not None
            if not others or is_telling or others <= {*shared, *_KINDS_OF_HEIGHT.split()}:
                return rank + (10 if others else 0)
    return None


def _position_pairs(names: dict[int, str]) -> list[tuple[int, int, frozenset[str]]]:
    """The surest pairs of columns for east and north, with the other words of their names.

    Lone letters count only as a pair whose other words agree, as in "E_LV95" and "N_LV95".
    """
    pairs: dict[int, list[tuple[int, int, frozenset[str]]]] = defaultdict(list)
    for rank, east, north in _POSITIONS:
        xs, ys = (
            [(i, rest) for i, name in names.items() if (rest := _others(name, known)) is not None]
            for known in (east, north)
        )
        for (x, ours), (y, theirs) in product(xs, ys):
            if x != y and (ours == theirs or len(east) > 1):
                pairs[rank + 10 * bool(ours | theirs)].append((x, y, ours & theirs))
    return pairs[min(pairs)] if pairs else []


def _plainly(name: str, axis: str) -> bool:
    """Whether the name says nothing but east, or nothing but north."""
    return any(_others(name, pair[1 + "xy".index(axis)]) == frozenset() for pair in _POSITIONS)


def known_names(row: Sequence[str]) -> int:
    """How many of x, y and z a row names."""
    row = [name for name in row[:200] if _words(name)]
    has_pair = bool(_position_pairs(dict(enumerate(row))))
    positions = 2 if has_pair else sum(any(_plainly(name, axis) for name in row) for axis in "xy")
    return positions + any(_height_rank(name) is not None for name in row)


def names_positions(row: Sequence[str]) -> bool:
    """Whether a row plainly names both east and north."""
    return all(any(_plainly(name, axis) for name in row) for axis in "xy")


def names_an_angle(name: str) -> bool:
    return bool(set(_words(name)) & {*LONGITUDES.split(), *LATITUDES.split()})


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
        names = {i: name for i, name in enumerate(self.names) if i in self.numeric}
        pairs = _position_pairs(names)
        if axis == "z":
            shared = frozenset().union(*(pair[2] for pair in pairs))
            ranks = {i: _height_rank(names[i], shared) for i in free if i in names}
            best = min((rank for rank in ranks.values() if rank is not None), default=None)
            matches = [i for i, rank in ranks.items() if rank == best and best is not None]
        else:
            paired = {pair[0] if axis == "x" else pair[1] for pair in pairs}
            plain = [i for i in names if _plainly(names[i], axis)]
            matches = [i for i in sorted(paired or plain) if i in free]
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
        order = " Or give their order, such as --columns PNEZD." * (
            not self.names and self.width < 9
        )
        matrix = " A matrix of heights must first be saved as a raster." if self.width > 30 else ""
        return (
            f"{self.source} does not say which column is {meanings} ({self._found()}). "
            f"Give {flags}, by name or by number from 1.{order}{matrix}"
        )
