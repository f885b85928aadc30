from argparse import SUPPRESS, ArgumentParser
from typing import Any

from dem_sr import terrain
from dem_sr.cli import options, printing

_RASTERS = {
    "slope": "Horn's slope, in degrees",
    "hillshade": "shaded relief",
    "sinks": "raise each sink to its spill height",
    "accumulation": "how many cells drain through each cell",
}
_FILES = {
    "drainage": "drainage lines, to a vector file",
    "contours": "contour lines, to a vector file",
    "profile": "heights along a line, to a CSV file",
}


def add_arguments(parser: ArgumentParser) -> None:
    commands, tools = parser.add_subparsers(dest="tool", metavar="TOOL", required=True), {}
    for name, summary in {**_RASTERS, **_FILES, "classify": "flat, hilly or mountain"}.items():
        tools[name] = tool = commands.add_parser(
            name,
            help=summary,
            description=summary,
            argument_default=SUPPRESS,
            suggest_on_error=True,
        )
        tool.add_argument("source", metavar="DEM")
        if name in _RASTERS:
            options.add_output(tool)
        elif name in _FILES:
            tool.add_argument("out", metavar="OUT")
            options.add_overwrite(tool)
        options.add_reading(tool)
        options.add_quiet(tool)
    tools["hillshade"].add_argument("--azimuth", type=float, help="the sun's, from north (315)")
    tools["hillshade"].add_argument("--altitude", type=float, help="the sun's, in degrees (45)")
    tools["sinks"].add_argument("--z-limit", type=float, metavar="DEPTH", help="leave deeper sinks")
    tools["drainage"].add_argument(
        "--threshold", type=int, metavar="CELLS", help="that drain to a stream's head (500)"
    )
    tools["contours"].add_argument("--interval", type=float, help="by default, about twenty levels")
    tools["profile"].add_argument(
        "--line", type=float, nargs="+", required=True, metavar="X Y", help="its corners"
    )
    tools["profile"].add_argument("--count", type=int, metavar="N", help="of heights (one a cell)")
    printing.add_json(tools["classify"])


def run(tool: str, as_json: bool = False, **flags: Any) -> None:
    result = getattr(terrain, tool)(**flags)
    if as_json:
        printing.print_json(result)
    elif isinstance(result, dict):
        printing.print_facts(result.items())
    else:
        print(result)
