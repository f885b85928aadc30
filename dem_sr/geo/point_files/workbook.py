"""Excel and OpenDocument spreadsheets."""

from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from dem_sr.errors import DemError
from dem_sr.geo.point_files.layout import Layout, Row, count_numbers
from dem_sr.geo.point_files.options import PointOptions
from dem_sr.geo.point_files.wkt import find_shapes, points_of_shapes
from dem_sr.geo.points import Points

_HEAD_ROWS = 200


def _text(cell: object) -> str:
    """A true number gets an exponent, so that its point cannot pass for a thousands mark."""
    return f"{cell:.17e}" if type(cell) in (int, float) else str(cell)


def read_workbook(path: Path, options: PointOptions) -> Points:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if options.layer and options.layer not in names:
                raise DemError(f"{path} has no sheet {options.layer}; it has {', '.join(names)}")
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in ([options.layer] if options.layer else names)
            }
    except CalamineError as error:
        raise DemError(f"cannot read {path} as a spreadsheet: {error}") from error
    heads: dict[str, list[Row]] = {
        name: [list(map(_text, row)) for row in rows[:_HEAD_ROWS]] for name, rows in sheets.items()
    }
    filled = [name for name, head in heads.items() if sum(count_numbers(r) >= 3 for r in head) >= 3]
    if len(filled) > 1:
        raise DemError(
            f"{path} has numbers in the sheets {', '.join(filled)}. Name one with --layer."
        )
    name = (filled or list(heads))[0]
    if first := find_shapes(heads[name], options):
        return points_of_shapes(
            str(path), (list(map(_text, row)) for row in sheets[name]), first, options
        )
    layout = Layout(str(path), heads[name], options, separator="\t")
    rows = (list(map(_text, row)) for row in sheets[name][layout.start :])
    return layout.points([layout.parsed(rows, layout.start)])
