"""What the LightningModules share: a network, its optimiser, its scores and its facts."""

from typing import Any, Literal

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from dem_sr.errors import DemError
from dem_sr.networks import registry
from dem_sr.networks.weights import KEY, Facts, Weights
from dem_sr.training.batches import Batch
from dem_sr.training.ground_data import GroundDataModule
from dem_sr.training.schedule import rate_factor
from dem_sr.training.scores import Scores
from dem_sr.training.soap import Soap

type OptimizerName = Literal["adam", "soap"]
type Schedule = Literal["constant", "decay"]


class NetworkModule(LightningModule):
    """A subclass adds the losses and the discriminator. `GisrModule` describes the arguments."""

    adam_betas = (0.9, 0.999)
    discriminator: torch.nn.Module | None
    discriminator_lr: float

    def __init__(
        self,
        network: str,
        network_args: dict[str, Any] | None,
        optimizer: OptimizerName,
        lr: float,
        weight_decay: float,
        schedule: Schedule,
    ) -> None:
        super().__init__()
        self.network_name, self.network_args = network, network_args or {}
        self.network = registry.build(network, self.network_args)
        self.optimizer_name, self.lr = optimizer, lr
        self.weight_decay, self.schedule = weight_decay, schedule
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

    def check(self, stage: str, data: GroundDataModule) -> None:
        """Load what `stage` needs, so that a fault shows before a run starts."""
        name = self.network_name
        if self.network.task != data.task:
            raise DemError(f"{name} learns from {self.network.task}. Use -c {name}.yaml.")
        data.check_suits(name, self.network)
        self.scores = Scores(data.baselines)

    def setup(self, stage: str) -> None:
        self.check(stage, self._data)

    def forward(self, batch: Batch) -> Tensor:
        rows, cols = batch["truth"].shape[2:]  # whole coarse cells may cover more than the tile
        return self.network.on(batch)[..., :rows, :cols]

    @property
    def parameter_groups(self) -> list[dict[str, Any]]:
        """The discriminator's, if there is one, comes last."""
        rates = [(part, self.lr * share) for part, share in self.network.rate_shares()]
        if self.discriminator:
            rates.append((self.discriminator.parameters(), self.discriminator_lr))
        return [{"params": part, "lr": rate} for part, rate in rates]

    def optimizer_of(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        if self.optimizer_name == "soap":
            return Soap(groups, self.lr, self.weight_decay)
        return torch.optim.AdamW(groups, betas=self.adam_betas, weight_decay=self.weight_decay)

    def on_train_batch_start(self, batch: Batch, _: int) -> None:
        factor = rate_factor(self.trainer) if self.schedule == "decay" else 1
        groups = (group for each in self.trainer.optimizers for group in each.param_groups)
        for group, planned in zip(groups, self.parameter_groups, strict=True):
            group["lr"] = planned["lr"] * factor
        self.log("train/lr", self.lr * factor)

    def log_losses(self, terms: dict[str, Tensor]) -> None:
        self.log_dict({f"train/{name}_loss": term for name, term in terms.items()})

    def validation_step(self, batch: Batch, _: int) -> Tensor:
        output = self(batch)
        if not batch["is_spare"]:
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
            sorted(data.levels),
            tile=data.recipe.side,
            data=data.describe(),
            steps=self.global_step,
            scores=self.val_scores,
            **data.facts,
        ).to_json()

    @property
    def _data(self) -> GroundDataModule:
        return self.trainer.datamodule  # type: ignore[attr-defined]
