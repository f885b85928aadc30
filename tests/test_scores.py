import subprocess

import numpy as np
import pytest
import torch
from ground import read, real, rmse, write
from rasterio import Affine
from scipy.ndimage import gaussian_filter

from dem_sr.terrain.horn import hillshade, slope_degrees
from dem_sr.training.losses import adversarial_losses
from dem_sr.training.scores import Scores


@pytest.mark.needs("gdaldem")
def test_slope_and_hillshade_equal_gdaldems():
    write("in.tif", real(), Affine(70, 0, 0, 0, -90, 0))
    for mode in ("slope", "hillshade"):
        subprocess.run(["gdaldem", mode, "-q", "in.tif", f"{mode}.tif"], check=True)
    slope, shade = (read(f"{mode}.tif")[1:-1, 1:-1] for mode in ("slope", "hillshade"))
    np.testing.assert_allclose(slope_degrees(real(), 70, 90), slope, atol=1e-3)
    np.testing.assert_allclose(1 + 254 * hillshade(real(), 70, 90), shade, atol=0.6)


def ssim(ours, truth):
    x, y = ((a.astype(float) - truth.min()) * 255 / np.ptp(truth) for a in (ours, truth))
    mx, my, xx, yy, xy = (
        gaussian_filter(a, 1.5, radius=5, mode="mirror") for a in (x, y, x * x, y * y, x * y)
    )
    top = (2 * mx * my + 2.55**2) * (2 * (xy - mx * my) + 7.65**2)
    return np.mean(top / (mx**2 + my**2 + 2.55**2) / (xx + yy - mx**2 - my**2 + 7.65**2))


def test_scores_are_in_real_units():
    truth = real(64, 64)
    blurred = gaussian_filter(truth, 2)
    output, true = (torch.tensor(a)[None, None] for a in (blurred, truth))
    scores = Scores({"bicubic": "bicubic", "kriging": "kriged"})
    cell = torch.tensor([[70.0, 90]])
    scores.update(output, {"truth": true, "bicubic": true + 2, "kriged": true - 3, "cell": cell})
    slope = slope_degrees(blurred, 70, 90) - slope_degrees(truth, 70, 90)
    expected = {
        "mae": np.abs(blurred - truth).mean(),
        "rmse": rmse(blurred - truth),
        "slope_mae": np.abs(slope).mean(),
        "slope_rmse": rmse(slope),
        "ssim": ssim(blurred, truth),
        "bicubic_rmse": 2,
        "kriging_mae": 3,
        "ratio_to_kriging": rmse(blurred - truth) / 3,
    }
    figures = scores.take()
    assert {name: float(figures[name]) for name in expected} == pytest.approx(expected, rel=2e-3)


def test_each_adversary_learns_only_from_its_own_loss():
    judge = torch.nn.Sequential(torch.nn.Linear(3, 1), torch.nn.Sigmoid())
    output = torch.randn(4, 3, requires_grad=True)
    reached = [
        [
            g is not None
            for g in torch.autograd.grad(loss, [output, judge[0].weight], allow_unused=True)
        ]
        for loss in adversarial_losses(judge, output, torch.randn(4, 3))
    ]
    assert reached == [[True, False], [False, True]]
