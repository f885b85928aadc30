from __future__ import annotations

import json
from argparse import ArgumentParser
from typing import Any

import dem_sr
from dem_sr.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("--json", action="store_true", dest="as_json", help="print one object")
    options.add_reading(parser, points=True)


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, float):
        return f"{value:.10g}"
    return "none" if value is None else "".join(filter(str.isprintable, str(value)))


def run(as_json: bool, **flags: Any) -> None:
    facts = dem_sr.inspect(**flags)
    if as_json:
        print(json.dumps(facts))
        return
    doubts = facts.pop("doubts")
    for name, value in [*facts.items(), *(("doubt", doubt) for doubt in doubts)]:
        print(f"{name:8}{_text(value)}")
