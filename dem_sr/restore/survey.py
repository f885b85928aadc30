"""What a set of points covers, and which of them are doubtful."""

import math
from functools import cached_property
from typing import Literal

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.grid import Grid
from dem_sr.geo.points import Points
from dem_sr.geo.units import assumed_unit, metres_per
from dem_sr.interpolators import quadtree, spacing
from dem_sr.interpolators.blunders import are_blunders, gross_blunders
from dem_sr.restore.frame import Frame, ground_unit

type Blunders = Literal["none", "gross", "all"]
"""Which blunders are left out."""

_NAMED, _NAMED_IF_GROSS = 3, 20
_STRAY_RULES = ((20, 0.25), (3, 0.05))  # beyond a gap of this factor, if at most this share
_DIRECTIONS = np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)


class Survey:
    """Points in a frame, with repeats merged. Indices are into `tree`."""

    def __init__(self, points: Points, grid: Grid | None = None) -> None:
        self.points, self.frame = points, Frame.of(points, grid)
        self.tree = quadtree.build(*self.frame.place(points.x, points.y), points.z)

    @cached_property
    def spacing(self) -> float:
        return spacing.typical_spacing(self.tree)

    @cached_property
    def strays(self) -> np.ndarray:
        """The few points, if any, that lie far beyond all the rest."""
        x, y = self.tree[:2]
        probes = spacing.spread_indices(len(x), 10_000)
        reach = np.maximum(np.abs(x - np.median(x[probes])), np.abs(y - np.median(y[probes])))
        ordered = np.sort(reach)
        for factor, share in _STRAY_RULES if len(x) >= 8 else ():
            outer = ordered[-max(int(share * len(x)), 1) - 1 :]
            if len(gaps := np.flatnonzero(outer[1:] > factor * outer[:-1])):
                return np.flatnonzero(reach > outer[gaps[0]])
        return np.empty(0, int)

    @cached_property
    def gross_blunders(self) -> np.ndarray:
        """Heights that no ground could have. They stay out of the DEM unless they are asked for."""
        crs = self.points.crs
        z_metres = metres_per(assumed_unit(self.points.z_unit, crs))
        return gross_blunders(self.tree, z_metres, ground_unit(crs) if crs else z_metres)

    @cached_property
    def mild_blunders(self) -> np.ndarray:
        """Heights that are far off their neighbours', but could be a real pit or peak."""
        found = np.flatnonzero(are_blunders(self.tree, np.arange(len(self.tree.x))))
        return np.setdiff1d(found, np.union1d(self.strays, self.gross_blunders))

    def left_out(self, blunders: Blunders) -> np.ndarray:
        if blunders == "all":
            return np.union1d(self.gross_blunders, self.mild_blunders)
        return self.gross_blunders if blunders == "gross" else np.empty(0, int)

    def doubts(self, blunders: Blunders = "gross") -> list[str]:
        doubts = []
        if repeats := len(self.points) - len(self.tree.x):
            doubts.append(f"merged {repeats:,} point(s) that repeat a position, at the mean height")
        if len(self.strays):
            doubts.append(
                f"{len(self.strays):,} stray point(s) far from the rest: {self._name(self.strays)}"
            )
        if len(gross := self.gross_blunders):
            names = self._name(gross, _NAMED_IF_GROSS)
            said = f"{len(gross):,} gross blunder(s), at heights that no ground there has: {names}"
            doubts.append(
                f"kept {said}"
                if blunders == "none"
                else f"left out {said}; --keep-blunders keeps them"
            )
        if len(mild := self.mild_blunders):
            names = self._name(mild)
            said = f"{len(mild):,} likely blunder(s), far off their neighbours' heights: {names}"
            doubts.append(
                f"left out {said}"
                if blunders == "all"
                else f"{said}; --drop-blunders leaves them out"
            )
        return doubts

    def refuse_if_faulty(self) -> None:
        if fault := self.fault():
            raise DemError(f"{self.points.reading.source}: {fault}")

    def note_doubts(self, blunders: Blunders = "gross") -> None:
        for doubt in self.points.reading.doubts + self.doubts(blunders):
            notes.warning("%s: %s", self.points.reading.source, doubt)

    def fault(self) -> str | None:
        """Why these points cannot make a surface, if they cannot."""
        probes = spacing.spread_indices(len(self.tree.x), 100_000)
        if len(probes) < 3:
            return f"a surface needs points in three places, and there are {len(probes)}"
        probes = probes[~np.isin(probes, self.strays)]
        places = np.column_stack([axis[probes] for axis in self.tree[:2]])
        along, across = np.linalg.svd(places - places.mean(0), compute_uv=False)
        if across < 1e-4 * along:
            return "the points lie on one line, so they give a profile but no surface"
        return None

    @cached_property
    def core(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of all but the strays."""
        x, y = self.tree[:2]
        return (
            (np.delete(x, self.strays), np.delete(y, self.strays)) if len(self.strays) else (x, y)
        )

    @cached_property
    def _outline(self) -> np.ndarray:
        """How far the points extend in each direction: nearly their convex hull."""
        x, y = self.core
        normals = np.column_stack([_DIRECTIONS.real, _DIRECTIONS.imag])
        reach = np.full(len(normals), -np.inf)
        for start in range(0, len(x), 2**12):
            part = slice(start, start + 2**12)
            reach = np.maximum(reach, (normals @ np.array([x[part], y[part]])).max(1))
        return reach + 3 * self.spacing

    def is_near(self, xs: np.ndarray, ys: np.ndarray, slack: float) -> np.ndarray:
        """Which cells lie within a few point spacings, plus `slack`, of the points' hull."""
        edges = (self._outline + slack - ys[:, None] * _DIRECTIONS.imag) / _DIRECTIONS.real
        left, right = edges[:, _DIRECTIONS.real < 0].max(1), edges[:, _DIRECTIONS.real > 0].min(1)
        return (left[:, None] <= xs) & (xs <= right[:, None])

    def usual_cell(self) -> float:
        """In ground units: half the spacing, or all of it for millions of points."""
        side, count = max(map(np.ptp, self.core)), len(self.tree.x)
        area = math.prod(map(np.ptp, self.core))
        cell = min(self.spacing / (2 if count < 1e6 else 1), side / 50)
        return max(cell, math.sqrt(area / max(4e6, 8 * count)))

    def _name(self, indices: np.ndarray, most: int = _NAMED) -> str:
        """Points by their rows in the source. Of rows that were merged, the oddest is named."""
        points, found = self.points, []
        slack = 1e-6 * max(np.ptp(points.bounds[::2]), np.ptp(points.bounds[1::2]))
        usual = np.median(points.z[:: len(points) // 1000 + 1])
        places = self.frame.on_map(self.tree.x[indices[:most]], self.tree.y[indices[:most]])
        for x, y in zip(*places, strict=True):
            near = np.flatnonzero((points.x > x - slack) & (points.x < x + slack))
            near = near[np.abs(points.y[near] - y) < slack]
            found += near[np.abs(points.z[near] - usual).argsort()[-1:]].tolist()
        names = [
            f"{points.reading.name_row(int(points.rows[i]))} "
            f"({round(points.x[i], 7):.10g}, {round(points.y[i], 7):.10g}, {points.z[i]:.7g})"
            for i in sorted(found)
        ]
        return ", ".join(names + ["..."] * (len(indices) > most))
