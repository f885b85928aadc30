"""Bringing points into the CRS of the output, and checking that they lie where it does."""

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.crs import turns_from, with_heights_of
from dem_sr.geo.grid import Bounds, Grid
from dem_sr.geo.point_files.read import GUESSED_DEGREES
from dem_sr.geo.points import Points


def check_crs(points: Points) -> None:
    if points.crs and points.crs.is_geographic and not points.could_be_degrees:
        left, bottom, right, top = points.bounds
        raise DemError(
            f"the CRS of {points.reading.source} is in degrees, but x runs from {left:.8g} to "
            f"{right:.8g} and y from {bottom:.8g} to {top:.8g}. Give the true one with --crs, or "
            "--crs none; or name the right columns with --x and --y."
        )


def placed(points: Points, like: Grid | None, bounds: Bounds | None) -> Points:
    """The points in the CRS of the output, and on its side of the date line."""
    if points.reading.is_crs_guessed and like and _overlap(like.bounds, points):
        points.crs = None
    elif points.reading.is_crs_guessed:
        notes.warning(GUESSED_DEGREES)
    if like and like.crs and not points.crs:
        notes.warning("the points have no CRS, so took that of the raster")
    check_crs(points)
    if like and like.crs:
        points = points.to_crs(with_heights_of(points.crs, like.crs))
        if not len(points):
            raise DemError("no point has a place in the raster's CRS. Check --crs.")
        check_crs(points)
    if not (points.crs and points.crs.is_geographic):
        return points
    box = like.bounds if like else bounds
    if box is not None:
        x = points.x - turns_from((box[0] + box[2]) / 2, points.x)
    else:
        x = points.x % 360 if np.ptp(points.x) > 180 + np.ptp(points.x % 360) else points.x
    return points.moved(x, points.y, points.crs)


def _overlap(box: Bounds, points: Points) -> bool:
    """Whether the box meets the points' own. It may lie between them and hold none."""
    left, bottom, right, top = points.bounds
    return box[0] <= right and left <= box[2] and box[1] <= top and bottom <= box[3]


def check_holds_points(box: Bounds, points: Points, subject: str) -> None:
    if not _overlap(box, points):
        asked, found = (" ".join(f"{edge:.9g}" for edge in b) for b in (box, points.bounds))
        raise DemError(
            f"{subject} no point: the bounds are {asked}, and the points' are {found}. "
            "Check --crs, --x and --y."
        )
