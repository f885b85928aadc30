"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable

_TIDY = str.maketrans({"\u2212": "-", "\u2013": "-"} | dict.fromkeys("'\u2019\u00a0\u202f\u2009"))
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
_UNIT = re.compile(r"(?<=\d)\s*(?:m|ft|\u00b0)$")
_THOUSANDS = {".": ",", ",": "."}
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{other}]\d{{2,3}})*[{other}]\d{{3}}|\d+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, other in _THOUSANDS.items()
}


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.strip().translate(_TIDY))
    text = _UNIT.sub("", _SPACED_THOUSANDS.sub("", text))
    if text.endswith("-"):
        return f"-{text[:-1]}"
    return f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" else text


def marks(text: str) -> set[str]:
    """The decimal marks with which `text` is a number."""
    tidy = _tidy(text)
    return {mark for mark, form in _FORMS.items() if form.fullmatch(tidy)}


def evident_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of `texts` can only be read with."""
    return {mark for found in map(marks, texts) if len(found) == 1 for mark in found}


def parse(text: str, mark: str) -> float:
    """NaN if it is no number. A cell such as 1.5 among decimal commas can still be only 1.5."""
    tidy = _tidy(text)
    for decimal, thousands in sorted(_THOUSANDS.items(), key=lambda pair: pair[0] != mark):
        if _FORMS[decimal].fullmatch(tidy):
            return float(tidy.replace(thousands, "").replace(decimal, "."))
    return math.nan
