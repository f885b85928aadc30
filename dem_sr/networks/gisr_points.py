"""gisr-points: a kriged surface, plus the valleys and ridges that kriging rounds off."""

import torch
from torch import Tensor
from torch.nn.functional import hardswish

from dem_sr.networks.layers import Network, convolve
from dem_sr.networks.points_terms import Terms, shapes
from dem_sr.networks.winograd import LANES


class GisrPoints(Network):
    """Untrained, it returns the kriged surface. `points_terms` has the arithmetic."""

    inputs = ("prior", "mask", "misfit", "openness")
    task = "points"

    def __init__(self, width: int = 48, depth: int = 10) -> None:
        super().__init__()
        if width < LANES or width % LANES or depth < 1:
            raise ValueError(f"the width is a multiple of {LANES}, and the depth at least 1")
        self.learn(shapes(width, depth))

    def forward(self, prior: Tensor, mask: Tensor, misfit: Tensor, openness: Tensor) -> Tensor:
        exact = torch.autocast(prior.device.type, enabled=False)  # bf16 would round the heights
        with exact:
            terms = Terms(dict(self.named_parameters()), torch, prior.new_tensor)
            hidden, roughness = terms.encode(prior[:, 0], mask[:, 0], misfit[:, 0], openness[:, 0])
        hidden = hidden.permute(0, 3, 1, 2)
        for weight, bias in terms.layers:
            hidden = hidden + convolve(hardswish(hidden), weight, bias)
        with exact:
            return (
                prior + terms.decode(hidden.permute(0, 2, 3, 1), roughness, openness[:, 0])[:, None]
            )
