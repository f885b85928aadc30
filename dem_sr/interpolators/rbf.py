"""Radial basis functions with a linear polynomial. Each kernel is a smoothed power law, so they
are solved patch by patch as kriging is."""

import math
from dataclasses import dataclass

from dem_sr.interpolators.interface import Fitted, Method, require
from dem_sr.interpolators.kriging.local import POWER, Model
from dem_sr.interpolators.kriging.scattered import Patchwork, with_neighbours
from dem_sr.interpolators.quadtree import Tree
from dem_sr.interpolators.spacing import near_spacing, typical_spacing

EXPONENTS = {
    "multiquadric": 1.0,
    "inverse-multiquadric": -1.0,
    "multilog": 0.0,
    "cubic": 3.0,
    "thin-plate": 2.0,
}


@dataclass(frozen=True)
class Rbf(Method):
    """`r2` is added to each squared distance. By default it follows the point spacing."""

    kernel: str = "multiquadric"
    r2: float | None = None
    neighbours: int | None = None

    def __post_init__(self) -> None:
        require(self.kernel in EXPONENTS, f"kernel is one of {', '.join(EXPONENTS)}")
        is_singular = self.r2 == 0 and EXPONENTS[self.kernel] <= 0
        require((self.r2 or 0) >= 0 and not is_singular, "r2 must be above 0")

    def fit(self, tree: Tree) -> Fitted:
        # For even points on a square this is Surfer's diagonal^2 / (25 n); a stray cannot upset it.
        r2 = 2 * near_spacing(tree) ** 2 / 25 if self.r2 is None else self.r2
        unit = typical_spacing(tree)
        model = Model(unit, POWER, EXPONENTS[self.kernel], math.sqrt(r2) / unit, nugget=1e-11)
        model = with_neighbours(model, self.neighbours, len(tree.x))
        return Patchwork(tree, model, f"{self.kernel} kernel, r2 {r2:.4g}")
