"""Running gisr-fast on a raster: in NumPy on a processor, through torch on a GPU."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators.kriging.margin import read_extended
from dem_sr.networks import winograd
from dem_sr.networks.fast_terms import EARLY_LAYERS, RADIUS, Encoded, Terms, shapes
from dem_sr.networks.numpy_body import checked_layers
from dem_sr.networks.weights import Weights
from dem_sr.restore import devices

_CELLS_WORTH_A_GPU = 2_000_000  # a smaller job ends before torch has started
_STRIP_CELLS = 2**12  # so that a strip's features stay in the cache


class FastUpscaler:
    def __init__(self, name: str, weights: Weights, device: str) -> None:
        self.name, self.weights, self.device = name, weights, device
        self.scales = weights.facts.scales
        self.layers = checked_layers(weights, shapes)

    def bind(self, source: Surface, scale: int) -> Callable[[Window], np.ndarray]:
        job = _Job(self, source, scale)
        device = devices.choose_device(self.device, source.grid.window.cells >= _CELLS_WORTH_A_GPU)
        return partial(job.restore, job.in_numpy if device == "cpu" else job.in_torch(device))


class _Job:
    """The network, at one scale, with the context of one raster."""

    def __init__(self, upscaler: FastUpscaler, source: Surface, scale: int) -> None:
        self.weights, self.layers = upscaler.weights, upscaler.layers
        self.source, self.scale = source, scale
        self.terms = Terms(self.weights.tensors, scale, np, lambda array: array.astype(np.float32))
        self.step = np.array([source.step], np.float32)
        total, weight = np.zeros((1, self.terms.head.shape[0])), np.zeros((1, 1))
        for window in source.sample:
            hidden, strips = self._early(*self._read(window))
            sums = self.terms.pool(hidden[None], np.concatenate([s.telling for s in strips], -2))
            total, weight = total + sums[0], weight + sums[1]
        self.context = self.terms.context(total, weight).astype(np.float32)

    def restore(self, run: Callable[..., np.ndarray], window: Window) -> np.ndarray:
        # Cut at the raster's edge, where the layers pad with zeros as they did in training.
        wider = window.grown(len(self.layers)) & self.source.grid.window
        return run(*self._read(wider))[window.finer(self.scale).within(wider.finer(self.scale))]

    def in_numpy(self, surround: np.ndarray, valid: np.ndarray) -> np.ndarray:
        hidden, strips = self._early(surround, valid)
        hidden += self.context
        hidden = winograd.residual_layers(hidden, self.layers[EARLY_LAYERS:])
        ends = np.cumsum([strip.heights.shape[-2] for strip in strips])
        parts = zip(np.split(hidden[None], ends[:-1], axis=1), strips, strict=True)
        return np.concatenate([self.terms.decode(*part)[0] for part in parts])

    def in_torch(self, device: str) -> Callable[..., np.ndarray]:
        import torch

        from dem_sr.networks.registry import restore

        network = restore(self.weights).to(device)
        network.freeze(self.scale)
        step, context = (torch.from_numpy(a).to(device) for a in (self.step, self.context))

        def run(*images: np.ndarray) -> np.ndarray:
            exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
            with devices.TORCH_LOCK, torch.inference_mode(), exact:
                inputs = (torch.from_numpy(image[None, None]).to(device) for image in images)
                return network(*inputs, step, self.scale, context)[0, 0].cpu().numpy()

        return run

    def _read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        heights, measured = read_extended(self.source, window.grown(RADIUS), RADIUS)
        return np.nan_to_num(heights), measured.astype(np.float32)

    def _early(self, surround: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, list[Encoded]]:
        rows, cols = (side - 2 * RADIUS for side in surround.shape)
        hidden = np.empty((rows, cols, len(self.terms.head)), np.float32)
        strips, height = [], max(_STRIP_CELLS // cols, 1)
        for top in range(0, rows, height):
            lines = slice(top, top + height + 2 * RADIUS)
            strip = self.terms.encode(surround[None, lines], valid[None, lines], self.step)
            hidden[top : top + height] = self.terms.embed(strip)[0]
            strips.append(replace(strip, features=None))
        return winograd.residual_layers(hidden, self.layers[:EARLY_LAYERS]), strips
