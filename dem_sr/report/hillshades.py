"""Hillshades side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from dem_sr.terrain.horn import hillshade, horn_gradient

type Panel = tuple[Mapping[str, np.ndarray], tuple[float, float]]
"""Surfaces of the same ground by title, the truth last, and a cell's width and height."""


DARKEST = 0.1


def _edged(heights: np.ndarray) -> np.ndarray:
    return np.pad(heights, 1, "reflect", reflect_type="odd")


def exaggeration(heights: np.ndarray, cell: tuple[float, float]) -> float:
    """What heights are multiplied by for shading, or a plain would be one grey."""
    steepness = np.hypot(*horn_gradient(_edged(heights), *cell))
    return max(0.3 / float(np.nanmean(steepness)), 1) if (steepness > 0).any() else 1


def shaded(heights: np.ndarray, cell: tuple[float, float]) -> np.ndarray:
    return hillshade(_edged(heights), *cell)


def draw_hillshades(path: Path, rows: Sequence[Panel], unit: str | None = None) -> None:
    """One row for each place. It ends with the error of the surface before the truth."""
    count = len(rows[0][0]) + 1
    inches = 2.4 if len(rows) > 1 else 3.2
    width, height = inches * count + 0.8, inches * len(rows) + 0.3
    # Fixed margins, because solving a layout would take longer than a small run's validation.
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(0.1 / width, 0.1 / height, 1 - 0.8 / width, 1 - 0.3 / height, 0.03, 0.15)
    for axes, (surfaces, cell) in zip(
        figure.subplots(len(rows), count, squeeze=False), rows, strict=True
    ):
        *_, output, truth = surfaces.values()
        stretch = exaggeration(truth, cell)
        aspect = cell[1] / cell[0]
        for panel, (title, heights) in zip(axes, surfaces.items(), strict=False):
            coarser = len(truth) / len(heights)
            shade = shaded(heights * stretch, (cell[0] * coarser, cell[1] * coarser))
            if np.isnan(shade).mean() > 0.9:  # scattered cells have no slope, so show their heights
                panel.imshow(heights, "viridis", aspect=aspect, interpolation="nearest")
            else:
                panel.imshow(
                    shade, "gray", vmin=DARKEST, vmax=1, aspect=aspect, interpolation="nearest"
                )
            panel.set_title(title, fontsize=10, y=1)
        limit = float(np.nanquantile(np.abs(output - truth), 0.995)) or 1
        errors = axes[-1].imshow(output - truth, "RdBu_r", vmin=-limit, vmax=limit, aspect=aspect)
        axes[-1].set_title(f"error ({unit})" if unit else "error", fontsize=10, y=1)
        figure.colorbar(errors, axes[-1].inset_axes((1.04, 0.1, 0.04, 0.8)))
        for panel in axes:
            panel.set_axis_off()
    figure.savefig(path, dpi=110)
