"""The loss terms."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import avg_pool2d, interpolate

from dem_sr.errors import DemError
from dem_sr.terrain.horn import horn_gradient

VGG_ON_THE_HUB = "timm/vgg16.tv_in1k"
"""torchvision's ImageNet weights, under the same names."""

_CLEAR_WIN = 0.97
_TFASR_CELL = 30
_EVEN_BLOCK, _EVEN_BLOCKS, _EVEN_FLOOR = 4, 7, 0.1


def root_mean_square(values: Tensor, dim: tuple[int, ...] | None = None) -> Tensor:
    return (values.square().mean(dim) + 1e-12).sqrt()


def rmse_ratios(error: Tensor, baseline_error: Tensor) -> Tensor:
    """Each tile's RMSE over the baseline's, so that plains count as much as mountains."""
    return root_mean_square(error, (1, 2, 3)) / root_mean_square(baseline_error, (1, 2, 3))


def evening(baseline_error: Tensor) -> Tensor:
    """Factors that make errors about as large everywhere in a tile.

    Otherwise a few wide gaps and cliffs give most of the gradient, and it is mostly noise.
    """
    squares = avg_pool2d(baseline_error.square(), _EVEN_BLOCK)
    local = avg_pool2d(squares, _EVEN_BLOCKS, 1, _EVEN_BLOCKS // 2, count_include_pad=False)
    shares = local / (local.mean((2, 3), keepdim=True) + 1e-30)
    return interpolate((shares + _EVEN_FLOOR).rsqrt(), baseline_error.shape[2:], mode="bilinear")


def regret(error: Tensor, baseline_error: Tensor) -> Tensor:
    """By how much tiles fail to beat the baseline. It makes a network hedge when it is unsure."""
    return (rmse_ratios(error, baseline_error) - _CLEAR_WIN).relu().mean()


def gradients(error: Tensor) -> Tensor:
    return torch.cat(horn_gradient(error, 1, 1), dim=1)


def squared_slope_error(output: Tensor, truth: Tensor) -> Tensor:
    """In degrees, of scaled heights on 30 m cells, as TfaSR has it."""
    rises = ((gradients(tile).square().sum(1) + 1e-12).sqrt() for tile in (output, truth))
    ours, true = ((rise / _TFASR_CELL).atan().rad2deg() for rise in rises)
    return (ours - true).square().mean()


class FeatureLoss(nn.Module):
    """The L1 distance between frozen VGG16 features of two tiles scaled to 0..1."""

    def __init__(self, source: str) -> None:
        from torchvision.models.vgg import cfgs, make_layers

        super().__init__()
        self.features = make_layers(cfgs["D"]).requires_grad_(False)
        path = Path(source) if Path(source).suffix in (".safetensors", ".pth", ".pt") else None
        try:
            path = path or _download(source)
            is_safetensors = path.suffix == ".safetensors"
            saved = load_file(path) if is_safetensors else torch.load(path, weights_only=True)
            self.load_state_dict({name: saved[name] for name in self.state_dict()})
        except Exception as error:  # the hub, torch and safetensors each have their own kinds
            raise DemError(
                f"cannot load VGG16 from {source} ({type(error).__name__}). Give "
                "--model.vgg_weights FILE, or train without it: --model.feature_weight 0."
            ) from error

    def forward(self, output: Tensor, truth: Tensor) -> Tensor:
        ours, true = (self.features(tile.expand(-1, 3, -1, -1)) for tile in (output, truth))
        return (ours - true).abs().mean()


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, "model.safetensors"))


def frozen_verdict(judge: nn.Module, *inputs: Tensor) -> Tensor:
    """With gradients for the inputs, and none for the discriminator's weights."""
    frozen = {name: parameter.detach() for name, parameter in judge.named_parameters()}
    return functional_call(judge, frozen, inputs).float()


def adversarial_losses(judge: nn.Module, output: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The network's loss and the discriminator's. Neither has a gradient for the other's weights.

    So their sum trains both in one backward pass, which needs nothing special of DDP.
    """
    fooled = frozen_verdict(judge, output)
    real, fake = judge(truth).float(), judge(output.detach()).float()
    return root_mean_square(1 - fooled), (1 - real).square().mean() + fake.square().mean()
