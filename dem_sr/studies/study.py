"""Running a study's experiments, into one report."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from dem_sr.errors import DemError, notes
from dem_sr.geo.job import staged
from dem_sr.geo.raster_file import Location
from dem_sr.report.page import Page, Table
from dem_sr.studies.lab import Lab
from dem_sr.studies.plan import find_plan, read_plan


def study(
    config: Location,
    *,
    out: Location | None = None,
    data: Location | None = None,
    val_data: Location | None = None,
    test_data: Location | None = None,
    other_data: Location | None = None,
    quick: bool = False,
    seconds: float | None = None,
    only: Sequence[str] | None = None,
) -> Path:
    """Returns the report's path. Finished runs are kept in `out`, and are not repeated.

    Args:
        config: A packaged study's name, or a file.
        data, val_data, test_data: As `root`, `val_root` and `test_root` are in training.
        other_data: New ground, for the experiments on transfer. By default the embedded DEM.
        quick: Take the config's small budget.
        seconds: How long each network trains, instead of what the budget says.
        only: The names of some of the experiments.
    """
    path = find_plan(os.fspath(config))
    plan = read_plan(path)
    if unknown := set(only or ()) - set(plan.experiments):
        raise DemError(
            f"there is no experiment {min(unknown)}. Choose from {', '.join(plan.experiments)}."
        )
    if seconds is not None and not 1 <= seconds < 1e8:
        raise DemError("--seconds must be at least 1")
    budget = plan.quick if quick else plan.full
    budget = replace(budget, seconds=seconds or budget.seconds)
    roots = [root and os.fspath(root) for root in (data, val_data, test_data, other_data)]
    lab = Lab(Path(out or Path("runs", "studies", path.stem)), budget, *roots)  # type: ignore[arg-type]
    chosen = {name: each for name, each in plan.experiments.items() if not only or name in only}

    verdict = f"This is the {'quick' if quick else 'full'} budget, scored on unseen heights."
    if budget.seconds and any(row.config for each in chosen.values() for row in each.rows.values()):
        verdict += f" Each network trained for {budget.seconds:g} s, which ranks early learning."
    page, tables = Page(plan.title, verdict), {}
    for name, experiment in chosen.items():
        notes.info("%s", experiment.title)
        if experiment.is_transfer and not lab.has_other_ground:
            page.sections[experiment.title] = ["This needs other ground. Give --other-data."]
            continue
        parts = import_module(f"{__package__}.{experiment.kind}").run(experiment, lab)
        claim = [f"The paper: {experiment.claim}"] if experiment.claim else []
        page.sections[experiment.title] = [*claim, *parts]
        tables[name] = [part.rows for part in parts if isinstance(part, Table)]

    lab.folder.mkdir(parents=True, exist_ok=True)
    stem = "-".join(["report", *(chosen if only else ())])
    with staged(lab.folder / f"{stem}.json") as draft:
        draft.write_text(json.dumps(tables, indent=1), "utf-8")
    page.write(report := lab.folder / f"{stem}.html")
    return report
