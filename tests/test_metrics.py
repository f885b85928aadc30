import numpy as np
import pytest
import torch
from ground import real
from scipy import stats
from torchmetrics.functional.image import structural_similarity_index_measure

from dem_sr.metrics import significance
from dem_sr.metrics.errors import Tally, correlations
from dem_sr.metrics.moran import Neighbours
from dem_sr.metrics.ssim import ssim_map

GROUPS = {
    "A": np.array([1.0, 1.2, 0.9, 1.1, 1.3]),
    "B": np.array([2.0, 2.9, 1.4, 3.3, 2.4, 1.8]),
    "C": np.array([3.1, 6.0, 4.4, 7.5]),
}


def test_levene_anova_and_tamhane_give_the_reference_figures():
    found = significance.compare_groups(GROUPS)
    figures = [found.levene, found.levene_p, found.anova, found.anova_p]
    assert figures == pytest.approx([10.030358, 0.002749, 17.557322, 0.000273], abs=1e-6)
    assert found.test == "Tamhane T2"
    expected = [
        [-1.20, 0.023916, -2.202587, -0.197413],
        [-4.15, 0.065231, -8.735243, 0.435243],
        [-2.95, 0.138338, -7.187123, 1.287123],
    ]
    np.testing.assert_allclose(
        [[p.difference, p.p, *p.interval] for p in found.pairs], expected, atol=1e-6
    )
    assert (found.differ("B", "A"), found.differ("A", "C")) == (True, False)


def test_tukey_gives_the_reference_figures_and_is_chosen_for_equal_spreads():
    pairs = significance.tukey(GROUPS)
    assert [pair.p for pair in pairs] == pytest.approx([0.191928, 0.000227, 0.002766], abs=1e-6)
    assert significance.compare_groups({"a": GROUPS["B"], "b": GROUPS["B"] + 1}).test == "Tukey"


def test_blocks_find_a_small_gain_on_uneven_ground_and_seldom_a_false_one(monkeypatch):
    monkeypatch.setattr(significance, "tukey", significance.tamhane)  # the same for two, and quick
    rng, blocks = np.random.default_rng(0), np.repeat(np.arange(30), 200)
    found = {1.0: 0, 1.1: 0}
    for gain in list(found) * 20:
        a, b = rng.normal(size=(2, len(blocks))) * rng.lognormal(size=30)[blocks]
        found[gain] += significance.compare_by_block({"a": a, "b": b * gain}, blocks).differ(
            "a", "b"
        )
    assert found[1.0] <= 3
    assert found[1.1] == 20


def test_a_tally_in_pieces_equals_scipy_on_the_whole():
    errors, tally = np.random.default_rng(0).standard_t(4, 5000) + 1e4, Tally()
    for piece in np.array_split(np.append(errors, np.nan), 7):
        tally.add(piece)
    expected = {
        "count": 5000,
        "bias": errors.mean(),
        "rmse": np.sqrt(np.mean(errors**2)),
        "nmad": stats.median_abs_deviation(errors, scale="normal"),
        "variance": stats.tvar(errors),
        "standard_error": stats.sem(errors),
        "p95": np.percentile(errors, 95),
        "minimum": errors.min(),
    }
    assert {name: tally.figures()[name] for name in expected} == pytest.approx(expected, 1e-5)


def test_correlations_equal_scipys_with_ties():
    a, b = np.random.default_rng(0).integers(9, size=(2, 200))
    expected = stats.pearsonr(a, a + b)[0], stats.spearmanr(a, a + b)[0]
    assert correlations(a, a + b) == pytest.approx(expected)


def test_morans_i_of_a_ramp_is_two_thirds():
    ramp, pairs = np.arange(16.0).reshape(4, 4), Neighbours()
    pairs.add_cells(np.pad(ramp, (0, 1), constant_values=np.nan))
    assert pairs.morans_i(Tally.of(ramp)) == pytest.approx(2 / 3)


def test_ssim_equals_torchmetrics():
    truth = real().astype(float)
    noisy = truth + np.random.default_rng(0).normal(0, 15, truth.shape)
    images = (torch.tensor((a - truth.min()) / np.ptp(truth))[None, None] for a in (noisy, truth))
    _, expected = structural_similarity_index_measure(
        *images, data_range=1.0, return_full_image=True
    )
    ours = ssim_map(noisy, truth, (truth.min(), truth.max()))
    np.testing.assert_allclose(ours, expected[0, 0, 5:-5, 5:-5], atol=1e-6)
