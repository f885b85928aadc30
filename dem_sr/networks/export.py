"""A trained network in a file of its own, for `--weights` or for other programs."""

import logging
import os
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from dem_sr.errors import DemError
from dem_sr.geo.job import job, staged
from dem_sr.networks.fast_terms import RADIUS
from dem_sr.networks.layers import Network
from dem_sr.networks.registry import restore
from dem_sr.networks.weights import KEY, Facts, load_weights


@job
def export(
    weights: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    scale: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Write .safetensors, or .onnx for one `scale` (by default 4, or the weights' first)."""
    path = Path(out)
    if path.suffix not in (".safetensors", ".onnx"):
        raise DemError(f"cannot export to {path.name}. End the name in .safetensors or .onnx.")
    loaded = load_weights(weights)
    network, scales = restore(loaded), loaded.facts.scales
    scale = scale or (4 if 4 in scales else scales[0])
    if scale not in scales:
        raise DemError(f"the weights were trained for --scale {', '.join(map(str, scales))}")
    data = _onnx(network, loaded.facts, scale) if path.suffix == ".onnx" else loaded.to_bytes()
    with staged(path) as draft:
        draft.write_bytes(data)
    return path


class _AtOneScale(nn.Module):
    def __init__(self, network: Network, scale: int) -> None:
        super().__init__()
        self.network, self.scale = network, scale
        self.names = [name for name in network.inputs if name != "scale"]

    def forward(self, tensors: list[Tensor]) -> Tensor:
        return self.network.on(dict(zip(self.names, tensors, strict=True), scale=self.scale))


def _onnx(network: Network, facts: Facts, scale: int) -> bytes:
    try:
        import onnxscript  # noqa: F401
    except ImportError as error:
        raise DemError('ONNX export needs an extra: pip install ".[onnx]"') from error
    cells, free = -(-facts.tile // scale), torch.export.Dim.DYNAMIC
    side = cells + 2 * RADIUS
    shapes = {
        "coarse": ((2, 1, cells, cells), {0: free}),
        "kriged": ((2, 1, cells * scale, cells * scale), {0: free}),
        "bicubic": ((2, 1, cells * scale, cells * scale), {0: free}),
        "surround": ((2, 1, side, side + 1), {0: free, 2: free, 3: free}),
        "valid": ((2, 1, side, side + 1), {0: free, 2: free, 3: free}),
        "step": ((2,), {0: free}),
    }
    if network.task == "points":
        shapes = dict.fromkeys(network.inputs, ((2, 1, facts.tile, facts.tile), {0: free}))
    network.freeze(scale)
    module = _AtOneScale(network, scale).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            ([torch.rand(shapes[name][0]) for name in module.names],),
            input_names=module.names,
            output_names=["heights"],
            dynamic_shapes=([shapes[name][1] for name in module.names],),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():  # stack traces name the exporter's folders
        node.metadata_props.clear()
    program.model.metadata_props[KEY] = facts.to_json()
    if network.task == "rasters":
        program.model.metadata_props["scale"] = str(scale)
    return program.model_proto.SerializeToString()
