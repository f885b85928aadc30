"""Experiments that upscale coarsened rasters."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.assess.agreement import raster_figures
from dem_sr.assess.trials import coarsened, timed
from dem_sr.geo.dem import Dem
from dem_sr.report import maps
from dem_sr.report.page import Part, Table
from dem_sr.restore.upscale import upscale
from dem_sr.studies import runs
from dem_sr.studies.lab import Lab, Result, fingerprint
from dem_sr.studies.plan import Entrant, Experiment
from dem_sr.terrain.flow import drainage_agreement

_FIGURES = {
    "mae": "MAE",
    "rmse": "RMSE",
    "slope_mae": "slope MAE",
    "slope_rmse": "slope RMSE",
    "ssim": "SSIM",
}
_BORDER, _PICTURE = 8, np.s_[:320, :320]


def run(experiment: Experiment, lab: Lab) -> list[Part]:
    places = lab.places(lab.regions(experiment.is_transfer))
    ground = fingerprint(list(places.values()))

    def scored(entrant: Entrant, weights: Path | None) -> Result:
        key = "upscaling", entrant.method, runs.label(weights), entrant.scale, ground
        return lab.kept(key, partial(_score, entrant, weights, list(places.values())))

    rows: list[dict[str, Any]] = []
    by_place, surfaces = [], {}
    paths = {name: lab.weights(entrant) for name, entrant in experiment.rows.items()}
    for name, entrant in experiment.rows.items():
        result = scored(entrant, paths[name])
        cubic = scored(Entrant("bicubic", scale=entrant.scale), None)
        rows.append(
            {
                "method": name,
                "of bicubic": float(np.exp(np.log(result["rmse"] / cubic["rmse"]).mean())),
                **{title: float(result[figure].mean()) for figure, title in _FIGURES.items()},
                "drainage": float(np.ma.masked_invalid(result["drainage"]).mean() or np.nan),
                "cells/s": int(result["cells"].sum() / result["seconds"].sum()),
                **runs.size_and_steps(paths[name]),
            }
        )
        by_place.append({"method": name, **dict(zip(places, result["rmse"].tolist(), strict=True))})
        surfaces[name] = result["surface"]
    caption = (
        f"Means over {len(places)} place(s), from cell means. 'of bicubic' is the geometric mean "
        "of the RMSE over bicubic's, and 'drainage' the agreement of drainage lines, from 0 to 1."
    )
    parts: list[Part] = [Table(rows, caption)]
    if "ground" in experiment.show:
        first = next(iter(places.values()))
        ranked = [row["method"] for row in sorted(rows, key=lambda row: row["of bicubic"])]
        common = tuple(map(slice, np.min([surface.shape for surface in surfaces.values()], 0)))
        scene = maps.Scene(
            {name: surfaces[name][common] for name in ranked},
            first.heights[common],
            first.cell,
            first.z_unit or "m",
        )
        parts += [
            Table(by_place, "RMSE at each place."),
            maps.slider(scene, "bicubic" if "bicubic" in surfaces else None),
            maps.error_maps(scene),
        ]
    return parts + (runs.loss_curves(paths) if "losses" in experiment.show else [])


def _score(entrant: Entrant, weights: Path | None, places: list[Dem]) -> Result:
    options = {"method": entrant.method, "weights": weights, "scale": entrant.scale}
    rows: list[dict[str, float]] = []
    shown: Result = {}
    for place in places:
        coarse, truth = coarsened(place, entrant.scale)
        if not rows:  # so that loading is not in the time
            timed(upscale, coarse.part(coarse.busiest(16)), options)
        fine, seconds = timed(upscale, coarse, options)
        shown = shown or {"surface": fine.heights[_PICTURE]}
        figures = raster_figures(fine, truth, _BORDER)
        drainage = drainage_agreement(fine.heights, truth.heights)
        rows.append(
            {name: figures[name] for name in _FIGURES}
            | {"drainage": drainage, "seconds": seconds, "cells": fine.heights.size}
        )
    return shown | {name: np.array([row[name] for row in rows]) for name in rows[0]}
