"""A study's config: its experiments, and what may be spent on them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import yaml
from jsonargparse import ArgumentError, ArgumentParser

from dem_sr.errors import DemError

STUDIES = Path(__file__).parents[1] / "configs" / "studies"


@dataclass
class Budget:
    seconds: float | None = None
    """For each network. Without it, each trains for as long as its config says."""
    side: int = 480
    """The cells a side that are scored at each place."""
    places: int = 12
    tiles: int = 2000
    """The tiles that CEDGAN is scored on."""
    flags: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Training flags for each config, or for "all"."""
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Parameters for each method of gridding."""


@dataclass
class Entrant:
    """A method, some weights, or a config to train."""

    method: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    weights: str | None = None
    config: str | None = None
    flags: dict[str, Any] = field(default_factory=dict)
    scale: int = 4


@dataclass
class Experiment:
    kind: Literal["upscaling", "tiles", "gridding"]
    title: str
    rows: dict[str, Entrant]
    claim: str = ""
    is_transfer: bool = False
    """Whether to score on --other-data."""
    show: list[Literal["ground", "losses", "features", "sinks"]] = field(default_factory=list)
    patterns: list[str] = field(default_factory=lambda: ["random"])
    points: float = 0.5
    """A share of the cells, or above 1 a count."""
    vary: dict[str, list[Any]] = field(default_factory=dict)
    """Parameters to give every row, in every combination."""
    by_class: bool = False
    """Whether to take one place of each terrain class, and test each by itself."""


@dataclass
class Plan:
    title: str
    experiments: dict[str, Experiment]
    full: Budget = field(default_factory=Budget)
    quick: Budget = field(default_factory=Budget)


def find_plan(config: str) -> Path:
    path = Path(config)
    for candidate in (path, STUDIES / path.with_suffix(".yaml").name):
        if candidate.is_file():
            return candidate
    names = ", ".join(sorted(path.stem for path in STUDIES.glob("*.yaml")))
    raise DemError(f"there is no study {config}. The packaged ones are {names}.")


def read_plan(path: Path) -> Plan:
    parser = ArgumentParser(exit_on_error=False)
    parser.add_argument("--plan", type=Plan)
    try:
        settings = parser.parse_object({"plan": yaml.safe_load(path.read_bytes())})
        return parser.instantiate(settings).plan
    except (ArgumentError, yaml.YAMLError, TypeError) as error:
        raise DemError(f"{path} is not a study: {error}") from error
