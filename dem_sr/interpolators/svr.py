"""Support vector regression of height on position (Okwuashi and Ndehedehe 2015)."""

import warnings
from dataclasses import dataclass

import numpy as np
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR

from dem_sr.cores import usable_cores
from dem_sr.interpolators.interface import Fitted, Method, require
from dem_sr.interpolators.quadtree import Tree
from dem_sr.interpolators.regression import Regression, Scaled, stratified_sample

_MOST_SAMPLES = 20_000


@dataclass(frozen=True)
class Svr(Method):
    """Positions and heights are scaled to -1..1. What is not given is cross-validated.

    Args:
        kernel: rbf, polynomial or linear.
        epsilon: The error that costs nothing, in the heights' unit; by default 0.5% of the relief.
        samples: How many points are drawn, by strata of height.
    """

    kernel: str = "rbf"
    c: float | None = None
    gamma: float | None = None
    degree: int | None = None
    epsilon: float | None = None
    samples: int = 1000
    folds: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        require(
            self.kernel in ("rbf", "polynomial", "linear"), "kernel is rbf, polynomial or linear"
        )
        given = [value for value in (self.c, self.gamma, self.degree) if value is not None]
        require(all(value > 0 for value in given), "c, gamma and degree must be above 0")
        require(min(self.epsilon or 0, self.seed) >= 0, "epsilon and seed cannot be negative")
        require(
            2 <= self.folds <= self.samples <= _MOST_SAMPLES, "folds is 2 to samples, 20000 at most"
        )

    def fit(self, tree: Tree) -> Fitted:
        scaled = Scaled(
            tree, stratified_sample(tree.z, self.samples, np.random.default_rng(self.seed))
        )
        epsilon = 0.01 if self.epsilon is None else self.epsilon / scaled.half[2]
        tried: dict[str, list[float]] = {"C": [self.c] if self.c else [0.3, 3, 30]}
        machine = SVR(
            kernel=self.kernel, epsilon=epsilon, max_iter=20 * len(scaled.targets) + 20_000
        )
        if self.kernel == "rbf":
            tried["gamma"] = [self.gamma] if self.gamma else [0.5, 2, 8, 32, 128]
        elif self.kernel == "polynomial":
            machine.set_params(kernel="poly", gamma=1, coef0=1)
            tried["degree"] = [self.degree] if self.degree else [2, 3, 4, 6]
        folds = min(self.folds, len(scaled.targets))
        search = GridSearchCV(machine, tried, scoring="neg_root_mean_squared_error", cv=folds)
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with parallel_config("threading", n_jobs=usable_cores()), quiet:
            search.fit(scaled.inputs, scaled.targets)
        chosen = ", ".join(f"{name} {value:g}" for name, value in search.best_params_.items())
        score = f"RMSE at hidden points {-search.best_score_ * scaled.half[2]:.3g}"
        return Regression(scaled, search.predict, f"{self.kernel} kernel, {chosen}; {score}")
