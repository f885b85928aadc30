"""SRResNet (Ledig et al. 2017): residual blocks on the coarse tile, then pixel shuffles."""

from torch import Tensor, nn

from dem_sr.networks.layers import Conv3
from dem_sr.networks.residual import ResidualNetwork, height_range

_SHUFFLES = {2: [2], 3: [3], 4: [2, 2], 6: [2, 3], 8: [2, 2, 2]}


class SrResNet(ResidualNetwork):
    inputs = ("coarse",)

    def __init__(self, width: int = 64, blocks: int = 16, scale: int = 4) -> None:
        super().__init__(width, blocks, nn.PReLU(), nn.PReLU)
        if scale not in _SHUFFLES:
            raise ValueError(f"the scale is one of {list(_SHUFFLES)}")
        self.only_scale, self.up = scale, nn.Sequential()
        for factor in _SHUFFLES[scale]:
            self.up.extend([Conv3(width, factor**2 * width), nn.PixelShuffle(factor), nn.PReLU()])
        self.tail = nn.Conv2d(width, 1, 9, padding=4)

    def forward(self, coarse: Tensor) -> Tensor:
        middle, half = height_range(coarse)
        return middle + half * self.tail(self.up(self.trunk((coarse - middle) / half)))
