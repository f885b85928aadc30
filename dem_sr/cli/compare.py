from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options, printing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="FILE", help="a raster, or points")
    parser.add_argument("--methods", nargs="+", metavar="NAME", help="by default, all that apply")
    parser.add_argument(
        "--weights",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="your own networks too",
    )
    parser.add_argument("--job", choices=["upscale", "fill", "grid"], help="for a raster (upscale)")
    parser.add_argument(
        "--scale", type=int, default=4, metavar="N", help="of the upscaling test (4)"
    )
    parser.add_argument("--seed", type=int, default=0)
    printing.add_json(parser)
    options.add_report(parser)
    options.add_reading(parser, points=True)


def run(as_json: bool, methods: list[str] | None, **flags: Any) -> None:
    from dem_sr.report.page import Table

    facts = dem_sr.compare(methods=methods and ",".join(methods).split(","), **flags)
    if as_json:
        printing.print_json(facts)
    else:
        ending = f"{facts['verdict']}\n{facts['command']}"
        print(Table(facts["methods"]).as_text(), facts["method"], ending, sep="\n\n")
