"""A method for scattered points, from its name and its parameters as values or as text."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, get_args, get_origin, get_type_hints

from dem_sr.errors import DemError
from dem_sr.interpolators.interface import Method
from dem_sr.restore.methods import GRIDDERS, find


def make_gridder(name: str, parameters: Mapping[str, object] | None) -> Method:
    kind = find(GRIDDERS, name)
    hints = get_type_hints(kind)
    known = [field.name for field in dataclasses.fields(kind) if not field.metadata.get("hidden")]
    values = {}
    for given, value in (parameters or {}).items():
        key = given.strip().lower()
        if key not in known:
            raise DemError(
                f"{name} has no parameter {given}. It has: {', '.join(known) or 'none'}."
            )
        try:
            values[key] = _converted(value, hints[key])
        except (ValueError, TypeError) as error:
            raise DemError(f"{value!r} is not a value for {name}'s {key}") from error
    return kind(**values)


def _converted(value: Any, hint: Any) -> object:
    kind = (get_args(hint) or [hint])[0]
    if get_origin(hint) is tuple:
        parts = (
            value if isinstance(value, list | tuple) else str(value).replace("-", ",").split(",")
        )
        return tuple(map(kind, parts))
    if kind is str:
        return str(value).strip().lower()
    if not math.isfinite(float(value)):
        raise ValueError(value)
    return kind(str(value))
