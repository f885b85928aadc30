"""Flags that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError


def nodata(text: str) -> float | str:
    return "none" if text.lower() == "none" else float(text)


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument("--bidx", type=int, metavar="N", help="the band, counted from 1")
    group.add_argument("--layer", metavar="NAME", help="the variable, in a file with several")
    group.add_argument(
        "--nodata",
        type=nodata,
        metavar="VALUE",
        help="an undeclared void value, or 'none' to trust the file",
    )
    group.add_argument("--z-unit", metavar="UNIT", help="the heights' unit, such as m or ft")


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
