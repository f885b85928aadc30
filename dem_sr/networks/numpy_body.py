"""The convolutions of gisr-fast and gisr-points, as they are run without torch."""

from collections.abc import Callable

import numpy as np

from dem_sr.errors import DemError
from dem_sr.networks import symmetry, winograd
from dem_sr.networks.weights import Weights


def checked_layers(
    weights: Weights, shapes: Callable[[int, int], dict[str, tuple[int, ...]]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For `winograd.residual_layers`. `shapes` gives the network's arrays by width and depth."""
    found = {name: array.shape for name, array in weights.tensors.items()}
    depth, filters = found.get("layer_bias", (0, 0))
    width = symmetry.TURNS * filters
    if found != shapes(width, depth) or width % winograd.LANES:
        raise DemError(f"the weights do not fit the network {weights.facts.network}")
    return [(winograd.kernels(weight), bias) for weight, bias in symmetry.layers(weights.tensors)]
