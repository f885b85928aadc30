"""Every network, by the name that configs and weights files use. Files never name a class."""

from typing import Any

import torch

from dem_sr.errors import DemError
from dem_sr.networks.cedgan import Cedgan
from dem_sr.networks.gisr import Gisr
from dem_sr.networks.gisr_fast import GisrFast
from dem_sr.networks.gisr_points import GisrPoints
from dem_sr.networks.layers import Network
from dem_sr.networks.srcnn import Srcnn
from dem_sr.networks.srresnet import SrResNet
from dem_sr.networks.tfasr import TfaSr
from dem_sr.networks.weights import Weights

NETWORKS: dict[str, type[Network]] = {
    "gisr": Gisr,
    "gisr-fast": GisrFast,
    "gisr-points": GisrPoints,
    "srcnn": Srcnn,
    "srresnet": SrResNet,
    "tfasr": TfaSr,
    "cedgan": Cedgan,
}


def build(name: str, arguments: dict[str, Any]) -> Network:
    if name not in NETWORKS:
        raise DemError(f"there is no network {name!r}. Choose from {', '.join(NETWORKS)}.")
    try:
        return NETWORKS[name](**arguments)
    except (TypeError, ValueError) as error:
        raise DemError(f"cannot build {name} from {arguments}: {error}") from error


def restore(weights: Weights) -> Network:
    """The trained network, ready to predict."""
    network = build(weights.facts.network, weights.facts.arguments)
    try:
        network.load_state_dict({name: torch.tensor(a) for name, a in weights.tensors.items()})
    except RuntimeError as error:
        raise DemError(f"the weights do not fit the network {weights.facts.network}") from error
    return network.eval()
