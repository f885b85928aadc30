"""Charts of errors, and tables of significance."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from dem_sr.report.figures import sheet
from dem_sr.report.page import Part, Picture, Table

if TYPE_CHECKING:
    from dem_sr.metrics.significance import Significance


def box_plots(errors: Mapping[str, np.ndarray], unit: str) -> Picture:
    known = {name: e[np.isfinite(e)] for name, e in errors.items() if np.isfinite(e).any()}
    with sheet(2, size=(4.6, 0.9 + 0.35 * len(known))) as drawn:
        for axes, whiskers in zip(drawn.axes, ((0, 100), (5, 95)), strict=True):
            axes.boxplot(
                list(known.values()),
                whis=whiskers,
                showfliers=False,
                orientation="horizontal",
                tick_labels=list(known),
                widths=0.6,
            )
            axes.axvline(0, color="0.7", linewidth=0.8, zorder=0)
            axes.set(
                xlabel=f"error ({unit})",
                title="all errors" if whiskers[0] == 0 else "the middle 90%",
            )
            axes.invert_yaxis()
    return Picture(drawn.png, "Each box holds half the errors, and its line is their median.")


def curves(
    series: Mapping[str, tuple[np.ndarray, np.ndarray]], x: str, y: str, caption: str
) -> Picture:
    with sheet(size=(7.5, 3.4)) as drawn:
        (axes,) = drawn.axes
        for name, points in series.items():
            axes.plot(*points, ".-", label=name)
        axes.set(xlabel=x, ylabel=y)
        axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return Picture(drawn.png, caption)


def significance_parts(found: Significance | None, measure: str) -> list[Part]:
    if found is None:
        return ["There were too few samples to test whether the differences are real."]
    rows = [
        {
            "pair": f"{pair.first} less {pair.second}",
            "difference": pair.difference,
            "from": pair.interval[0],
            "to": pair.interval[1],
            "p": round(pair.p, 4) or "under 0.0001",
            "real": "yes" if found.differ(pair.first, pair.second) else "no",
        }
        for pair in found.pairs
    ]
    return [
        f"Levene's test gives W = {found.levene:.3g} (p = {found.levene_p:.2g}), and one-way ANOVA "
        f"F = {found.anova:.3g} (p = {found.anova_p:.2g}). Pairs were compared by {found.test}.",
        Table(rows, f"Differences in {measure}, with 95% intervals."),
    ]
