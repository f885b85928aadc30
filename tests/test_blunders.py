"""Heights that no ground could have stay out of the DEM. Real cliffs, pits and peaks stay in."""

import numpy as np
import pytest
from ground import UTM, read, scatter, write, write_table

import dem_sr
from dem_sr.restore.survey import Survey

RNG = np.random.default_rng


def found(x, y, z, unit=None):
    survey = Survey(dem_sr.Points(5e5 + x, 5e6 + y, z, UTM, unit))
    return np.sort(survey.tree.z[survey.gross_blunders])


def hill(x, y):
    return 200 + 100 * np.exp(-((x - 450) ** 2 + (y - 550) ** 2) / 1e5) + 4 * np.sin(x / 70)


@pytest.mark.parametrize("rise", [900, -250, 30_000])
@pytest.mark.parametrize("count", [1, 2, 12, 60])
@pytest.mark.parametrize("layout", ["scattered", "tracks"])
def test_blunders_alone_or_in_runs(layout, count, rise):
    x, y = RNG(0).uniform(0, 1000, (2, 2000))
    if layout == "tracks":
        x, y = (
            axis.ravel() for axis in np.meshgrid(np.arange(0, 1000.0, 4), np.arange(0, 1000, 50))
        )
    z, run = hill(x, y), slice(1310, 1310 + count)
    z[run] += rise
    np.testing.assert_array_equal(found(x, y, z), np.sort(z[run]))


def test_a_blunder_within_the_range_of_a_mountain():
    x, y = RNG(0).uniform(0, 3000, (2, 3000))
    z = hill(x, y) + 0.6 * x
    z[np.abs(x - 700).argmin()] += 900
    assert len(found(x, y, z)) == 1


@pytest.mark.parametrize("count", [150, 1000, 20_000])
@pytest.mark.parametrize(
    "feature",
    [
        lambda x, y, r: 300 * (x + y > 1500),
        lambda x, y, r: 250 * (r < 130),
        lambda x, y, r: -120 * (r < 70),
        lambda x, y, r: -40 * (r < 12),
        lambda x, y, r: np.maximum(400 - 2.5 * r, 0),
        lambda x, y, r: -200 * (np.abs(x - 500) < 80),
    ],
    ids=["cliff", "mesa", "quarry", "shaft", "spire", "canyon"],
)
def test_real_ground_is_never_a_gross_blunder(feature, count):
    x, y = RNG(count).uniform(0, 1000, (2, count))
    x[0], y[0] = 500, 500
    assert not len(found(x, y, 500 + x / 100 + feature(x, y, np.hypot(x - 500, y - 500))))


def test_the_default_leaves_them_out_and_names_their_rows(cli):
    points, grid = scatter(600)
    words = "--like", write("like.tif", np.ones(grid.shape)), "--method", "kriging", "--overwrite"
    good = np.delete(np.arange(600), [40, 41])
    cli(
        "grid",
        write_table("good.csv", points.x[good], points.y[good], points.z[good]),
        "good.tif",
        *words,
    )
    points.z[40:42] += 2000, 2100
    write_table("in.csv", points.x, points.y, points.z)
    notes = cli("grid", "in.csv", "out.tif", *words).err
    assert "row 42 " in notes
    assert "row 43 " in notes
    np.testing.assert_allclose(read("out.tif"), read("good.tif"), atol=0.01)
    cli("grid", "in.csv", "out.tif", "--keep-blunders", *words)
    assert read("out.tif").max() > 1500


def test_markers_in_an_array_of_rows_are_dropped():
    points, grid = scatter()
    rows = np.column_stack([points.x, points.y, points.z])
    marked = np.vstack([rows, rows[:40] * [1, 1, 0] + [3, 3, -9999]])
    clean, ours = (dem_sr.grid(each, like=grid, method="idw").heights for each in (rows, marked))
    np.testing.assert_array_equal(ours, clean)
