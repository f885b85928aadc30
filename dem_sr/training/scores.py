"""Errors of restored tiles, in the unit of the heights and in degrees."""

import torch
from torch import Tensor, nn
from torchmetrics import MeanAbsoluteError, MeanMetric, MeanSquaredError
from torchmetrics.functional.image import structural_similarity_index_measure

from dem_sr.terrain.horn import slope_degrees
from dem_sr.training.batches import Batch
from dem_sr.training.losses import root_mean_square


class Errors(nn.Module):
    """One method's MAE and RMSE of height and of Horn slope, and its SSIM."""

    def __init__(self) -> None:
        super().__init__()
        self.mae, self.rmse = MeanAbsoluteError(), MeanSquaredError(squared=False)
        self.slope_mae, self.slope_rmse = MeanAbsoluteError(), MeanSquaredError(squared=False)
        self.ssim = MeanMetric()

    def update(self, output: Tensor, truth: Tensor, cell: Tensor) -> None:
        width, height = cell.T[:, :, None, None, None]
        slopes = [slope_degrees(tile, width, height, xp=torch) for tile in (output, truth)]
        for (ours, true), metrics in (
            ((output, truth), (self.mae, self.rmse)),
            (slopes, (self.slope_mae, self.slope_rmse)),
        ):
            known = true.isfinite()
            for metric in metrics:
                metric.update(ours[known], true[known])
        whole = truth.isfinite().flatten(1).all(1)
        if whole.any():
            self.ssim.update(_ssim(output[whole], truth[whole]))


def _ssim(output: Tensor, truth: Tensor) -> Tensor:
    """Of each tile, with both mapped to 0..255 by the truth's range."""
    low, high = truth.amin((2, 3), keepdim=True), truth.amax((2, 3), keepdim=True)
    ours, true = ((tile - low) * 255 / (high - low + 1e-9) for tile in (output, truth))
    index = structural_similarity_index_measure(ours, true, data_range=255.0, reduction="none")
    return torch.as_tensor(index)


class Scores(nn.Module):
    """The network's errors beside the baselines', on the same tiles.

    `baselines` gives each classical method's entry in a batch.
    """

    def __init__(self, baselines: dict[str, str]) -> None:
        super().__init__()
        self.baselines = baselines
        self.methods = {name: Errors() for name in ("network", *baselines)}
        self.log_ratios = {name: MeanMetric() for name in baselines}
        self.on_device = nn.ModuleList([*self.methods.values(), *self.log_ratios.values()])

    def update(self, output: Tensor, batch: Batch) -> None:
        truth, answers = batch["truth"], {name: batch[key] for name, key in self.baselines.items()}
        answers["network"] = output
        by_tile = {}
        with torch.autocast(output.device.type, enabled=False):
            for name, answer in answers.items():
                self.methods[name].update(answer, truth, batch["cell"])
                error = torch.where(truth.isfinite(), answer - truth, 0)
                by_tile[name] = root_mean_square(error, (1, 2, 3)).log()
        for name, mean in self.log_ratios.items():
            mean.update(by_tile["network"] - by_tile[name])

    def take(self) -> dict[str, Tensor]:
        """The figures since the last call. Ratios are geometric means over tiles, of RMSE."""
        figures = {}
        for name, mean in self.log_ratios.items():
            figures[f"ratio_to_{name}"] = mean.compute().exp()
            mean.reset()
        for method, errors in self.methods.items():
            for name in ("mae", "rmse", "slope_mae", "slope_rmse", "ssim"):
                metric = getattr(errors, name)
                figures[name if method == "network" else f"{method}_{name}"] = metric.compute()
                metric.reset()
        return figures
