"""A method for scattered points, from its name and its parameters as values or as text."""

import dataclasses
import math
import os
from collections.abc import Mapping
from typing import Any, get_args, get_origin, get_type_hints

from dem_sr.errors import DemError
from dem_sr.geo.raster_file import Location
from dem_sr.interpolators.interface import Method
from dem_sr.restore.methods import GRIDDERS, find


def make_gridder(
    name: str | None, parameters: Mapping[str, object] | None, weights: Location | None = None
) -> tuple[str, Method]:
    """Without a name: the weights' own method, kriging if given parameters, else the default."""
    if not name and weights:
        from dem_sr.networks.weights import load_weights

        name = "cedgan" if load_weights(weights).facts.network == "cedgan" else None
    name = name or ("kriging" if parameters else next(iter(GRIDDERS)))
    kind = find(GRIDDERS, name)
    hints = get_type_hints(kind)
    if weights and "weights" not in hints:
        raise DemError(f"{name} takes no --weights. Give one or the other.")
    known = [field.name for field in dataclasses.fields(kind) if not field.metadata.get("hidden")]
    values: dict[str, object] = {"weights": os.fspath(weights)} if weights else {}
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
    return name, kind(**values)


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
