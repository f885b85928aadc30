"""Tables that keep their positions in a column of well-known text."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.crs import parse_crs
from dem_sr.geo.point_files import columns
from dem_sr.geo.point_files.options import PointOptions
from dem_sr.geo.points import Points

SHAPE = re.compile(
    r"(?:SRID=(\d+);)?(?=(?:MULTI)?(?:POINT|LINESTRING|POLYGON) ?Z?M? ?\()", re.IGNORECASE
)


def find_shapes(head: Sequence[Sequence[str]], options: PointOptions) -> tuple[int, int] | None:
    """The row and column of the first shape, unless other columns give the positions."""
    cells = ((i, j, cell) for i, row in enumerate(head) for j, cell in enumerate(row))
    first = next(((i, j) for i, j, cell in cells if SHAPE.match(cell.strip())), None)
    if first is None or options.x or options.y:
        return None
    return None if any(map(columns.names_positions, head[: first[0]])) else first


def points_of_shapes(
    source: str, table: Iterable[Sequence[str]], first: tuple[int, int], options: PointOptions
) -> Points:
    import shapely

    from dem_sr.geo.point_files.shapes import Features

    rows, (start, column) = list(table), first
    header = next((row for row in reversed(rows[:start]) if any(map(str.strip, row))), ())
    numbers = [i for i in range(start, len(rows)) if any(map(str.strip, rows[i]))]
    cells = list(zip_longest(*(rows[i] for i in numbers), fillvalue=""))
    names = [name.strip() for name in header[: len(cells)]]
    names += [f"column {i + 1}" for i in range(len(names), len(cells))]
    texts = [SHAPE.sub("", text, count=1).strip() for text in cells[column]]
    shapes = shapely.from_wkt(texts, on_invalid="ignore")
    for number, text, shape in zip(numbers, texts, shapes, strict=True):
        if shape is None and SHAPE.match(text):
            raise DemError(f"in row {number + 1} of {source}, {text[:40]!r} is not a whole shape")
    fields = {name: np.array(cell, object) for name, cell in zip(names, cells, strict=True)}
    code = found[1] if (found := SHAPE.match(cells[column][0].strip())) else None
    features = Features(shapes, fields, parse_crs(code), np.array(numbers) + 1)
    return features.points(source, f"the shapes in {names[column]}", options, "row")
