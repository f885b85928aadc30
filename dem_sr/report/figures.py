"""Figures as PNG data."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure


class Sheet:
    png: bytes

    def __init__(self, figure: Figure, axes: list[Any]) -> None:
        self.figure, self.axes = figure, axes


@contextmanager
def sheet(
    count: int = 1, across: int = 3, size: tuple[float, float] = (3.3, 3.2)
) -> Iterator[Sheet]:
    """`count` panels of `size` inches to draw on. `png` is set on leaving."""
    across = min(across, count)
    down = -(-count // across)
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):  # names stay text
        figure = Figure(figsize=(size[0] * across + 0.5, size[1] * down), layout="constrained")
        drawn = Sheet(figure, [figure.add_subplot(down, across, i + 1) for i in range(count)])
        yield drawn
        figure.savefig(data := io.BytesIO(), format="png", dpi=100)
    drawn.png = data.getvalue()
