"""A surface blended from local ones, so that its cost is linear and it has no steps.

Squares are quartered until each holds few points. Each square's local surface passes through all
points within its reach, and its weight falls smoothly to zero there (a partition of unity).
"""

import math

import numpy as np

from dem_sr.compiler import compiled
from dem_sr.interpolators.quadtree import (
    STACK,
    Tree,
    insert,
    offsets,
    push_children,
    within,
)

_TIGHT, _WIDE = 1.3, 2.0
"""How far a patch reaches, in half-sides of its square. Among points, neighbouring patches nearly
agree and a narrow blend will do. In a gap they differ, and only a wide one hides their edges."""

WIDE_SHARE = 2
"""A wide patch may have this many times the points of a tight one."""

SECTORS = 8
_THINNING = 0.28  # a group of points smaller than this share of its distance counts as one


@compiled(inline="always")
def _size(boxes: np.ndarray, node: int) -> float:
    return max(boxes[node, 2] - boxes[node, 0], boxes[node, 3] - boxes[node, 1])


@compiled
def cover(tree: Tree, spacing: float, xs: np.ndarray, ys: np.ndarray, most: int) -> np.ndarray:
    """The patches that bear on a block, as rows of centre x, centre y, half-side and reach."""
    found, stack = np.empty(WIDE_SHARE * most, np.int64), np.empty(STACK, np.int64)
    # One size in the ladder of halvings holds a little under `most` points at the usual spacing.
    half = 0.4 / _TIGHT * math.sqrt(most) * spacing
    x, y = tree.boxes[0, 0] - 0.3183 * spacing, tree.boxes[0, 1] - 0.2718 * spacing  # off lattices
    least_half = 1e-6 * half
    while half < max(x - xs[0], xs[-1] - x, y - ys[0], ys[-1] - y, 1e4 * _size(tree.boxes, 0)):
        half *= 2
    waiting, patches = [(x, y, half)], []
    while waiting:
        x, y, half = waiting.pop()
        left, right = span(xs, x, _WIDE * half)
        top, bottom = span(ys, y, _WIDE * half)
        if left == right or top == bottom:
            continue
        count, quadrants = within(tree, x, y, _TIGHT * half, found[:most], stack), 0
        for i in found[: max(count, 0)]:
            quadrants |= 1 << (2 * (tree.x[i] > x) + (tree.y[i] > y))
        if quadrants == 0b1111 or count == len(tree.x) or half < least_half:
            patches.append((x, y, half, _TIGHT * half))
        elif count >= 0 and within(tree, x, y, _WIDE * half, found, stack) >= 0:
            patches.append((x, y, half, _WIDE * half))
        else:
            half /= 2
            for across, down in ((-half, -half), (half, -half), (-half, half), (half, half)):
                waiting.append((x + across, y + down, half))
    rows = np.empty((len(patches), 4))
    for i, (x, y, half, reach) in enumerate(patches):
        rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3] = x, y, half, reach
    return rows


@compiled
def span(axis: np.ndarray, centre: float, reach: float) -> tuple[int, int]:
    """The first and last-plus-one of the evenly rising `axis` within `reach` of `centre`."""
    step = (axis[-1] - axis[0]) / (len(axis) - 1) if len(axis) > 1 else 1e-6 * reach + 1e-300
    first = np.ceil((centre - reach - axis[0]) / step)
    end = np.floor((centre + reach - axis[0]) / step) + 1
    return int(min(max(first, 0), len(axis))), int(min(max(end, 0), len(axis)))


@compiled(inline="always")
def taper(offset: float, half: float, reach: float) -> float:
    """A patch's weight along one axis."""
    rise = min(max((reach - abs(offset)) / (2 * (reach - half)), 1e-6), 1.0)
    return rise * rise * (3 - 2 * rise)


@compiled
def gather(
    tree: Tree, x: float, y: float, reach: float, per_sector: int, found: np.ndarray, hidden: float
) -> int:
    """Fill `found` with a patch's points, and count them.

    They are those within its reach, then the nearest in each direction in turn, so that a patch
    beside one survey track or void rim also sees the next. Any nearer than `hidden` are left out.
    """
    budget = SECTORS * per_sector
    inside, outside = _search(tree, x, y, reach, per_sector, found, hidden)
    more = min(budget * per_sector // max(outside, 1), 3 * per_sector)  # at an edge
    if inside < per_sector * 2 and not hidden:  # in a gap
        more = max(more, 2 * per_sector)
    if outside and more > 1.25 * per_sector:
        inside, outside = _search(tree, x, y, reach, more, found, hidden)
    return inside + outside


@compiled
def _search(
    tree: Tree, x: float, y: float, reach: float, per_sector: int, found: np.ndarray, hidden: float
) -> tuple[int, int]:
    xs, ys, _, links, boxes = tree
    squares = np.full(SECTORS * per_sector, np.inf)
    outer, stack = np.empty(SECTORS * per_sector, np.int64), np.empty(STACK, np.int64)
    count, farthest = 0, np.inf
    stack[0], top = 0, 1
    while top:
        top -= 1
        node = stack[top]
        across, down = offsets(boxes, node, x, y)
        square, is_outside = across * across + down * down, max(across, down) > reach
        if is_outside and square >= farthest:
            continue
        first, end = links[node, 0], links[node, 1]
        if is_outside and _size(boxes, node) < _THINNING * math.sqrt(square):
            first = (first + end) // 2
            end = first + 1
        elif links[node, 3]:
            top = push_children(links, boxes, node, x, y, stack, top)
            continue
        for i in range(first, end):
            dx, dy = xs[i] - x, ys[i] - y
            square = dx * dx + dy * dy
            if square < hidden * hidden:
                continue
            if max(abs(dx), abs(dy)) <= reach and count < len(found):
                found[count] = i
                count += 1
                continue
            dx, dy = dx + 0.41 * dy, dy - 0.41 * dx  # lattices then lie on no sector's edge
            start = per_sector * (4 * (dx > 0) + 2 * (dy > 0) + (abs(dx) > abs(dy)))
            if square < squares[start + per_sector - 1]:
                insert(squares, outer, start, start + per_sector, square, i)
        farthest = 0.0
        for sector in range(SECTORS):
            farthest = max(farthest, squares[(sector + 1) * per_sector - 1])
    inside = count
    for rank in range(per_sector):
        for slot in range(rank, len(squares), per_sector):
            if squares[slot] < np.inf and count < len(found):
                found[count] = outer[slot]
                count += 1
    return inside, count - inside
