"""The DataModule of true tiles and points sampled from them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from torch.utils.data import Dataset

from dem_sr.errors import DemError
from dem_sr.interpolators import quadtree, spacing
from dem_sr.interpolators.idw import Idw
from dem_sr.interpolators.interface import Method
from dem_sr.interpolators.kriging.prior import prior_filler, prior_model
from dem_sr.interpolators.kriging.scattered import LEAST_NUGGET, Kriging, Patchwork
from dem_sr.interpolators.kriging.selection import Trial
from dem_sr.interpolators.rims import RimFiller
from dem_sr.interpolators.stamps import point_images, void_images
from dem_sr.networks.layers import Network
from dem_sr.networks.points_terms import STRIDE
from dem_sr.sampling.point_tiles import Layout, PointRecipe, PointTile
from dem_sr.training.batches import Batch, EchoedBatches, RandomBatches, tensors
from dem_sr.training.ground_data import GroundDataModule

_QUICK_TESTS = 120


class PointDataModule(GroundDataModule):
    """Points sampled from real DEMs. Other arguments are as for `TileDataModule`.

    Args:
        layout: "uniform" and "random" are CEDGAN's patterns. "mix" draws random, clustered,
            lattice, track and contour surveys, some noisy, and rasters with voids.
        samples: The points in a tile, or a list from which each batch draws one. "uniform" needs
            squares, such as 36 to 196. "mix" does not use it.
        tile: A tile's side, in cells, from 32: a multiple of 8, or of 4 for "mix".
        echoes: How often "mix" uses each tile, as kriging one takes as long as learning from it.
        crop: The side of the part of a "mix" tile that each use takes. By default, 4 cells less.
    """

    task = "points"
    baselines: ClassVar = {"kriging": "kriged", "idw": "idw"}
    recipe: PointRecipe

    def __init__(
        self,
        root: str | None = None,
        val_root: str | None = None,
        test_root: str | None = None,
        layout: Layout = "uniform",
        samples: int | list[int] = 100,
        tile: int = 32,
        echoes: int = 1,
        crop: int | None = None,
        shrink: bool = False,
        batch_size: int = 64,
        epoch_tiles: int = 48_000,
        val_tiles: int = 256,
        test_tiles: int | None = None,
        num_workers: int = 0,
        seed: int = 0,
        block: int | None = None,
    ) -> None:
        levels = samples if isinstance(samples, list) else [samples]
        counts = batch_size, epoch_tiles, val_tiles, test_tiles
        super().__init__(
            root, val_root, test_root, levels, shrink, *counts, num_workers, seed, block
        )
        if tile < 32 or tile % (STRIDE if layout == "mix" else 8) or echoes < 1:
            raise DemError("--data.tile is a multiple of 8 from 32, and --data.echoes at least 1")
        if crop is not None and (crop % STRIDE or not 28 <= crop <= tile):
            raise DemError("--data.crop is a multiple of 4, from 28 to --data.tile")
        self.echoes, self.crop = echoes, crop or tile - STRIDE * (echoes > 1)
        if not levels or not 9 <= min(levels) <= max(levels) < tile**2:
            raise DemError(f"--data.samples is from 9 to {tile**2 - 1}")
        if layout == "uniform" and any(math.isqrt(count) ** 2 != count for count in levels):
            raise DemError("the uniform layout needs a square --data.samples, such as 100")
        self.recipe, self.stack = PointRecipe(tile, layout), partial(_stack, layout)

    def check_suits(self, name: str, network: Network) -> None:
        if ("prior" in network.inputs) != (self.recipe.layout == "mix"):
            wanted = "uniform or random" if self.recipe.layout == "mix" else "mix"
            raise DemError(f"{name} needs --data.layout {wanted}")

    def varied(self, batches: RandomBatches) -> Dataset:
        is_costly = self.recipe.layout == "mix"
        return EchoedBatches(batches, self.echoes, self.crop) if is_costly else batches

    @property
    def facts(self) -> dict[str, Any]:
        return {"layout": self.recipe.layout}


def _stack(layout: Layout, tiles: Sequence[PointTile], count: int, is_scored: bool) -> Batch:
    """`mask` shows where the points are, and `samples` their heights, with 0 between."""
    rows = [_with_prior(tile) if layout == "mix" else _bare(tile) for tile in tiles]
    for row, tile in zip(rows, tiles, strict=True):
        row["truth"] = tile.truth
        if is_scored:
            row["idw"], row["kriged"] = (_gridded(tile, kind) for kind in (Idw(), Kriging()))
    images = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return tensors(images, {"cell": [tile.cell for tile in tiles]})


def _bare(tile: PointTile) -> dict[str, np.ndarray]:
    samples, mask = np.zeros((2, *tile.truth.shape), np.float32)
    samples[tile.rows, tile.cols], mask[tile.rows, tile.cols] = tile.z, 1
    return {"samples": samples, "mask": mask}


def _tree(tile: PointTile) -> quadtree.Tree:
    return quadtree.build(*(column.astype(float) for column in (tile.cols, tile.rows, tile.z)))


def _holed(tile: PointTile) -> np.ndarray:
    heights = np.full(tile.truth.shape, np.nan)
    heights[tile.rows, tile.cols] = tile.z
    return heights


def _gridded(tile: PointTile, method: Method) -> np.ndarray:
    """As `grid` or `fill` would."""
    if tile.is_raster:
        holed = _holed(tile)
        return RimFiller(method.for_voids(_tree(tile)).fit, (1, 1))(holed, np.isnan(holed))
    axis = np.arange(float(len(tile.truth)))
    return method.fit(_tree(tile))(axis, axis, np.ones(tile.truth.shape, bool))


def _with_prior(tile: PointTile) -> dict[str, np.ndarray]:
    if tile.is_raster:
        holed = _holed(tile)
        return void_images(prior_filler((1, 1))(holed, np.isnan(holed)), np.isfinite(holed))
    tree, axis = _tree(tile), np.arange(float(len(tile.truth)))
    trial = Trial.like_the_gaps(tree, _QUICK_TESTS) if tile.is_noisy else None
    model = prior_model(spacing.typical_spacing(tree), trial)
    prior = Patchwork(tree, model)(axis, axis, np.ones(tile.truth.shape, bool))
    return point_images(prior, tree.x, tree.y, tree.z if model.nugget > LEAST_NUGGET else None)
