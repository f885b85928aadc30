"""Semivariograms."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from dem_sr.errors import DemError
from dem_sr.geo.job import staged
from dem_sr.interpolators import quadtree
from dem_sr.interpolators.kriging.local import POWER
from dem_sr.interpolators.kriging.scattered import Kriged
from dem_sr.interpolators.kriging.semivariogram import semivariogram
from dem_sr.report.charts import curves
from dem_sr.report.page import Part


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise DemError(f"cannot draw in {path.name}. End the name in .png, .svg or .pdf.")


def of_values(x: np.ndarray, y: np.ndarray, values: np.ndarray, name: str, unit: str) -> list[Part]:
    if len(values) < 10:
        return []
    tree = quadtree.build(*(column.astype(float) for column in (x, y, values)))
    series = {name: semivariogram(tree, float(np.hypot(np.ptp(x), np.ptp(y))) / 3)}
    caption = f"Half the mean squared difference between {name}, by how far apart they are."
    return [curves(series, "distance", f"semivariance ({unit} squared)", caption)]


def draw_variogram(path: Path, fitted: Kriged) -> None:
    """The fitted model over the points' own semivariogram."""
    lags, measured = semivariogram(fitted.tree, 5 * fitted.model.spacing)
    smooth = np.linspace(0, lags.max(initial=fitted.model.spacing), 200)
    model, label = fitted.semivariance(smooth), "model"
    if fitted.model.kind == POWER and fitted.model.drift > 1 and len(lags):
        # The local planes carry a term in the lag squared, which the kriging weights ignore.
        tilt = (measured - fitted.semivariance(lags)) @ lags**2 / (lags**4).sum()
        model, label = model + tilt * smooth**2, "model, with the ground's mean slope"
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(lags, measured, "o", color="0.25", label="points")
    axes.plot(smooth, model, label=label)
    axes.set(xlabel="distance", ylabel="semivariance", xlim=0, ylim=0)
    axes.set_title(textwrap.fill(fitted.summary, 80), fontsize=9)
    axes.legend(frameon=False)
    with staged(path) as draft:
        figure.savefig(draft, dpi=130)
