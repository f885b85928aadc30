from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options, printing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE")
    printing.add_json(parser)
    options.add_reading(parser, points=True)


def run(as_json: bool, **flags: Any) -> None:
    facts = dem_sr.inspect(**flags)
    if as_json:
        printing.print_json(facts)
    else:
        doubts = [("doubt", doubt) for doubt in facts.pop("doubts")]
        printing.print_facts([*facts.items(), *doubts], digits=10)
