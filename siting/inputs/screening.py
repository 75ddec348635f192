"""Which rows of some accident files are usable, and pass the filters."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from siting.inputs import dates, earth, ids, names
from siting.inputs.faults import FAULTS
from siting.inputs.filters import parse_filters
from siting.inputs.ledger import Ledger
from siting.inputs.positions import Positions
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows, Wanted
from siting.inputs.sources import check_size, names_a_file
from siting.model.arrays import Bools, Floats
from siting.model.errors import InputError
from siting.model.scenario import Scenario

SURELY_SWAPPED_PLACES = 20


@dataclass(frozen=True, eq=False)
class Screened:
    """Every row of the files, end to end; the ledger says which are still in."""

    ledger: Ledger
    lonlat: Floats
    ids: pa.Array
    named: Bools  # the id is the file's own
    dates: dates.Dates | None
    crs: str | None
    index: Any


def screen(sources: Sequence[Any], option: str, reader: Reader, area: Any, first: int) -> Screened:
    """Read the files, whose rows are numbered from `first`."""
    scenario = reader.scenario
    tables = [
        reader.rows(source, _wanted(scenario), option, f"{option}[{at}]" * (len(sources) > 1))
        for at, source in enumerate(sources)
    ]
    ledger = Ledger(tables)
    check_size("The input", len(ledger))
    positions = [reader.positions(rows, scenario.lon, scenario.lat) for rows in tables]
    for rows, found in zip(tables, positions, strict=True):
        reader.notices += found.notices
        _check_positions(rows, found, reader)
        if scenario.id is None and option == "accidents":
            reader.notices += ids.casualty_notices(rows, found.lonlat)
    lonlat = _end_to_end([found.lonlat for found in positions])
    fault = _end_to_end([found.fault for found in positions])
    for code in np.unique(fault[fault > 0]):
        ledger.skip(FAULTS[code], fault == code)

    for rule in parse_filters(scenario.only, "--only"):
        for reason, left_out in rule.left_out(tables, strict=option == "accidents"):
            ledger.skip(reason, left_out)
    if area is not None:
        from siting.model.area import inside

        ledger.skip("outside --within", ~inside(area, lonlat))
    days = _dates(tables, scenario)
    if days and {scenario.since, scenario.until, holdout_date(scenario)} != {None}:
        _keep_period(ledger, days, scenario)
    if not ledger.kept.any():
        raise nothing_left(ledger, lonlat[fault == 0] if area is not None else None)

    row_ids, named = ids.read_ids(tables, scenario.id, first)
    if len(tables) > 1 and scenario.id is None:
        reader.notices += ids.overlap_notices(ledger, row_ids, named, lonlat)
    systems = {found.crs for found in positions}
    crs = systems.pop() if len(systems) == 1 else None
    index, *others = indexes = [rows.index for rows in tables]
    if others:
        index = None if any(own is None for own in indexes) else index.append(others)
    return Screened(ledger, lonlat, row_ids, named, days, crs, index)


def holdout_date(scenario: Scenario) -> str | None:
    given = scenario.holdout
    is_date = isinstance(given, int | date) or (isinstance(given, str) and not names_a_file(given))
    return str(given) if is_date else None


def by_column(scenario: Scenario) -> str | None:
    return scenario.by if isinstance(scenario.by, str) and not names_a_file(scenario.by) else None


def from_day(ledger: Ledger, days: dates.Dates, day: int, option: str) -> Bools:
    """The rows dated on or after `day`."""
    split = ledger.kept & (days.first < day) & (day <= days.last)
    if split.any():
        raise InputError(
            f"{option} falls within the year or month that is all the date says in "
            f"{ledger.where(split.argmax())}. Give a whole year or month, or a finer --date."
        )
    return days.first >= day


def nothing_left(ledger: Ledger, lonlat: Floats | None = None) -> InputError:
    files = ", ".join(rows.name for rows in ledger.tables)
    where = "" if lonlat is None else f" The accidents lie {earth.in_words(lonlat)}."
    return InputError(f"No accident of {files} is left ({ledger.summary()}).{where}")


def _wanted(scenario: Scenario) -> Wanted:
    filtered = [rule.column for rule in parse_filters(scenario.only, "--only")]
    weighted = list(scenario.weight) if isinstance(scenario.weight, dict) else [scenario.weight]
    options = (*filtered, *weighted, scenario.load, scenario.id, scenario.date, by_column(scenario))
    texts = [str(option) for option in options if option]

    def pick(columns: Sequence[str]) -> list[str]:
        # How a rule splits into names depends on the columns, so any that it spells out is read.
        picked = [
            column
            for column in columns
            if any(column in text or names.key(column) in names.key(text) for text in texts)
        ]
        if scenario.id is None:
            picked += names.accident_id_columns(columns)
            picked += filter(None, [names.find("id", columns)])
        if _needs_dates(scenario) or scenario.capacity is not None:
            picked += [column for way in names.date_columns(columns) for column in way]
        return picked

    return Wanted(pick, scenario.lon, scenario.lat, scenario.layer)


def _check_positions(rows: Rows, found: Positions, reader: Reader) -> None:
    usable = found.fault == 0
    if 2 * usable.sum() < len(rows):
        counts = np.bincount(found.fault)
        listed = "; ".join(f"{FAULTS[at]}: {n:,}" for at, n in enumerate(counts) if at and n)
        source = " and ".join(map(repr, found.columns)) or "the geometry"
        advice = (
            "Quote values that hold the separator, such as numbers with a decimal comma."
            if FAULTS[1 + counts[1:].argmax()].startswith("more fields")
            else "Name other columns with --lon and --lat, or remove those rows."
        )
        raise InputError(
            f"Only {usable.sum():,} of the {len(rows):,} rows of {rows.name} have a usable "
            f"position in {source} ({listed}; the first is {rows.where(usable.argmin())}). "
            + " ".join([*found.notices[-1:], advice])
        )
    points = earth.sample(found.lonlat, 200, where=usable)
    if found.crs is None and earth.looks_swapped(points):
        doubt = (
            f"Latitude and longitude look swapped in {rows.name}: the points lie "
            f"{earth.in_words(points)}, and exchanged they lie {earth.in_words(points[:, ::-1])}."
        )
        sure = len(np.unique(points, axis=0)) >= SURELY_SWAPPED_PLACES
        if sure and len(found.columns) == 2 and not reader.scenario.lon:
            x, y = map(names.as_typed, found.columns)
            raise InputError(
                f"{doubt} To exchange them, add --lon {y} --lat {x}; "
                f"if they are right, --lon {x} --lat {y}."
            )
        reader.notices.append(doubt)


def _needs_dates(scenario: Scenario) -> bool:
    asked = (scenario.since, scenario.until, scenario.date, scenario.date_order)
    return set(asked) != {None} or holdout_date(scenario) is not None


def _dates(tables: Sequence[Rows], scenario: Scenario) -> dates.Dates | None:
    def read() -> dates.Dates:
        parts = [
            dates.read_dates(rows, dates.columns_of_dates(rows, scenario.date), scenario.date_order)
            for rows in tables
        ]
        return dates.Dates(*map(_end_to_end, zip(*((p.first, p.last) for p in parts), strict=True)))

    if _needs_dates(scenario):
        return read()
    if scenario.capacity is not None:  # the report states the period, if it can be known
        with suppress(InputError):
            return read()
    return None


def _keep_period(ledger: Ledger, days: dates.Dates, scenario: Scenario) -> None:
    ledger.skip("no date", days.first == dates.BLANK)
    ledger.skip("date cannot be read", days.first == dates.UNREADABLE)
    if (since := scenario.since) is not None:
        first, _ = dates.typed_span(since, "--since")
        ledger.skip(f"before --since {since}", ~from_day(ledger, days, first, f"--since {since}"))
    if (until := scenario.until) is not None:
        _, last = dates.typed_span(until, "--until")
        ledger.skip(f"after --until {until}", from_day(ledger, days, last + 1, f"--until {until}"))


def _end_to_end(parts: Sequence[Any]) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
