"""One HTML page that needs no other file."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import call
from pathlib import Path

from dem_sr import __version__
from dem_sr.errors import DemError
from dem_sr.geo.job import staged
from dem_sr.geo.raster_file import Location


@dataclass(frozen=True)
class Table:
    rows: Sequence[Mapping[str, object]]
    caption: str = ""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row))

    def as_text(self) -> str:
        lines = [self.columns, *([in_words(row.get(c)) for c in self.columns] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [
            str.ljust if isinstance(self.rows[0].get(c), str) else str.rjust for c in self.columns
        ]
        padded = (map(call, pads, line, widths, strict=True) for line in lines)
        return "\n".join("  ".join(cells).rstrip() for cells in padded)


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str


@dataclass(frozen=True)
class Slider:
    """Pictures of the same ground by name. The first two are shown to begin with."""

    pngs: Mapping[str, bytes]
    caption: str


type Part = str | Table | Picture | Slider


@dataclass
class Page:
    title: str
    verdict: str
    sections: dict[str, list[Part]] = field(default_factory=dict)

    def write(self, path: Location) -> None:
        from jinja2 import Environment, PackageLoader

        templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
        templates.filters |= {"words": in_words, "base64": lambda b: base64.b64encode(b).decode()}
        html = templates.get_template("page.html.jinja").render(
            page=self, version=__version__, today=date.today()
        )
        with staged(Path(path)) as draft:
            draft.write_text(html, "utf-8", errors="replace")


def check_report(path: Location | None) -> None:
    if path is not None and Path(path).suffix.lower() not in (".html", ".htm"):
        raise DemError(f"the report is a web page. End the name {Path(path).name} in .html.")


def in_words(value: object) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "".join(filter(str.isprintable, str(value)))
