"""The commands and the Python that the manual shows."""

import re
import shlex
import shutil
from pathlib import Path

import laspy
import numpy as np
import pytest
from ground import PLACE, real, scatter, write, write_table
from rasterio import Affine
from runs import TINY

from dem_sr.networks.weights import SHIPPED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK = [*TINY, "--trainer.max_steps=1", "--trainer.logger=false", "--model.feature_weight=0"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def files():
    """What the manual takes its reader to have."""
    points, _ = scatter(200)
    columns, holed = (points.x, points.y, points.z), real(40, 40)
    holed[10:14, 10:15] = np.nan
    for name in ("dem.tif", "tiles/a.tif"):
        write(name, real(40, 40))
    write("srtm.tif", real(40, 40), Affine(1 / 3600, 0, 15, 0, -1 / 3600, 45.1535), "EPSG:4326")
    write("lidar.tif", real(48, 48), PLACE @ Affine.scale(0.5))
    for name in ("dems/a.tif", "region/a.tif"):
        write(name, real(160, 200))
    write("holed.tif", holed), Path("parts").mkdir()
    for name in ("survey.csv", "checks.csv", "parts/a.csv"):
        write_table(name, *columns)
    cloud = laspy.create(point_format=1)
    cloud.header.offsets = [5e5, 5e6, 0]
    cloud.x, cloud.y, cloud.z, cloud.classification = *columns, np.full(len(points), 2)
    cloud.write("cloud.laz")
    shutil.copy(SHIPPED / "gisr-fast.safetensors", "mine.safetensors")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_the_links_lead_somewhere(cli, files, page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "dem-sr":
            replaces = words[0] in ("upscale", "grid", "fill", "sample", "export")
            assert cli(*words, *QUICK * (words[0] == "fit"), *["--overwrite"] * replaces).out
    for code in blocks(page, "python"):
        exec(code, {})
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
