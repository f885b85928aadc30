from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from ground import PLACE, UTM, dem, means, plane, real, rough, write
from rasterio import Affine, warp
from scipy.ndimage import map_coordinates

from dem_sr import DemError
from dem_sr.geo import collection
from dem_sr.geo.raster_file import RasterFile
from dem_sr.geo.window import Window
from dem_sr.sampling.coarsen import coarsen
from dem_sr.sampling.regions import Region
from dem_sr.sampling.tiles import Recipe
from dem_sr.training.batches import BatchNumbers
from dem_sr.training.tile_data import Stacker, TileDataModule


def east(cells):
    return Affine(30, 0, 500_000 + 30 * cells, 0, -30, 5_000_000)


def ground_of(regions):
    """The map position of every cell that the regions can read."""
    cells = set()
    for region in regions:
        rows, cols = np.nonzero(np.isfinite(region.read(region.window)))
        place = region.grid.transform
        cells |= set(zip(place.c + cols * place.a, place.f + rows * place.e, strict=True))
    return cells


@pytest.mark.parametrize("offsets", [[0], [0, 0], [0, 100], [0, 150, 300, 450, 600], [0, 400, 800]])
def test_splits_never_share_ground(offsets):
    for index, offset in enumerate(offsets):
        write(f"dems/{index}.tif", real(130, 160), east(offset))
    splits = [ground_of(regions) for regions in TileDataModule("dems", tile=32).splits.values()]
    assert len(splits) == 3
    assert all(splits)
    assert not any(first & second for first, second in combinations(splits, 2))


def test_enough_places_are_held_out_whole():
    for index in range(5):
        write(f"dems/deep/{index}.tif", real(), east(500 * index))
    splits = TileDataModule("dems/*/*.tif").splits
    assert {name: len(part) for name, part in splits.items()} == {"train": 3, "val": 1, "test": 1}
    assert all(region.window.shape == (96, 120) for part in splits.values() for region in part)


def test_named_ground_is_taken_out_of_training():
    (
        write("all.tif", real(130, 300)),
        write("val.tif", real(70, 70)),
        write("t.tif", real(), east(900)),
    )
    splits = TileDataModule("all.tif", "val.tif", "t.tif").splits
    assert len(ground_of(splits["train"])) == 130 * 300 - 70 * 70
    with pytest.raises(DemError, match="no ground is left"):
        TileDataModule("all.tif", "all.tif", "t.tif").check("fit")


def test_a_collection_too_large_for_memory_gives_the_same_batches(monkeypatch):
    in_memory = TileDataModule(write("a.tif", real(200, 200)), batch_size=2).train_set[3]
    monkeypatch.setattr(collection, "CELLS_KEPT_IN_MEMORY", 0)
    data = TileDataModule("a.tif", batch_size=2, num_workers=1, epoch_tiles=8)
    assert isinstance(data.splits["train"][0].surface, RasterFile)
    torch.testing.assert_close(list(data.train_dataloader())[3], in_memory)


def test_batches_follow_the_seed():
    first, again, other = (TileDataModule(seed=seed).train_set[0]["truth"] for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_processes_and_epochs_get_different_batches():
    numbers = []
    for rank, epoch in np.ndindex(2, 2):
        sampler = BatchNumbers(6, rank, 2, fresh=True)
        sampler.set_epoch(epoch)
        numbers += sampler
    assert sorted(numbers) == list(range(12))


@pytest.mark.parametrize("coarsening", ["lattice", "centre", "mean"])
@pytest.mark.parametrize("scale", [2, 3, 4, 6, 8])
def test_baselines_are_aligned_with_the_truth(scale, coarsening):
    write("plane.tif", plane((150, 250)))
    batch = TileDataModule("plane.tif", scale=scale, coarsening=coarsening, tile=32).train_set[0]
    assert batch["truth"].shape == (16, 1, 32, 32)
    for name in ("kriged", "bicubic"):
        torch.testing.assert_close(batch[name], batch["truth"], atol=5e-3, rtol=0)
    slopes = {
        tuple(np.sign(np.diff(t[0, [0, 0, 1], [1, 0, 0]])).tolist()) for t in batch["truth"].numpy()
    }
    assert len(slopes) > 2  # flipped and turned


def test_cubic_coarsening_is_gdals():
    fine, expected = real(), np.empty((24, 30))
    warp.reproject(
        fine, expected, src_transform=PLACE, dst_transform=dem(fine).grid.finer(0.25).transform,
        src_crs=UTM, dst_crs=UTM, resampling=warp.Resampling.cubic,
    )  # fmt: skip
    np.testing.assert_allclose(coarsen(fine, 4, "cubic")[2:-2, 2:-2], expected[2:-2, 2:-2], 1e-5)


def test_unsampled_cells_reach_no_input():
    heights, changed = real(), real()
    changed[1::4] += 500
    recipe, batches = Recipe(coarsening="lattice"), []
    for surface in map(dem, (heights, changed)):
        surface.step = 1
        region = Region("a", surface, surface.grid.window)
        tile = recipe.cut(region, Window.square(8, 8, 64), 4, np.random.default_rng(0))
        batches.append(Stacker(recipe, "bank")([replace(tile, truth=0 * tile.truth)], 4, True))
    torch.testing.assert_close(*batches, atol=0, rtol=0)


def test_voids_are_masked_and_flat_tiles_left_out():
    heights = real(200, 300)
    heights[:, :100] = 250
    heights[::23, ::17] = np.nan
    batch = TileDataModule(write("a.tif", heights), batch_size=32).train_set[0]
    assert batch["truth"].isnan().any()
    assert all(batch[name].isfinite().all() for name in ("coarse", "kriged", "bicubic", "step"))
    assert (batch["coarse"].std((1, 2, 3)) > 0).all()


def test_geographic_cells_are_in_ground_units():
    cell = TileDataModule(batch_size=1).val_set[0]["cell"][0]
    assert cell.tolist() == pytest.approx([74.6, 92.5], abs=0.2)


def test_real_coarse_rasters_are_aligned_and_levelled():
    fine = rough(110, 130).repeat(2, 0).repeat(2, 1)
    (lon,), (lat,) = warp.transform(UTM, "EPSG:4326", [499_000], [5_001_000])
    rows, cols = np.indices((320, 320)).reshape(2, -1) + 0.5
    x, y = np.array(warp.transform("EPSG:4326", UTM, lon + cols / 2400, lat - rows / 3600))
    seen = map_coordinates(
        fine, [(5e6 - y) / 30 - 0.5, (x - 5e5) / 30 - 0.5], order=1, mode="nearest"
    )
    place = Affine(1 / 600, 0, lon, 0, -1 / 900, lat)
    write("coarse.tif", means(seen.reshape(320, 320), 4) + 31, place, "EPSG:4326")
    data = TileDataModule(write("fine.tif", fine), coarse_root="coarse.tif", tile=32)
    for batch in (data.train_set[0], data.val_set[0]):
        errors = torch.nn.functional.avg_pool2d(batch["truth"], 4) - batch["coarse"]
        assert errors.abs().nanmean() < 0.5
