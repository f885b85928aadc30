"""A DEM's accuracy against a better raster or check points."""

from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from rasterio.crs import CRS

from dem_sr.assess.agreement import Agreement, RasterAgreement
from dem_sr.assess.offset import Offset, find_offset
from dem_sr.assess.sources import Either, name_of, open_either
from dem_sr.errors import DemError, notes, reading_flags
from dem_sr.geo.crs import horizontal, note_unknown_shift, vertical_datum
from dem_sr.geo.dem import Rescaled, Surface, facing
from dem_sr.geo.ground import middle_cell
from dem_sr.geo.inputs import Source, open_surface
from dem_sr.geo.job import job
from dem_sr.geo.lookup import bilinear
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location
from dem_sr.geo.stored import Nodata
from dem_sr.geo.units import assumed_unit, metres_per
from dem_sr.geo.warp import Averaged
from dem_sr.geo.window import Window
from dem_sr.metrics.errors import thinned
from dem_sr.report.page import Page, Table, check_report
from dem_sr.terrain.relief import slope_surface

_MUCH_FINER = 1.4
_DRAINAGE_SIDE, _PICTURE_SIDE, _OFFSET_PLACES, _MOST_DOTS = 1024, 600, 20_000, 20_000
MEANINGS = {
    "count": "heights compared",
    "missing": "true heights in the DEM's area where it is void",
    "bias": "mean error: the DEM less the truth",
    "mae": "mean absolute error",
    "rmse": "root mean square error",
    "nmad": "spread that ignores outliers",
    "p95": "95% of errors are smaller",
    "accuracy_95": "95% vertical accuracy, 1.96 x RMSE",
    "minimum": "lowest error",
    "maximum": "highest error",
    "median": "middle error",
    "variance": "of the errors",
    "standard_error": "of the bias, were the errors independent",
    "average_deviation": "mean distance of an error from the bias",
    "slope_pearson": "correlation of an error's size with slope",
    "slope_spearman": "the same, by ranks",
    "morans_i": "0 for scattered errors, 1 for errors in patches",
    "slope_mae": "of Horn's slope, in degrees",
    "slope_rmse": "of Horn's slope, in degrees",
    "gradient_rmse": "of Horn's gradient, as rise over run",
    "ssim": "structural similarity; 1 is identical",
    "drainage": "agreement of drainage lines; 1 is identical",
}


@dataclass
class _Findings:
    agreement: Agreement
    extra: dict[str, float]
    offset: Offset | None
    how: str
    dem: Surface
    truth: Surface | None = None
    dots: np.ndarray = field(default_factory=lambda: np.empty((3, 0)))
    """The columns, rows and errors of some check points."""


@job
def evaluate(
    source: Source,
    truth: Either,
    *,
    border: int = 0,
    report: Location | None = None,
    overwrite: bool = False,
    dem_nodata: Nodata = None,
    dem_z_unit: str | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """The facts that `dem-sr evaluate --json` prints. Errors are in the DEM's height unit.

    Args:
        truth: A better raster or check points, in any CRS.
        border: Leave out this many cells along the edges of the ground that both cover.
        report: An HTML file to write.
        dem_nodata, dem_z_unit: How the DEM's file is read.
        reading: How the truth's is, as for `upscale` or `grid`.
    """
    if border < 0:
        raise DemError("--border cannot be negative")
    check_report(report)
    with ExitStack() as stack:
        with reading_flags({"--nodata": "--dem-nodata", "--z-unit": "--dem-z-unit"}):
            dem = stack.enter_context(open_surface(source, nodata=dem_nodata, z_unit=dem_z_unit))
            dem.note_assumed_unit()
        true = stack.enter_context(open_either(truth, reading))
        gain, datums = _gain(dem, true), _differing_datums(dem, true)
        found = (
            _at_points(dem, true, gain, border)
            if isinstance(true, Points)
            else _on_cells(dem, true, gain, border)
        )
        figures, unit = found.agreement.figures() | found.extra, dem.assumed_unit or "m"
        if not figures["count"]:
            raise _apart(dem)
        verdict = (
            f"The DEM's RMSE is {figures['rmse']:.3g} {unit}, and 95% of its "
            f"{figures['count']:,} errors are within {figures['p95']:.3g} {unit}."
        )
        if found.offset and (words := found.offset.in_words(unit)):
            left = found.offset.remaining * figures["rmse"]
            verdict += f" {words}; without that offset its RMSE would be about {left:.3g} {unit}."
        verdict += datums
        facts = {
            **{name: figures[name] for name in MEANINGS if name in figures},
            "z_unit": dem.z_unit or (None if unit == "m" else unit),
            "by_slope": found.agreement.by_slope(),
            "offset": found.offset and asdict(found.offset),
            "method": found.how,
            "verdict": verdict,
        }
        if report:
            title = (
                f"Accuracy of {name_of(source, 'the DEM')} against {name_of(truth, 'the truth')}"
            )
            _page(title, facts, found, unit).write(report)
    return facts


def _crs_of(truth: Surface | Points) -> CRS | None:
    return truth.crs if isinstance(truth, Points) else truth.grid.crs


def _gain(dem: Surface, truth: Surface | Points) -> float:
    """What brings the true heights into the DEM's unit. With no sign of a unit, they are in it."""
    ours, theirs = dem.assumed_unit or "m", assumed_unit(truth.z_unit, _crs_of(truth))
    gain = metres_per(theirs or ours) / metres_per(ours)
    if gain != 1:
        guess = "" if truth.z_unit else ", the unit of its CRS,"
        way_out = "" if truth.z_unit else "; --z-unit gives another"
        notes.warning("converted the truth from %s%s to %s%s", theirs, guess, ours, way_out)
    return gain


def _differing_datums(dem: Surface, truth: Surface | Points) -> str:
    """A sentence for the verdict, if the two state different vertical datums."""
    ours, theirs = vertical_datum(dem.grid.crs), vertical_datum(_crs_of(truth))
    if not (ours and theirs) or ours == theirs:
        return ""
    return (
        f" The DEM's heights are above {ours} and the truth's above {theirs}, so the bias "
        "includes the gap between those vertical datums."
    )


def tables(facts: dict[str, Any]) -> list[Table]:
    rows = [
        {"figure": n, "value": facts[n], "meaning": words}
        for n, words in MEANINGS.items()
        if n in facts
    ]
    unit = facts["z_unit"] or "m"
    by_slope = [Table(facts["by_slope"], "Errors by the ground's slope, in degrees.")]
    return [Table(rows, f"Heights are in {unit}."), *by_slope * bool(facts["by_slope"])]


def _apart(dem: Surface) -> DemError:
    bounds = ", ".join(f"{edge:.10g}" for edge in dem.grid.bounds)
    return DemError(
        f"the truth has no height where the DEM has ({bounds}). "
        "Check its CRS, its columns and --border."
    )


def _on_cells(dem: Surface, truth: Surface, gain: float, border: int) -> _Findings:
    from dem_sr.terrain.flow import drainage_agreement  # pyflwdir is slow to import

    if bool(dem.grid.crs) != bool(truth.grid.crs):
        notes.warning("one raster has no CRS, so took it to be the other's")
    z_range = np.multiply(truth.z_range or (0, 1), gain)
    note_unknown_shift(truth.grid.crs, dem.grid.crs, *truth.grid.middle)
    if np.ptp(dem.grid.bounds[::2]) < 360 or not (dem.grid.crs and dem.grid.crs.is_geographic):
        truth = facing(truth, dem.grid)
    else:
        dem = facing(dem, truth.grid)
    scaled = Rescaled(truth, truth.grid.window, gain)
    scaled.z_unit = dem.assumed_unit or "m"
    dem, truth, how = _on_one_grid(dem, scaled)
    area = dem.grid.window.grown(-border)
    agreement = RasterAgreement(area.cells)
    agreement.add_rasters(dem, truth, area, (z_range[0], z_range[1]))
    middle = truth.busiest(_DRAINAGE_SIDE)
    extra = {
        "missing": agreement.missing,
        "drainage": drainage_agreement(dem.read(middle), truth.read(middle)),
    }

    rng, places = np.random.default_rng(0), [np.empty((0, 3))]
    for window in truth.sample:
        heights = truth.read(window)
        cells = thinned(
            np.argwhere(np.isfinite(heights)),
            _OFFSET_PLACES / len(truth.sample) / window.cells,
            rng,
        )
        places.append(
            np.column_stack([np.add(cells, window[:2])[:, ::-1] + 0.5, heights[*cells.T]])
        )
    near = dem.load() if dem.grid.window.cells <= 2**22 else dem  # it is read again at each step
    return _Findings(
        agreement, extra, find_offset(near, *np.concatenate(places).T), how, dem, truth
    )


def _on_one_grid(dem: Surface, truth: Surface) -> tuple[Surface, Surface, str]:
    """Both on the cells of the coarser, over the ground that they share."""
    on_dem = dem.grid.covering(truth.grid) & dem.grid.window
    on_truth = (
        truth.grid.covering(dem.grid.part(on_dem)) & truth.grid.window if on_dem.cells else on_dem
    )
    if not on_truth.cells:
        raise _apart(dem)
    ours, true = Rescaled(dem, on_dem), Rescaled(truth, on_truth)
    corners = np.array([0.0, on_dem.shape[1], 0]), np.array([0.0, 0, on_dem.shape[0]])
    if on_dem.shape == on_truth.shape and np.allclose(
        true.grid.locate(ours.grid, *corners), corners, 0, 1e-3
    ):
        return ours, true, "The two rasters were compared cell by cell."
    finer = np.sqrt(np.prod(middle_cell(ours.grid)) / np.prod(middle_cell(true.grid)))
    if finer > _MUCH_FINER:
        return (
            ours,
            Averaged(truth, ours.grid),
            "The truth was averaged over each of the DEM's cells.",
        )
    if finer < 1 / _MUCH_FINER:
        averaged = Averaged(dem, true.grid)
        return averaged, true, "The truth is the coarser, so the DEM was averaged over its cells."
    from dem_sr.restore.resampled import Resampled

    return (
        ours,
        Resampled(truth, ours.grid),
        "The truth was resampled to the DEM's cells by cubic convolution.",
    )


def _at_points(dem: Surface, truth: Points, gain: float, border: int) -> _Findings:
    from dem_sr.restore.placement import placed

    points = placed(truth, replace(dem.grid, crs=dem.grid.crs and horizontal(dem.grid.crs)), None)
    for doubt in points.reading.doubts:
        notes.warning("%s: %s", points.reading.source, doubt)
    cols, rows = dem.grid.in_cells(points.x, points.y)
    top, left, bottom, right = dem.grid.window.grown(-border)
    inside = (cols >= left) & (cols <= right) & (rows >= top) & (rows <= bottom)
    if outside := np.count_nonzero(~inside):
        notes.warning("left out %s check point(s) off the DEM", f"{outside:,}")
    cols, rows, z = cols[inside], rows[inside], points.z[inside] * gain
    errors, agreement = bilinear(dem, cols, rows) - z, Agreement(len(z))
    if np.isnan(errors).all():
        raise _apart(dem)
    agreement.add(errors, bilinear(slope_surface(dem), cols, rows))
    known, (width, height) = np.flatnonzero(np.isfinite(errors)), dem.cell
    agreement.neighbours.add_points(cols[known] * width, rows[known] * height, errors[known])
    some = known[:: len(known) // _MOST_DOTS + 1]
    offset = find_offset(dem, cols[some], rows[some], z[some])
    taken = "".join(f" {axis}: {column}." for axis, column in points.reading.taken.items())
    how = f"The DEM was read at each check point by bilinear interpolation.{taken}"
    dots = np.array([cols[some], rows[some], errors[some]])
    return _Findings(agreement, {"missing": len(z) - len(known)}, offset, how, dem, dots=dots)


def _page(title: str, facts: dict[str, Any], found: _Findings, unit: str) -> Page:
    from dem_sr.report import charts, maps, variogram

    window: Window = (found.truth or found.dem).busiest(_PICTURE_SIDE)
    truth, dem = found.truth.read(window) if found.truth else None, found.dem.part(window)
    scene = maps.Scene({"DEM": dem.heights}, truth, dem.cell, unit)
    page = Page(
        title,
        facts["verdict"],
        sections={"Figures": [*tables(facts)], **maps.ground_sections(scene)},
    )
    cols, rows, errors = found.dots
    if truth is not None:
        rows, cols = np.nonzero(np.isfinite(dem.heights - truth))
        errors = (dem.heights - truth)[rows, cols]
    else:
        page.sections["Error maps"] = [maps.point_errors(cols, rows, {"DEM": errors}, unit)]
    all_errors = np.concatenate(
        [*found.agreement.heights.kept, [facts["minimum"], facts["maximum"]]]
    )
    page.sections["Spread of the errors"] = [charts.box_plots({"DEM": all_errors}, unit)]
    page.sections["Semivariogram"] = variogram.of_values(
        cols * dem.cell[0], rows * dem.cell[1], errors, "errors", unit
    )
    is_part = window != found.dem.grid.window
    shown = (
        f" The pictures show {window.shape[1]} x {window.shape[0]} cells near the middle." * is_part
    )
    page.sections["How it was made"] = [f"{found.how} No vertical datum was converted.{shown}"]
    return page
