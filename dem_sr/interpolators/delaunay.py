"""TIN-linear and natural-neighbour interpolation. Outside the hull, both take the nearest point."""

import math
from dataclasses import dataclass

import numpy as np
import startinpy

from dem_sr.compiler import compiled
from dem_sr.interpolators.idw import Nearest
from dem_sr.interpolators.interface import Fitted, Footprints, Method
from dem_sr.interpolators.patches import span
from dem_sr.interpolators.quadtree import Tree


@dataclass(frozen=True)
class Tin(Method):
    def fit(self, tree: Tree) -> Fitted:
        return _Triangles(tree)


@dataclass(frozen=True)
class NaturalNeighbour(Method):
    """Sibson's weights: the areas that a new point would take from its neighbours' cells."""

    def fit(self, tree: Tree) -> Fitted:
        return _Circles(tree)


class _Triangles(Fitted):
    def __init__(self, tree: Tree) -> None:
        mesh = startinpy.DT()
        mesh.snap_tolerance = 1e-12 * float(np.ptp(tree.boxes[0]))
        # A thin sample goes first, or each row of a lattice would be inserted along the hull.
        order = np.argsort(np.arange(len(tree.x)) % 101 > 0, kind="stable")
        mesh.insert(np.column_stack(tree[:3])[order])
        self.vertices, self.corners = mesh.points, mesh.triangles.astype(np.int64).reshape(-1, 3)
        self.outside = Nearest().fit(tree)
        self.footprints = Footprints(
            pick.reduce([self.vertices[corner, axis] for corner in self.corners.T])
            for pick in (np.minimum, np.maximum)
            for axis in (0, 1)
        )

    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        heights = self._inside(xs, ys)
        beyond = np.isnan(heights) & wanted
        return np.where(beyond, self.outside(xs, ys, beyond), heights) if beyond.any() else heights

    def _inside(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        return _planes(self.vertices, self.corners[self.footprints.near(xs, ys)], xs, ys)


class _Circles(_Triangles):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.circles = _circumcircles(self.vertices, self.corners)
        x, y, radius = self.circles.T
        self.reaches = Footprints(axis + sign * radius for sign in (-1, 1) for axis in (x, y))

    def _inside(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        near = self.reaches.near(xs, ys)
        linear = super()._inside(xs, ys)
        return _sibson(self.vertices, self.corners[near], self.circles[near], xs, ys, linear)


@compiled
def _planes(
    vertices: np.ndarray, corners: np.ndarray, xs: np.ndarray, ys: np.ndarray
) -> np.ndarray:
    heights = np.full((len(ys), len(xs)), np.nan)
    for t in range(len(corners)):
        a, b, c = corners[t, 0], corners[t, 1], corners[t, 2]
        x, y, z = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        bx, by, bz = vertices[b, 0] - x, vertices[b, 1] - y, vertices[b, 2] - z
        cx, cy, cz = vertices[c, 0] - x, vertices[c, 1] - y, vertices[c, 2] - z
        low, high = min(0.0, bx, cx), max(0.0, bx, cx)
        left, right = span(xs, x + (low + high) / 2, (high - low) * 0.500001)
        low, high = min(0.0, by, cy), max(0.0, by, cy)
        top, bottom = span(ys, y + (low + high) / 2, (high - low) * 0.500001)
        inverse = 1 / (bx * cy - by * cx)
        for row in range(top, bottom):
            for col in range(left, right):
                dx, dy = xs[col] - x, ys[row] - y
                to_b, to_c = (dx * cy - dy * cx) * inverse, (bx * dy - by * dx) * inverse
                if min(to_b, to_c, 1 - to_b - to_c) >= -1e-9:
                    heights[row, col] = z + to_b * bz + to_c * cz
    return heights


@compiled(inline="always")
def _circumcentre(ax: float, ay: float, bx: float, by: float) -> tuple[float, float]:
    """Of the origin and two other points."""
    a, b, twice = ax * ax + ay * ay, bx * bx + by * by, 2 * (ax * by - ay * bx)
    return (by * a - ay * b) / twice, (ax * b - bx * a) / twice


@compiled
def _circumcircles(vertices: np.ndarray, corners: np.ndarray) -> np.ndarray:
    circles = np.empty((len(corners), 3))
    for t in range(len(corners)):
        a, b, c = vertices[corners[t, 0]], vertices[corners[t, 1]], vertices[corners[t, 2]]
        x, y = _circumcentre(b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1])
        radius = math.hypot(x, y)
        circles[t] = (a[0] + x, a[1] + y, radius) if radius < np.inf else (a[0], a[1], 0.0)
    return circles


@compiled
def _sibson(
    vertices: np.ndarray,
    corners: np.ndarray,
    circles: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    linear: np.ndarray,
) -> np.ndarray:
    """Watson's method: each triangle adds three signed areas to every cell in its circle."""
    areas, sums = np.zeros(linear.shape), np.zeros(linear.shape)
    extent = max(xs[-1] - xs[0], ys[-1] - ys[0]) / max(len(xs), len(ys)) + 1e-9
    nudge_x, nudge_y = 1.7e-6 * extent, 2.9e-6 * extent  # the areas are infinite on an edge
    for t in range(len(corners)):
        a, b, c = vertices[corners[t, 0]], vertices[corners[t, 1]], vertices[corners[t, 2]]
        mx, my, radius = circles[t, 0], circles[t, 1], circles[t, 2]
        top, bottom = span(ys, my - nudge_y, radius)
        for row in range(top, bottom):
            y = ys[row] + nudge_y
            left, right = span(xs, mx - nudge_x, math.sqrt(max(radius**2 - (y - my) ** 2, 0.0)))
            for col in range(left, right):
                level, x = linear[row, col], xs[col] + nudge_x
                if math.isnan(level):
                    continue
                px, py = _circumcentre(b[0] - x, b[1] - y, c[0] - x, c[1] - y)
                qx, qy = _circumcentre(c[0] - x, c[1] - y, a[0] - x, a[1] - y)
                rx, ry = _circumcentre(a[0] - x, a[1] - y, b[0] - x, b[1] - y)
                ox, oy = mx - x, my - y
                px, py, qx, qy, rx, ry = px - ox, py - oy, qx - ox, qy - oy, rx - ox, ry - oy
                of_a, of_b, of_c = qx * ry - qy * rx, rx * py - ry * px, px * qy - py * qx
                areas[row, col] += of_a + of_b + of_c
                rise = of_a * (a[2] - level) + of_b * (b[2] - level) + of_c * (c[2] - level)
                sums[row, col] += rise
    for row in range(len(ys)):
        for col in range(len(xs)):
            rise = sums[row, col] / areas[row, col]
            if abs(rise) < np.inf:
                linear[row, col] += rise
    return linear
