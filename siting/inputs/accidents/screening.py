"""Which rows of some accident files are usable, and pass the filters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from siting.inputs import names, totals
from siting.inputs.accidents import ids, repeats
from siting.inputs.accidents.responses import screen_responses
from siting.inputs.filters import parse_filters, subset_filters
from siting.inputs.ledger import Ledger
from siting.inputs.positions import earth
from siting.inputs.positions.faults import FAULTS, MISSHAPEN
from siting.inputs.positions.read import Positions
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows
from siting.inputs.sources import check_size, names_a_file
from siting.inputs.times import date_columns, periods
from siting.inputs.times.moments import is_unix_time
from siting.inputs.wanted import Sample, Wanted
from siting.model.area import inside
from siting.model.arrays import Floats, end_to_end
from siting.model.errors import InputError
from siting.model.moments import Moments
from siting.model.scenario import Scenario

SURELY_SWAPPED_PLACES = 20


@dataclass(frozen=True, eq=False)
class Screened:
    """Every row of the files, end to end; the ledger says which are still in."""

    ledger: Ledger
    lonlat: Floats
    ids: pa.Array
    dated: date_columns.Dated
    repeats: repeats.Repeats | None
    crs: str | None
    index: Any
    response_min: Floats | None


def screen(sources: Sequence[Any], option: str, reader: Reader, area: Any, first: int) -> Screened:
    """Read the files, whose rows are numbered from `first`."""
    scenario = reader.scenario
    tables = reader.tables(sources, _wanted(scenario), option)
    ledger = Ledger(tables)
    check_size("The input", len(ledger))
    positions = [reader.positions(rows, scenario.lon, scenario.lat) for rows in tables]
    for rows, found in zip(tables, positions, strict=True):
        reader.notices += [*found.notices, *_shape_notices(rows, found.shapes)]
        _check_positions(rows, found, reader)
    totals.skip_totals(ledger)
    lonlat = end_to_end([found.lonlat for found in positions])
    fault = end_to_end([found.fault for found in positions])
    for code in np.unique(fault[fault > 0]):
        ledger.skip(FAULTS[code], fault == code)

    for rule in parse_filters(scenario.only, "--only"):
        for reason, left_out in rule.left_out(tables, option == "accidents", ledger.kept):
            ledger.skip(reason, left_out)
    ledger.skip("outside --within", ~inside(area, lonlat))
    dated = _dated(tables, reader)
    repeated = repeats.find_repeats(tables, lonlat, dated.moments, scenario.id)
    if repeated:
        dated = replace(dated, moments=repeated.earliest(dated.moments))
    elif scenario.id is None and option == "accidents":
        for rows, found in zip(tables, positions, strict=True):
            reader.notices += repeats.casualty_notices(rows, found.lonlat)
    periods.keep_times(ledger, dated.moments, scenario)
    response_min = screen_responses(ledger, repeated, reader) if scenario.response else None
    if not ledger.kept.any():
        raise nothing_left(ledger, lonlat[fault == 0] if area is not None else None)

    row_ids = ids.read_ids(tables, scenario.id, first)
    systems = {found.crs for found in positions}
    crs = systems.pop() if len(systems) == 1 else None
    index, *others = indexes = [rows.index for rows in tables]
    if others:
        index = None if any(own is None for own in indexes) else index.append(others)
    return Screened(ledger, lonlat, row_ids, dated, repeated, crs, index, response_min)


def by_column(scenario: Scenario) -> str | None:
    return scenario.by if isinstance(scenario.by, str) and not names_a_file(scenario.by) else None


def nothing_left(ledger: Ledger, lonlat: Floats | None = None) -> InputError:
    files = ", ".join(rows.name for rows in ledger.tables)
    where = "" if lonlat is None else f" The accidents lie {earth.in_words(lonlat)}."
    return InputError(f"No accident of {files} is left ({ledger.summary()}).{where}")


def _wanted(scenario: Scenario) -> Wanted:
    filtered = [rule.column for rule in parse_filters(scenario.only, "--only")]
    filtered += [rule.column for rule in subset_filters(scenario).values()]
    weighted = list(scenario.weight) if isinstance(scenario.weight, dict) else [scenario.weight]
    options = (*filtered, *weighted, scenario.load, scenario.id, scenario.date, scenario.time)
    options += (by_column(scenario), scenario.response, scenario.responder)
    options += (scenario.job and scenario.job.columns,)
    texts = [str(option) for option in options if option]

    def pick(columns: Sequence[str]) -> list[str]:
        # How a rule splits into names depends on the columns, so any that it spells out is read.
        picked = [
            column
            for column in columns
            if any(names.key(column.removeprefix("column ")) in names.key(text) for text in texts)
            or any(column in text for text in texts)
        ]
        if scenario.id is None:
            picked += repeats.id_columns(columns)
        return [*picked, *filter(None, [names.find("id", columns)]), *date_columns.by_name(columns)]

    return Wanted(pick, scenario.lon, scenario.lat, scenario.layer, by_values=_by_values)


def _by_values(columns: Sequence[str], sample: Sample | None) -> list[str]:
    return date_columns.by_values(columns, sample) + totals.label_columns(columns, sample)


def _shape_notices(rows: Rows, count: int) -> list[str]:
    many = f"{count:,} polygons, lines or multi-points; each counts once,"
    found = many if count > 1 else "a polygon, line or multi-point, which counts"
    return [f"{rows.name} has {found} at a point in its middle."] if count else []


def _check_positions(rows: Rows, found: Positions, reader: Reader) -> None:
    usable = found.fault == 0
    if 2 * usable.sum() < len(rows):
        counts = np.bincount(found.fault)
        listed = "; ".join(f"{FAULTS[at]}: {n:,}" for at, n in enumerate(counts) if at and n)
        source = " and ".join(map(repr, found.columns)) or "the geometry"
        advice = (
            "Quote values that hold the separator, such as numbers with a decimal comma."
            if 1 + counts[1:].argmax() == MISSHAPEN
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


def _dated(tables: Sequence[Rows], reader: Reader) -> date_columns.Dated:
    """Dates are always read, but only a question that rests on them is stopped by them."""
    scenario = reader.scenario
    needed = periods.cuts_by_date(scenario) or bool(scenario.date or scenario.date_order)
    parts = []
    for rows in tables:
        grouping = periods.grouping(by_column(scenario), rows)
        parts.append(
            date_columns.read_dated(rows, scenario, needed or grouping not in (None, "hour"))
        )
        if (scenario.hours or grouping == "hour") and (
            unix := [name for name in parts[-1].columns[-1:] if is_unix_time(rows.cells[name])]
        ):
            reader.notices.append(f"{unix[0]!r} of {rows.name} is Unix time, so its hours are UTC.")
    return date_columns.Dated(
        Moments.joined([part.moments for part in parts]),
        tuple(dict.fromkeys(name for part in parts for name in part.columns)),
        next((part.no_days for part in parts if part.no_days), ""),
    )
