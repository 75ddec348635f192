"""Fit response times to a service's own records."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from siting.api.keywords import naming_keywords, with_keywords
from siting.api.option_types import CalibrateOptions
from siting.calibration.calibrate import Fitted, fit_study
from siting.inputs.study import read_study
from siting.model.calibration import Calibration, Check
from siting.model.fitted import FILTERS, ROAD_OPTIONS
from siting.model.options import File
from siting.model.scenario import Scenario
from siting.planning.methods import check_calibrating
from siting.planning.travel_models import modelled_travel, travel_for
from siting.report.files.calibration import save_calibration
from siting.report.files.workbook import data_frames
from siting.report.words.calibration import summary
from siting.report.words.naming import typed_option

if TYPE_CHECKING:
    import pandas


@naming_keywords
@with_keywords
def calibrate(
    accidents: File | Sequence[File],
    sites: File | Sequence[File] | None = None,
    *,
    progress: Callable[[str], None] | None = None,
    **options: Unpack[CalibrateOptions],
) -> Fit:
    """Fit response times to recorded calls, answered from the stations in `sites`.

    As in `calibrate("calls.csv", "stations.csv", response="attendance:s", radius="6min")`.
    Give the outcome, or the folder that it saves, to `plan` or `evaluate` as `calibration`.
    """
    scenario = Scenario.of(accidents, {**options, "sites": sites})
    check_calibrating(scenario)
    progress = progress or (lambda status: None)
    study = read_study(scenario, progress=progress)
    progress("Fitting the response times")
    timed = scenario.roads is not None or scenario.speed
    uncalibrated = travel_for(scenario, study) if timed else None
    given = scenario.given()
    typed = {name: typed_option(name, given[name]) for name in ROAD_OPTIONS if name in given}
    kept = {name: typed_option(name, given[name]) for name in FILTERS if name in given}
    filters = {name: [text] if isinstance(text, str) else text for name, text in kept.items()}
    modelled = partial(modelled_travel, scenario)
    return Fit(fit_study(scenario, study, modelled, uncalibrated, typed, filters))


@dataclass(frozen=True, repr=False)
class Fit:
    """A calibration, how it did on calls that it never saw, and a way to keep it."""

    fitted: Fitted

    @property
    def calibration(self) -> Calibration:
        return self.fitted.calibration

    @property
    def check(self) -> Check:
        """`calls`, and the `observed` and `predicted` mean, median, p90 and covered."""
        return self.fitted.trial.check

    @property
    def summary(self) -> str:
        """What the command prints."""
        return summary(self.fitted)

    @property
    def record(self) -> dict[str, Any]:
        """What `calibration.json` holds."""
        return json.loads(self.calibration.to_json())

    @cached_property
    def tables(self) -> dict[str, pandas.DataFrame]:
        """The report's tables, by the names of their sheets in `tables.xlsx`."""
        from siting.report.page.calibration import calibration_page

        return data_frames(calibration_page(self.fitted).tables)

    @naming_keywords
    def save(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write the report and `calibration.json`, by default to `maps/<name>/`."""
        return save_calibration(self.fitted, None if folder is None else Path(folder))

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        from siting.report.page.calibration import calibration_page

        return calibration_page(self.fitted).in_notebook(repr(self))
