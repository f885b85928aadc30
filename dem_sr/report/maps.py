"""Pictures of several surfaces of the same ground."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.image import imsave

from dem_sr.metrics.errors import Tally
from dem_sr.report.figures import sheet
from dem_sr.report.hillshades import DARKEST, exaggeration, shaded
from dem_sr.report.page import Part, Picture, Slider
from dem_sr.terrain.lines import round_interval

_MOST_LINES, _CONTOUR_SIDE = 4, 160


@dataclass(frozen=True)
class Scene:
    """Surfaces by name, the best first. They share the cells of `truth`, if there is one."""

    surfaces: Mapping[str, np.ndarray]
    truth: np.ndarray | None
    cell: tuple[float, float]
    """In the unit of the heights."""
    unit: str

    @property
    def shown(self) -> dict[str, np.ndarray]:
        return {**self.surfaces, **({} if self.truth is None else {"truth": self.truth})}

    @property
    def reference(self) -> tuple[str, np.ndarray]:
        return next(iter(self.surfaces.items())) if self.truth is None else ("truth", self.truth)


def ground_sections(scene: Scene, before: str | None = None) -> dict[str, list[Part]]:
    """`before` names the surface that the slider starts with on its left."""
    if min(scene.reference[1].shape) < 3 or np.isnan(scene.reference[1]).all():
        return {}
    return {
        "Hillshades": [slider(scene, before)],
        "Error maps": [] if scene.truth is None else [error_maps(scene)],
        "Contours": [contour_overlays(scene)],
        "Profiles": [profiles(scene)],
    }


def slider(scene: Scene, before: str | None) -> Slider:
    stretch, pngs, shown = exaggeration(scene.reference[1], scene.cell), {}, scene.shown
    for name in dict.fromkeys([*filter(None, [before]), *shown]):
        shade, data = shaded(shown[name] * stretch, scene.cell), io.BytesIO()
        rows = np.linspace(
            0, len(shade) - 1, max(round(len(shade) * scene.cell[1] / scene.cell[0]), 1)
        )
        imsave(data, shade[rows.round().astype(int)], DARKEST, 1, "gray", "png")
        pngs[name] = data.getvalue()
    raised = f" Heights are stretched {stretch:.2g} times." if stretch > 1.05 else ""
    return Slider(pngs, f"Choose a surface for each side, and drag the slider.{raised}")


def _limit(errors: Mapping[str, np.ndarray]) -> float:
    """A colour scale that suits the better half of the methods."""
    sizes = [np.abs(values[np.isfinite(values)]) for values in errors.values()]
    return float(np.median([np.quantile(size, 0.99) for size in sizes if size.size] or 1)) or 1


def error_maps(scene: Scene) -> Picture:
    errors = {name: heights - scene.truth for name, heights in scene.surfaces.items()}
    limit, aspect = _limit(errors), scene.cell[1] / scene.cell[0]
    with sheet(len(errors), size=(3.3, 3.3) if len(errors) > 1 else (6, 5.5)) as drawn:
        for axes, (name, error) in zip(drawn.axes, errors.items(), strict=True):
            image = axes.imshow(error, "RdBu_r", vmin=-limit, vmax=limit, aspect=aspect)
            axes.set(title=name, xticks=[], yticks=[])
        drawn.figure.colorbar(
            image, ax=drawn.axes, shrink=0.8, aspect=30, label=f"error ({scene.unit})"
        )
    return Picture(drawn.png, "Red is too high and blue too low, on one colour scale.")


def point_errors(
    cols: np.ndarray, rows: np.ndarray, errors: Mapping[str, np.ndarray], unit: str
) -> Picture:
    limit, size = _limit(errors), float(np.clip(12_000 / len(cols), 2, 30))
    with sheet(len(errors), size=(3.3, 3.3) if len(errors) > 1 else (6, 5.5)) as drawn:
        for axes, (name, error) in zip(drawn.axes, errors.items(), strict=True):
            dots = axes.scatter(
                cols, -rows, size, error, cmap="RdBu_r", vmin=-limit, vmax=limit, linewidths=0
            )
            axes.set(title=name, xticks=[], yticks=[], aspect=1, facecolor="0.8")
        drawn.figure.colorbar(dots, ax=drawn.axes, shrink=0.8, aspect=30, label=f"error ({unit})")
    return Picture(
        drawn.png,
        "Errors at the test points. Red is too high and blue too low, on one colour scale.",
    )


def contour_overlays(scene: Scene) -> Picture:
    name, reference = scene.reference
    middle = tuple(
        slice(max((n - _CONTOUR_SIDE) // 2, 0), (n + _CONTOUR_SIDE) // 2) for n in reference.shape
    )
    middle = middle if np.isfinite(reference[middle]).any() else np.s_[:, :]
    low, high = np.nanmin(reference[middle]), np.nanmax(reference[middle])
    interval = round_interval(float(high - low), 14)
    levels = np.arange(np.floor(low / interval), high / interval + 2) * interval
    others = {n: heights for n, heights in scene.surfaces.items() if n != name} or scene.surfaces
    with sheet(len(others), size=(3.3, 3.4) if len(others) > 1 else (6, 6)) as drawn:
        for axes, (title, heights) in zip(drawn.axes, others.items(), strict=True):
            axes.contour(reference[middle], levels, colors="0.2", linewidths=0.6, linestyles="-")
            axes.contour(heights[middle], levels, colors="#d6452b", linewidths=0.7, linestyles="-")
            axes.set(title=title, xticks=[], yticks=[], aspect=scene.cell[1] / scene.cell[0])
            axes.invert_yaxis()
    return Picture(
        drawn.png,
        f"The middle, every {interval:g} {scene.unit}. Grey: {name}. Red: as titled.",
    )


def sections_of(
    heights: np.ndarray, cell: tuple[float, float]
) -> dict[str, tuple[np.ndarray, float]]:
    """Three lines of heights through the middle, each with the distance between its cells."""
    rows, cols = heights.shape
    return {
        "along the middle row": (heights[rows // 2], cell[0]),
        "down the middle column": (heights[:, cols // 2], cell[1]),
        "along the diagonal": (heights.diagonal((cols - rows) // 2), float(np.hypot(*cell))),
    }


def profiles(scene: Scene) -> Picture:
    chosen = dict(list(scene.surfaces.items())[:_MOST_LINES])
    true = None if scene.truth is None else sections_of(scene.truth, scene.cell)
    with sheet(3, across=1, size=(9, 2.1)) as drawn:
        for name, heights in chosen.items():
            for axes, (title, (line, step)) in zip(
                drawn.axes, sections_of(heights, scene.cell).items(), strict=True
            ):
                rmse = Tally.of(line - true[title][0]).rmse if true else np.nan
                score = f", RMSE {rmse:.3g}" if rmse >= 0 else ""
                axes.plot(np.arange(len(line)) * step, line, linewidth=0.9, label=name + score)
                axes.set(title=title, ylabel=f"height ({scene.unit})")
        for axes, (line, step) in zip(drawn.axes, (true or {}).values(), strict=False):
            axes.plot(np.arange(len(line)) * step, line, "k:", linewidth=1, label="truth")
        for axes in drawn.axes:
            axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
        drawn.axes[-1].set_xlabel(f"distance ({scene.unit})")
    return Picture(drawn.png, "Heights along three lines through the middle of the area.")
