"""Kriged tiles beside PyKrige's, and a GISR training step beside plain torch's."""

import numpy as np
import torch
from common import ROOT, rmse, run_parts, timed
from torch import nn

from dem_sr.interpolators.kriging.pykrige_fits import PyKrigeFits
from dem_sr.interpolators.kriging.regular import KrigingBank
from dem_sr.networks.gisr import Gisr
from dem_sr.networks.layers import Conv3
from dem_sr.training.hardware import best_precision
from dem_sr.training.tile_data import TileDataModule


def tiles(count=64):
    batch = TileDataModule(ROOT, coarsening="lattice", batch_size=count).train_set[0]
    coarse, truth = (batch[name][:, 0].numpy() for name in ("coarse", "truth"))
    bank, fits = KrigingBank(16, 4, "lattice"), PyKrigeFits(16, 4, "lattice")
    setup, _ = timed(lambda: bank(coarse), 1)
    ours = timed(lambda: np.concatenate([bank(part) for part in np.split(coarse, count // 16)]), 9)
    theirs = timed(lambda: fits(coarse), 1)
    for name, (seconds, fine) in {"bank": ours, "PyKrige": theirs}.items():
        errors = np.sqrt(np.nanmean((fine - truth) ** 2, axis=(1, 2)))
        print(f"{name:8} {1e3 * seconds / count:9.3f} ms a tile, RMSE {rmse(errors):.3f}", end="")
        print(f", geometric mean over tiles {np.exp(np.log(errors).mean()):.3f}")
    print(f"the bank is {theirs[0] / ours[0]:.0f}x as fast, after {setup:.1f} s of solving")


class PlainGisr(Gisr):
    """The same layers as torch runs them by default."""

    def __init__(self):
        super().__init__()
        for layer in self.modules():
            if isinstance(layer, Conv3):
                layer.__class__ = nn.Conv2d

    def residual(self, scaled, gain=1):
        head = self.head(scaled)
        features = self.up(head + self.merge(self.body(head)))
        return torch.tanh(self.tail(nn.functional.pixel_shuffle(features, 2)))


def step():
    batches = TileDataModule(ROOT).train_set
    loading, _ = timed(lambda: [batches[number] for number in range(10)])
    batch, seconds = batches[0], {}
    is_mixed = best_precision("cpu") == "bf16-mixed"
    for name, network in {"plain": PlainGisr(), "ours": Gisr()}.items():
        optimizer = torch.optim.AdamW(network.parameters())

        def one_step(network=network, optimizer=optimizer, name=name):
            optimizer.zero_grad()
            with torch.autocast("cpu", enabled=is_mixed and name == "ours"):
                output = network.on(batch)
            (output - batch["truth"].nan_to_num()).square().mean().backward()
            optimizer.step()

        seconds[name], _ = timed(one_step, 3)
        print(f"{name:8} {seconds[name]:.2f} s a step of 16 tiles")
    print(f"{seconds['plain'] / seconds['ours']:.2f}x as fast, in {best_precision('cpu')}")
    print(f"loading takes {100 * loading / 10 / seconds['ours']:.1f}% of a step")


run_parts(tiles, step)
