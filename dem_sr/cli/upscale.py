from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options
from dem_sr.cli.progress import progress_bar
from dem_sr.restore.methods import UPSCALERS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="any raster that GDAL opens")
    options.add_output(parser)
    options.add_preview(parser)
    options.add_cluster(parser)
    size = options.add_size(parser)
    size.add_argument("--scale", type=float, metavar="N", help="how many times finer (4)")
    parser.add_argument("--method", metavar="NAME", help=f"{', '.join(UPSCALERS)} (the first)")
    parser.add_argument("--weights", metavar="FILE", help="your own .ckpt or .safetensors")
    parser.add_argument(
        "--support",
        choices=["auto", "area", "point"],
        default="auto",
        help="area: average back to the input; point: equal it at cell centres",
    )
    parser.add_argument("--device", default="auto", help="auto, cpu, or a torch device")
    parser.add_argument(
        "--block", type=int, default=256, metavar="N", help="input cells a side per piece (256)"
    )
    options.add_reading(parser)


def run(**flags: Any) -> None:
    with progress_bar("upscaling") as progress:
        print(dem_sr.upscale(progress=progress, **flags))
