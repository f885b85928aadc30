"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of Shampoo's preconditioner."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _SQUARES, _COVARIANCE = 0.95, 0.99, 0.98
_OBSERVE_EVERY, _ROTATE_EVERY = 2, 40
_WIDEST = 1024  # a wider side is not rotated: its eigenvectors would cost more than they gain


class Soap(torch.optim.Optimizer):
    """Each weight is taken as a matrix of outputs by inputs. Vectors get plain Adam."""

    def __init__(self, params: Iterable[Any], lr: float, weight_decay: float = 0) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay})

    def step(self, closure: Callable[[], float] | None = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                with torch.no_grad(), torch.autocast(parameter.device.type, enabled=False):
                    gradient = parameter.grad.reshape(len(parameter), -1)
                    update = _update(gradient, self.state[parameter])
                    if parameter.ndim > 1:
                        parameter.mul_(1 - group["lr"] * group["weight_decay"])
                    parameter.sub_(update.view(parameter.shape), alpha=group["lr"])
        return loss


def _update(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    if not state:
        state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    state["step"] = step = state["step"] + 1
    if gradient.shape[1] > 1 and (step <= 3 or step % _OBSERVE_EVERY == 0):
        for axis in (0, 1):
            if gradient.shape[axis] <= _WIDEST:
                _track_basis(gradient, state, axis)
    mean = _rotated(state["mean"].lerp_(gradient, 1 - _MOMENTUM), state)
    square = state["square"].lerp_(_rotated(gradient, state).square(), 1 - _SQUARES)
    size = (square / (1 - _SQUARES**step)).sqrt_().add_(1e-10).mul_(1 - _MOMENTUM**step)
    return _rotated((mean / size).clamp_(-1, 1), state, back=True)


def _track_basis(gradient: Tensor, state: dict[str, Any], axis: int) -> None:
    rows = gradient.T if axis else gradient
    name, basis = f"covariance{axis}", f"basis{axis}"
    if name not in state:
        state[name] = 1e-20 * torch.eye(len(rows), device=rows.device)
    covariance = state[name].addmm_(rows, rows.T, beta=_COVARIANCE)
    if state["step"] <= 3:
        state[basis] = torch.linalg.eigh(covariance.double())[1].flip(1).float()
    elif state["step"] % _ROTATE_EVERY == 0 or state["step"] == 10:
        stretched = covariance @ state[basis]  # one power iteration keeps the basis up to date
        order = (stretched * state[basis]).sum(0).argsort(descending=True)
        state["square"] = state["square"].index_select(axis, order)
        state[basis] = torch.linalg.qr(stretched[:, order])[0]


def _rotated(matrix: Tensor, state: dict[str, Any], back: bool = False) -> Tensor:
    if (left := state.get("basis0")) is not None:
        matrix = (left if back else left.T) @ matrix
    if (right := state.get("basis1")) is not None:
        matrix = matrix @ (right.T if back else right)
    return matrix
