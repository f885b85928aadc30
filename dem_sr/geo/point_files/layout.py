"""Where a table's header and numbers are, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.point_files import columns, numbers
from dem_sr.geo.point_files.options import PointOptions
from dem_sr.geo.points import Points, Reading

type Row = Sequence[str]

SUMMARY = re.compile(r"\b(?:sub|grand )?totals?\b|\b(?:sum|summe|mean|average)\b", re.IGNORECASE)
"""What labels a row that sums up the others."""

_ERROR_CELL = re.compile(r"#.*|.*#(?:INF|IND|QNAN).*", re.IGNORECASE)
_EARTH_RADII_M = 6.35e6, 6.39e6


def count_numbers(row: Row) -> int:
    return 0 if _is_comment(row) else sum(bool(numbers.marks(cell)) for cell in row[:200])


def _is_comment(row: Row) -> bool:
    return bool(row) and bool(re.match(r"\s*(?:#(?![\dA-Z/]+[!?]?$)|//|>)", row[0]))


class Layout:
    """`start` is the first row of data, and `used` the columns of x, y and z."""

    def __init__(self, source: str, head: list[Row], options: PointOptions, separator: str) -> None:
        self.source = source
        filled = [i for i, row in enumerate(head) if count_numbers(row) >= 3]
        if not filled:
            raise DemError(f"{source} has no row of three numbers, for x, y and z")
        named = max(range(filled[-1]), key=lambda i: (columns.known_names(head[i]), -i), default=0)
        is_named = columns.known_names(head[named]) >= 2 and count_numbers(head[named]) < 3
        self.start = named + 1 if is_named else filled[0]
        data = [head[i] for i in filled if i >= self.start]
        self.width = Counter(map(len, data)).most_common(1)[0][0]
        if is_named:
            header = self._names(head[named], separator)
        else:
            above = [row for row in head[: self.start] if any(map(str.strip, row))]
            header = self._names(above[-1], separator) if above else []
            is_header = sum(map(bool, header)) >= 3 and len(header) == self.width
            header = header if is_header and count_numbers(header) < 2 else []
        self.header, self.limit = header, len(header) if separator == "," else 0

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
        evident = numbers.evident_marks(text for i in numeric for text in cells[i])
        self.marks = [
            options.decimal or self._mark(cells[i] if i < self.width else [], evident, separator)
            for i in self.used
        ]

    def parse(self, row: Row, index: int) -> list[float] | None:
        """x, y and z, with NaN for what is missing; None for a row that is not meant as a point."""
        texts = [row[i] if i < len(row) else "" for i in self.used]
        values = [numbers.parse(text, mark) for text, mark in zip(texts, self.marks, strict=True)]
        is_sum = any(SUMMARY.fullmatch(cell.strip(" :")) for cell in row)
        if is_sum or _is_comment(row) or np.isnan(values).all():
            return None
        self._check_width(row, index)
        for text, value in zip(texts, values, strict=True):
            is_garbled = np.isnan(value) and re.search(r"\d", text)
            if is_garbled and np.isnan(values).sum() == 1 and not _ERROR_CELL.fullmatch(text):
                raise DemError(
                    f"in row {index + 1} of {self.source}, {text[:40]!r} is not a number"
                )
        return values

    def points(self, parts: list[np.ndarray]) -> Points:
        """From (n, 3) arrays of what `parse` gives."""
        x, y, z = (np.concatenate([part[:, axis] for part in parts]) for axis in range(3))
        parts.clear()
        labels = [self.columns.label(column) for column in self.used]
        taken = {a: f"{self.columns.label(i)} ({why})" for a, (i, why) in self.chosen.items()}
        doubts = []
        if any(
            why in ("by its place", "the only other column of numbers")
            for _, why in self.chosen.values()
        ):
            doubts.append(
                f"took {labels[0]} as east, {labels[1]} as north and {labels[2]} as height"
            )
        points = Points(
            x, y, z, None, columns.unit_in(labels[2]), Reading(self.source, taken, doubts)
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
                points.crs = CRS.from_epsg(4326)
            else:
                points.reading.doubts.append(f"{labels[0]} and {labels[1]} are not in degrees")
        return points

    def _names(self, row: Row, separator: str) -> list[str]:
        names = [cell.strip().lstrip("#/% \ufeff").strip() for cell in row]
        if separator != " ":
            return names
        # Between spaces, a comment sign or a unit in brackets is no column of its own.
        return [name for name in names if name and name[0] not in "(["]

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
