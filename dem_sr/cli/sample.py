from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="DEM")
    parser.add_argument("out", metavar="OUT", help="a table or vector file of points, or a raster")
    parser.add_argument(
        "--pattern",
        default="random",
        help="points: random, grid, curvature or uniform; a coarse raster: mean or centre",
    )
    parser.add_argument("--share", type=float, help="of the valid cells (0.5)")
    parser.add_argument("--count", type=int, metavar="N", help="a number of points, instead")
    parser.add_argument("--scale", type=int, metavar="N", help="how many times coarser (4)")
    parser.add_argument("--seed", type=int, default=0)
    options.add_overwrite(parser)
    options.add_reading(parser)


def run(**flags: Any) -> None:
    print(dem_sr.sample(**flags))
