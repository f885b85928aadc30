from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options
from dem_sr.cli.progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="POINTS", help="a table, a vector file, or LAS or LAZ")
    options.add_output(parser)
    options.add_preview(parser)
    options.add_cluster(parser)
    options.add_size(parser)
    parser.add_argument("--bounds", type=float, nargs=4, metavar=("L", "B", "R", "T"))
    parser.add_argument("--clip", metavar="POLYGONS", help="leave void what lies outside these")
    options.add_gridder(parser)
    parser.add_argument("--uncertainty", metavar="FILE", help="write each cell's standard error")
    parser.add_argument("--variogram-plot", metavar="FILE", help="draw the fitted variogram")
    blunders = parser.add_mutually_exclusive_group()
    blunders.add_argument(
        "--drop-blunders", action="store_true", help="leave out the mild ones too"
    )
    blunders.add_argument("--keep-blunders", action="store_true", help="keep even the gross ones")
    options.add_reading(parser, rasters=False, points=True)


def run(**flags: Any) -> None:
    with progress_bar("gridding") as progress:
        print(dem_sr.grid(progress=progress, **flags))
