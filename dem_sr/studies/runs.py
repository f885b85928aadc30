"""What a report says of trained networks."""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dem_sr.networks.weights import load_weights
from dem_sr.report import charts
from dem_sr.report.page import Part


def label(path: Path | None) -> str | None:
    return load_weights(path).label(path) if path else None


def size_and_steps(path: Path | None) -> dict[str, int]:
    if path is None:
        return {}
    from dem_sr.networks.registry import restore

    weights = load_weights(path)
    count = sum(parameter.numel() for parameter in restore(weights).parameters())
    return {"parameters": count, "steps": weights.facts.steps}


def loss_curves(paths: Mapping[str, Path | None]) -> list[Part]:
    series = {}
    for name, path in paths.items():
        tables = sorted(path.parent.glob("csv/*/metrics.csv")) if path else []
        rows = [row for table in tables for row in csv.DictReader(table.read_text().splitlines())]
        if found := [
            (row["step"], row["train/height_loss"]) for row in rows if row.get("train/height_loss")
        ]:
            steps, losses = np.array(found, float).T
            series[name] = steps, losses
    caption = "Each network's height loss, in its own config's terms."
    return [charts.curves(series, "step", "loss", caption)] if series else []
