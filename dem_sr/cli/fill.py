from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options
from dem_sr.cli.progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="any raster that GDAL opens")
    options.add_output(parser)
    options.add_preview(parser)
    options.add_cluster(parser)
    options.add_gridder(parser)
    parser.add_argument(
        "--mask", metavar="FILE", help="fill the voids in these polygons or non-zero cells only"
    )
    options.add_reading(parser)


def run(**flags: Any) -> None:
    with progress_bar("filling") as progress:
        print(dem_sr.fill(progress=progress, **flags))
