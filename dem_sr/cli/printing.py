"""Results on stdout."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", dest="as_json", help="print one object")


def print_json(facts: dict[str, Any]) -> None:
    """JSON has no NaN, so a figure that does not exist is null."""
    print(json.dumps(json.loads(json.dumps(facts), parse_constant=lambda _: None)))


def print_facts(facts: Iterable[tuple[str, object]], digits: int = 4) -> None:
    lines = [(name, _text(value, digits)) for name, value in facts]
    width = max(8, *(len(name) + 1 for name, _ in lines))
    print(*(f"{name:{width}}{text}" for name, text in lines), sep="\n")


def _text(value: object, digits: int) -> str:
    if isinstance(value, list):
        return ", ".join(_text(part, digits) for part in value) or "none"
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "none" if value is None else "".join(filter(str.isprintable, str(value)))
