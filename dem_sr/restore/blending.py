"""One surface from a network's overlapping tiles."""

from collections.abc import Callable
from itertools import product

import numpy as np

from dem_sr.geo.window import Window

_BATCH = 8


def blended(
    window: Window,
    shape: tuple[int, int],
    side: int,
    scale: int,
    restore: Callable[[list[Window]], np.ndarray],
    is_needed: Callable[[Window], object] = lambda _: True,
) -> np.ndarray:
    """The heights over a window of a grid of `shape`, in cells `scale` times finer.

    `restore` gives those of a few tiles, each `side` of the grid's cells wide.
    """
    overlap = max(side // 4, 2)
    tops, lefts = (_starts(length, side, overlap) for length in shape)
    tops = [top for top in tops if window.top - side < top < window.bottom]
    lefts = [left for left in lefts if window.left - side < left < window.right]
    places = list(
        filter(is_needed, (Window.square(*corner, side) for corner in product(tops, lefts)))
    )

    ramp = np.minimum((np.arange(side * scale) + 0.5) / (overlap * scale), 1) ** 2
    blend = np.outer(ramp * ramp[::-1], ramp * ramp[::-1])
    whole = window.finer(scale)
    total, weight = np.zeros(whole.shape), np.full(whole.shape, 1e-300)
    for start in range(0, len(places), _BATCH):
        batch = places[start : start + _BATCH]
        for place, fine in zip(batch, restore(batch), strict=True):
            shared = place.finer(scale) & whole
            own = shared.within(place.finer(scale))
            total[shared.within(whole)] += (blend * fine)[own]
            weight[shared.within(whole)] += blend[own]
    return total / weight


def _starts(length: int, side: int, overlap: int) -> list[int]:
    """Tiles are laid from the grid's corner, so that blocks agree on them."""
    last = max(length - side, 0)
    return [*range(0, last, side - overlap), last]
