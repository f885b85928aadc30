from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("weights", metavar="CHECKPOINT", help=".ckpt, .safetensors or gisr-fast")
    parser.add_argument("out", metavar="OUT", help="a .safetensors or .onnx file")
    parser.add_argument("--scale", type=int, metavar="N", help="the one factor of an ONNX file (4)")
    options.add_overwrite(parser)


def run(**flags: Any) -> None:
    print(dem_sr.export(**flags))
