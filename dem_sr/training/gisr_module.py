"""The LightningModule for any network that is trained by one sum of losses."""

from typing import Any, Literal

import torch
from torch import Tensor

from dem_sr.errors import DemError
from dem_sr.networks.discriminator import discriminator
from dem_sr.networks.residual import height_range
from dem_sr.training import losses
from dem_sr.training.batches import Batch
from dem_sr.training.ground_data import GroundDataModule
from dem_sr.training.network_module import NetworkModule, OptimizerName, Schedule

_RATIOS = ("relative", "local")


class GisrModule(NetworkModule):
    """A network, with GISR's losses and scores. A loss term of weight 0 costs nothing.

    Args:
        network: Such as "gisr", "gisr-fast", "gisr-points", "srcnn", "srresnet" or "tfasr".
        network_args: The network's own arguments, such as its width.
        height_loss: "scaled" is the paper's RMSE, in each tile's range, and "squared" its square.
            "relative" is each tile's RMSE over bicubic's, or over kriging's for points. "local"
            is the same, with each part of a tile scaled by that baseline's error there.
        height_weight: The paper's alpha.
        slope_weight: Of each tile's RMSE of Horn's gradient, over the same baseline's. With
            "squared" it is TfaSR's: the mean squared error of the scaled tile's slope.
        regret_weight: Of how far each tile's RMSE fails to beat kriging's.
        feature_weight: Of the distance between VGG16 features.
        adversarial_weight: The paper's beta.
        vgg_weights: A Hugging Face repository, or a local .safetensors or .pth file.
        optimizer: The discriminator uses the same kind.
        lr: The network's learning rate.
        discriminator_lr: The discriminator's.
        discriminator_width: The channels of its first layer.
        weight_decay: Decoupled from the gradient, as in AdamW.
        schedule: "decay" warms up, holds, and falls to zero at the end of the run.
    """

    def __init__(
        self,
        network: str = "gisr",
        network_args: dict[str, Any] | None = None,
        height_loss: Literal["scaled", "squared", "relative", "local"] = "scaled",
        height_weight: float = 1.0,
        slope_weight: float = 0.0,
        regret_weight: float = 0.0,
        feature_weight: float = 1.0,
        adversarial_weight: float = 0.01,
        vgg_weights: str = losses.VGG_ON_THE_HUB,
        optimizer: OptimizerName = "adam",
        lr: float = 2e-4,
        discriminator_lr: float = 2e-4,
        discriminator_width: int = 64,
        weight_decay: float = 0.0,
        schedule: Schedule = "constant",
    ) -> None:
        super().__init__(network, network_args, optimizer, lr, weight_decay, schedule)
        self.discriminator = discriminator(discriminator_width) if adversarial_weight else None
        self.feature_loss: losses.FeatureLoss | None = None
        self.weights = {
            "height": height_weight,
            "slope": slope_weight,
            "regret": regret_weight,
            "feature": feature_weight,
            "adversarial": adversarial_weight,
            "discriminator": 1.0,
        }
        self.height_loss, self.vgg_weights = height_loss, vgg_weights
        self.discriminator_lr = discriminator_lr

    def check(self, stage: str, data: GroundDataModule) -> None:
        super().check(stage, data)
        if stage != "fit":
            return
        if not any(weight for name, weight in self.weights.items() if name != "discriminator"):
            raise DemError("every loss weight is 0. Give --model.height_weight 1.")
        is_scaled = self.height_loss not in _RATIOS or self.discriminator or self.weights["feature"]
        if is_scaled and data.task == "points":
            raise DemError(
                "points take --model.height_loss local or relative, "
                "and no feature or adversarial weight"
            )
        if self.weights["feature"] and not self.feature_loss:
            if min(map(data.recipe.fine_side, data.levels)) < 32:
                raise DemError("VGG features need a --data.tile of 32 or more")
            # Kept out of the module tree: it is frozen, and would add 59 MB to each checkpoint.
            self.__dict__["feature_loss"] = losses.FeatureLoss(self.vgg_weights)

    def on_train_start(self) -> None:
        if self.feature_loss:
            self.feature_loss.to(self.device).to(memory_format=torch.channels_last)

    def loss_terms(self, output: Tensor, batch: Batch) -> dict[str, Tensor]:
        known = batch["truth"].isfinite()
        kriged = batch["prior" if "prior" in batch else "kriged"]
        truth = torch.where(known, batch["truth"], kriged)
        error, kriging_error = (known * (tile - truth) for tile in (output, kriged))
        baseline = known * (batch["bicubic"] - truth) if "bicubic" in batch else kriging_error
        terms = {}
        if "coarse" in batch:
            middle, half = height_range(batch["coarse"])
            true = (truth - middle) / half
            ours = true + error / half
        if self.height_loss == "local":
            factors = losses.evening(baseline)
            error, baseline, kriging_error = (factors * e for e in (error, baseline, kriging_error))
        if self.height_loss in _RATIOS:
            terms["height"] = losses.rmse_ratios(error, baseline).mean()
        else:
            power = 2 if self.height_loss == "squared" else 1
            terms["height"] = losses.root_mean_square(error / half) ** power
        if self.weights["slope"] and self.height_loss == "squared":
            terms["slope"] = losses.squared_slope_error(ours, true)
        elif self.weights["slope"]:
            terms["slope"] = losses.rmse_ratios(*map(losses.gradients, (error, baseline))).mean()
        if self.weights["regret"]:
            terms["regret"] = losses.regret(error, kriging_error)
        if self.feature_loss:
            terms["feature"] = self.feature_loss(ours / 2 + 0.5, true / 2 + 0.5)
        if self.discriminator:
            pair = losses.adversarial_losses(self.discriminator, ours / 2 + 0.5, true / 2 + 0.5)
            terms["adversarial"], terms["discriminator"] = pair
        return terms

    def training_step(self, batch: Batch, _: int) -> Tensor:
        terms = self.loss_terms(self(batch), batch)
        self.log_losses(terms)
        return torch.stack([self.weights[name] * term for name, term in terms.items()]).sum()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimizer_of(self.parameter_groups)
