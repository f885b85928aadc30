"""The LightningModule that trains any upscaling network."""

from __future__ import annotations

from typing import Any, Literal

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from dem_sr.errors import DemError
from dem_sr.networks import registry
from dem_sr.networks.discriminator import discriminator
from dem_sr.networks.gisr import height_range
from dem_sr.networks.weights import KEY, Facts, Weights
from dem_sr.training import losses
from dem_sr.training.batches import Batch
from dem_sr.training.schedule import rate_factor
from dem_sr.training.scores import Scores
from dem_sr.training.soap import Soap
from dem_sr.training.tile_data import TileDataModule


class GisrModule(LightningModule):
    """A network, with GISR's losses and scores. A loss term of weight 0 costs nothing.

    Args:
        network: "gisr" or "gisr-fast".
        network_args: The network's own arguments, such as its width.
        height_loss: "scaled" is the paper's RMSE, in each tile's range. "relative" is each
            tile's RMSE over bicubic's.
        height_weight: The paper's alpha.
        slope_weight: Of each tile's RMSE of Horn's gradient, over bicubic's.
        regret_weight: Of how far each tile's RMSE fails to beat kriging's.
        feature_weight: Of the distance between VGG16 features.
        adversarial_weight: The paper's beta.
        vgg_weights: A Hugging Face repository, or a local .safetensors or .pth file.
        optimizer: The discriminator uses the same kind.
        lr: The network's learning rate.
        discriminator_lr: The discriminator's.
        weight_decay: Decoupled from the gradient, as in AdamW.
        schedule: "decay" warms up, holds, and falls to zero at the end of the run.
    """

    def __init__(
        self,
        network: str = "gisr",
        network_args: dict[str, Any] | None = None,
        height_loss: Literal["scaled", "relative"] = "scaled",
        height_weight: float = 1.0,
        slope_weight: float = 0.0,
        regret_weight: float = 0.0,
        feature_weight: float = 1.0,
        adversarial_weight: float = 0.01,
        vgg_weights: str = losses.VGG_ON_THE_HUB,
        optimizer: Literal["adam", "soap"] = "adam",
        lr: float = 2e-4,
        discriminator_lr: float = 2e-4,
        weight_decay: float = 0.0,
        schedule: Literal["constant", "decay"] = "constant",
    ) -> None:
        super().__init__()
        self.network_name, self.network_args = network, network_args or {}
        self.network = registry.build(network, self.network_args)
        self.discriminator = discriminator() if adversarial_weight else None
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
        self.optimizer_name, self.rates = optimizer, (lr, discriminator_lr)
        self.weight_decay, self.schedule = weight_decay, schedule
        self.scores = Scores()
        self.val_scores: dict[str, float] = {}

    def start_from(self, weights: Weights) -> None:
        """Take the weights' network, whatever the config says of its size."""
        if weights.facts.network != self.network_name:
            raise DemError(
                f"the weights are for {weights.facts.network}, and the config is for "
                f"{self.network_name}. Use -c {weights.facts.network}.yaml."
            )
        self.network_args = weights.facts.arguments
        self.network = registry.restore(weights).train()

    def check(self, stage: str, data: TileDataModule) -> None:
        """Load what `stage` needs, so that a fault shows before a run starts."""
        if ("surround" in self.network.inputs) != data.recipe.context:
            wanted = str(not data.recipe.context).lower()
            raise DemError(f"{self.network_name} needs --data.context {wanted}")
        if stage != "fit":
            return
        if not any(weight for name, weight in self.weights.items() if name != "discriminator"):
            raise DemError("every loss weight is 0. Give --model.height_weight 1.")
        if self.weights["feature"] and not self.feature_loss:
            if min(map(data.recipe.fine_side, data.scales)) < 32:
                raise DemError("VGG features need a --data.tile of 32 or more")
            # Kept out of the module tree: it is frozen, and would add 59 MB to each checkpoint.
            self.__dict__["feature_loss"] = losses.FeatureLoss(self.vgg_weights)

    def setup(self, stage: str) -> None:
        self.check(stage, self._data)

    def on_train_start(self) -> None:
        if self.feature_loss:
            self.feature_loss.to(self.device).to(memory_format=torch.channels_last)

    def forward(self, batch: Batch) -> Tensor:
        return self.network.on(batch)

    def loss_terms(self, output: Tensor, batch: Batch) -> dict[str, Tensor]:
        known = batch["truth"].isfinite()
        truth = torch.where(known, batch["truth"], batch["kriged"])
        error, baseline = (known * (tile - truth) for tile in (output, batch["bicubic"]))
        middle, half = height_range(batch["coarse"])
        terms = {}
        if self.height_loss == "relative":
            terms["height"] = losses.rmse_ratios(error, baseline).mean()
        else:
            terms["height"] = losses.root_mean_square(error / half)
        if self.weights["slope"]:
            terms["slope"] = losses.rmse_ratios(*map(losses.gradients, (error, baseline))).mean()
        if self.weights["regret"]:
            terms["regret"] = losses.regret(error, known * (batch["kriged"] - truth))
        if self.feature_loss or self.discriminator:
            true = (truth - middle) / (2 * half) + 0.5
            ours = true + error / (2 * half)
            if self.feature_loss:
                terms["feature"] = self.feature_loss(ours, true)
            if self.discriminator:
                pair = losses.adversarial_losses(self.discriminator, ours, true)
                terms["adversarial"], terms["discriminator"] = pair
        return terms

    def training_step(self, batch: Batch, _: int) -> Tensor:
        terms = self.loss_terms(self(batch), batch)
        self.log_dict({f"train/{name}_loss": term for name, term in terms.items()})
        return torch.stack([self.weights[name] * term for name, term in terms.items()]).sum()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        parts = zip((self.network, self.discriminator), self.rates, strict=True)
        groups = [{"params": part.parameters(), "lr": rate} for part, rate in parts if part]
        if self.optimizer_name == "soap":
            return Soap(groups, self.rates[0], self.weight_decay)
        return torch.optim.AdamW(groups, weight_decay=self.weight_decay)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        factor = rate_factor(self.trainer) if self.schedule == "decay" else 1
        for group, rate in zip(optimizer.param_groups, self.rates, strict=False):
            group["lr"] = rate * factor
        self.log("train/lr", self.rates[0] * factor)

    def validation_step(self, batch: Batch, _: int) -> Tensor:
        output = self(batch)
        self.scores.update(output, batch)
        return output

    test_step = validation_step

    def predict_step(self, batch: Batch, _: int) -> Tensor:
        return self(batch)

    def on_validation_epoch_end(self) -> None:
        self.val_scores = {name: float(figure) for name, figure in self.scores.take().items()}
        for name, figure in self.val_scores.items():
            self.log(f"val/{name}", figure, prog_bar=name.startswith("ratio"))

    def on_test_epoch_end(self) -> None:
        self.log_dict({f"test/{name}": figure for name, figure in self.scores.take().items()})

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        data = self._data
        checkpoint[KEY] = Facts(
            self.network_name,
            self.network_args,
            sorted(data.scales),
            data.recipe.phase,
            data.recipe.side,
            data.stack.kriging,
            data.describe(),
            self.global_step,
            self.val_scores,
        ).to_json()

    @property
    def _data(self) -> TileDataModule:
        return self.trainer.datamodule  # type: ignore[attr-defined]
