"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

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


_PART = r"(\d{1,3}(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"(?P<before>[-+NSEW])?\s*{_PART}(?:\s*(?P<sign>[\u00b0\u00bad])\s*|[:\s-]+|(?=[NSEW]))"
    rf"(?:{_PART}(?:\s*['\u2019\u2032m]\s*|[:\s-]+)?(?:{_PART}\s*(?:[\"\u201d\u2033s]|'')?)?)?"
    r"\s*(?P<after>[NSEW])?"
)


def hemisphere(text: str) -> str:
    """The N, S, E or W of an angle, if it has one."""
    found = _ANGLE.fullmatch(text.strip())
    return (found["after"] or found["before"] or "").strip("+-") if found else ""


def angle(text: str, is_expected: bool = False) -> float:
    """Degrees from a form such as 45\u00b009'12.3"N or 45 09.205 N; NaN if it is no angle.

    45:09:12 could be a time and N12 a name, so such forms count only if an angle `is_expected`.
    """
    if not (found := _ANGLE.fullmatch(text.strip().replace("\u2212", "-"))):
        return math.nan
    before, degrees, sign, minutes, seconds, after = found.groups()
    parts = [float(part.replace(",", ".")) for part in (degrees, minutes, seconds) if part]
    is_lettered = bool(hemisphere(text)) and (len(parts) > 1 or not degrees.isdigit())
    if (
        not (is_expected or is_lettered or sign in ("\u00b0", "\u00ba"))
        or max(parts[1:], default=0) > 60
    ):
        return math.nan
    size = sum(part / 60**place for place, part in enumerate(parts))
    return -size if {before, after} & set("-SW") else size


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.strip().translate(_TIDY))
    text = _UNIT.sub("", _SPACED_THOUSANDS.sub("", text))
    if text.endswith("-"):
        return f"-{text[:-1]}"
    return f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" else text


@lru_cache(4096)
def marks(text: str) -> set[str]:
    """The decimal marks with which `text` is a number."""
    tidy = _tidy(text)
    found = {mark for mark, form in _FORMS.items() if form.fullmatch(tidy)}
    return found or (set() if math.isnan(angle(text)) else {"," if "," in text else "."})


def evident_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of `texts` can only be read with."""
    return {mark for found in map(marks, texts) if len(found) == 1 for mark in found}


def parse(text: str, mark: str, is_angle: bool = False) -> float:
    """NaN if it is no number. A cell such as 1.5 among decimal commas can still be only 1.5."""
    tidy = _tidy(text)
    for decimal, thousands in sorted(_THOUSANDS.items(), key=lambda pair: pair[0] != mark):
        if _FORMS[decimal].fullmatch(tidy):
            return float(tidy.replace(thousands, "").replace(decimal, "."))
    return angle(text, is_angle)
