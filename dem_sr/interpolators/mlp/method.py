"""The perceptron as a method: its parameters, its split and its early stop."""

from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from dem_sr.interpolators.interface import Fitted, Method, require
from dem_sr.interpolators.mlp.perceptron import Objective, Perceptron
from dem_sr.interpolators.mlp.trainers import TRAINERS
from dem_sr.interpolators.quadtree import Tree
from dem_sr.interpolators.regression import Regression, Scaled, stratified_sample

_MOST_LM_WEIGHTS, _MOST_WEIGHTS = 10_000, 1_000_000


@dataclass(frozen=True)
class Mlp(Method):
    """Points are split 70/15/15 into training, validation and test.

    Args:
        hidden: The units in each hidden layer.
        patience: Training stops once the validation error has been worse this many times.
        samples: How many points are drawn, by strata of height.
    """

    trainer: str = "lm"
    hidden: tuple[int, ...] = (20, 20)
    epochs: int = 1000
    patience: int = 6
    samples: int = 10_000
    seed: int = 0

    def __post_init__(self) -> None:
        require(self.trainer in TRAINERS, f"trainer is one of {', '.join(TRAINERS)}")
        counts = (*self.hidden, self.epochs, self.patience, self.samples - 6, self.seed + 1)
        require(min(counts) > 0, "hidden, epochs and patience must be above 0, and samples above 6")
        size = Perceptron(self.hidden).size
        most = _MOST_LM_WEIGHTS if self.trainer == "lm" else _MOST_WEIGHTS
        require(size <= most, f"{size:,} weights are too many: {self.trainer} takes {most:,}")

    def fit(self, tree: Tree) -> Fitted:
        require(len(tree.x) > 6, "the perceptron needs 7 points. Try --method tin.")
        rng, network = np.random.default_rng(self.seed), Perceptron(self.hidden)
        scaled = Scaled(tree, stratified_sample(tree.z, self.samples, rng))
        held = round(0.15 * len(scaled.targets))
        test, validation, training = (
            Objective(network, scaled.inputs[part], scaled.targets[part])
            for part in (slice(held), slice(held, 2 * held), slice(2 * held, None))
        )
        best = network.initial(rng)
        least, failures, epochs = validation.error(best), 0, 0
        for weights in islice(TRAINERS[self.trainer](training, best), self.epochs):
            error, epochs = validation.error(weights), epochs + 1
            if error < least:
                best, least, failures = weights, error, 0
            elif error != least and (failures := failures + 1) >= self.patience:
                break
        layout = "-".join(map(str, [2, *self.hidden, 1]))
        score = f"RMSE at hidden points {np.sqrt(test.error(best)) * scaled.half[2]:.3g}"
        summary = f"{layout} by {self.trainer}, {epochs} epochs; {score}"
        return Regression(scaled, partial(network.predict, best), summary)
