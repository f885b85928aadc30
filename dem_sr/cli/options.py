"""Flags that several commands share."""

from argparse import Action, ArgumentParser, Namespace, _MutuallyExclusiveGroup
from typing import Any

from dem_sr.restore.methods import GRIDDERS


def nodata(text: str) -> float | str:
    return "none" if text.lower() == "none" else float(text)


class _Collect(Action):
    """Gathers a repeated NAME=VALUE flag into a dict."""

    def __call__(self, parser: ArgumentParser, flags: Namespace, text: Any, *_: Any) -> None:
        name, equals, value = text.partition("=")
        if not equals:
            parser.error(f"{self.option_strings[0]} takes NAME=VALUE, not {text!r}")
        setattr(flags, self.dest, {**(getattr(flags, self.dest) or {}), name: value})


def add_reading(
    parser: ArgumentParser, rasters: bool = True, points: bool = False, title: str = "reading"
) -> None:
    group = parser.add_argument_group(title)
    if rasters:
        group.add_argument("--bidx", type=int, metavar="N", help="the band, counted from 1")
    if points:
        for axis, meaning in zip("xyz", ("east", "north", "height"), strict=True):
            group.add_argument(f"--{axis}", metavar="COL", help=f"{meaning}: a name, or from 1")
        group.add_argument("--columns", metavar="ORDER", help="all three at once, such as PNEZD")
        group.add_argument("--crs", help="the points' CRS, such as EPSG:32633, or none")
        group.add_argument(
            "--classes", metavar="LIST", help="of lidar: such as 2,9, or all (2,8,40)"
        )
        group.add_argument("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--layer", metavar="NAME", help="the layer, sheet, surface or variable")
    group.add_argument(
        "--nodata",
        type=nodata,
        metavar="VALUE",
        help="an undeclared void value, or 'none' to trust the file",
    )
    group.add_argument("--z-unit", metavar="UNIT", help="the heights' unit, such as m or ft")


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="a raster; the extension chooses the format")
    group = parser.add_argument_group("writing")
    group.add_argument("--driver", metavar="NAME", help="the output's format, such as COG")
    group.add_argument("--co", action=_Collect, metavar="NAME=VALUE", help="a GDAL creation option")
    add_overwrite(parser)


def add_size(parser: ArgumentParser) -> _MutuallyExclusiveGroup:
    """Returns the flags of which only one may be given."""
    parser.add_argument("--dst-crs", metavar="CRS", help="the output's, such as EPSG:32633")
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--res", type=float, metavar="SIZE", help="the cell size, in the CRS's unit or in metres"
    )
    size.add_argument("--like", metavar="RASTER", help="take this raster's grid and CRS")
    return size


def add_gridder(parser: ArgumentParser) -> None:
    parser.add_argument("--method", metavar="NAME", help=f"{', '.join(GRIDDERS)} (the first)")
    parser.add_argument("--weights", metavar="FILE", help="your own gisr-points or cedgan")
    parser.add_argument(
        "--set",
        action=_Collect,
        dest="parameters",
        metavar="NAME=VALUE",
        help="a parameter of the method, such as variogram=spherical; repeatable",
    )


def add_report(parser: ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="also write a page with pictures")
    add_overwrite(parser)


def add_cluster(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("tiles, for an OUT.vrt that can be resumed, or a cluster")
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="let this Dask scheduler's workers do it"
    )
    group.add_argument(
        "--tile", type=int, default=4096, metavar="N", help="output cells a side (4096)"
    )


def add_preview(parser: ArgumentParser) -> None:
    parser.add_argument("--preview", metavar="FILE.png", help="draw the input beside the output")


def add_quiet(parser: ArgumentParser) -> None:
    """Also tell the command which flags it has, so that its messages advise no others."""
    parser.set_defaults(flags=parser._option_string_actions)
    parser.add_argument("-q", "--quiet", action="store_true", help="no notes or progress")


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
