"""Which method restores a hidden part of the user's own data best."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np

from dem_sr.assess import trials
from dem_sr.assess.agreement import raster_figures
from dem_sr.assess.sources import Either, given, name_of, open_either
from dem_sr.assess.trials import Entrants, Trial
from dem_sr.errors import DemError
from dem_sr.geo.dem import Surface
from dem_sr.geo.job import job as as_job
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location
from dem_sr.geo.units import assumed_unit, note_assumed_unit
from dem_sr.metrics.errors import Tally
from dem_sr.metrics.significance import Significance, compare_by_block
from dem_sr.networks.weights import load_weights
from dem_sr.report.page import Page, Table, check_report
from dem_sr.restore.methods import GRIDDERS, UPSCALERS, find
from dem_sr.restore.placement import placed
from dem_sr.restore.survey import Survey

_NETWORKS = ("gisr-fast", "gisr-points")
_NOT_BY_DEFAULT = {
    "upscale": (),
    "grid": ("auto", "cedgan"),
    "fill": ("auto", "cedgan", "svr", "mlp"),
}
_BUDGETS = {"svr": {"folds": 3, "samples": 600}, "mlp": {"epochs": 60, "samples": 2500}}
"""These two would take minutes at their defaults."""
_SIDES = {"upscale": 1200, "fill": 500}
_PICTURE_SIDE, _MOST_BLOCKS = 480, 64


@as_job
def compare(
    source: Either,
    *,
    methods: Sequence[str] | None = None,
    weights: Sequence[Location] | Location = (),
    job: Literal["upscale", "fill", "grid"] | None = None,
    scale: int = 4,
    seed: int = 0,
    report: Location | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """The facts that `dem-sr compare --json` prints. `methods` is ranked, the best first.

    Args:
        methods: By default, all that apply.
        weights: Your own networks, to be ranked beside them.
        job: For a raster, "upscale" (the default) or "fill". Points are gridded.
        scale: The factor of the upscaling test.
        report: An HTML file to write.
        reading: How a file is read, as for `upscale` or `grid`.
    """
    files = [weights] if isinstance(weights, str | os.PathLike) else list(weights)
    check_report(report)
    if scale < 2 or seed < 0:
        raise DemError("--scale is a whole number from 2, and --seed from 0")
    with open_either(source, reading) as data:
        is_points = isinstance(data, Points)
        job = job or ("grid" if is_points else "upscale")
        if job not in (("grid",) if is_points else ("upscale", "fill")):
            raise DemError("--job is upscale or fill for a raster, and grid for points")
        entrants = _entrants(job, methods, files)
        trial = _trial(data, job, entrants, scale, np.random.default_rng(seed))
    is_shared = np.isfinite(list(trial.errors.values())).all(0)
    if not trial.errors or not is_shared.any():
        raise DemError(
            "no hidden height was restored by every method. Choose fewer with --methods."
        )
    errors = {name: values[is_shared] for name, values in trial.errors.items()}
    errors = dict(sorted(errors.items(), key=lambda item: np.square(item[1]).mean()))
    ranking = [_row(name, values, trial, job) for name, values in errors.items()]
    found = compare_by_block(errors, _blocks(trial.cols[is_shared], trial.rows[is_shared]))
    networks = {name for name in errors if name in _NETWORKS or "weights" in entrants[name]}
    crs = data.crs if isinstance(data, Points) else data.grid.crs
    note_assumed_unit(name_of(source, "the data"), data.z_unit, crs)
    unit = assumed_unit(data.z_unit, crs) or "m"
    facts = {
        "job": job,
        "z_unit": data.z_unit,
        "hidden": int(is_shared.sum()),
        "methods": ranking,
        "significance": found and asdict(found),
        "method": trial.how,
        "verdict": _verdict(ranking, found, networks, unit),
        "command": _command(job, source, entrants[ranking[0]["method"]], scale, given(reading)),
    }
    if report:
        _page(name_of(source, "the data"), facts, trial, found, unit).write(report)
    return facts


def _entrants(job: str, methods: Sequence[str] | None, files: list[Location]) -> Entrants:
    registry = UPSCALERS if job == "upscale" else GRIDDERS
    entrants: dict[str, dict[str, Any]] = {}
    for name in methods or [name for name in registry if name not in _NOT_BY_DEFAULT[job]]:
        find(registry, name)
        entrants[name] = {"method": name}
        if name in _BUDGETS:
            entrants[name]["parameters"] = _BUDGETS[name]
    for path in files:
        network = load_weights(path).facts.network
        name = f"{network} ({Path(path).name})"
        name += f" {len(entrants) + 1}" * (name in entrants)
        entrants[name] = {"weights": path} | ({} if job == "upscale" else {"method": network})
    return entrants


def _trial(
    data: Surface | Points, job: str, entrants: Entrants, scale: int, rng: np.random.Generator
) -> Trial:
    if isinstance(data, Points):
        survey = Survey(placed(data, None, None))
        survey.refuse_if_faulty()
        survey.note_doubts()
        return trials.gridding(survey, entrants, rng)
    part = data.part(data.busiest(_SIDES[job]))
    trial = (
        trials.upscaling(part, entrants, scale)
        if job == "upscale"
        else trials.filling(part, entrants, rng)
    )
    if part.grid.shape != data.grid.shape:
        trial.how += (
            f" {part.grid.shape[1]} x {part.grid.shape[0]} cells near the middle were used."
        )
    return trial


def _row(name: str, errors: np.ndarray, trial: Trial, job: str) -> dict[str, Any]:
    figures = Tally.of(errors).figures()
    row = {"method": name, **{key: figures[key] for key in ("rmse", "mae", "bias", "nmad", "p95")}}
    if trial.truth and job == "upscale":
        figures = raster_figures(trial.surfaces[name], trial.truth)
        row |= {key: figures[key] for key in ("slope_rmse", "ssim")}
    return row | {"seconds": round(trial.seconds[name], 3)}


def _blocks(cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Compact groups with equal numbers of places: strips, each cut across."""
    across = int(np.clip(np.sqrt(len(cols) / 10), 2, np.sqrt(_MOST_BLOCKS)))
    blocks = np.empty(len(cols), int)
    for strip, members in enumerate(np.array_split(np.argsort(cols, kind="stable"), across)):
        ordered = members[np.argsort(rows[members], kind="stable")]
        blocks[ordered] = strip * across + np.arange(len(ordered)) * across // max(len(ordered), 1)
    return blocks


def _verdict(
    ranking: list[dict[str, Any]], found: Significance | None, networks: set[str], unit: str
) -> str:
    (best, error), *rest = ((row["method"], row["rmse"]) for row in ranking)
    if not rest:
        return f"{best} has an RMSE of {error:.3g} {unit} here."
    second, second_error = rest[0]
    lead = f"{100 * (1 - error / second_error) if second_error else 0:.2g}% below that of {second}"
    is_real = found is not None and found.differ(best, second)
    proof = "a real difference" if is_real else "which may be chance"
    beaten = [(name, rmse) for name, rmse in rest if name in networks and best not in networks]
    loss = "".join(
        f"; the network {name} loses here, at {rmse:.3g} {unit}" for name, rmse in beaten[:1]
    )
    return (
        f"{best} is the most accurate, with an RMSE of {error:.3g} {unit}: {lead}, {proof}{loss}."
    )


def _command(job: str, source: Either, options: Any, scale: int, reading: dict[str, Any]) -> str:
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else "INPUT"
    path = f"./{path}" if path.startswith("-") else path
    flags = {name: value for name, value in options.items() if name != "parameters"} | reading
    flags |= {"scale": scale} if job == "upscale" and scale != 4 else {}
    words = ["dem-sr", job, path, f"{Path(path).stem}-{job}.tif"]
    for name, value in flags.items():
        flag, text = f"--{name.replace('_', '-')}", str(value)
        words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join(words)


def _page(
    name: str, facts: dict[str, Any], trial: Trial, found: Significance | None, unit: str
) -> Page:
    from dem_sr.report import charts, maps, variogram

    names = [row["method"] for row in facts["methods"]]
    errors, best = {name: trial.errors[name] for name in names}, trial.surfaces[names[0]]
    window = best.busiest(_PICTURE_SIDE)
    surfaces = {name: trial.surfaces[name].read(window) for name in names}
    scene = maps.Scene(surfaces, trial.truth.read(window) if trial.truth else None, best.cell, unit)
    before = next((n for n in ("bicubic", "tin", *names[::-1]) if n in names[1:]), None)
    caption = f"Errors at {facts['hidden']:,} hidden heights, in {unit}. Click a heading to sort."
    page = Page(f"Methods compared on {name}", facts["verdict"])
    page.sections = {
        "Ranking": [Table(facts["methods"], caption)],
        **maps.ground_sections(scene, before),
    }
    if trial.truth is None:
        page.sections["Error maps"] = [maps.point_errors(trial.cols, trial.rows, errors, unit)]
    measure = "the logarithm of each block's RMSE, where 0.01 is about 1%"
    places = trial.cols * best.cell[0], trial.rows * best.cell[1]
    page.sections |= {
        "Spread of the errors": [charts.box_plots(errors, unit)],
        "Which differences are real": charts.significance_parts(found, measure),
        "Semivariogram": variogram.of_values(*places, trial.z, "hidden heights", unit),
        "How it was made": [trial.how],
    }
    return page
