"""A stored calibration."""

import hashlib
from pathlib import Path

import numpy as np

from siting.inputs.times.periods import seconds_in
from siting.model.calibration import Calibration
from siting.model.errors import InputError
from siting.model.folder_format import CALIBRATION_FILE
from siting.model.moments import DAY_S, Moments
from siting.model.nouns import counted
from siting.model.places import Accidents
from siting.model.scenario import Scenario
from siting.model.study import InputFile
from siting.model.week import weekdays

MOST_BYTES = 20_000_000


def calibration_of(scenario: Scenario) -> tuple[Calibration | None, tuple[InputFile, ...]]:
    """What `--calibration` names, and its record as an input."""
    if not scenario.calibrated:
        return None, ()
    given = scenario.calibration
    calibration = read_calibration(given) if isinstance(given, str) else given
    return calibration, (InputFile("calibration", CALIBRATION_FILE, digest_of_fit(calibration)),)


def check_like_calls(
    calibration: Calibration | None, accidents: Accidents, scenario: Scenario
) -> tuple[str, ...]:
    """Refuse accidents at times that the fit left out. The notices are of what cannot be told."""
    if calibration is None:
        return ()
    moments, notices = accidents.moments or Moments.unknown(len(accidents)), []
    if np.ptp(calibration.nearest.hour_factors) > 0 and not moments.timed.any():
        notices.append(
            "No clock times are known for these accidents, so times are those of a usual hour."
        )
    only = {_plain(rule) for rule in scenario.only if isinstance(rule, str)}
    unchecked = [rule for rule in calibration.filters.get("only", ()) if _plain(rule) not in only]
    for name, known in ("hours", moments.timed), ("days", moments.weekday >= 0):
        for typed in {*calibration.filters.get(name, ())} - {getattr(scenario, name)}:
            if name == "hours":
                fitted = seconds_in(typed)[moments.clock_s % DAY_S]
            else:
                fitted = np.isin(moments.weekday, list(weekdays(typed)))
            if outside := np.count_nonzero(known & ~fitted):
                raise InputError(
                    f"This calibration was fitted on --{name} {typed} alone, and says nothing of "
                    f"the {counted(int(outside), 'accident')} at other times. Add --{name} "
                    f"{typed}, or calibrate without it."
                )
            unchecked += [typed] * (not known.all())
    if unchecked:
        notices.append(
            f"The calibration was fitted only on some calls ({'; '.join(unchecked)}), so every "
            "accident is given the times of those."
        )
    return tuple(notices)


def _plain(rule: str) -> str:
    return rule.lower().replace(" ", "")


def digest_of_fit(calibration: Calibration) -> str:
    """The same for a file and for the object that it was written from."""
    as_read = Calibration.from_json(calibration.to_json(), CALIBRATION_FILE)
    return f"sha256:{hashlib.sha256(as_read.to_json().encode()).hexdigest()}"


def read_calibration(source: str | Path) -> Calibration:
    """From the folder that `siting calibrate` wrote, or from the file itself."""
    path = Path(source).expanduser()
    try:
        path = path / CALIBRATION_FILE if path.is_dir() else path
        with path.open("rb") as file:
            content = file.read(MOST_BYTES)
    except OSError as error:
        raise InputError(
            f"--calibration: {path} cannot be read ({error.strerror}). Name the folder that "
            f"siting calibrate wrote, or its {CALIBRATION_FILE}."
        ) from None
    return Calibration.from_json(content.removeprefix(b"\xef\xbb\xbf"), str(path))
