"""Experiments that grid points thinned from rasters, and score the cells that were left out."""

from functools import partial
from itertools import product
from typing import Any, cast

import numpy as np

from dem_sr.assess.trials import timed
from dem_sr.errors import DemError
from dem_sr.geo.dem import Dem
from dem_sr.geo.points import Points
from dem_sr.report.page import Part
from dem_sr.restore.grid import grid
from dem_sr.sampling.regions import open_regions
from dem_sr.sampling.sample import sample
from dem_sr.studies import gridding_report as report
from dem_sr.studies.gridding_report import Run
from dem_sr.studies.lab import Lab, Result, fingerprint
from dem_sr.studies.plan import Experiment
from dem_sr.terrain.classes import CLASSES, classify


def run(experiment: Experiment, lab: Lab) -> list[Part]:
    regions = open_regions(lab.test_data or lab.data, 16)  # nothing is trained, so any will do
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
        cols, rows = truth.grid.in_cells(points.x, points.y)
        hidden[rows.astype(int), cols.astype(int)] = False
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
                Run(row, place, pattern, variant, heights, (heights - truth.heights)[hidden])
            )
    if not runs:
        raise DemError(min(refusals))
    parts = report.by_class(runs, places) if experiment.by_class else report.over_places(runs)
    if "sinks" in experiment.show:
        parts += [report.sinks(runs, places)]
    if "ground" in experiment.show:
        parts += report.pictures(runs, places)
    return [*parts, *sorted(refusals)]


def _gridded(points: Points, truth: Dem, options: dict[str, Any]) -> Result:
    return {"heights": timed(grid, points, options, like=truth.grid)[0].heights}


def _one_of_each_class(places: dict[str, Dem]) -> dict[str, Dem]:
    classes = {classify(dem)["class"]: name for name, dem in places.items()}
    return {
        f"{kind} ({classes[kind]})": places[classes[kind]] for kind in CLASSES if kind in classes
    }
