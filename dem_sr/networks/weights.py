"""The weights format: safetensors, with the facts about them as JSON in the metadata."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from dem_sr import __version__
from dem_sr.errors import DemError
from dem_sr.interpolators.filters import Phase
from dem_sr.interpolators.kriging.tiles import TileKriging

FORMAT = 2
KEY = "dem_sr"
"""The facts' name in a safetensors or ONNX file's metadata, and in a checkpoint."""

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class Facts:
    """What it takes to rebuild and run a network, and where its weights came from."""

    network: str
    arguments: dict[str, Any]
    scales: list[int]
    phase: Phase = "centre"
    tile: int = 64
    kriging: TileKriging = "bank"
    layout: str = ""
    """For a network of points: how they were laid out. `scales` is then how many a tile had."""
    data: str = ""
    steps: int = 0
    scores: dict[str, float] = field(default_factory=dict)
    version: str = __version__
    format: int = FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True)
class Weights:
    facts: Facts
    tensors: dict[str, np.ndarray]

    def label(self, source: str | os.PathLike[str]) -> str:
        """For an output's tags: enough to tell which weights made it, and no folder."""
        digest = hashlib.sha256(b"".join(a.tobytes() for _, a in sorted(self.tensors.items())))
        network, file = self.facts.network, Path(source).name
        return f"{network} ({'shipped' if file == network else file}, {digest.hexdigest()[:12]})"

    def to_bytes(self) -> bytes:
        tensors = {
            name: np.require(array, requirements="C") for name, array in self.tensors.items()
        }
        return save(tensors, {KEY: self.facts.to_json()})


def load_weights(source: str | os.PathLike[str]) -> Weights:
    """From a safetensors file, a Lightning checkpoint, or the name of shipped weights."""
    path = Path(source)
    if not path.is_file() and (shipped := SHIPPED / f"{path}.safetensors").is_file():
        path = shipped
    if not path.is_file():
        raise DemError(f"there are no weights at {path}. Give a .ckpt or .safetensors file.")
    text, tensors = _checkpoint(path) if path.suffix == ".ckpt" else _safetensors(path)
    try:
        facts = json.loads(text)
        if facts["format"] > FORMAT:
            raise DemError(f"{path} is from a newer dem_sr, {facts['version']}. Upgrade to use it.")
        weights = Weights(Facts(**facts), tensors)
    except (ValueError, TypeError, KeyError) as error:
        raise DemError(f"{path} was not written by dem_sr: it names no network") from error
    if not all(np.isfinite(array).all() for array in tensors.values()):
        raise DemError(f"{path} holds weights that are not numbers: its training diverged")
    return weights


def load_for(source: str | os.PathLike[str], network: str) -> Weights:
    weights = load_weights(source)
    if (found := weights.facts.network) != network:
        way = f"grid --method {found}" if weights.facts.layout else "upscale"
        raise DemError(f"the weights are for {found}, not {network}. Use them with {way}.")
    return weights


def _safetensors(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    try:
        with safe_open(path, "numpy") as file:
            names = file.keys()
            return (file.metadata() or {}).get(KEY, ""), {n: file.get_tensor(n) for n in names}
    except (SafetensorError, TypeError) as error:
        raise DemError(f"{path} is not a .safetensors or .ckpt file of weights") from error


def _checkpoint(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    import torch

    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        return saved.get(KEY, ""), {
            name.removeprefix("network."): tensor.numpy()
            for name, tensor in saved["state_dict"].items()
            if name.startswith("network.")
        }
    except Exception as error:  # torch raises many kinds, and its advice is to load unsafely
        raise DemError(f"{path} is damaged, or is not a dem_sr checkpoint") from error
