"""gisr-points as a method, and `auto`, which takes it only where it beats kriging."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Cell
from dem_sr.interpolators.interface import Cells, Filler, Fitted, Method
from dem_sr.interpolators.kriging.prior import prior_model
from dem_sr.interpolators.kriging.scattered import LEAST_NUGGET, Kriged, Kriging, Patchwork
from dem_sr.interpolators.quadtree import Tree

_FEWEST_POINTS, _FEWEST_CELLS = 500, 48 * 48
_DENSEST = 0.45  # cells between points; closer, and nothing that the network adds would show


@dataclass(frozen=True)
class OnCells(Method):
    """A method that runs a network, and so needs its weights and the output's cells."""

    weights: str = field(default="", metadata={"hidden": True})
    cells: Cells = field(default=Cells(0, 0, 1, 1), metadata={"hidden": True})

    def onto(self, cells: Cells) -> Method:
        return replace(self, cells=cells)


@dataclass(frozen=True)
class GisrPoints(OnCells):
    has_errors: ClassVar = True
    is_optional: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.weights:  # so that a wrong file is refused even if the network then never runs
            from dem_sr.networks.weights import load_for

            load_for(self.weights, "gisr-points")

    @property
    def wants_cell_means(self) -> bool:
        return True

    def fit(self, tree: Tree) -> Fitted:
        kriged = Kriging().fit(tree)
        assert isinstance(kriged, Kriged)
        kriged.name = "kriging"
        is_few = self.is_optional and len(tree.x) < _FEWEST_POINTS
        if is_few or kriged.model.spacing < _DENSEST * min(self.cells[2:]):
            return kriged
        # Not at the top, so that a small survey pays nothing for the network.
        from dem_sr.restore.learned import contest
        from dem_sr.restore.learned.corrected import Corrected
        from dem_sr.restore.learned.corrector import Corrector

        is_noisy = kriged.model.nugget > LEAST_NUGGET
        model = prior_model(kriged.model.spacing, kriged.calibration.trial if is_noisy else None)
        prior = Patchwork(tree, model, is_tempered=True)
        corrected = Corrected(kriged, prior, self.cells, Corrector(self.weights or "gisr-points"))
        verdict = contest.on_points(kriged, corrected)
        if self.is_optional and not verdict.is_won:
            kriged.summary = f"{kriged.model_in_words}; {verdict.in_words(False)}"
            return kriged
        corrected.summary = verdict.in_words(True)
        corrected.error_share = np.nan_to_num(
            verdict.network_rmse / (verdict.kriging_rmse + 1e-300), nan=1
        )
        return corrected

    def filler(self, ground: Surface, cell: Cell) -> Filler:
        kriging = Kriging().filler(ground, cell)
        kriging.name = "kriging"
        if self.is_optional and sum(window.cells for window in ground.sample) < _FEWEST_CELLS:
            return kriging
        from dem_sr.restore.learned import contest
        from dem_sr.restore.learned.corrected import CorrectedFiller
        from dem_sr.restore.learned.corrector import Corrector, affordable_views

        network = CorrectedFiller(Corrector(self.weights or "gisr-points"), cell, views=1)
        chosen: Filler = replace(network, views=affordable_views(ground.grid.window.cells))
        chosen.name = network.corrector.name
        if self.is_optional:
            verdict = contest.on_voids(ground, kriging, network)
            chosen = chosen if verdict.is_won else kriging
            chosen.summary = verdict.in_words(verdict.is_won)
        return chosen


@dataclass(frozen=True)
class Auto(GisrPoints):
    is_optional: ClassVar[bool] = True
