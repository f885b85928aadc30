"""The tables and pictures of a gridding experiment."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from dem_sr.geo.dem import Dem
from dem_sr.metrics.errors import Tally
from dem_sr.metrics.significance import compare_by_block, compare_groups
from dem_sr.report import charts, maps
from dem_sr.report.page import Part, Table
from dem_sr.terrain.classes import classify
from dem_sr.terrain.flow import sink_depths

_Z_LIMIT = 0.16  # the interpolator paper's, in metres
_STATISTICS = (
    "minimum",
    "maximum",
    "bias",
    "median",
    "variance",
    "standard_error",
    "average_deviation",
)


@dataclass(frozen=True)
class Run:
    row: str
    place: str
    pattern: str
    variant: str
    heights: np.ndarray
    errors: np.ndarray
    """At the hidden cells."""

    @property
    def case(self) -> tuple[str, str, str]:
        return self.place, self.pattern, self.variant

    @property
    def rmse(self) -> float:
        return Tally.of(self.errors).rmse


def _grouped(runs: list[Run], field: str) -> dict[str, list[Run]]:
    groups = defaultdict(list)
    for each in runs:
        groups[getattr(each, field)].append(each)
    return groups


def _mean_rmse(runs: list[Run], field: str, caption: str) -> Table:
    rows = []
    for row, own in _grouped(runs, "row").items():
        groups = _grouped(own, field).items()
        rows.append({"method": row} | {name: fmean(r.rmse for r in each) for name, each in groups})
    return Table(rows, caption)


def _on_equal_terms(runs: list[Run]) -> list[Run]:
    """Only the cases that every row ran."""
    shared = set.intersection(*({r.case for r in own} for own in _grouped(runs, "row").values()))
    return [r for r in runs if r.case in shared]


def by_class(runs: list[Run], places: dict[str, Dem]) -> list[Part]:
    equal = _on_equal_terms(runs)
    parts: list[Part] = [
        _mean_rmse(equal, "place", "Mean RMSE by terrain, over the layouts that every row ran."),
        _mean_rmse(runs, "variant", "Mean RMSE by layout."),
        _mean_rmse(equal, "pattern", "Mean RMSE by point distribution."),
        Table([{"place": name, **classify(dem)} for name, dem in places.items()], "The ground."),
    ]
    for place, own in _grouped(equal, "place").items():
        found = compare_groups(
            {row: [r.rmse for r in group] for row, group in _grouped(own, "row").items()}
        )
        parts += charts.significance_parts(found, f"RMSE on {place}")
    return parts


def over_places(runs: list[Run]) -> list[Part]:
    by_row = _grouped(_on_equal_terms(runs), "row")
    errors = {row: np.concatenate([r.errors for r in own]) for row, own in by_row.items()}
    logs = {row: np.mean(np.log([r.rmse + 1e-30 for r in own])) for row, own in by_row.items()}
    rows = []
    for row, values in errors.items():
        figures = Tally.of(values).figures()
        rows.append(
            {
                "method": row,
                "of the best": float(np.exp(logs[row] - min(logs.values()))),
                "rmse": figures["rmse"],
            }
            | {name: figures[name] for name in _STATISTICS}
        )
    cases = next(iter(by_row.values()))
    blocks = np.repeat(np.arange(len(cases)), [len(r.errors) for r in cases])
    return [
        Table(
            rows,
            "All hidden cells. 'of the best' is a geometric mean over places and distributions.",
        ),
        _mean_rmse(runs, "pattern", "Mean RMSE by point distribution."),
        *charts.significance_parts(
            compare_by_block(errors, blocks), "the logarithm of each case's RMSE"
        ),
    ]


def sinks(runs: list[Run], places: dict[str, Dem]) -> Table:
    rows = []
    for row, own in _grouped(runs, "row").items():
        figures = []
        for each in own:
            depths, count = sink_depths(each.heights, _Z_LIMIT)
            errors = each.heights - places[each.place].heights
            figures.append((count, Tally.of(errors).rmse, Tally.of(errors + depths).rmse))
        count, before, after = np.mean(figures, 0).tolist()
        rows.append(
            {"method": row, "sinks filled": count, "RMSE before": before, "RMSE after": after}
        )
    true = fmean(sink_depths(dem.heights, _Z_LIMIT)[1] for dem in places.values())
    caption = f"Means over all cases and cells, filling sinks up to {_Z_LIMIT} deep."
    return Table([*rows, {"method": "truth", "sinks filled": true}], caption)


def pictures(runs: list[Run], places: dict[str, Dem]) -> list[Part]:
    first, truth = runs[0], places[runs[0].place]
    shown = sorted((r for r in runs if r.case == first.case), key=lambda r: r.rmse)
    scene = maps.Scene(
        {r.row: r.heights for r in shown}, truth.heights, truth.cell, truth.z_unit or "m"
    )
    profiles = [
        {"method": r.row}
        | {
            name: Tally.of(line).rmse
            for name, (line, _) in maps.sections_of(r.heights - truth.heights, truth.cell).items()
        }
        for r in shown
    ]
    return [
        f"The pictures are of {first.place}, with the {first.pattern} distribution.",
        charts.box_plots({r.row: r.errors for r in shown}, scene.unit),
        *(part for parts in maps.ground_sections(scene).values() for part in parts),
        Table(profiles, "RMSE along each profile."),
    ]
