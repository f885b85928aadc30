"""Kriging as a method for scattered points: its parameters, its fitting and its surface."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from dem_sr.interpolators import spacing
from dem_sr.interpolators.interface import Fitted, Method, require
from dem_sr.interpolators.kriging import local
from dem_sr.interpolators.kriging.local import Model
from dem_sr.interpolators.kriging.selection import Calibration, Choices, Trial
from dem_sr.interpolators.kriging.variograms import MODELS
from dem_sr.interpolators.patches import SECTORS
from dem_sr.interpolators.quadtree import Tree

_KINDS = {
    "gaussian": local.GAUSSIAN,
    "spherical": local.SPHERICAL,
    "exponential": local.EXPONENTIAL,
}
_SMOOTHNESS: Choices = [
    {"shape": exponent, "smoothing": smoothing}
    for exponent, smoothing in ((1.0, 0.0), (1.5, 0.0), (1.5, 0.25), (2.5, 0.0), (3.0, 0.0))
]
LEAST_NUGGET = 1e-7  # keeps the equations sound when points almost coincide
NUGGETS = (LEAST_NUGGET, 0.01, 0.04, 0.15, 0.5, 2.0, 8.0, 30.0, 120.0)
_STRETCHES: Choices = [{"stretch": stretch} for stretch in (0.0, 0.2, 0.38, 0.55)]
_RANGES: Choices = [{"shape": 2.0**power} for power in range(8)]
_EXPONENTS: Choices = [{"shape": exponent} for exponent in (0.5, 1.0, 1.5, 1.75, 1.9)]
_ALL_AT_ONCE, _MOST_NEIGHBOURS = 200, 2000
_ENOUGH_FOR_GRAIN = 100
VOID_SPACING, VOID_NEIGHBOURS = 3.0, 70


def with_neighbours(model: Model, neighbours: int | None, count: int) -> Model:
    """The model, set to use at most about `neighbours` of the `count` points in each solve."""
    require(6 <= (neighbours or 6) <= _MOST_NEIGHBOURS, f"neighbours is 6 to {_MOST_NEIGHBOURS}")
    if count <= (neighbours or (0 if model.stretch else _ALL_AT_ONCE)):  # grain is local
        return model._replace(most=count)
    if neighbours is None:
        return model
    per_sector = max(round(0.46 * neighbours / SECTORS), 1)
    return model._replace(most=max(neighbours - SECTORS * per_sector, 3), per_sector=per_sector)


class Patchwork(Fitted):
    """The surface of a given model."""

    def __init__(
        self, tree: Tree, model: Model, summary: str = "", is_tempered: bool = False
    ) -> None:
        self.tree, self.model, self.summary, self.is_tempered = tree, model, summary, is_tempered

    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        heights = self._blended(xs, ys, wanted, with_error=False)
        if self.is_tempered:
            low, high, slack = self._limits
            for sign, edge in ((1, high + slack), (-1, low - slack)):
                if (past := heights > edge if sign > 0 else heights < edge).any():
                    heights[past] = edge + slack * np.tanh((heights[past] - edge) / slack)
        return heights

    def _blended(
        self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray, with_error: bool
    ) -> np.ndarray:
        sums = local.krige_block(self.tree, self.model, xs, ys, wanted, with_error)
        return sums[..., 1] / np.maximum(sums[..., 0], 1e-300)

    @cached_property
    def _limits(self) -> tuple[float, float, float]:
        """Far from data, a slope is continued only a little past the heights that were measured,
        unless the ground is a plane."""
        x, y, z = (a[spacing.spread_indices(len(a), 2000)] for a in self.tree[:3])
        terms = np.column_stack([np.ones(len(x)), x - x.mean(), y - y.mean()])
        rough = np.var(z - terms @ np.linalg.lstsq(terms, z)[0]) + 1e-30
        low, high = self.tree.z.min(), self.tree.z.max()
        return low, high, (high - low) * (0.1 + (0.02 * z.var() / rough) ** 2) + 1e-30


class Uncertain(Fitted):
    kriged: Kriged

    @abstractmethod
    def standard_error(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray: ...


class Kriged(Patchwork, Uncertain):
    """A fitted model's surface, with its standard errors."""

    def __init__(self, tree: Tree, calibration: Calibration, name: str, gain: float) -> None:
        self.model_in_words = _in_words(name, calibration, gain)
        score = f"; RMSE at hidden points {calibration.rmse:.3g}" if calibration.rmse >= 0 else ""
        super().__init__(tree, calibration.model, self.model_in_words + score, name == "auto")
        self.calibration, self.gain, self.kriged = calibration, gain, self

    def standard_error(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return self.calibration.error_factor * self._blended(xs, ys, wanted, with_error=True)

    def semivariance(self, lags: np.ndarray) -> np.ndarray:
        """The model in the data's units. Exponents over 2 leave out a term in the lag squared."""
        values = np.append(lags / self.model.spacing, 0.0) ** 2
        local.semivariances(values, self.model)
        return self.gain * (self.model.nugget + values[:-1] - values[-1])


def _in_words(name: str, calibration: Calibration, gain: float) -> str:
    model = calibration.model
    parts = []
    if model.kind != local.POWER:
        parts += [f"range {model.shape * model.spacing:.4g}"]
        parts += [f"sill {gain * (1 + model.nugget):.4g}"]
    else:
        parts += [f"exponent {model.shape:g}", f"slope {gain / model.spacing**model.shape:.4g}"]
    if model.smoothing:
        parts += [f"smoothing {model.smoothing * model.spacing:.3g}"]
    parts += [f"nugget {gain * model.nugget * (model.nugget > LEAST_NUGGET):.3g}"]
    if model.stretch:
        parts += [f"local anisotropy up to {np.exp(2 * model.stretch):.1f} to 1"]
    return f"{'power' if name == 'auto' else name} variogram, {', '.join(parts)}"


@dataclass(frozen=True)
class Kriging(Method):
    """Whatever is not given is fitted by cross-validation. Names and meanings are PyKrige's.

    Args:
        variogram: "auto", or linear, power, gaussian, spherical or exponential.
        range: In ground units.
        sill: The partial sill plus the nugget.
        slope: The factor of the linear and power models.
        exponent: Of the power model.
        nugget: The variance of the noise.
        anisotropy: For "auto": the most that a patch may be stretched. 1 turns it off.
        neighbours: About how many points each solve uses.
    """

    has_errors: ClassVar = True
    variogram: str = "auto"
    range: float | None = None
    sill: float | None = None
    slope: float | None = None
    exponent: float | None = None
    nugget: float | None = None
    anisotropy: float | None = None
    neighbours: int | None = None
    chosen: Model | None = field(default=None, repr=False, metadata={"hidden": True})

    def __post_init__(self) -> None:
        name = self.variogram
        require(name in ("auto", *MODELS), f"variogram is auto, {', '.join(MODELS)}; not {name}")
        takes = {"auto": ["anisotropy"], "linear": ["slope"], "power": ["slope", "exponent"]}
        for parameter in ("range", "sill", "slope", "exponent", "anisotropy"):
            if (value := getattr(self, parameter)) is not None:
                is_taken = parameter in takes.get(name, ["range", "sill"])
                require(is_taken, f"the {name} variogram takes no {parameter}")
                require(value > 0, f"{parameter} must be above 0")
        require((self.exponent or 1) < 2, "exponent must be under 2")
        require(0 <= (self.nugget or 0) < (self.sill or np.inf), "nugget is from 0 to the sill")

    @property
    def wants_cell_means(self) -> bool:
        return self.variogram == "auto"

    def fit(self, tree: Tree) -> Fitted:
        if self.chosen:
            return Patchwork(tree, with_neighbours(self.chosen, self.neighbours, len(tree.x)))
        trial = Trial.like_the_gaps(tree)
        model, gain = self._choose(trial, spacing.typical_spacing(tree))
        model = with_neighbours(model, self.neighbours, len(tree.x))
        calibration = Calibration(trial, model)
        return Kriged(tree, calibration, self.variogram, gain or calibration.gain)

    def for_voids(self, sample: Tree) -> Method:
        """Fit once, on round holes cut in the sample, so that all voids get the same model."""
        cell, tests = spacing.near_spacing(sample), spacing.spread_indices(len(sample.x), 300)
        trial = Trial(sample, tests, cell * (1.2 + np.arange(len(tests)) % 5), per_sector=8)
        exact = replace(self, nugget=self.nugget or 0.0)  # or there would be a step at the rim
        model = exact._choose(trial, VOID_SPACING * cell)[0]._replace(is_guarded=False)
        neighbours = self.neighbours or VOID_NEIGHBOURS
        return replace(self, chosen=model, neighbours=neighbours)

    def _choose(self, trial: Trial, unit: float) -> tuple[Model, float | None]:
        """The model, and its gain if that was given."""
        model, ladders, gain = self._start(unit, len(trial.tree.x))
        if self.nugget is None:
            floor = 1e-4 if model.kind == local.GAUSSIAN else LEAST_NUGGET
            scale = 0.01 if model.kind != local.POWER else 1  # of the sill, not of one spacing
            nuggets = [{"nugget": max(floor, scale * nugget)} for nugget in NUGGETS]
            model = model._replace(**nuggets[0])  # type: ignore[arg-type]
            ladders.insert(0, nuggets)
        for _ in range(3):
            before = model
            if self.nugget:
                known = gain or Calibration(trial, model).gain or 1.0
                model = model._replace(nugget=self.nugget / known)
            for ladder in ladders:
                model = trial.climb(model, ladder, margin=2.0 if "nugget" in ladder[0] else 1.0)
            if model == before:
                break
        if self.sill and self.nugget is None:
            gain = self.sill / (1 + model.nugget)
        return model, gain

    def _start(self, unit: float, count: int) -> tuple[Model, list[Choices], float | None]:
        """The model to start from, the ladders for what was not given, and the gain if it was."""
        if self.variogram == "auto":
            model = Model(unit, local.POWER, 1.5, 0.25, LEAST_NUGGET, 0.38)
            model = model._replace(is_guarded=True, is_hasty=True)
            if self.anisotropy:
                return model._replace(stretch=abs(np.log(self.anisotropy)) / 2), [_SMOOTHNESS], None
            stretches = _STRETCHES if count >= _ENOUGH_FOR_GRAIN else _STRETCHES[:2]
            start = min(model.stretch, stretches[-1]["stretch"])
            return model._replace(stretch=start), [_SMOOTHNESS, stretches], None
        model = Model(unit, _KINDS.get(self.variogram, local.POWER), drift=1, is_exact=True)
        if self.variogram in _KINDS:
            model = model._replace(shape=self.range / unit if self.range else 4.0)
            gain = self.sill - (self.nugget or 0) if self.sill else None
            return model, [] if self.range else [_RANGES], gain
        exponent = 1.0 if self.variogram == "linear" else self.exponent
        model = model._replace(shape=float(exponent or 1.5))
        require(exponent or not self.slope, "give the exponent that goes with this slope")
        gain = self.slope * unit**model.shape if self.slope else None
        return model, [] if exponent else [_EXPONENTS], gain
