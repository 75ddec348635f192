"""Files of existing units, candidates, sites to measure and starting centres."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa

from siting.inputs import cells, names, numbers
from siting.inputs.filters import Filter, parse_filters
from siting.inputs.ledger import Ledger
from siting.inputs.positions.faults import FAULTS
from siting.inputs.positions.read import Positions
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows
from siting.inputs.sites.closed import account_for_closed
from siting.inputs.sites.labels import Texts, ids_and_names
from siting.inputs.sites.vehicles import read_vehicles
from siting.inputs.sites.written import (
    FATE_COLUMNS,
    Fate,
    as_planned,
    fates,
    is_a_plans,
    served_none,
)
from siting.inputs.strays import distance_notices, skip_stray_sites
from siting.inputs.totals import skip_totals
from siting.inputs.wanted import Wanted
from siting.model.area import inside
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError
from siting.model.folder_format import SITE_COLUMNS
from siting.model.options import each_source
from siting.model.places import Sites
from siting.model.scenario import MOST_UNITS
from siting.model.study import SiteColumns

MOST_CANDIDATES = 2_000_000
_WRITTEN_BY_SITING = {"id", "name", "lon", "lat", "existing"}


@dataclass(frozen=True, eq=False)
class SiteFile:
    """The files of one option, end to end."""

    name: str
    sites: Sites
    rows: Ints  # of each site, from 0
    every_id: tuple[str, ...]  # of all the rows; a row without one goes by its number
    idle: Bools  # of each site: whether the file is a plan's, in which it served no accident
    columns: tuple[SiteColumns, ...]
    fates: list[Fate | None]  # of each site to measure

    def numbered(self) -> Sites:
        """The sites as a travel table names them."""
        return replace(self.sites, ids=tuple(self.every_id[row] for row in self.rows))


def read_sites(given: Any, option: str, reader: Reader, accidents: Floats, area: Any) -> SiteFile:
    scenario, tables = reader.scenario, reader.tables(each_source(given), Wanted(), option)
    name, ledger = ", ".join(rows.name for rows in tables), Ledger(tables)
    positions = [reader.positions(rows, wgs84=_is_wgs84(rows)) for rows in tables]
    lonlat = np.concatenate([found.lonlat for found in positions])
    empty = np.concatenate([cells.empty_rows(rows) for rows in tables])
    ledger.skip("empty row", empty)
    for row in skip_totals(ledger)[:5]:
        reader.notices.append(f"{ledger.where(row)} is a row of totals, and no site.")
    rules = parse_filters(getattr(scenario, f"{option}_only", ()), f"--{option}-only")
    for rule in rules:
        _filter(ledger, rule)
    if option != "init":
        account_for_closed(ledger, rules, option, reader)
    _account_for_positions(ledger, positions, option, reader)
    ledger.skip("outside --within", ~inside(area, lonlat))
    limit = MOST_CANDIDATES if option == "candidates" else MOST_UNITS
    if (count := ledger.kept.sum()) > limit:
        raise InputError(f"--{option}: {name} has {count:,} sites; the limit is {limit:,}.")

    labels = [ids_and_names(as_planned(rows), scenario.matrix is not None) for rows in tables]
    ids, titles = (reduce(add, column) for column in zip(*labels, strict=True))
    _skip_repeats(ledger, lonlat, ids, titles, option, reader)
    if ledger.kept.any() and not scenario.keep_outliers:
        called = [title or id for id, title in zip(ids, titles, strict=True)]
        skip_stray_sites(ledger, lonlat, called, option, accidents, reader)
    if not len(kept := np.flatnonzero(ledger.kept)):
        raise InputError(f"--{option}: no site of {name} is left ({ledger.summary()}).")
    every_id = _every_id(ids, np.cumsum(~empty).tolist())
    if option == "existing" and (len(kept) < (~empty).sum() or any(ids)):
        ids = every_id  # a unit keeps its number under any filter
    own, stays = list(ledger.by_file(kept)), ledger.kept.tolist()
    sites = Sites(
        lonlat[kept],
        tuple(compress(ids, stays)),
        tuple(compress(titles, stays)),
        np.concatenate([_existing(rows, option) for rows in own]),
        _amounts(own, scenario.capacity if option != "init" else None, "--capacity"),
        _amounts(own, scenario.site_cost if option == "candidates" else None, "--site-cost"),
        vehicles=read_vehicles(own, scenario) if option in ("existing", "sites") else None,
    )
    reader.notices += distance_notices(name, sites.lonlat, accidents, scenario.keep_outliers)
    idle = np.concatenate([served_none(rows) for rows in own])
    columns = () if option == "init" else tuple(_own_columns(own, sites))
    told = [fate for rows in own if option == "sites" for fate in fates(rows)]
    return SiteFile(name, sites, kept, every_id, idle, columns, told)


def _own_columns(tables: Sequence[Rows], sites: Sites) -> Iterator[SiteColumns]:
    """Without the positions, or the figures that an earlier plan gave these sites."""
    start = 0
    for rows in tables:
        planned = {*SITE_COLUMNS, *FATE_COLUMNS} if is_a_plans(rows) else set()
        dropped = Wanted().positions(rows.columns) | planned
        if kept := {name: of for name, of in rows.cells.items() if name not in dropped}:
            own = sites if len(tables) == 1 else sites.take(slice(start, start + len(rows)))
            yield SiteColumns(own, pa.table(kept))
        start += len(rows)


def _is_wgs84(rows: Rows) -> bool:
    """Whether degrees in the file need no datum from --crs."""
    return rows.geometry is not None or set(rows.columns) >= _WRITTEN_BY_SITING


def _every_id(ids: Texts, row_numbers: list[int]) -> Texts:
    """A row's number stands in for an id, but never passes for another site's."""
    taken = set(ids)
    return tuple(
        id or (f"row {number}" if str(number) in taken else str(number))
        for id, number in zip(ids, row_numbers, strict=True)
    )


def _filter(ledger: Ledger, rule: Filter) -> None:
    """Among several files, != leaves alone one that lacks the column, as it does blanks."""
    has = np.array([bool(names.find(rule.column, rows.columns)) for rows in ledger.tables])
    applies = has if rule.excludes and has.any() else np.ones_like(has)
    rows = np.flatnonzero(np.repeat(applies, np.diff(ledger.starts)))
    tables = list(compress(ledger.tables, applies))
    for reason, left_out in rule.left_out(tables, kept=ledger.kept[rows]):
        ledger.skip(reason, rows[left_out])


def _account_for_positions(
    ledger: Ledger, positions: Sequence[Positions], option: str, reader: Reader
) -> None:
    """A missing unit would change every figure, so only candidates may go without a position."""
    fault = np.concatenate([found.fault for found in positions])
    unplaced = np.flatnonzero(ledger.kept & (fault > 0))
    for found in positions:
        reader.notices += found.notices
    if not len(unplaced):
        return
    named = "; ".join(f"{ledger.where(row)}: {FAULTS[fault[row]]}" for row in unplaced[:5])
    named += f"; and {len(unplaced) - 5:,} more" * (len(unplaced) > 5)
    if option != "candidates" or 2 * len(unplaced) > ledger.kept.sum():
        raise InputError(f"--{option}: {named}. Give every site a position, or remove its row.")
    reader.notices.append(f"Candidates without a usable position were left out: {named}.")
    ledger.skip("no usable position", unplaced)


def _skip_repeats(
    ledger: Ledger, lonlat: Floats, ids: Texts, titles: Texts, option: str, reader: Reader
) -> None:
    """A site that an earlier file lists too counts once. Within a file, each row is a unit."""
    if len(ledger.tables) == 1:
        return
    rows = np.flatnonzero(ledger.kept)
    files = ledger.file_of(rows).tolist()
    first_file: dict[tuple[Any, ...], int] = {}
    repeats = [
        row
        for row, file, place in zip(rows, files, lonlat[rows].round(5).tolist(), strict=True)
        if first_file.setdefault((*place, titles[row] or ids[row]), file) != file
    ]
    if repeats:
        ledger.skip("in an earlier file too", np.array(repeats))
        reader.notices.append(
            f"--{option}: sites that an earlier file lists too count once: {len(repeats):,}, the "
            f"first in {ledger.where(repeats[0])}."
        )


def _existing(rows: Rows, option: str) -> Bools:
    if option == "sites" and (column := names.find("existing", rows.columns)):
        return cells.flags(rows, column, "--sites")
    return np.full(len(rows), option == "existing")


def _amounts(tables: Sequence[Rows], column: Any, option: str) -> Floats | None:
    if not isinstance(column, str):
        return None
    return np.concatenate(
        [numbers.amounts(rows, rows.require(column, option), option) for rows in tables]
    )
