"""GISR: a kriged tile plus the residual from an SRResNet-like network."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from dem_sr.networks.layers import Conv3
from dem_sr.networks.residual import ResidualNetwork, height_range


def _detail(kriged: Tensor, coarse: Tensor) -> Tensor:
    """The Laplacian, a coarse cell wide. It is zero on a plane, up to the tile's edge."""
    reach = -(-kriged.shape[-1] // coarse.shape[-1])
    down, across = kriged.diff(dim=2), kriged.diff(dim=3)
    bend = functional.pad(down.diff(dim=2), (0, 0, 1, 1)) + functional.pad(across.diff(), (1, 1))
    return bend * reach


class Gisr(ResidualNetwork):
    """The paper's layers. Untrained, it returns the kriged tile.

    Args:
        scaling: "range" scales each tile by its coarse heights' range, as the paper does.
            "detail" gives the layers the kriged tile's curvature over its own typical size. That
            learns far sooner, and does not depend on the unit of the heights.
        global_module: Without it, the kriged tile is not added to the output (RG-GISR).
    """

    inputs = ("coarse", "kriged")

    def __init__(
        self,
        width: int = 64,
        blocks: int = 16,
        scaling: Literal["range", "detail"] = "range",
        global_module: bool = True,
    ) -> None:
        super().__init__(width, blocks, nn.PReLU(), nn.PReLU)
        if scaling not in ("range", "detail") or (scaling == "detail" and not global_module):
            raise ValueError('scaling is "range", or "detail" with the global module')
        self.scaling, self.global_module = scaling, global_module
        self.up = nn.Sequential(Conv3(width, 4 * width), nn.BatchNorm2d(4 * width), nn.PReLU())
        self.tail = nn.Conv2d(width, 1, 9, stride=2, padding=4)
        for parameter in self.tail.parameters():
            nn.init.zeros_(parameter)
        if scaling == "detail":  # each block starts as the identity, which also learns sooner
            for block in self.body.children():
                nn.init.constant_(block.get_parameter("4.weight"), 0.1)

    def forward(self, coarse: Tensor, kriged: Tensor) -> Tensor:
        if self.scaling == "range":
            middle, unit = height_range(coarse)
            base = kriged if self.global_module else middle
            return base + unit * self.residual((kriged - middle) / unit)
        detail = _detail(kriged, coarse)
        unit = (detail.square().mean((2, 3), keepdim=True) + 1e-20).sqrt()
        return kriged + 8 * unit * self.residual(detail / unit, gain=1 / 64)

    def residual(self, scaled: Tensor, gain: float = 1) -> Tensor:
        return torch.tanh(gain * self._shuffle_and_tail(self.up(self.trunk(scaled))))

    def _shuffle_and_tail(self, features: Tensor) -> Tensor:
        """Exactly `tail(pixel_shuffle(features, 2))`, without the slow one-channel convolution.

        Before the shuffle the tail is a 5 x 5 kernel. Its 25 taps are taken as channels, by a
        matrix product, and then shifted into place.
        """
        kernel = functional.pixel_unshuffle(functional.pad(self.tail.weight, (0, 1, 0, 1)), 2)
        taps = functional.linear(features.permute(0, 2, 3, 1), kernel.reshape(-1, 25).T)
        shifts = torch.eye(25, device=features.device).view(1, 25, 5, 5)
        return functional.conv2d(
            taps.permute(0, 3, 1, 2), shifts, self.tail.bias, padding=2
        ).float()
