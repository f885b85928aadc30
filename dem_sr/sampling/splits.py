"""Training, validation and test ground that never overlap."""

from dataclasses import replace

import numpy as np
from rasterio.warp import transform_bounds
from scipy.sparse.csgraph import connected_components

from dem_sr.errors import DemError, notes
from dem_sr.geo.window import Window
from dem_sr.sampling.regions import Region

HELD_OUT = ("test", "val")
_SHARE = 0.12  # of the places, or of the area, for each held-out split


def split(
    regions: list[Region], given: dict[str, list[Region]], side: int, seed: int
) -> dict[str, list[Region]]:
    """Regions for "train", "val" and "test". Those not `given` are taken out of `regions`.

    With enough places, whole places are held out; otherwise blocks at least `side` cells wide.
    """
    wanted = [name for name in HELD_OUT if name not in given]
    splits = {"train": regions, **given}
    if wanted:
        places = _places(regions)
        if len(places) >= len(wanted) + 2:
            splits |= _by_place(places, wanted, seed)
        else:
            splits |= _by_block(regions, wanted, side)
    splits["val"] = _without(splits["val"], splits["test"])
    splits["train"] = _without(splits["train"], splits["val"] + splits["test"])
    for name, kept in splits.items():
        if not kept:
            raise DemError(
                f"no ground is left for the {name} split, as the splits may not overlap. "
                "Give --data.val_root and --data.test_root other places than --data.root."
            )
    return splits


def _by_place(places: list[list[Region]], wanted: list[str], seed: int) -> dict[str, list[Region]]:
    order = np.random.default_rng(seed).permutation(len(places))
    count = max(round(_SHARE * len(places)), 1)
    parts = np.split(order, count * np.arange(1, len(wanted) + 1))
    return {
        name: [region for index in sorted(part) for region in places[index]]
        for name, part in zip([*wanted, "train"], parts, strict=True)
    }


def _by_block(regions: list[Region], wanted: list[str], side: int) -> dict[str, list[Region]]:
    splits: dict[str, list[Region]] = {name: [] for name in ["train", *wanted]}
    for region in regions:
        for name, window in zip(splits, _blocks(region.window, len(wanted), side), strict=False):
            splits[name].append(replace(region, window=window))
    if not splits[wanted[0]]:
        raise DemError(
            f"the rasters are too small to split into training, validation and test tiles of "
            f"{side} cells. Give larger ones, or --data.val_root and --data.test_root."
        )
    return splits


def _blocks(window: Window, count: int, side: int) -> list[Window]:
    """The training block, then `count` held-out ones at the far end, if they fit."""
    top, left, bottom, right = window
    rows, cols = window.shape
    if rows > cols:
        turned = _blocks(Window(left, top, right, bottom), count, side)
        return [Window(block.left, block.top, block.right, block.bottom) for block in turned]
    stacked = count if rows >= count * side else 1
    width = max(round(_SHARE * stacked * cols / side), 1) * side
    start = right - width * count // stacked
    if start - left < side:
        return [window]
    held = Window(top, start, bottom, right).blocks(-(-rows // stacked), width)
    return [Window(top, left, bottom, start), *held]


def _boxes(regions: list[Region]) -> np.ndarray:
    """Bounds in longitude and latitude; NaN for a region that has no place on the Earth."""
    boxes = np.full((len(regions), 4), np.nan)
    for box, region in zip(boxes, regions, strict=True):
        crs = region.grid.crs
        if crs and (crs.is_geographic or crs.is_projected):
            box[:] = transform_bounds(crs, "EPSG:4326", *region.grid.bounds)
    boxes[:, 2] += 360 * (boxes[:, 2] < boxes[:, 0])
    return boxes


def _overlap(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The area that `box` shares with each of `boxes`, over that of the smaller."""
    turns = 360 * np.round((boxes[:, 0] + boxes[:, 2] - box[0] - box[2]) / 720)
    boxes = boxes - turns[:, None] * (1, 0, 1, 0)
    shared = np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])
    smaller = np.minimum(np.prod(box[2:] - box[:2]), np.prod(boxes[:, 2:] - boxes[:, :2], axis=1))
    return shared.clip(0).prod(1) / smaller


def _places(regions: list[Region]) -> list[list[Region]]:
    """Rasters that mostly cover the same ground are one place; adjoining tiles are not."""
    boxes = _boxes(regions)
    count, labels = connected_components(np.array([_overlap(box, boxes) > 0.25 for box in boxes]))
    return [[regions[i] for i in np.flatnonzero(labels == label)] for label in range(count)]


def _without(regions: list[Region], taken: list[Region]) -> list[Region]:
    taken_boxes, names = _boxes(taken), np.array([other.name for other in taken])
    kept, overlapping = [], 0
    for region, box in zip(regions, _boxes(regions), strict=True):
        near = np.flatnonzero((_overlap(box, taken_boxes) > 0) | (names == region.name))
        covered = (region.surface.grid.covering(taken[i].grid) & region.window for i in near)
        keep_out = tuple(window for window in covered if window.cells)
        overlapping += bool(keep_out)
        if region.window not in keep_out:
            kept.append(replace(region, keep_out=keep_out))
    if overlapping and kept:
        notes.warning("%d raster(s) overlap held-out ground; the overlap is left out", overlapping)
    return kept
