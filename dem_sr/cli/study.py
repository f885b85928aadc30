from argparse import ArgumentParser
from typing import Any

import dem_sr


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config",
        metavar="CONFIG",
        help="gisr, cedgan, mlp, svr, interpolators, networks, or a file",
    )
    parser.add_argument(
        "--out", metavar="FOLDER", help="for the runs and the report (runs/studies/NAME)"
    )
    parser.add_argument("--data", metavar="DEMS", help="a file, folder or glob (the embedded DEM)")
    parser.add_argument("--val-data", metavar="DEMS", help="ground to validate on (part of --data)")
    parser.add_argument("--test-data", metavar="DEMS", help="ground to score on (part of --data)")
    parser.add_argument(
        "--other-data", metavar="DEMS", help="new ground, for transfer (the embedded DEM)"
    )
    parser.add_argument(
        "--quick", action="store_true", help="small networks and samples: a few minutes"
    )
    parser.add_argument("--seconds", type=float, help="the time that each network trains for")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run just these experiments")


def run(**flags: Any) -> None:
    print(dem_sr.study(**flags))
