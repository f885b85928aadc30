"""What the networks share."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from dem_sr.networks import winograd


class Network(nn.Module):
    """Takes the entries of a batch that `inputs` names, and returns heights in their own unit."""

    inputs: ClassVar[tuple[str, ...]]
    task: ClassVar[Literal["rasters", "points"]] = "rasters"
    only_scale: int | None = None

    def rate_shares(self) -> list[tuple[Iterable[nn.Parameter], float]]:
        """The parameters in groups, each with its share of the learning rate."""
        return [(self.parameters(), 1.0)]

    def learn(self, shapes: dict[str, tuple[int, ...]]) -> None:
        """Add (outputs, inputs) arrays of parameters. Biases and heads start at zero."""
        for name, shape in shapes.items():
            bound = 0 if name.endswith(("bias", "head")) else shape[1] ** -0.5
            self.register_parameter(name, nn.Parameter(bound * (2 * torch.rand(shape) - 1)))

    def freeze(self, scale: int) -> None:
        """Work out once whatever follows from the weights alone, which then must not change."""

    def on(self, batch: dict) -> Tensor:
        return self(*(batch[name] for name in self.inputs))


class Conv3(nn.Conv2d):
    """A same-size 3 x 3 convolution, by Winograd's method where that is the quickest."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        return convolve(image, self.weight, self.bias)


def convolve(image: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    outputs, inputs = weight.shape[:2]
    if (
        not torch.compiler.is_compiling()
        and image.is_cpu
        and image.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and inputs % winograd.LANES == outputs % winograd.LANES == 0
        and image[:, 0].numel() >= 16 * inputs  # or transforming the kernels costs the gain
    ):
        return _Winograd.apply(image, winograd.kernels(weight, torch), bias)
    return nn.functional.conv2d(image, weight, bias, padding=1)


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, image: Tensor, kernels: Tensor, bias: Tensor | None) -> Tensor:
        tiles = _tiled(image, rim=1)
        ctx.save_for_backward(tiles, kernels)
        result = _untiled(tiles @ kernels, image, rim=0)
        return result if bias is None else result.add_(bias[:, None, None])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        tiles, kernels = ctx.saved_tensors
        for_image, for_kernels, for_bias = ctx.needs_input_grad
        incoming = _tiled(gradient, rim=0)
        return (
            _untiled(incoming @ kernels.mT, gradient, rim=1) if for_image else None,
            tiles.mT @ incoming if for_kernels else None,
            incoming[winograd.TILE_SUM].sum(0) if for_bias else None,
        )


def _tiled(image: Tensor, rim: int) -> Tensor:
    return torch.from_numpy(winograd.to_tiles(image.detach().permute(0, 2, 3, 1).numpy(), rim))


def _untiled(tiles: Tensor, like: Tensor, rim: int) -> Tensor:
    count, _, rows, cols = like.shape
    image = torch.empty(count, tiles.shape[-1], rows, cols, memory_format=torch.channels_last)
    winograd.from_tiles(tiles.numpy(), image.permute(0, 2, 3, 1).numpy(), rim)
    return image
