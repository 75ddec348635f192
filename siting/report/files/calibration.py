"""The folder of a calibration."""

from pathlib import Path

from siting.calibration.calibrate import Fitted
from siting.model.folder_format import CALIBRATION_FILE, PAGE_FILE
from siting.model.scenario import Scenario
from siting.report.files.folder import write_folder
from siting.report.files.plan import (
    SKIPPED_FILE,
    check_ahead,
    default_folder,
    input_paths,
    write_page,
    write_text,
)
from siting.report.files.tables import skipped_table, write_csv
from siting.report.files.workbook import TABLES_FILE
from siting.report.words.naming import plan_name


def save_calibration(fitted: Fitted, folder: Path | None = None) -> Path:
    """Write every file, all or nothing, to `folder` or else to maps/<name>/."""
    from siting.report.page.calibration import calibration_page

    scenario, text = fitted.scenario, fitted.calibration.to_json()

    def write(new: Path) -> None:
        write_page(new, calibration_page(fitted))
        write_csv(new / SKIPPED_FILE, skipped_table(fitted.study.intake))
        write_text(new / CALIBRATION_FILE, text)

    folder = folder or default_folder(plan_name(scenario), None if scenario.name else text)
    return write_folder(folder, write, input_paths(scenario))


def check_folder(scenario: Scenario, folder: Path | None = None) -> None:
    """Refuse before the fit a folder that `save_calibration` would refuse after it."""
    check_ahead(scenario, folder, [PAGE_FILE, TABLES_FILE, SKIPPED_FILE, CALIBRATION_FILE])
