"""Running a network that was trained on lone tiles: tiles overlap, and are blended."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import torch

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators.bicubic import RADIUS, keys
from dem_sr.interpolators.kriging.margin import read_extended
from dem_sr.interpolators.kriging.tiles import tile_kriging
from dem_sr.networks.registry import restore
from dem_sr.networks.weights import Weights
from dem_sr.restore.devices import choose_device
from dem_sr.sampling.tiles import Recipe

_BATCH = 8


class TiledUpscaler:
    def __init__(self, name: str, weights: Weights, device: str) -> None:
        self.name, self.facts, self.scales = name, weights.facts, weights.facts.scales
        self.device = choose_device(device, is_worth_a_gpu=True)
        self.network = restore(weights).to(self.device)
        self.lock = threading.Lock()  # torch uses every core itself

    def bind(self, source: Surface, scale: int) -> Callable[[Window], np.ndarray]:
        return partial(self._blended, source, scale)

    def _blended(self, source: Surface, scale: int, window: Window) -> np.ndarray:
        cells = Recipe(self.facts.tile).cells(scale)
        overlap = max(cells // 4, 2)
        tops, lefts = (_starts(side, cells, overlap) for side in source.grid.shape)
        tops = [top for top in tops if window.top - cells < top < window.bottom]
        lefts = [left for left in lefts if window.left - cells < left < window.right]
        corners = (Window.square(top, left, cells) for top, left in product(tops, lefts))
        places = [place for place in corners if np.isfinite(source.read(place)).any()]

        ramp = np.minimum((np.arange(cells * scale) + 0.5) / (overlap * scale), 1) ** 2
        blend = np.outer(ramp * ramp[::-1], ramp * ramp[::-1])
        whole = window.finer(scale)
        total, weight = np.zeros(whole.shape), np.full(whole.shape, 1e-300)
        for start in range(0, len(places), _BATCH):
            batch = places[start : start + _BATCH]
            coarse = np.stack([read_extended(source, place, cells)[0] for place in batch])
            for place, fine in zip(batch, self._restored(coarse, scale), strict=True):
                shared = place.finer(scale) & whole
                own = shared.within(place.finer(scale))
                total[shared.within(whole)] += (blend * fine)[own]
                weight[shared.within(whole)] += blend[own]
        return (total / weight).astype(np.float32)

    def _restored(self, coarse: np.ndarray, scale: int) -> np.ndarray:
        level = coarse.mean((1, 2), keepdims=True)  # keeps the datum out of the rounding
        with self.lock, torch.inference_mode():
            krige = tile_kriging(self.facts.kriging, coarse.shape[1], scale, self.facts.phase)
            arrays = {"coarse": coarse - level, "kriged": krige(coarse - level)}
            batch = {key: torch.from_numpy(a[:, None]).to(self.device) for key, a in arrays.items()}
            fine = self.network.on(batch)[:, 0].cpu().numpy().astype(float)
        return level + (_from_lattice(fine, scale) if self.facts.phase == "lattice" else fine)


def _starts(side: int, cells: int, overlap: int) -> list[int]:
    """Tiles are laid from the raster's corner, so that blocks agree on them."""
    last = max(side - cells, 0)
    return [*range(0, last, cells - overlap), last]


def _from_lattice(fine: np.ndarray, scale: int) -> np.ndarray:
    """Move tiles whose coarse heights sit on each cell's first fine cell to the true phase."""
    rim, side = scale // 2 + RADIUS, fine.shape[1]
    padded = np.pad(fine, ((0, 0), (rim, rim), (rim, rim)), "reflect", reflect_type="odd")
    move = keys(np.arange(side)[:, None] + rim - (scale - 1) / 2 - np.arange(side + 2 * rim))
    return move @ padded @ move.T
