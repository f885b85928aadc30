"""Running a network that was trained on lone tiles: tiles overlap, and are blended."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators.bicubic import RADIUS, bicubic_filter, keys
from dem_sr.interpolators.filters import Phase, apply_filter
from dem_sr.interpolators.kriging.margin import extend, read_extended
from dem_sr.interpolators.kriging.tiles import tile_kriging
from dem_sr.networks.registry import restore
from dem_sr.networks.weights import Weights
from dem_sr.restore.blending import blended
from dem_sr.restore.devices import TORCH_LOCK, choose_device
from dem_sr.sampling.tiles import Recipe


class TiledUpscaler:
    def __init__(self, name: str, weights: Weights, device: str) -> None:
        self.name, self.facts, self.scales = name, weights.facts, weights.facts.scales
        self.device = choose_device(device, is_worth_a_gpu=True)
        self.network = restore(weights).to(self.device)

    def bind(self, source: Surface, scale: int) -> Callable[[Window], np.ndarray]:
        return partial(self._blended, source, scale)

    def _blended(self, source: Surface, scale: int, window: Window) -> np.ndarray:
        cells = Recipe(self.facts.tile).cells(scale)

        def restore_tiles(places: list[Window]) -> np.ndarray:
            coarse = np.stack([read_extended(source, place, cells)[0] for place in places])
            return self._restored(coarse, scale)

        def has_heights(place: Window) -> bool:
            return bool(np.isfinite(source.read(place)).any())

        fine = blended(window, source.grid.shape, cells, scale, restore_tiles, has_heights)
        return fine.astype(np.float32)

    def _restored(self, coarse: np.ndarray, scale: int) -> np.ndarray:
        level = coarse.mean((1, 2), keepdims=True)  # keeps the datum out of the rounding
        with TORCH_LOCK, torch.inference_mode():
            krige = tile_kriging(self.facts.kriging, coarse.shape[1], scale, self.facts.phase)
            arrays = {"coarse": coarse - level, "kriged": krige(coarse - level)}
            if "bicubic" in self.network.inputs:
                arrays["bicubic"] = _bicubic(coarse - level, scale, self.facts.phase)
            batch = {key: torch.from_numpy(a[:, None]).to(self.device) for key, a in arrays.items()}
            fine = self.network.on(batch | {"scale": scale})[:, 0].cpu().numpy().astype(float)
        return level + (_from_lattice(fine, scale) if self.facts.phase == "lattice" else fine)


def _bicubic(coarse: np.ndarray, scale: int, phase: Phase) -> np.ndarray:
    edged = (np.pad(tile, RADIUS, constant_values=np.nan) for tile in coarse)
    surround = np.stack([extend(tile, rings=RADIUS) for tile in edged])
    return apply_filter(bicubic_filter(scale, phase), surround)


def _from_lattice(fine: np.ndarray, scale: int) -> np.ndarray:
    """Move tiles whose coarse heights sit on each cell's first fine cell to the true phase."""
    rim, side = scale // 2 + RADIUS, fine.shape[1]
    padded = np.pad(fine, ((0, 0), (rim, rim), (rim, rim)), "reflect", reflect_type="odd")
    move = keys(np.arange(side)[:, None] + rim - (scale - 1) / 2 - np.arange(side + 2 * rim))
    return move @ padded @ move.T
