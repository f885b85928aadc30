"""What GISR and the networks that it is compared with share: tile scaling and SRResNet's trunk."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from dem_sr.networks.layers import Conv3, Network

_RANGE_SLACK = 10  # the GISR paper's, in the unit of the heights


def height_range(coarse: Tensor) -> tuple[Tensor, Tensor]:
    """The middle and half-width of the papers' scaling of each tile to -1..1."""
    low, high = coarse.amin((2, 3), keepdim=True), coarse.amax((2, 3), keepdim=True)
    half = (high - low + _RANGE_SLACK) / 2
    return low + half, half


class _Block(nn.Sequential):
    def __init__(self, width: int, activation: nn.Module) -> None:
        super().__init__(
            Conv3(width, width),
            nn.BatchNorm2d(width),
            activation,
            Conv3(width, width),
            nn.BatchNorm2d(width),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class ResidualNetwork(Network):
    """A 9 x 9 head, residual blocks, and a skip over all of them."""

    def __init__(
        self, width: int, blocks: int, first: nn.Module, activation: Callable[[], nn.Module]
    ) -> None:
        super().__init__()
        self.head = nn.Sequential(nn.Conv2d(1, width, 9, padding=4), first)
        self.body = nn.Sequential(*(_Block(width, activation()) for _ in range(blocks)))
        self.merge = nn.Sequential(Conv3(width, width), nn.BatchNorm2d(width))

    def trunk(self, scaled: Tensor) -> Tensor:
        head = self.head(scaled).contiguous(memory_format=torch.channels_last)
        return head + self.merge(self.body(head))
