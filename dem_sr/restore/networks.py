"""From weights to the upscaler that runs them."""

from dem_sr.errors import DemError
from dem_sr.networks.weights import load_weights
from dem_sr.restore.methods import Settings, Upscaler


def from_weights(settings: Settings) -> Upscaler:
    weights = load_weights(settings.weights)
    name = weights.label(settings.weights)
    if weights.facts.layout:
        raise DemError(f"{weights.facts.network} makes rasters from points. Use it with grid.")
    if weights.facts.network == "gisr-fast":
        from dem_sr.restore.fast import FastUpscaler

        return FastUpscaler(name, weights, settings.device)
    from dem_sr.restore.tiled import TiledUpscaler

    return TiledUpscaler(name, weights, settings.device)
