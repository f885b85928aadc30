"""CEDGAN (Zhu et al. 2019): an encoder and decoder that fills a tile from a few of its cells."""

from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from dem_sr.networks.layers import Network

_LEAK = 0.2
_PAPER_LOWEST, _PAPER_HIGHEST = -7, 6999
_SPREADS = 6  # tanh's range, in standard deviations of the samples about their plane


def _halving(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 4, stride=2, padding=1)


def _doubling(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1)


def _encoder(*widths: int) -> nn.Sequential:
    layers = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        layers.extend([_halving(inputs, outputs), nn.BatchNorm2d(outputs), nn.LeakyReLU(_LEAK)])
    return layers


def _plane(samples: Tensor, mask: Tensor) -> Tensor:
    """Each tile's least-squares plane through its samples."""
    axes = (torch.linspace(-1, 1, side, device=mask.device) for side in mask.shape[2:])
    down, across = torch.meshgrid(*axes, indexing="ij")

    def mean(values: Tensor) -> Tensor:
        return (values * mask).sum((2, 3), keepdim=True) / mask.sum((2, 3), keepdim=True).clip(1)

    level, down, across = mean(samples), down - mean(down), across - mean(across)
    across = across - down * mean(across * down) / (mean(down * down) + 1e-6)
    tilts = (
        axis * mean(axis * (samples - level)) / (mean(axis**2) + 1e-6) for axis in (down, across)
    )
    return level + sum(tilts)


class Cedgan(Network):
    """The generator. The defaults are the paper's.

    Args:
        scaling: "global" sends -7..6999 to -1..1. "tile" takes out the samples' plane, and
            divides by their spread about it, so that any relief, unit and datum will do.
        mask: Also show which cells are samples. Without it, a gap looks like a height.
    """

    inputs = ("samples", "mask")
    task = "points"

    def __init__(
        self, width: int = 64, scaling: Literal["global", "tile"] = "global", mask: bool = False
    ) -> None:
        super().__init__()
        if scaling not in ("global", "tile"):
            raise ValueError('scaling is "global" or "tile"')
        self.scaling, self.shows_mask = scaling, mask
        self.encoder = _encoder(1 + mask, width, 2 * width, 4 * width)
        self.decoder = nn.Sequential()
        for outputs in (2 * width, width):
            self.decoder.extend(
                [_doubling(2 * outputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()]
            )
        self.tail = _doubling(width, 1)
        if scaling == "tile":  # start from the plane, not from noise over all of tanh's range
            for parameter in self.tail.parameters():
                nn.init.zeros_(parameter)

    def frame(self, samples: Tensor, mask: Tensor) -> tuple[Tensor | float, Tensor | float]:
        """The heights that 0 stands for, and the rise that 1 does."""
        if self.scaling == "global":
            return (_PAPER_HIGHEST + _PAPER_LOWEST) / 2, (_PAPER_HIGHEST - _PAPER_LOWEST) / 2
        plane = _plane(samples, mask)
        squares = ((samples - plane) * mask).square().sum((2, 3), keepdim=True)
        return plane, _SPREADS * (squares / mask.sum((2, 3), keepdim=True).clip(1) + 1e-20).sqrt()

    def shown(self, samples: Tensor, mask: Tensor) -> Tensor:
        """What the first layer is given."""
        return self._shown(samples, mask, *self.frame(samples, mask))

    def _shown(
        self, samples: Tensor, mask: Tensor, zero: Tensor | float, unit: Tensor | float
    ) -> Tensor:
        scaled = (samples - zero) / unit * mask
        return torch.cat([scaled * _SPREADS, mask], 1) if self.shows_mask else scaled

    def forward(self, samples: Tensor, mask: Tensor) -> Tensor:
        zero, unit = self.frame(samples, mask)
        features = self.decoder(self.encoder(self._shown(samples, mask, zero, unit)))
        gain = 1 if self.scaling == "global" else 1 / _SPREADS
        return zero + unit * torch.tanh(gain * self.tail(features).float())


class ConditionalDiscriminator(nn.Module):
    """The logit that a tile is the real ground under its samples: one for a 32 x 32 tile."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.of_tile, self.of_samples = _halving(1, width // 2), _halving(1, width // 2)
        self.body = nn.Sequential(
            nn.LeakyReLU(_LEAK), _encoder(width, 2 * width, 4 * width), nn.Conv2d(4 * width, 1, 4)
        )

    def forward(self, tile: Tensor, samples: Tensor) -> Tensor:
        return self.body(torch.cat([self.of_tile(tile), self.of_samples(samples)], 1)).float()
