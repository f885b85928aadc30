from argparse import ArgumentParser
from typing import Any

from dem_sr.cli import options, printing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="DEM")
    parser.add_argument(
        "--truth", required=True, metavar="FILE", help="a better raster, or check points"
    )
    parser.add_argument(
        "--border", type=int, default=0, metavar="N", help="edge cells to leave out"
    )
    parser.add_argument(
        "--dem-nodata", type=options.nodata, metavar="VALUE", help="as --nodata, for the DEM"
    )
    parser.add_argument("--dem-z-unit", metavar="UNIT", help="as --z-unit, for the DEM")
    printing.add_json(parser)
    options.add_report(parser)
    options.add_reading(parser, points=True, title="reading the truth")


def run(as_json: bool, **flags: Any) -> None:
    from dem_sr.assess.evaluate import evaluate, tables

    facts = evaluate(**flags)
    if as_json:
        printing.print_json(facts)
    else:
        print(*(table.as_text() for table in tables(facts)), facts["verdict"], sep="\n\n")
