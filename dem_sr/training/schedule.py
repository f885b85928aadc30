"""A learning rate that ends with the run, whether steps, epochs or time end it."""

from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import Timer

_WARM_UP_STEPS, _FALLING_SHARE = 30, 0.75


def rate_factor(trainer: Trainer) -> float:
    """From 0 to 1: a short warm-up, a plateau, then a straight line to zero."""
    steps = trainer.estimated_stepping_batches
    done = trainer.global_step / steps if steps > 0 else 0.0
    for timer in trainer.callbacks:  # type: ignore[attr-defined]
        if isinstance(timer, Timer) and (left := timer.time_remaining()) is not None:
            spent = timer.time_elapsed()
            done = max(done, trainer.strategy.broadcast(spent / (spent + left)))  # clocks differ
    warmth = min((trainer.global_step + 1) / _WARM_UP_STEPS, 1)
    return warmth * min(max(1 - done, 0) / _FALLING_SHARE, 1)
