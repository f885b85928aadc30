"""Running gisr-points on an image, in NumPy."""

import numpy as np

from dem_sr.geo.raster_file import Location
from dem_sr.networks import winograd
from dem_sr.networks.numpy_body import checked_layers
from dem_sr.networks.points_terms import STRIDE, Terms, reach, shapes
from dem_sr.networks.weights import load_for
from dem_sr.terrain.windows import dilate

_TRUSTED_BLOCKS = 5  # farther than this from every point, the correction fades out
_VIEWS = ((False, 0, 0), (True, 2, 2), (False, 2, 2), (True, 0, 0))
"""Whether the image is mirrored, and by how many rows and columns its blocks are shifted."""
_CELLS_FOR_ALL_VIEWS = 2**22


def affordable_views(cells: int) -> int:
    """The mean of several views is a little more accurate, and costs a small job little."""
    return min(max(_CELLS_FOR_ALL_VIEWS // max(cells, 1), 1), len(_VIEWS))


class Corrector:
    def __init__(self, source: Location) -> None:
        weights = load_for(source, "gisr-points")
        self.layers = checked_layers(weights, shapes)
        self.name, self.reach = weights.label(source), reach(len(self.layers)) + STRIDE
        self.terms = Terms(weights.tensors, np, lambda array: array.astype(np.float32))

    def __call__(self, images: dict[str, np.ndarray], views: int = 1) -> np.ndarray:
        """What to add to the prior, from `point_images` whose sides are multiples of STRIDE."""
        prior = images["prior"]
        levelled = (prior - prior[len(prior) // 2, prior.shape[1] // 2]).astype(np.float32)
        stack = levelled, images["mask"], images["misfit"], images["openness"]
        total = self._seen(stack, *_VIEWS[0])
        for view in _VIEWS[1:views]:
            total += self._seen(stack, *view)
        return total / views if views > 1 else total

    def _seen(
        self, stack: tuple[np.ndarray, ...], mirror: bool, down: int, across: int
    ) -> np.ndarray:
        rows, cols = stack[0].shape
        if down or across:
            rim = (down, -down % STRIDE), (across, -across % STRIDE)
            prior = np.pad(stack[0], rim, "reflect", reflect_type="odd")
            stack = (
                prior,
                np.pad(stack[1], rim),
                np.pad(stack[2], rim),
                np.pad(stack[3], rim, "edge"),
            )
        way = -1 if mirror else 1
        correction = self._corrected(*(image[None, ::way] for image in stack))
        return correction[0, ::way][down : down + rows, across : across + cols]

    def _corrected(
        self, prior: np.ndarray, mask: np.ndarray, misfit: np.ndarray, openness: np.ndarray
    ) -> np.ndarray:
        features, roughness = self.terms.encode(prior, mask, misfit, openness)
        hidden = winograd.residual_layers(
            np.ascontiguousarray(features[0]), self.layers, winograd.HARDSWISH
        )
        trust = dilate(_by_block(mask[0]) > 0, _TRUSTED_BLOCKS)[None, :, :, None].astype(np.float32)
        return self.terms.decode(hidden[None], roughness * self.terms.blurred(trust), openness)

    def crowding(self, mask: np.ndarray) -> np.ndarray:
        """How many points a block has around each block."""
        return self.terms.blurred(_by_block(mask)[None])[0]


def _by_block(image: np.ndarray) -> np.ndarray:
    rows = np.add.reduce([image[row::STRIDE] for row in range(STRIDE)])
    return np.add.reduce([rows[:, col::STRIDE] for col in range(STRIDE)])
