"""Put plans side by side."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from siting.analysis.compare import compare_file, compare_saved
from siting.analysis.entries import entry_of
from siting.api.keywords import naming_keywords, with_keywords
from siting.api.option_types import CompareOptions
from siting.api.plan import Plan
from siting.budget import Progress
from siting.inputs.plan_folder import read_plan_folder
from siting.inputs.scenario_file import Settings, read_scenario_file, scenario_of
from siting.model.comparison import Compared, Entry
from siting.model.errors import InputError, suggest
from siting.model.folder_format import PAGE_FILE, PLAN_FILE
from siting.model.scenario import COMMAND_OPTIONS
from siting.report.files.comparison import comparison_record, save_comparison
from siting.report.files.plan import input_paths
from siting.report.files.workbook import data_frames
from siting.report.public.summary import public_comparison_summary
from siting.report.words.comparison_summary import comparison_summary
from siting.report.words.naming import compare_command

if TYPE_CHECKING:
    import pandas

PlanSource = Plan | str | PathLike[str]
MOST_PLANS = 100


@naming_keywords
@with_keywords
def compare(
    sources: PlanSource | Sequence[PlanSource] | Mapping[str, PlanSource],
    *,
    progress: Progress | None = None,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Set plans against each other, on the same accidents, weights, travel and radius.

    `sources` is a list of plan folders or `Plan`s, a dict of them by name, or the path of a TOML
    file of scenarios. The keywords give a basis to measure all plans on.
    """
    progress = progress or (lambda status: None)
    names = list(map(str, sources)) if isinstance(sources, Mapping) else []
    given = _checked(dict(options))
    return _compare(_listed(sources), names, given, progress)


def _compare(
    sources: list[Any], names: list[str], given: Settings, progress: Progress
) -> Comparison:
    typed = [each if isinstance(each, Plan) else str(each) for each in sources]
    command = compare_command(typed, scenario_of(given), list(given))
    paths = [Path(each) for each in sources if not isinstance(each, Plan)]
    if any(path.suffix.lower() == ".toml" for path in paths):
        if len(sources) > 1:
            raise InputError("Give either one scenario file, or the folders of two or more plans.")
        compared, results = compare_file(read_scenario_file(paths[0]), given, command, progress)
        inputs = paths + [path for result in results for path in input_paths(result.scenario)]
    else:
        entries = _named_entries(sources, progress)
        if names:
            entries = [
                replace(entry, name=name, scenario=replace(entry.scenario, name=name))
                for entry, name in zip(entries, names, strict=True)
            ]
        compared, results = compare_saved(entries, given, command, progress), ()
        inputs = [path / PLAN_FILE for path in paths]
    return Comparison(compared, tuple(map(Plan, results)), (*inputs, *input_paths(compared.basis)))


@dataclass(frozen=True, repr=False)
class Comparison:
    """Plans measured alike, and ways to show and keep them."""

    result: Compared
    plans: tuple[Plan, ...] = ()  # those made from a scenario file
    inputs: tuple[Path, ...] = ()

    @property
    def met(self) -> bool:
        """False when a plan made for this comparison misses its target."""
        return all(plan.met for plan in self.plans)

    @property
    def summary(self) -> str:
        """What the command prints."""
        return comparison_summary(self.result)

    @property
    def record(self) -> dict[str, Any]:
        """What `comparison.json` holds."""
        return comparison_record(self.result)

    @cached_property
    def tables(self) -> dict[str, pandas.DataFrame]:
        """The report's tables, by the names of their sheets in `tables.xlsx`."""
        from siting.report.page.comparison import comparison_page

        return data_frames(comparison_page(self.result).tables)

    @naming_keywords
    def save(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write the report, the record and any plans made, by default to `maps/<name>/`."""
        results = [plan.result for plan in self.plans]
        return save_comparison(
            self.result, results, None if folder is None else Path(folder), self.inputs
        )

    def __repr__(self) -> str:
        return public_comparison_summary(self.result) if self.result.basis.public else self.summary

    def _repr_html_(self) -> str:
        from siting.report.page.comparison import comparison_page

        return comparison_page(self.result).in_notebook(repr(self))


def _listed(sources: Any) -> list[Any]:
    if isinstance(sources, Mapping):
        sources = list(sources.values())
    listed = list(sources) if isinstance(sources, list | tuple) else [sources]
    for source in listed:
        if not isinstance(source, Plan | str | PathLike):
            raise InputError(f"compare takes plans or folders; got {type(source).__name__}.")
    return listed


def _checked(options: Settings) -> Settings:
    known = COMMAND_OPTIONS["compare"]
    for name in options:
        if name not in known:
            raise InputError(f"compare has no option {name!r}. {suggest(name, known)}")
    given = {name: value for name, value in options.items() if value is not None}
    asked = scenario_of(given)
    if isinstance(asked.capacity, str):
        raise InputError("compare takes --capacity as a number; name a column in a scenario file.")
    return given


def _named_entries(sources: list[Any], progress: Progress) -> list[Entry]:
    """A plan without a name of its own takes its folder's, and no two share one."""
    if len(sources) > MOST_PLANS:
        raise InputError(f"compare takes up to {MOST_PLANS} plans; got {len(sources):,}.")
    entries, fuller = [], []
    for source in sources:
        if isinstance(source, Plan):
            entry = entry_of(source.result)
            fuller.append(entry.name)
        else:
            progress(f"Reading {source}")
            path = Path(source)
            folder = path.parent if path.is_file() and path.name in (PLAN_FILE, PAGE_FILE) else path
            entry = read_plan_folder(folder)
            fuller.append(folder.resolve().name)
            if entry.scenario.name is None:
                entry = replace(entry, name=re.sub("-[0-9a-f]{8}$", "", fuller[-1]))
        entries.append(entry)
    if len(entries) < 2:
        raise InputError("compare needs two or more plans, or a .toml file of scenarios.")
    for better in (fuller, [f"{name} ({number})" for number, name in enumerate(fuller, 1)]):
        uses = Counter(entry.name for entry in entries)
        entries = [
            entry if uses[entry.name] == 1 else replace(entry, name=name)
            for entry, name in zip(entries, better, strict=True)
        ]
    return entries
