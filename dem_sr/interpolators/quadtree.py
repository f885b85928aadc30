"""A quadtree that compiled code can search. SciPy's KD-tree can only be called from Python."""

from typing import NamedTuple

import numpy as np

from dem_sr.compiler import compiled
from dem_sr.interpolators import morton

_LEAF = 12
STACK = 4 * morton.BITS
"""Room for the nodes that a depth-first search has yet to visit."""


class Tree(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    links: np.ndarray
    """For each node: its first point, the end of its points, its first child, its child count."""
    boxes: np.ndarray
    """For each node: the least x, least y, greatest x and greatest y of its points."""


def build(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Tree:
    """Points that repeat a position become one, at their mean height."""
    keys, x, y, z = merged(morton.keys(x, y), x, y, z)
    links = _divide(keys)
    return Tree(x, y, z, links, _boxes(x, y, links))


def merged(keys: np.ndarray, *columns: np.ndarray, fewest: int = 2) -> tuple[np.ndarray, ...]:
    """All sorted by key, with the mean in place of any `fewest` or more rows that share one."""
    order = np.argsort(keys)
    keys.sort()
    is_first = np.concatenate([[True], keys[1:] != keys[:-1]])
    if len(keys) < fewest or not (keys[fewest - 1 :] == keys[: len(keys) - fewest + 1]).any():
        return keys, *(column[order] for column in columns)
    sizes = np.diff(np.flatnonzero(is_first), append=len(keys))
    starts = np.flatnonzero(is_first | np.repeat(sizes < fewest, sizes))
    sizes = np.diff(starts, append=len(keys))
    return keys[starts], *(np.add.reduceat(column[order], starts) / sizes for column in columns)


@compiled
def _divide(keys: np.ndarray) -> np.ndarray:
    links = np.zeros((2 * len(keys), 4), np.int32)  # the pages never touched take no memory
    links[0, 1], node, count = len(keys), 0, 1
    while node < count:
        start, end = links[node, 0], links[node, 1]
        differing, shift = keys[start] ^ keys[end - 1], 0
        if end - start > _LEAF and differing:
            while differing >> shift > 3:
                shift += 2
            links[node, 2] = count
            for i in range(start, end):
                if i == start or keys[i] >> shift != keys[i - 1] >> shift:
                    links[count, 0] = i
                    count += 1
                links[count - 1, 1] = i + 1
            links[node, 3] = count - links[node, 2]
        node += 1
    return links[:count]


@compiled
def _boxes(x: np.ndarray, y: np.ndarray, links: np.ndarray) -> np.ndarray:
    boxes = np.empty((len(links), 4))
    for node in range(len(links) - 1, -1, -1):
        left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
        for child in range(links[node, 2], links[node, 2] + links[node, 3]):
            left, top = min(left, boxes[child, 0]), min(top, boxes[child, 1])
            right, bottom = max(right, boxes[child, 2]), max(bottom, boxes[child, 3])
        if not links[node, 3]:
            for i in range(links[node, 0], links[node, 1]):
                left, top = min(left, x[i]), min(top, y[i])
                right, bottom = max(right, x[i]), max(bottom, y[i])
        boxes[node, 0], boxes[node, 1], boxes[node, 2], boxes[node, 3] = left, top, right, bottom
    return boxes


@compiled(inline="always")
def offsets(boxes: np.ndarray, node: int, x: float, y: float) -> tuple[float, float]:
    """How far (x, y) lies outside a node's box, along each axis."""
    across = max(max(boxes[node, 0] - x, x - boxes[node, 2]), 0.0)
    return across, max(max(boxes[node, 1] - y, y - boxes[node, 3]), 0.0)


@compiled(inline="always")
def push_children(
    links: np.ndarray, boxes: np.ndarray, node: int, x: float, y: float, stack: np.ndarray, top: int
) -> int:
    """Put a node's children on the stack, the nearest to (x, y) last. Returns the new height."""
    least, nearest = np.inf, top
    for child in range(links[node, 2], links[node, 2] + links[node, 3]):
        across, down = offsets(boxes, child, x, y)
        if across + down < least:
            least, nearest = across + down, top
        stack[top] = child
        top += 1
    stack[nearest], stack[top - 1] = stack[top - 1], stack[nearest]
    return top


@compiled(inline="always")
def insert(
    squares: np.ndarray, found: np.ndarray, first: int, end: int, square: float, index: int
) -> None:
    """Keep `squares[first:end]` rising, with `found` beside it. The largest falls off the end."""
    slot = end - 1
    while slot > first and squares[slot - 1] > square:
        squares[slot], found[slot] = squares[slot - 1], found[slot - 1]
        slot -= 1
    squares[slot], found[slot] = square, index


@compiled
def nearest(
    tree: Tree, x: float, y: float, squares: np.ndarray, found: np.ndarray, stack: np.ndarray
) -> None:
    """Fill `found` with the nearest points, and `squares` with their squared distances."""
    xs, ys, _, links, boxes = tree
    count = len(found)
    for slot in range(count):
        squares[slot] = np.inf
    stack[0], top = 0, 1
    while top:
        top -= 1
        node = stack[top]
        across, down = offsets(boxes, node, x, y)
        if across * across + down * down >= squares[count - 1]:
            continue
        if links[node, 3]:
            top = push_children(links, boxes, node, x, y, stack, top)
            continue
        for i in range(links[node, 0], links[node, 1]):
            square = (xs[i] - x) ** 2 + (ys[i] - y) ** 2
            if square < squares[count - 1]:
                insert(squares, found, 0, count, square, i)


@compiled
def within(
    tree: Tree, x: float, y: float, half: float, found: np.ndarray, stack: np.ndarray
) -> int:
    """Fill `found` with the points in a square, and count them; -1 if there are too many."""
    xs, ys, _, links, boxes = tree
    stack[0], top, count = 0, 1, 0
    while top:
        top -= 1
        node = stack[top]
        if max(offsets(boxes, node, x, y)) > half:
            continue
        for child in range(links[node, 2], links[node, 2] + links[node, 3]):
            stack[top] = child
            top += 1
        if not links[node, 3]:
            for i in range(links[node, 0], links[node, 1]):
                if max(abs(xs[i] - x), abs(ys[i] - y)) <= half:
                    if count == len(found):
                        return -1
                    found[count] = i
                    count += 1
    return count


@compiled
def query(tree: Tree, x: np.ndarray, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each place, the distances to its `count` nearest points, and their indices."""
    count = min(count, len(tree.x))
    squares, found = np.empty((len(x), count)), np.empty((len(x), count), np.int64)
    stack = np.empty(STACK, np.int64)
    for i in range(len(x)):
        nearest(tree, x[i], y[i], squares[i], found[i], stack)
    return np.sqrt(squares), found
