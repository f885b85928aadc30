"""Train on the embedded DEM for a minute, then restore ground that the network never saw."""

import logging
import sys
from pathlib import Path

import numpy as np
import yaml

from dem_sr.assess.trials import coarsened
from dem_sr.geo.raster_writer import write_raster
from dem_sr.report.hillshades import draw_hillshades
from dem_sr.restore.upscale import upscale
from dem_sr.terrain.horn import slope_degrees
from dem_sr.training.commands import fit
from dem_sr.training.tile_data import TileDataModule


def demo(*flags: str) -> Path:
    """`flags` go to `fit`. Returns the run's folder."""
    folder = fit("demo.yaml", *flags)
    settings = yaml.safe_load((folder / "config.yaml").read_text("utf-8"))["data"]["init_args"]
    data = TileDataModule(**settings)
    scale, region = data.levels[0], data.splits["test"][0]
    coarse, unseen = coarsened(region.surface.part(region.window), scale)
    truth, grid, unit = unseen.heights, unseen.grid, unseen.z_unit

    restored = {
        "bicubic": upscale(coarse, scale=scale, method="bicubic"),
        "kriging": upscale(coarse, scale=scale, method="kriging"),
        "network": upscale(coarse, scale=scale, weights=folder / "checkpoints" / "best.ckpt"),
    }
    heights, cell = {name: dem.heights for name, dem in restored.items()}, unseen.cell
    print(f"\nErrors on {truth.shape[1]} x {truth.shape[0]} unseen cells, from x{scale} means")
    print(f"{'':8} {f'MAE ({unit})':>9} {f'RMSE ({unit})':>9} {'slope RMSE (deg)':>17}")
    for name, fine in heights.items():
        slope = slope_degrees(fine, *cell) - slope_degrees(truth, *cell)
        mae, rmse = np.abs(fine - truth).mean(), np.sqrt(np.mean((fine - truth) ** 2))
        print(f"{name:8} {mae:9.2f} {rmse:9.2f} {np.sqrt(np.mean(slope**2)):17.2f}")

    write_raster(folder / "restored.tif", grid, [(grid.window, heights["network"])], unit)
    panels = {"input": coarse.heights, **heights, "truth": truth}
    draw_hillshades(folder / "hillshade.png", [(panels, cell)], unit)
    print(f"Wrote {folder / 'restored.tif'} and {folder / 'hillshade.png'}")
    return folder


if __name__ == "__main__":
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    demo(*sys.argv[1:])
