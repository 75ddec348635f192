"""comparison.json, and the folder of a comparison."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

import siting
from siting.model.comparison import MEASURING_OPTIONS, Compared, Figures, Standing
from siting.model.folder_format import COMPARISON_FILE, FORMAT, PAGE_FILE
from siting.model.result import Result
from siting.report.files.folder import check_room, write_folder
from siting.report.files.plan import (
    default_folder,
    folder_name,
    write_page,
    write_plan,
    write_record,
)
from siting.report.files.record import Record, plain, rearrangement_record, standards_record
from siting.report.files.workbook import TABLES_FILE
from siting.report.words.naming import plan_name, typed_option


def comparison_record(compared: Compared) -> Record:
    first = compared.first
    options = (name for name in (*MEASURING_OPTIONS, "seed") if name != "name")
    record = {
        "format": FORMAT,
        "name": compared.name,
        "command": compared.command,
        "version": siting.__version__,
        "basis": {
            "accidents": len(first.planning.accidents),
            "held_out": first.held_out and len(first.held_out.accidents),
            "travel": first.travel,
            **{name: typed_option(name, getattr(compared.basis, name)) for name in options},
        },
        "plans": [_plan(compared, standing) for standing in compared.standings],
        "notices": compared.notices,
    }
    return plain(record)


def save_comparison(
    compared: Compared, plans: Sequence[Result], folder: Path | None, inputs: Iterable[Path]
) -> Path:
    """`plans`, those made for the comparison, each get a folder in plans/."""
    from siting.report.page.comparison import comparison_page

    record = comparison_record(compared)
    names = [plan_name(result.scenario) for result in plans]
    folders = {name: f"plans/{folder_name(name)}" for name in names}
    reports = {name: quote(f"{own}/{PAGE_FILE}") for name, own in folders.items()}

    def write(new: Path) -> None:
        write_page(new, comparison_page(compared, reports))
        write_record(new / COMPARISON_FILE, record)
        for name, result in zip(names, plans, strict=True):
            (new / folders[name]).mkdir(parents=True)
            write_plan(result, new / folders[name])

    if folder is None:
        identity = [record["basis"], record["plans"]]
        folder = default_folder(compared.name, None if compared.basis.name else identity)
    return write_folder(folder, write, inputs)


def check_folder(folder: Path) -> None:
    """Refuse before the plans are made a folder that `save_comparison` would refuse after."""
    check_room(folder, [PAGE_FILE, COMPARISON_FILE, TABLES_FILE])


def _plan(compared: Compared, standing: Standing) -> Record:
    entry, names = standing.entry, [each.entry.name for each in compared.standings]
    return {
        "name": entry.name,
        "command": entry.command,
        "units": entry.units,
        **{f"{kind}_units": count for kind, count in entry.unit_counts.items()},
        "cost": entry.cost if compared.priced else None,
        **rearrangement_record(entry),
        "met": entry.met,
        "standards": standards_record(entry),
        **_figures(standing.planning, names),
        "holdout": standing.held_out and _figures(standing.held_out, names),
    }


def _figures(figures: Figures, plans: list[str]) -> Record:
    changes = zip(plans, figures.against, strict=True)
    groups = [
        {name: value for name, value in asdict(group).items() if name != "before"}
        for group in figures.groups
    ]
    return {
        "metrics": asdict(figures.metrics),
        "change": figures.change and asdict(figures.change),
        "against": {name: asdict(change) for name, change in changes if change},
        "uncovered": figures.uncovered,
        "groups": groups,
    }
