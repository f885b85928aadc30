"""The statistics of errors that arrive in pieces. An error is the prediction less the truth."""

import numpy as np

_NMAD, _VERTICAL_95 = 1.4826, 1.96


class Tally:
    """Sums over all errors, and a random `share` of them for the figures that need ranks."""

    def __init__(self, share: float = 1.0) -> None:
        self.share, self.rng = share, np.random.default_rng(0)
        self.count, self.mean, self.spread, self.absolute = 0, 0.0, 0.0, 0.0
        self.low, self.high, self.kept = np.inf, -np.inf, [np.empty(0)]

    @classmethod
    def of(cls, errors: np.ndarray) -> Tally:
        tally = cls()
        tally.add(errors)
        return tally

    def add(self, errors: np.ndarray) -> None:
        """NaN is skipped."""
        errors = errors[np.isfinite(errors)].astype(float)
        if not len(errors):
            return
        mean, count = errors.mean(), self.count + len(errors)
        shift = mean - self.mean
        self.spread += np.square(errors - mean).sum() + shift**2 * self.count * len(errors) / count
        self.count, self.mean = count, self.mean + shift * len(errors) / count
        self.absolute += np.abs(errors).sum()
        self.low, self.high = min(self.low, errors.min()), max(self.high, errors.max())
        self.kept.append(thinned(errors, self.share, self.rng))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.spread / self.count + self.mean**2)) if self.count else np.nan

    @property
    def mae(self) -> float:
        return float(self.absolute / self.count) if self.count else np.nan

    def figures(self) -> dict[str, float]:
        if not self.count:
            return {"count": 0}
        kept = np.concatenate(self.kept)
        median = np.median(kept)
        variance = self.spread / (self.count - 1) if self.count > 1 else np.nan
        figures = {
            "bias": self.mean,
            "mae": self.mae,
            "rmse": self.rmse,
            "nmad": _NMAD * np.median(np.abs(kept - median)),
            "p95": np.quantile(np.abs(kept), 0.95),
            "accuracy_95": _VERTICAL_95 * self.rmse,
            "minimum": self.low,
            "maximum": self.high,
            "median": median,
            "variance": variance,
            "standard_error": np.sqrt(variance / self.count),
            "average_deviation": np.abs(kept - self.mean).mean(),
        }
        return {"count": self.count, **{name: float(value) for name, value in figures.items()}}


def thinned(rows: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    if share >= 1 or not len(rows):
        return rows
    return rows[rng.integers(len(rows), size=int(np.ceil(share * len(rows))))]


def correlations(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Pearson's and Spearman's; NaN if either series is constant."""
    if len(first) < 3 or not (np.ptp(first) and np.ptp(second)):
        return np.nan, np.nan
    pearson, spearman = np.corrcoef(first, second), np.corrcoef(_ranks(first), _ranks(second))
    return float(pearson[0, 1]), float(spearman[0, 1])


def _ranks(values: np.ndarray) -> np.ndarray:
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - ties / 2)[which]
