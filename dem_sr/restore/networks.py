"""From weights to the upscaler that runs them."""

from __future__ import annotations

import hashlib
from pathlib import Path

from dem_sr.networks.weights import load_weights
from dem_sr.restore.methods import Settings, Upscaler


def from_weights(settings: Settings) -> Upscaler:
    weights = load_weights(settings.weights)
    digest = hashlib.sha256(b"".join(a.tobytes() for _, a in sorted(weights.tensors.items())))
    name = f"{weights.facts.network} ({Path(settings.weights).name}, {digest.hexdigest()[:12]})"
    if weights.facts.network == "gisr-fast":
        from dem_sr.restore.fast import FastUpscaler

        return FastUpscaler(name, weights, settings.device)
    from dem_sr.restore.tiled import TiledUpscaler

    return TiledUpscaler(name, weights, settings.device)
