"""TfaSR (Zhang et al. 2022): residual blocks, then deformable convolutions."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from dem_sr.networks.layers import Conv3
from dem_sr.networks.residual import ResidualNetwork, height_range

_TAPS = 9


class Deformable(nn.Conv2d):
    """A 3 x 3 convolution whose taps are moved and weighted by the features under it.

    It equals torchvision's `deform_conv2d`, which trains several times slower on a processor.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3)
        self.steering = Conv3(inputs, 3 * _TAPS)
        for parameter in self.steering.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        count, _, rows, cols = features.shape
        steering, device = self.steering(features).float(), features.device
        taps = torch.arange(_TAPS, device=device)[:, None, None]
        down = (
            steering[:, 0 : 2 * _TAPS : 2] + taps // 3 + torch.arange(rows, device=device)[:, None]
        )
        across = steering[:, 1 : 2 * _TAPS : 2] + taps % 3 + torch.arange(cols, device=device)
        places = torch.stack([(2 * across - 1) / cols - 1, (2 * down - 1) / rows - 1], -1)
        moved = functional.grid_sample(
            features.contiguous(), places.flatten(2, 3), align_corners=False
        )
        weighted = moved * steering[:, None, 2 * _TAPS :].sigmoid().flatten(3)
        sums = self.weight.flatten(1) @ weighted.flatten(1, 2)
        return sums.view(count, -1, rows, cols) + cast(Tensor, self.bias)[:, None, None]


class TfaSr(ResidualNetwork):
    inputs = ("coarse", "scale")

    def __init__(self, width: int = 64, blocks: int = 16) -> None:
        super().__init__(width, blocks, nn.Identity(), nn.ReLU)
        self.tail = nn.Sequential(
            Deformable(width, width),
            nn.ReLU(),
            Deformable(width, width),
            nn.ReLU(),
            Deformable(width, 1),
            nn.Conv2d(1, 1, 1),
        )

    def forward(self, coarse: Tensor, scale: int) -> Tensor:
        middle, half = height_range(coarse)
        enlarged = functional.interpolate((coarse - middle) / half, scale_factor=scale)
        return middle + half * self.tail(self.trunk(enlarged))
