"""Delimited text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from compression import zstd
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import IN_ZIP, on_disk, suffix_of
from dem_sr.geo.point_files import wkt
from dem_sr.geo.point_files.columns import names_an_angle
from dem_sr.geo.point_files.kinds import refuse_foreign
from dem_sr.geo.point_files.layout import (
    SUMMARY,
    Layout,
    Parsed,
    Row,
    count_numbers,
    with_plain_angles,
)
from dem_sr.geo.point_files.options import PointOptions, refuse_too_many
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import open_dataset

OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": zstd.open,
}
_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEAD_LINES, _CHUNK, _LONGEST_LINE = 200, 2**22, 2**20
_FEW_LINES = 32
_ODD_ROW = re.compile(
    rf'\n[ \t",;|]*+(?=[#/>a-z])(?:#(?![^\s#,;])|//|>|(?:{SUMMARY.pattern})\b)', re.IGNORECASE
)


def _split(lines: list[str], separator: str) -> list[Row]:
    if separator == " ":
        return [[cell.strip('"') for cell in re.findall(r'"[^"]*"|[^ \t]+', ln)] for ln in lines]
    return [next(csv.reader([ln], delimiter=separator, skipinitialspace=True), []) for ln in lines]


def _separator(head: list[str]) -> str:
    """The one that leaves the most rows with three numbers, and then the least besides."""
    lines, titles = head[-40:], [line for line in head[:20] if names_an_angle(line)]

    def merit(separator: str) -> tuple[int, float]:
        cells = with_plain_angles(_split(titles + lines, separator))[0][len(titles) :]
        rows = [(count_numbers(row), row) for row in cells]
        shares = [count / len(list(filter(None, row))) for count, row in rows if count >= 3]
        return round(10 * len(shares) / len(lines)), sum(shares)

    present = [separator for separator in _SEPARATORS if any(separator in ln for ln in lines)]
    return max(present, key=merit, default=",")


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    if path.startswith(IN_ZIP) and (archive := on_disk(path)):
        member = Path(path.removeprefix(IN_ZIP)).relative_to(archive).as_posix()
        with zipfile.ZipFile(archive) as zipped, zipped.open(member) as file:
            yield file
    else:
        with OPENERS.get(Path(path).suffix.lower(), open)(path, "rb") as file:
            yield file


def _chunks(path: str) -> Generator[list[str]]:
    with _opened(path) as file:
        refuse_foreign(path, start := file.read(2**16))
        guess = from_bytes(start.rstrip(bytes(range(128, 256)))).best()
        if guess is None:
            _refuse_raster(path)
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


def _refuse_raster(path: str) -> None:
    try:
        with open_dataset(path) as dataset:
            is_raster = dataset.driver != "XYZ"
    except DemError:
        return
    if is_raster:
        raise DemError(f"{path} is a raster. Give it to upscale or fill, or sample its points.")


def read_text(path: str, options: PointOptions) -> Points:
    parts: list[Parsed] = []
    try:
        with closing(_chunks(path)) as chunks:
            if not (lines := next(chunks, None)):
                raise DemError(f"{path} is empty")
            head = [line[:20_000] for line in lines[:_HEAD_LINES]]
            if (shaped := _read_shapes(path, chain([lines], chunks), head, options)) is not None:
                return shaped
            separator = _separator([line for line in head if line.strip()])
            layout = _layout(path, head, options, separator)
            row = layout.start
            for part in chain([lines[row:]], chunks):
                parts += _parse(part, row, layout, separator)
                refuse_too_many(path, row := row + len(part))
    except (
        EOFError,
        lzma.LZMAError,
        zstd.ZstdError,
        gzip.BadGzipFile,
        zlib.error,
        zipfile.BadZipFile,
    ) as error:
        raise DemError(f"cannot read {path}; is it cut short? {error}") from error
    except csv.Error as error:
        raise DemError(f"cannot read {path}: {error}") from error
    return layout.points(parts)


def _layout(path: str, head: list[str], options: PointOptions, separator: str) -> Layout:
    """If there is none, the file may be no table at all."""
    try:
        return Layout(path, _split(head, separator), options, separator)
    except DemError:
        if suffix_of(path) not in (".csv", ".tsv", ".xyz"):
            _refuse_raster(path)
        if "".join(head).lstrip()[:1] in ("<", "{", "%"):
            raise DemError(f"{path} is not a table, and its suffix names no other format") from None
        raise


def _read_shapes(
    path: str, chunks: Iterator[list[str]], head: list[str], options: PointOptions
) -> Points | None:
    """The points of a table that has a column of well-known text, or None if it has not."""
    if not (shaped := next(filter(wkt.SHAPE.search, head), None)):
        return None
    plain = re.sub(r"\(.*\)|\(.*|SRID=\d+;", "", shaped)
    separator = next((mark for mark in _SEPARATORS[:-1] if mark in plain), "\t")
    if not (first := wkt.find_shapes(_split(head, separator), options)):
        return None
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))  # a contour is one cell
    rows = (row for lines in chunks for row in _split(lines, separator))
    return wkt.points_of_shapes(path, rows, first, options)


def _parse(lines: list[str], first: int, layout: Layout, separator: str) -> list[Parsed]:
    """Plain stretches go through NumPy's parser; halving finds the few lines that need more."""
    if len(lines) <= _FEW_LINES:
        return [layout.parsed(_split(lines, separator), first)]
    if (plain := _parse_plain(lines, layout, separator)) is not None:
        numbers = np.arange(first + 1, first + len(lines) + 1, dtype=np.uint32)
        if len(plain) < len(lines):
            numbers = numbers[[bool(line.strip()) for line in lines]]
        if len(plain) == len(numbers):
            return [(plain, numbers)]
    half = len(lines) // 2
    return [
        *_parse(lines[:half], first, layout, separator),
        *_parse(lines[half:], first + half, layout, separator),
    ]


def _has_odd_rows(text: str) -> bool:
    """Whether a line may be a comment or a total. A first column of numbers shows that itself."""
    return any(mark in text for mark in "#/>tTmMvV") and bool(_ODD_ROW.search(f"\n{text}"))


def _parse_plain(lines: list[str], layout: Layout, separator: str) -> np.ndarray | None:
    text = "\n".join(lines)
    commas = max(layout.limit, layout.width) - 1
    is_ragged = layout.limit and text.count(",") > len(lines) * commas
    if (is_ragged and '"' not in text) or (0 not in layout.used and _has_odd_rows(text)):
        return None
    if "," in layout.marks:
        if len(set(layout.marks)) > 1 or separator == "," or "." in text:
            return None
        lines = text.replace(",", ".").split("\n")
    try:
        with warnings.catch_warnings(action="ignore"):  # that all of the lines are blank
            delimiter = None if separator == " " else separator
            return np.loadtxt(
                lines,
                delimiter=delimiter,
                usecols=layout.used,
                quotechar='"',
                comments=None,
                ndmin=2,
            )
    except ValueError:
        return None
