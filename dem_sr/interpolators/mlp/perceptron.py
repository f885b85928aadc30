"""Tanh layers and a linear output, with all weights in one vector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

_CHUNK = 8192


class Perceptron:
    def __init__(self, hidden: Sequence[int]) -> None:
        self.shapes = [(inputs + 1, units) for inputs, units in pairwise([2, *hidden, 1])]
        self.ends = np.cumsum([rows * units for rows, units in self.shapes])
        self.size = int(self.ends[-1])

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """Nguyen and Widrow's start, which spreads the units' active ranges over the inputs."""
        layers = []
        for rows, units in self.shapes[:-1]:
            length = 2 * 0.7 * units ** (1 / (rows - 1))
            directions = rng.standard_normal((rows - 1, units))
            biases = np.linspace(-1, 1, units) * np.sign(directions[0]) * (units > 1)
            layers.append(
                length * np.vstack([directions / np.linalg.norm(directions, axis=0), biases])
            )
        layers.append(rng.uniform(-1, 1, self.shapes[-1]))
        return np.concatenate([layer.ravel() for layer in layers])

    def layers(self, weights: np.ndarray) -> list[np.ndarray]:
        """Views of (inputs + 1, units), biases last. Further axes of `weights` are kept."""
        parts = zip(np.split(weights, self.ends[:-1]), self.shapes, strict=True)
        return [part.reshape(*shape, *weights.shape[1:]) for part, shape in parts]

    def activations(self, weights: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
        values, layers = [inputs], self.layers(weights)
        for layer in layers:
            total = values[-1] @ layer[:-1] + layer[-1]
            values.append(total if layer is layers[-1] else np.tanh(total))
        return values

    def predict(self, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return self.activations(weights, inputs)[-1][:, 0]

    def backward(
        self, weights: np.ndarray, values: list[np.ndarray], pull: np.ndarray, into: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """From the last layer back: its inputs, `pull` at its sums, and its view of `into`."""
        steps = zip(self.layers(weights), values, self.layers(into), strict=False)
        for layer, inputs, view in reversed(list(steps)):
            yield inputs, pull, view
            pull = pull @ layer[:-1].T * (1 - inputs**2)


@dataclass
class Objective:
    """The mean squared error of a perceptron on some points."""

    network: Perceptron
    inputs: np.ndarray
    targets: np.ndarray

    def error(self, weights: np.ndarray) -> float:
        return float(np.mean((self.network.predict(weights, self.inputs) - self.targets) ** 2))

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        values, gradient = self.network.activations(weights, self.inputs), np.empty(len(weights))
        pull = 2 * (values[-1] - self.targets[:, None]) / len(self.targets)
        for inputs, pulls, view in self.network.backward(weights, values, pull, gradient):
            view[:-1], view[-1] = inputs.T @ pulls, pulls.sum(0)
        return gradient

    def normal_equations(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """J'J and J'e, summed in chunks so that J is never whole."""
        square, right = np.zeros((len(weights),) * 2), np.zeros(len(weights))
        for start in range(0, len(self.targets), _CHUNK):
            part = slice(start, start + _CHUNK)
            values = self.network.activations(weights, self.inputs[part])
            rows = np.empty((len(weights), len(values[0])))
            ones = np.ones_like(values[-1])
            for inputs, pulls, view in self.network.backward(weights, values, ones, rows):
                view[-1] = pulls.T
                np.multiply(inputs.T.copy()[:, None], view[-1].copy(), out=view[:-1])
            square += rows @ rows.T
            right += rows @ (values[-1][:, 0] - self.targets[part])
        return square, right
