"""Experiments that fill tiles from a few of their cells, as CEDGAN's do."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from dem_sr.errors import DemError
from dem_sr.metrics.errors import correlations
from dem_sr.networks.cedgan import Cedgan
from dem_sr.networks.registry import restore
from dem_sr.networks.weights import load_for
from dem_sr.report import maps
from dem_sr.report.figures import sheet
from dem_sr.report.page import Part, Picture, Table
from dem_sr.sampling.regions import Region
from dem_sr.studies import runs
from dem_sr.studies.lab import Lab, Result, fingerprint
from dem_sr.studies.plan import Experiment
from dem_sr.terrain.horn import slope_degrees
from dem_sr.training.batches import FixedBatches
from dem_sr.training.point_data import PointDataModule

_METHODS = {"CEDGAN": "output", "IDW": "idw", "kriging": "kriged"}
_MAPS = 8


def run(experiment: Experiment, lab: Lab) -> list[Part]:
    regions, rows = lab.regions(experiment.is_transfer), []
    paths = {name: lab.weights(entrant) for name, entrant in experiment.rows.items()}
    ground = fingerprint(regions)
    for name, path in paths.items():
        if path is None:
            raise DemError(f"the row {name} needs a config or weights")
        key = "tiles", runs.label(path), lab.budget.tiles, ground
        result = lab.kept(key, partial(_score, path, regions, lab.budget.tiles))
        pooled = {method: float(np.sqrt(np.mean(result[method] ** 2))) for method in _METHODS}
        rows.append(
            {
                "model": name,
                **pooled,
                "of IDW": pooled["CEDGAN"] / pooled["IDW"],
                "by tile": float(np.exp(np.log(result["CEDGAN"] / result["IDW"]).mean())),
                "Pearson": float(result["with_slope"][0]),
                "Spearman": float(result["with_slope"][1]),
                "steps": runs.size_and_steps(path)["steps"],
            }
        )
    caption = (
        f"RMSE over {len(result['IDW']):,} tiles. 'by tile' is the geometric mean of each tile's "
        "ratio to IDW. The correlations are of a cell's error with its slope."
    )
    parts: list[Part] = [Table(rows, caption)]
    if "ground" in experiment.show:
        surfaces = dict(zip(_METHODS, result["tile"], strict=False))
        scene = maps.Scene(surfaces, result["tile"][-1], tuple(result["cell"]), "m")
        parts += [maps.slider(scene, "IDW"), maps.error_maps(scene)]
    if "features" in experiment.show:
        parts += [_feature_maps(result)]
    return parts + (runs.loss_curves(paths) if "losses" in experiment.show else [])


@torch.inference_mode()
def _score(path: Path, regions: list[Region], count: int) -> Result:
    weights = load_for(path, "cedgan")
    facts, network = weights.facts, restore(weights)
    assert isinstance(network, Cedgan)
    data = PointDataModule(layout=facts.layout, samples=facts.scales, tile=facts.tile)  # type: ignore[arg-type]
    batches = FixedBatches("test", regions, data.recipe, data.stack, data.levels, 64, count)
    parts = [batches[number] for number in range(len(batches))]
    tiles = {
        name: torch.cat([part[name] for part in parts])
        for name in ("truth", "idw", "kriged", "samples", "mask", "cell")
    }
    tiles["output"] = torch.cat([network.on(part) for part in parts])
    errors = {method: (tiles[name] - tiles["truth"]).numpy() for method, name in _METHODS.items()}
    slopes = slope_degrees(tiles["truth"].numpy(), *tiles["cell"].numpy().T[:, :, None, None, None])
    shown = len(slopes) // 2
    given = network.shown(tiles["samples"][shown, None], tiles["mask"][shown, None])
    return {
        **{method: np.sqrt(np.mean(error**2, (1, 2, 3))) for method, error in errors.items()},
        "with_slope": np.array(
            correlations(np.abs(errors["CEDGAN"][..., 1:-1, 1:-1]).ravel(), slopes.ravel())
        ),
        "tile": np.array([tiles[name][shown, 0].numpy() for name in (*_METHODS.values(), "truth")]),
        "cell": tiles["cell"][shown].numpy(),
        "layer 1": network.encoder[:3](given)[0, :_MAPS].numpy(),
        "layer 5": network.decoder(network.encoder(given))[0, :_MAPS].numpy(),
    }


def _feature_maps(result: Result) -> Picture:
    with sheet(2 * _MAPS, across=_MAPS, size=(1.15, 1.3)) as drawn:
        for row, layer in enumerate(("layer 1", "layer 5")):
            for axes, image in zip(drawn.axes[row * _MAPS :], result[layer], strict=False):
                axes.imshow(image)
                axes.set(xticks=[], yticks=[])
            drawn.axes[row * _MAPS].set_ylabel(layer)
    return Picture(drawn.png, "The first few feature maps of the generator, for the tile above.")
