"""The saved W&B workspace for this project's runs."""

import os
import sys
from typing import Any

from dem_sr.errors import DemError

_LOSSES = ("height", "slope", "feature", "adversarial", "discriminator")
CURVES = {
    "Against the baselines (under 1 is better)": [
        [f"val/ratio_to_{baseline}"] for baseline in ("bicubic", "kriging", "idw")
    ],
    "Errors, in the data's unit and in degrees": [
        [f"val/{method}{score}" for method in ("", "bicubic_", "kriging_", "idw_")]
        for score in ("rmse", "mae", "slope_rmse", "ssim")
    ],
    "Losses": [[f"train/{term}_loss"] for term in _LOSSES],
    "Speed": [["train/tiles_per_second"], ["train/cells_per_second"], ["train/lr"]],
}
"""Sections of panels, each with the series that it draws."""


def workspace(entity: str, project: str) -> Any:
    try:
        import wandb_workspaces.reports.v2 as panels
        import wandb_workspaces.workspaces as spaces
    except ImportError as error:
        raise DemError('the dashboard needs an extra: pip install ".[dashboard]"') from error
    sections: dict[str, list[Any]] = {
        name: [panels.LinePlot(title=keys[0], x="trainer/global_step", y=[*keys]) for keys in plots]
        for name, plots in CURVES.items()
    }
    sections["Hillshades"] = [panels.MediaBrowser(media_keys=["val/hillshades"])]
    return spaces.Workspace(
        entity=entity,
        project=project,
        name="dem_sr",
        sections=[spaces.Section(name=n, panels=p, is_open=True) for n, p in sections.items()],
    )


def save_dashboard() -> str:
    """In $WANDB_PROJECT, or dem_sr. Returns its address."""
    import wandb

    if os.environ.get("WANDB_MODE") == "offline" or not wandb.login(prompt=False, verify=False):
        raise DemError("the dashboard lives on the W&B service. Run `wandb login`, and be online.")
    try:
        entity = os.environ.get("WANDB_ENTITY") or wandb.Api().default_entity
        return workspace(str(entity), os.environ.get("WANDB_PROJECT", "dem_sr")).save().url
    except wandb.Error as error:
        raise DemError(f"W&B did not save the dashboard: {error}") from error


if __name__ == "__main__":
    try:
        print(save_dashboard())
    except DemError as fault:
        sys.exit(f"error: {fault}")
