"""Where a table's header and numbers are, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.crs import WGS84
from dem_sr.geo.point_files import columns, numbers
from dem_sr.geo.point_files.options import PointOptions
from dem_sr.geo.points import Points, Reading

type Row = Sequence[str]
type Parsed = tuple[np.ndarray, np.ndarray]
"""Rows of x, y and z, and their numbers in the file, from 1."""

SUMMARY = re.compile(r"(?:sub|grand )?totals?|summe|sum|(mean|average)", re.IGNORECASE)
"""What labels a row that sums up the others. The last two are also grades of quality."""

_ERROR_CELL = re.compile(r"#.*|.*#(?:INF|IND|QNAN).*", re.IGNORECASE)
_ERROR_VALUE = re.compile(r"#[A-Z][A-Z/0]+[!?]?")
_PLAIN = re.compile(r"[-+\s]*[\d.,]*\s*")
_ANGLE_NAMES = {"N": "latitude", "S": "latitude", "E": "longitude", "W": "longitude"}
_EARTH_RADII_M = 6.35e6, 6.39e6


def count_numbers(row: Row) -> int:
    return 0 if _is_comment(row) else sum(bool(numbers.marks(cell)) for cell in row[:200])


def _is_comment(row: Row) -> bool:
    """A point may be named #12 or #BM1, and a spreadsheet may begin a row with #N/A."""
    return bool(row) and bool(re.match(r"\s*(?:#(?![^\s#])|//|>)", row[0]))


def _label(row: Row) -> str:
    return next(filter(None, (cell.strip(" :") for cell in row)), "").lower()


class Layout:
    """`start` is the first row of data, and `used` the columns of x, y and z."""

    def __init__(self, source: str, head: list[Row], options: PointOptions, separator: str) -> None:
        self.source, self.summaries = source, 0
        self.means: list[int] = []
        """The numbers of whole rows that are labelled as means, but may be points of that grade."""
        head, angles = with_plain_angles(head)
        filled = [i for i, row in enumerate(head) if count_numbers(row) >= 3]
        if not filled:
            raise DemError(f"{source} has no row of three numbers, for x, y and z")
        named = max(range(filled[-1]), key=lambda i: (columns.known_names(head[i]), -i), default=0)
        is_named = columns.known_names(head[named]) >= 2 and count_numbers(head[named]) < 3
        self.start = named + 1 if is_named else filled[0]
        data = [head[i] for i in filled if i >= self.start]
        self.width = Counter(map(len, data)).most_common(1)[0][0]
        self._are_numbered = all(row[0].lstrip("#").isdigit() for row in data)
        self._are_numbered &= len({row[0] for row in data}) == len(data)
        if is_named:
            header = self._names(head[named], separator)
        else:
            above = [row for row in head[: self.start] if any(map(str.strip, row))]
            header = self._names(above[-1], separator) if above else []
            is_header = sum(map(bool, header)) >= 3 and len(header) == self.width
            header = header if is_header and count_numbers(header) < 2 else []
        self.header, self.limit = header, len(header) if separator == "," else 0
        if not header and sorted(filter(None, angles.values())) == ["latitude", "longitude"]:
            header = [angles.get(i) or f"column {i + 1}" for i in range(self.width)]

        cells = [
            [row[i] for row in data if i < len(row) and row[i].strip()] for i in range(self.width)
        ]
        numeric = [
            i for i, texts in enumerate(cells) if 2 * count_numbers(texts) > len(texts[:200])
        ]
        self.columns = columns.Columns(source, header, numeric, self.width)
        self._check_width(data[0], filled[0])
        self.chosen = self.columns.choose({"x": options.x, "y": options.y, "z": options.z})
        self.used = [column for column, _ in self.chosen.values()]
        self.are_angles = [i in angles for i in self.used]
        evident = numbers.evident_marks(text for i in numeric for text in cells[i])
        self.marks = [
            options.decimal or self._mark(cells[i] if i < self.width else [], evident, separator)
            for i in self.used
        ]

    def parsed(self, rows: Iterable[Row], first: int) -> Parsed:
        """The points among rows of which the first has the index `first`."""
        found = {i + 1: xyz for i, row in enumerate(rows, first) if (xyz := self._parse(row, i))}
        return np.array(list(found.values())).reshape(-1, 3), np.array(list(found), np.uint32)

    def _parse(self, row: Row, index: int) -> list[float] | None:
        """x, y and z, with NaN for what is missing; None if it is no point."""
        texts = [row[i] if i < len(row) else "" for i in self.used]
        values = list(map(numbers.parse, texts, self.marks, self.are_angles, strict=True))
        is_remark = _is_comment(row) or (
            0 in self.used
            and texts[self.used.index(0)][:1] == "#"
            and not _ERROR_VALUE.fullmatch(row[0])
        )
        if is_remark or np.isnan(values).all():
            return None
        if found := SUMMARY.fullmatch(_label(row)):
            if not (found[1] and np.isfinite(values).all()):
                self.summaries += 1
                return None
            self.means.append(index + 1)
        self._check_width(row, index)
        for text, value in zip(texts, values, strict=True):
            is_garbled = np.isnan(value) and re.search(r"\d", text)
            if is_garbled and np.isnan(values).sum() == 1 and not _ERROR_CELL.fullmatch(text):
                raise DemError(
                    f"in row {index + 1} of {self.source}, {text[:40]!r} is not a number"
                )
        return values

    def points(self, parts: list[Parsed]) -> Points:
        x, y, z = (np.concatenate([xyz[:, axis] for xyz, _ in parts]) for axis in range(3))
        rows = np.concatenate([numbers for _, numbers in parts])
        parts.clear()
        # Means stand below the points. A word that also stands among them, or often, is a grade.
        if (
            0 < (count := len(self.means)) < min(3, len(rows))
            and self.means == rows[-count:].tolist()
        ):
            x, y, z, rows = (column[:-count] for column in (x, y, z, rows))
            self.summaries += count
        labels = [self.columns.label(column) for column in self.used]
        taken = {a: f"{self.columns.label(i)} ({why})" for a, (i, why) in self.chosen.items()}
        doubts = [f"passed over {self.summaries} row(s) of totals or means"] * bool(self.summaries)
        if any(
            why in ("by its place", "the only other column of numbers")
            for _, why in self.chosen.values()
        ):
            doubts.append(
                f"took {labels[0]} as east, {labels[1]} as north and {labels[2]} as height"
            )
        points = Points(
            x, y, z, None, columns.unit_in(labels[2]), Reading(self.source, taken, doubts), rows
        )
        radii = np.sqrt(points.x[:50] ** 2 + points.y[:50] ** 2 + points.z[:50] ** 2)
        is_on_earth = (_EARTH_RADII_M[0] < radii) & (radii < _EARTH_RADII_M[1])
        if len(points) and is_on_earth.all() and abs(points.z[0]) > 2e4:
            raise DemError(
                f"{', '.join(labels)} in {self.source} are Earth-centred, not map coordinates and "
                "a height. Name other columns with --x, --y and --z."
            )
        if len(points) and columns.is_degrees(*labels[:2]):
            if points.could_be_degrees:
                points.crs = WGS84
            else:
                points.reading.doubts.append(f"{labels[0]} and {labels[1]} are not in degrees")
        return points

    def _names(self, row: Row, separator: str) -> list[str]:
        names = [cell.strip().lstrip("#/% \ufeff").strip() for cell in row]
        if separator != " ":
            return names
        # Between spaces, a comment sign or a unit in brackets is no column of its own.
        names = [name for name in names if name and name[0] not in "(["]
        if len(names) == self.width - 1 and row[0] == "#":  # or it heads the points' numbers
            return ["", *names] if self._are_numbered else names
        return names if len(names) <= self.width else []  # names with spaces cannot be matched

    def _check_width(self, row: Row, index: int) -> None:
        if self.limit and count_numbers(row[self.limit :]):
            raise DemError(
                f"row {index + 1} of {self.source} has more numbers than the header has names. "
                "If commas are also its decimal marks, save it with semicolons between columns."
            )

    def _mark(self, texts: list[str], evident_elsewhere: set[str], separator: str) -> str:
        for evident in (numbers.evident_marks(texts), evident_elsewhere):
            if len(evident) == 1:
                return next(iter(evident))
        doubtful = [text for text in texts if "," in text and len(numbers.marks(text)) == 2]
        if doubtful and separator != ";":
            raise DemError(
                f"in {self.source}, {doubtful[0]!r} could have a decimal comma or a thousands "
                "comma. Give --decimal , or --decimal ."
            )
        return "," if doubtful else "."


def with_plain_angles(head: list[Row]) -> tuple[list[Row], dict[int, str]]:
    """The rows with angles such as 45 09 12 N in decimal degrees, and the columns that hold them.

    Each column comes with "latitude" or "longitude", if its hemispheres show which it is.
    """
    found = {}
    for index, cells in enumerate(islice(zip_longest(*head, fillvalue=""), 200)):
        written = [cell for cell in cells if not _PLAIN.fullmatch(cell)]
        is_named = any(map(columns.names_an_angle, written[:20]))
        if angles := [cell for cell in written if np.isfinite(numbers.angle(cell, is_named))]:
            sides = {_ANGLE_NAMES.get(numbers.hemisphere(cell), "") for cell in angles}
            found[index] = sides.pop() if len(sides) == 1 else ""
    rows: list[Row] = [[_in_degrees(c) if i in found else c for i, c in enumerate(r)] for r in head]
    return rows, found


def _in_degrees(cell: str) -> str:
    degrees = np.nan if _PLAIN.fullmatch(cell) else numbers.angle(cell, is_expected=True)
    return cell if np.isnan(degrees) else f"{degrees:.12e}"
