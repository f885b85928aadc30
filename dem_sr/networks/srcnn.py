"""SRCNN (Dong et al. 2016): three convolutions of the bicubic tile."""

from collections.abc import Iterable

from torch import Tensor, nn

from dem_sr.networks.layers import Network
from dem_sr.networks.residual import height_range


class Srcnn(Network):
    inputs = ("coarse", "bicubic")

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(1, width, 9, padding=4),
            nn.ReLU(),
            nn.Conv2d(width, width // 2, 5, padding=2),
            nn.ReLU(),
        )
        self.tail = nn.Conv2d(width // 2, 1, 5, padding=2)

    def rate_shares(self) -> list[tuple[Iterable[nn.Parameter], float]]:
        return [(self.body.parameters(), 1.0), (self.tail.parameters(), 0.1)]

    def forward(self, coarse: Tensor, bicubic: Tensor) -> Tensor:
        middle, half = height_range(coarse)
        return middle + half * self.tail(self.body((bicubic - middle) / half))
