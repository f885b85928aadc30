"""gisr-fast: GISR's kriging prior and learned residual, with the network at the coarse size."""

import torch
from torch import Tensor

from dem_sr.networks.fast_terms import EARLY_LAYERS, Terms, shapes
from dem_sr.networks.layers import Network, convolve
from dem_sr.networks.winograd import LANES


class GisrFast(Network):
    """Untrained, it returns the kriging prior. `fast_terms` has the arithmetic."""

    inputs = ("surround", "valid", "step", "scale")

    def __init__(self, width: int = 40, depth: int = 8) -> None:
        super().__init__()
        if width < LANES or width % LANES or depth <= EARLY_LAYERS:
            raise ValueError(f"the width is a multiple of {LANES}, the depth over {EARLY_LAYERS}")
        self._frozen: dict[int, Terms] = {}
        self.learn(shapes(width, depth))

    def freeze(self, scale: int) -> None:
        with torch.no_grad():
            self._frozen[scale] = self._terms(scale)

    def _terms(self, scale: int) -> Terms:
        learned = dict(self.named_parameters())
        return Terms(learned, scale, torch, learned["stem"].new_tensor)

    def forward(
        self,
        surround: Tensor,
        valid: Tensor,
        step: Tensor,
        scale: int,
        context: Tensor | None = None,
    ) -> Tensor:
        """`context` is that of the whole raster, when `surround` is only a block of it."""
        exact = torch.autocast(surround.device.type, enabled=False)  # bf16 would round the heights
        with exact:
            terms = self._frozen.get(scale) or self._terms(scale)
            encoded = terms.encode(surround[:, 0], valid[:, 0], step)
            hidden = terms.embed(encoded).permute(0, 3, 1, 2)
        for index, (weight, bias) in enumerate(terms.layers):
            if index == EARLY_LAYERS:
                if context is None:
                    sums = terms.pool(hidden.permute(0, 2, 3, 1), encoded.telling)
                    context = terms.context(*sums)
                hidden = hidden + context[:, :, None, None]
            hidden = hidden + convolve(hidden.relu(), weight, bias)
        with exact:
            return terms.decode(hidden.permute(0, 2, 3, 1), encoded)[:, None]
