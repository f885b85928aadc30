"""Choosing a variogram by how well it predicts points that are hidden from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dem_sr.cores import on_all_cores, usable_cores
from dem_sr.interpolators import spacing
from dem_sr.interpolators.blunders import are_blunders
from dem_sr.interpolators.kriging import local
from dem_sr.interpolators.kriging.local import Model
from dem_sr.interpolators.quadtree import Tree

_FEWEST_TESTS, _MOST_TESTS = 500, 1200
_CONVINCING = 1.0  # standard errors by which a rival must win
HIDDEN_SHARE = 1.3  # a round hole in a track is easier to bridge than a gap between tracks
_Z90 = 1.645

type Choices = Sequence[dict[str, float]]
"""Values for some of a model's fields, in an order in which the error falls and then rises."""


def damped_gains(squares: np.ndarray, rival_squares: np.ndarray) -> np.ndarray:
    """Large errors are damped: a few cliffs would otherwise decide for the whole area."""
    knee = 4 * squares.mean() + 1e-20
    return np.log1p(squares / knee) - np.log1p(rival_squares / knee)


class Trial:
    """Test points, each with the neighbours left when all points within its radius are hidden."""

    def __init__(self, tree: Tree, tests: np.ndarray, radii: np.ndarray, per_sector: int) -> None:
        rows = local.hidden_neighbourhoods(tree, tests, radii, per_sector)
        involved = np.column_stack([tests, rows])
        points = np.unique(involved[involved >= 0])
        is_sound = ~np.isin(involved, points[are_blunders(tree, points)]).any(1)
        is_enough = (rows >= 0).sum(1) >= min(6, len(tree.x) - 1)
        kept = is_enough & is_sound if (is_enough & is_sound).sum() >= 10 else is_enough
        self.tree, self.tests, self.rows = tree, tests[kept], rows[kept]
        self._squares: dict[Model, np.ndarray] = {}

    @classmethod
    def like_the_gaps(cls, tree: Tree, count: int | None = None) -> Trial:
        """Hide as much around each point as a cell lacks, or tracks would flatter smooth models."""
        gaps, beside = spacing.gaps(tree)
        count = count or int(np.clip(len(tree.x) // 50, _FEWEST_TESTS, _MOST_TESTS))
        radii = HIDDEN_SHARE * np.minimum(gaps, np.quantile(gaps, 0.9))
        if len(tree.x) > count:  # weigh the ground evenly, not the points
            tests, first = np.unique(beside[:count], return_index=True)
            radii = radii[first]
        else:
            tests, radii = np.arange(len(tree.x)), radii[: len(tree.x)]
        if len(tree.x) < 30:
            radii = 0 * radii
        return cls(tree, tests, radii + 1e-9 * spacing.near_spacing(tree), per_sector=4)

    def run(self, model: Model, with_variance: bool = False) -> np.ndarray:
        def share(part: np.ndarray) -> np.ndarray:
            tests, rows = self.tests[part], self.rows[part]
            return local.cross_validate(self.tree, model, tests, rows, with_variance)

        parts = np.array_split(np.arange(len(self.tests)), usable_cores())
        return np.concatenate(on_all_cores(share, parts))

    def squares(self, model: Model) -> np.ndarray:
        if model not in self._squares:
            self._squares[model] = np.nan_to_num(self.run(model)[:, 0] ** 2, nan=np.inf)
        return self._squares[model]

    def beats(self, rival: Model, model: Model, margin: float = _CONVINCING) -> bool:
        if len(self.tests) < 5:
            return False
        ours, theirs = self.squares(model), self.squares(rival)
        if not np.isfinite(ours.sum() + theirs.sum()):
            return bool(np.isfinite(theirs.sum()))
        gains = damped_gains(ours, theirs)
        return bool(gains.mean() > margin * gains.std() / np.sqrt(len(gains)) + 1e-4)

    def climb(self, model: Model, choices: Choices, margin: float = _CONVINCING) -> Model:
        """Walk along `choices`, from the one that `model` has, for as long as the error falls."""
        ladder = [model._replace(**choice) for choice in choices]  # type: ignore[arg-type]
        start = ladder.index(model)
        for direction in (1, -1):
            best = start
            while 0 <= best + direction < len(ladder):
                if not self.beats(ladder[best + direction], ladder[best], margin=0):
                    break
                best += direction
            if best != start and self.beats(ladder[best], model, margin):
                return ladder[best]
        return model


@dataclass
class Calibration:
    """What the hidden points say of a chosen model."""

    trial: Trial
    model: Model

    @cached_property
    def _results(self) -> np.ndarray:
        return self.trial.run(self.model, with_variance=True)

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self._results[:, 0] ** 2))) if len(self._results) else np.nan

    @property
    def gain(self) -> float:
        return float(self._results[:, 2].mean()) if len(self._results) else 0.0

    @property
    def error_factor(self) -> float:
        """What makes 90% of the hidden points fall within 1.645 standard errors."""
        errors, variances, gains = self._results.T
        expected = np.sqrt(variances * gains)
        ratios = np.abs(errors[expected > 0]) / expected[expected > 0]
        return float(np.quantile(ratios, 0.9)) / _Z90 if len(ratios) >= 5 else 1.0
