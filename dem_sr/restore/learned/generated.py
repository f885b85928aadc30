"""CEDGAN as a method: its tiles overlap over the survey, and are blended."""

import math
from dataclasses import dataclass

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.window import Window
from dem_sr.interpolators import stamps
from dem_sr.interpolators.interface import Cells, Fitted, Footprints
from dem_sr.interpolators.kriging.scattered import Kriging
from dem_sr.interpolators.quadtree import Tree
from dem_sr.interpolators.spacing import typical_spacing
from dem_sr.networks.weights import load_for
from dem_sr.restore.blending import blended
from dem_sr.restore.devices import TORCH_LOCK
from dem_sr.restore.learned.canvas import Canvas, resampled
from dem_sr.restore.learned.methods import OnCells

_FEWEST_SAMPLES = 8


@dataclass(frozen=True)
class Cedgan(OnCells):
    def __post_init__(self) -> None:
        if not self.weights:
            raise DemError("cedgan needs --weights. Train some with: dem-sr fit -c cedgan.yaml")

    def fit(self, tree: Tree) -> Fitted:
        return _Generated(tree, self.weights, self.cells)


class _Generated(Fitted):
    """Cells are sized so that a tile holds as many points as in training.

    The generator knows only samples at cell centres, in the pattern that it was trained on.
    Kriging moves the points' heights to those places.
    """

    block = 256

    def __init__(self, tree: Tree, source: str, output: Cells) -> None:
        from dem_sr.networks.registry import restore

        weights = load_for(source, "cedgan")
        self.name, self.facts, self.network = weights.label(source), weights.facts, restore(weights)
        self.tree, self.kriged = tree, Kriging().fit(tree)
        self.count, self.footprints = max(self.facts.scales), Footprints(iter(tree[:2] * 2))
        size = typical_spacing(tree) * math.sqrt(self.count) / self.facts.tile
        self.canvas = Canvas.over(tree, Cells(output.x, output.y, size, size), 1)

    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        side, whole = self.facts.tile, self.canvas.window
        window = self.canvas.under(xs, ys) & whole
        heights = self.kriged(xs, ys, wanted)
        if window.cells:
            generated = blended(window, whole.shape, side, 1, self._generated)
            cols, rows = self.canvas.locate(xs, ys, window)
            inside = np.ix_(
                np.abs(rows - (len(generated) - 1) / 2) <= len(generated) / 2,
                np.abs(cols - (generated.shape[1] - 1) / 2) <= generated.shape[1] / 2,
            )
            heights[inside] = resampled(generated, cols, rows)[inside]
        return heights

    def _generated(self, places: list[Window]) -> np.ndarray:
        import torch

        everywhere = np.ones(places[0].shape, bool)
        kriged = np.array([self.kriged(*self.canvas.axes(place), everywhere) for place in places])
        masks = np.array([self._mask(place) for place in places])
        inputs = (torch.tensor(a[:, None], dtype=torch.float32) for a in (kriged * masks, masks))
        with TORCH_LOCK, torch.inference_mode():
            generated = self.network(*inputs)[:, 0].numpy()
        return np.where(masks.sum((1, 2), keepdims=True) >= _FEWEST_SAMPLES, generated, kriged)

    def _mask(self, place: Window) -> np.ndarray:
        from dem_sr.sampling.layouts import paper_uniform

        if self.facts.layout == "uniform":
            places = [axis.astype(float) for axis in paper_uniform(self.facts.tile, self.count)]
        else:
            near = self.footprints.near(*self.canvas.axes(place.grown(1)))
            places = list(np.rint(self.canvas.locate(self.tree.x[near], self.tree.y[near], place)))
        return stamps.spread(*places, np.ones(len(places[0])), place.shape) > 0
