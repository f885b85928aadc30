"""Experiments that grid points thinned from rasters, and score the cells that were left out."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, cast

import numpy as np

from dem_sr.assess.trials import timed
from dem_sr.errors import DemError
from dem_sr.geo.dem import Dem
from dem_sr.geo.points import Points
from dem_sr.metrics.errors import Tally
from dem_sr.metrics.significance import compare_by_block, compare_groups
from dem_sr.report import charts, maps
from dem_sr.report.page import Part, Table
from dem_sr.restore.grid import grid
from dem_sr.sampling.regions import open_regions
from dem_sr.sampling.sample import sample
from dem_sr.studies.lab import Lab, Result, fingerprint
from dem_sr.studies.plan import Experiment
from dem_sr.terrain.classes import CLASSES, classify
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
class _Run:
    row: str
    place: str
    pattern: str
    variant: str
    heights: np.ndarray
    errors: np.ndarray
    """At the hidden cells."""

    @property
    def rmse(self) -> float:
        return Tally.of(self.errors).rmse


def run(experiment: Experiment, lab: Lab) -> list[Part]:
    regions = open_regions(
        lab.test_data or lab.data, 16
    )  # nothing is trained, so any ground will do
    places = (
        _one_of_each_class(lab.places(regions, len(regions)))
        if experiment.by_class
        else lab.places(regions)
    )
    runs, refusals = [], set()
    for (place, truth), pattern in product(places.items(), experiment.patterns):
        size: dict[str, Any] = (
            {"count": int(experiment.points)}
            if experiment.points > 1
            else {"share": experiment.points}
        )
        points = cast(Points, sample(truth, pattern=pattern, **size))
        ground, hidden = fingerprint([truth]), np.isfinite(truth.heights)
        hidden[
            tuple(axis.astype(int) for axis in truth.grid.in_cells(points.x, points.y)[::-1])
        ] = False
        for (row, entrant), values in product(
            experiment.rows.items(), product(*experiment.vary.values())
        ):
            parameters = lab.budget.parameters.get(str(entrant.method), {}) | entrant.parameters
            parameters |= dict(zip(experiment.vary, values, strict=True))
            options = {
                "method": entrant.method,
                "parameters": parameters,
                "weights": lab.weights(entrant),
            }
            key = "gridding", options, pattern, size, ground
            try:
                heights = lab.kept(key, partial(_gridded, points, truth, options))["heights"]
            except DemError as error:
                refusals.add(f"{row} was not always run: {error}")
                continue
            variant = ", ".join(map(str, values))
            runs.append(
                _Run(row, place, pattern, variant, heights, (heights - truth.heights)[hidden])
            )
    if not runs:
        raise DemError(min(refusals))
    parts = _by_class(runs, places) if experiment.by_class else _over_places(runs)
    if "sinks" in experiment.show:
        parts += [_sinks(runs, places)]
    if "ground" in experiment.show:
        parts += _pictures(runs, places)
    return [*parts, *sorted(refusals)]


def _gridded(points: Points, truth: Dem, options: dict[str, Any]) -> Result:
    return {"heights": timed(grid, points, options, like=truth.grid)[0].heights}


def _one_of_each_class(places: dict[str, Dem]) -> dict[str, Dem]:
    classes = {classify(dem)["class"]: name for name, dem in places.items()}
    return {
        f"{kind} ({classes[kind]})": places[classes[kind]] for kind in CLASSES if kind in classes
    }


def _grouped(runs: list[_Run], field: str) -> dict[str, list[_Run]]:
    groups = defaultdict(list)
    for each in runs:
        groups[getattr(each, field)].append(each)
    return groups


def _mean_rmse(runs: list[_Run], field: str, caption: str) -> Table:
    return Table(
        [
            {"method": row}
            | {
                name: float(np.mean([r.rmse for r in group]))
                for name, group in _grouped(own, field).items()
            }
            for row, own in _grouped(runs, "row").items()
        ],
        caption,
    )


def _on_equal_terms(runs: list[_Run]) -> list[_Run]:
    """Only the cases that every row ran."""
    cases = [
        {(r.place, r.pattern, r.variant) for r in own} for own in _grouped(runs, "row").values()
    ]
    shared = set.intersection(*cases)
    return [r for r in runs if (r.place, r.pattern, r.variant) in shared]


def _by_class(runs: list[_Run], places: dict[str, Dem]) -> list[Part]:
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


def _over_places(runs: list[_Run]) -> list[Part]:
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


def _sinks(runs: list[_Run], places: dict[str, Dem]) -> Table:
    rows = []
    for row, own in _grouped(runs, "row").items():
        filled = [(r, *sink_depths(r.heights, _Z_LIMIT)) for r in own]
        before, after = (
            float(
                np.mean(
                    [
                        Tally.of(r.heights + share * depths - places[r.place].heights).rmse
                        for r, depths, _ in filled
                    ]
                )
            )
            for share in (0, 1)
        )
        rows.append(
            {
                "method": row,
                "sinks filled": float(np.mean([count for *_, count in filled])),
                "RMSE before": before,
                "RMSE after": after,
            }
        )
    true = float(np.mean([sink_depths(dem.heights, _Z_LIMIT)[1] for dem in places.values()]))
    caption = f"Means over all cases and cells, filling sinks up to {_Z_LIMIT} deep."
    return Table([*rows, {"method": "truth", "sinks filled": true}], caption)


def _pictures(runs: list[_Run], places: dict[str, Dem]) -> list[Part]:
    case, truth = runs[0], places[runs[0].place]
    shown = sorted(
        (
            r
            for r in runs
            if (r.place, r.pattern, r.variant) == (case.place, case.pattern, case.variant)
        ),
        key=lambda r: r.rmse,
    )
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
        f"The pictures are of {case.place}, with the {case.pattern} distribution.",
        charts.box_plots({r.row: r.errors for r in shown}, scene.unit),
        *(part for parts in maps.ground_sections(scene).values() for part in parts),
        Table(profiles, "RMSE along each profile."),
    ]
