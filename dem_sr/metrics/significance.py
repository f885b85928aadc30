"""Levene's test and one-way ANOVA, then Tukey's test or Tamhane's T2 on each pair of groups."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.05


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    difference: float
    p: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Significance:
    levene: float
    levene_p: float
    anova: float
    anova_p: float
    test: str
    pairs: list[Pair]

    def differ(self, first: str, second: str) -> bool:
        found = (pair for pair in self.pairs if {pair.first, pair.second} == {first, second})
        return self.anova_p < LEVEL and any(pair.p < LEVEL for pair in found)


def tukey(groups: Mapping[str, np.ndarray]) -> list[Pair]:
    """Tukey-Kramer. SciPy's own function would integrate the distribution for each pair twice."""
    freedom = sum(map(len, groups.values())) - len(groups)
    within = sum(values.var() * len(values) for values in groups.values()) / freedom
    ranges = stats.studentized_range(len(groups), freedom)
    critical, pairs = ranges.ppf(1 - LEVEL), []
    for (first, a), (second, b) in combinations(groups.items(), 2):
        difference = float(a.mean() - b.mean())
        error = np.sqrt(within * (1 / len(a) + 1 / len(b)) / 2)
        interval = float(difference - critical * error), float(difference + critical * error)
        pairs.append(
            Pair(first, second, difference, float(ranges.sf(abs(difference) / error)), interval)
        )
    return pairs


def tamhane(groups: Mapping[str, np.ndarray]) -> list[Pair]:
    """Welch's test on each pair, with Sidak's correction."""
    count, pairs = len(groups) * (len(groups) - 1) / 2, []
    for (first, a), (second, b) in combinations(groups.items(), 2):
        welch = stats.ttest_ind(a, b, equal_var=False)
        low, high = welch.confidence_interval((1 - LEVEL) ** (1 / count))
        p = float(1 - (1 - welch.pvalue) ** count)
        pairs.append(Pair(first, second, float(a.mean() - b.mean()), p, (float(low), float(high))))
    return pairs


def compare_groups(samples: Mapping[str, ArrayLike]) -> Significance | None:
    """None unless there are two groups, each with two values."""
    groups = {name: np.asarray(values, float) for name, values in samples.items()}
    if len(groups) < 2 or min(map(len, groups.values())) < 2:
        return None
    with warnings.catch_warnings(action="ignore"):  # about groups whose values are all equal
        levene = stats.levene(*groups.values(), center="mean")
        anova = stats.f_oneway(*groups.values())
        test, pairs = ("Tukey", tukey) if levene.pvalue >= LEVEL else ("Tamhane T2", tamhane)
        figures = map(float, (levene.statistic, levene.pvalue, anova.statistic, anova.pvalue))
        return Significance(*figures, test, pairs(groups))  # type: ignore[call-arg,arg-type]


def compare_by_block(errors: Mapping[str, np.ndarray], blocks: np.ndarray) -> Significance | None:
    """Compare methods by the logarithm of their RMSE in each block.

    Rough blocks are hard for every method, so each block's mean is taken out first, and the
    spread is restored by Morey's (2008) factor.
    """
    _, which, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    squares = np.array([np.bincount(which, values**2) / sizes for values in errors.values()])
    logs = np.log(squares[:, squares.min(0) > 0]) / 2
    if len(logs) < 2 or logs.shape[1] < 4:
        return None
    logs -= logs.mean(0)
    means = logs.mean(1, keepdims=True)
    logs = means + (logs - means) * np.sqrt(len(logs) / (len(logs) - 1))
    return compare_groups(dict(zip(errors, logs, strict=True)))
