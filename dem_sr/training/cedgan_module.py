"""The LightningModule with CEDGAN's adversarial loop."""

from typing import Any, cast

import torch
from pytorch_lightning.strategies import DDPStrategy
from torch import Tensor
from torch.nn.functional import softplus

from dem_sr.errors import DemError
from dem_sr.networks.cedgan import Cedgan, ConditionalDiscriminator
from dem_sr.training import losses
from dem_sr.training.batches import Batch
from dem_sr.training.network_module import NetworkModule, OptimizerName, Schedule


class CedganModule(NetworkModule):
    """For each batch, one step of the discriminator and then one of the generator.

    Args:
        network: "cedgan", or "gisr-points".
        height_weight: Of the logarithm of each tile's RMSE. The paper has no such term.
        adversarial_weight: Of the discriminator's verdict.
        clip: The greatest norm of the generator's gradient.
        network_args, optimizer, lr, discriminator_lr, discriminator_width, weight_decay, schedule:
            As for `GisrModule`.
    """

    adam_betas = (0.5, 0.999)
    discriminator: ConditionalDiscriminator

    def __init__(
        self,
        network: str = "cedgan",
        network_args: dict[str, Any] | None = None,
        height_weight: float = 0.0,
        adversarial_weight: float = 1.0,
        optimizer: OptimizerName = "adam",
        lr: float = 2e-4,
        discriminator_lr: float = 2e-4,
        discriminator_width: int = 64,
        weight_decay: float = 0.0,
        schedule: Schedule = "constant",
        clip: float | None = None,
    ) -> None:
        super().__init__(network, network_args, optimizer, lr, weight_decay, schedule)
        if adversarial_weight <= 0:
            raise DemError("CEDGAN needs a --model.adversarial_weight above 0")
        self.automatic_optimization = False
        self.discriminator = ConditionalDiscriminator(discriminator_width)
        self.height_weight, self.adversarial_weight = height_weight, adversarial_weight
        self.discriminator_lr, self.clip = discriminator_lr, clip

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if isinstance(self.trainer.strategy, DDPStrategy):  # each backward pass skips one network
            self.trainer.strategy._ddp_kwargs["find_unused_parameters"] = True

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        *generator, judge = self.parameter_groups
        return [self.optimizer_of(generator), torch.optim.Adam([judge], betas=self.adam_betas)]

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.clip and optimizer is self.trainer.optimizers[0]:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.clip)

    def training_step(self, batch: Batch, _: int) -> None:
        generator, judge = cast(list[Any], self.optimizers())
        output = self(batch)
        error = (output - batch["truth"]).nan_to_num()
        fake, real, samples = self._as_judged(output, error, batch)
        terms = {"height": losses.root_mean_square(error, (1, 2, 3)).log().mean()}

        verdicts = (self.discriminator(tile.detach(), samples) for tile in (real, fake))
        terms["discriminator"] = softplus(-next(verdicts)).mean() + softplus(next(verdicts)).mean()
        judge.zero_grad()
        self.manual_backward(terms["discriminator"])
        # Through the strategy, as Lightning would count this as a second step of the run.
        self.trainer.strategy.optimizer_step(judge.optimizer, lambda: None)

        verdict = losses.frozen_verdict(self.discriminator, fake, samples)
        terms["adversarial"] = softplus(-verdict).mean()
        generator.zero_grad()
        self.manual_backward(
            self.adversarial_weight * terms["adversarial"] + self.height_weight * terms["height"]
        )
        generator.step()
        self.log_losses(terms)

    def _as_judged(self, output: Tensor, error: Tensor, batch: Batch) -> tuple[Tensor, ...]:
        """The output, the truth and the samples, in the generator's units."""
        if isinstance(self.network, Cedgan):
            zero, unit = self.network.frame(batch["samples"], batch["mask"])
            given = (batch["samples"] - zero) / unit * batch["mask"]
        else:  # a correction is judged, beside where the points are
            zero, given = batch["prior"], batch["mask"]
            unit = losses.root_mean_square((batch["truth"] - zero).nan_to_num(), (1, 2, 3))
            unit = 3 * unit[:, None, None, None]
        return (output - zero) / unit, ((output - error).detach() - zero) / unit, given
