"""Delimited text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Callable, Iterator
from compression import zstd
from pathlib import Path
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from dem_sr.errors import DemError
from dem_sr.geo.point_files.layout import SUMMARY, Layout, Row, count_numbers
from dem_sr.geo.point_files.options import PointOptions, refuse_too_many
from dem_sr.geo.points import Points

OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": zstd.open,
}
_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEAD_LINES, _CHUNK, _LONGEST_LINE = 200, 2**22, 2**20
_FEW_LINES = 32


def _split(lines: list[str], separator: str) -> list[Row]:
    if separator == " ":
        return [[cell.strip('"') for cell in re.findall(r'"[^"]*"|[^ \t]+', ln)] for ln in lines]
    return [next(csv.reader([ln], delimiter=separator, skipinitialspace=True), []) for ln in lines]


def _separator(lines: list[str]) -> str:
    """The one that leaves the most rows with three numbers, and then the least besides."""

    def merit(separator: str) -> tuple[int, float]:
        rows = [(count_numbers(row), row) for row in _split(lines, separator)]
        shares = [count / len(list(filter(None, row))) for count, row in rows if count >= 3]
        return round(10 * len(shares) / len(lines)), sum(shares)

    present = [separator for separator in _SEPARATORS if any(separator in ln for ln in lines)]
    return max(present, key=merit, default=",")


def _chunks(path: Path) -> Iterator[list[str]]:
    with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        guess = from_bytes(file.read(2**16).rstrip(bytes(range(128, 256)))).best()
        if guess is None:
            raise DemError(f"{path} is not a table, a vector file or lidar")
        file.seek(0)
        with io.TextIOWrapper(file, guess.encoding, errors="replace") as stream:
            while text := stream.read(_CHUNK):
                rest = stream.readline(_LONGEST_LINE)
                if len(rest) == _LONGEST_LINE:
                    raise DemError(f"{path} has a line of over {_LONGEST_LINE:,} characters")
                yield _join_quoted((text + rest).lstrip("\ufeff").rstrip("\x1a\n"))


def _join_quoted(text: str) -> list[str]:
    """The lines, with those inside one quoted cell as one."""
    if '"' in text:
        cell = r'(?:^|(?<=[,;\t|]))"(?:[^"]|""){0,2000}+"(?=[,;\t|]|$)'
        text = re.sub(cell, lambda found: found[0].replace("\n", " "), text, flags=re.MULTILINE)
    return text.split("\n")


def read_text(path: Path, options: PointOptions) -> Points:
    parts: list[np.ndarray] = []
    layout, separator, row = None, ",", 0
    try:
        for lines in _chunks(path):
            if layout is None:
                head = [line[:20_000] for line in lines[:_HEAD_LINES]]
                separator = _separator([line for line in head if line.strip()][-40:])
                layout = Layout(str(path), _split(head, separator), options, separator)
                lines, row = lines[layout.start :], layout.start
            parts += _parse(lines, row, layout, separator)
            row += len(lines)
            refuse_too_many(str(path), row)
    except (EOFError, lzma.LZMAError, zstd.ZstdError, gzip.BadGzipFile, csv.Error) as error:
        raise DemError(f"cannot read {path}: {error}") from error
    if layout is None:
        raise DemError(f"{path} is empty")
    return layout.points(parts)


def _parse(lines: list[str], first: int, layout: Layout, separator: str) -> list[np.ndarray]:
    """Plain stretches go through NumPy's parser; halving finds the few lines that need more."""
    if len(lines) <= _FEW_LINES:
        rows = (layout.parse(row, first + i) for i, row in enumerate(_split(lines, separator)))
        return [np.array([row for row in rows if row is not None]).reshape(-1, 3)]
    if (plain := _parse_plain(lines, layout, separator)) is not None:
        return [plain]
    half = len(lines) // 2
    return [
        *_parse(lines[:half], first, layout, separator),
        *_parse(lines[half:], first + half, layout, separator),
    ]


def _parse_plain(lines: list[str], layout: Layout, separator: str) -> np.ndarray | None:
    text = "\n".join(lines)
    commas = max(layout.limit, layout.width) - 1
    is_ragged = layout.limit and text.count(",") > len(lines) * commas
    if (is_ragged and '"' not in text) or "#" in text or SUMMARY.search(text[-2000:]):
        return None
    if "," in layout.marks:
        if len(set(layout.marks)) > 1 or separator == "," or "." in text:
            return None
        lines = text.replace(",", ".").split("\n")
    try:
        with warnings.catch_warnings(action="ignore"):  # that all of the lines are blank
            delimiter = None if separator == " " else separator
            return np.loadtxt(
                lines, delimiter=delimiter, usecols=layout.used, quotechar='"', ndmin=2
            )
    except ValueError:
        return None
