"""Files of existing units, candidates, sites to measure and starting centres."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from siting.inputs import cells, earth, names, numbers
from siting.inputs.faults import FAULTS
from siting.inputs.filters import parse_filters
from siting.inputs.ledger import Ledger
from siting.inputs.positions import Positions
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows, Wanted
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError
from siting.model.places import Sites
from siting.model.scenario import MOST_UNITS
from siting.model.sphere import unit_vectors

MOST_CANDIDATES = 2_000_000
FAR_M = 100_000
_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0", ""}


@dataclass(frozen=True, eq=False)
class SiteFile:
    name: str
    sites: Sites
    rows: Ints  # of each site, from 0
    every_id: tuple[str, ...]  # of all the rows; a row without one goes by its number

    def numbered(self) -> Sites:
        """The sites as a travel table names them."""
        return replace(self.sites, ids=tuple(self.every_id[row] for row in self.rows))


def read_sites(source: Any, option: str, reader: Reader, area: Any = None) -> SiteFile:
    scenario, flag = reader.scenario, f"--{option}"
    rows = reader.rows(source, Wanted(), option)
    positions = reader.positions(rows)
    ledger = Ledger([rows])
    empty = cells.empty_rows(rows)
    ledger.skip("empty row", empty)
    _filter(ledger, getattr(scenario, f"{option}_only", ()), f"{flag}-only", reader)
    _account_for_positions(ledger, positions, option, reader)
    if area is not None:
        from siting.model.area import inside

        ledger.skip("outside --within", ~inside(area, positions.lonlat))
    kept = np.flatnonzero(ledger.kept)
    if not len(kept):
        raise InputError(f"{flag}: no site of {rows.name} is left ({ledger.summary()}).")
    if len(kept) > (limit := MOST_CANDIDATES if option == "candidates" else MOST_UNITS):
        raise InputError(f"{flag}: {rows.name} has {len(kept):,} sites; the limit is {limit:,}.")

    own, ids = rows.take(kept), _texts(rows, names.first_of(names.SITE_ID, rows.columns))
    numbers_in_file = np.cumsum(~empty).tolist()
    every_id = tuple(id or str(number) for id, number in zip(ids, numbers_in_file, strict=True))
    if option == "existing" and len(kept) < numbers_in_file[-1]:
        ids = every_id  # a unit keeps its number under any filter
    sites = Sites(
        positions.lonlat[kept],
        tuple(ids[row] for row in kept),
        _texts(own, _name_column(rows)),
        _existing(own) if option == "sites" else np.full(len(kept), option == "existing"),
        _amounts(own, scenario.capacity if option != "init" else None, "--capacity"),
        _amounts(own, scenario.site_cost if option == "candidates" else None, "--site-cost"),
    )
    return SiteFile(rows.name, sites, kept, every_id)


def distance_notices(file: SiteFile, accidents: Floats) -> list[str]:
    """Speak up about sites that lie far from all the accidents."""
    vectors = unit_vectors(earth.sample(accidents, 2_000))
    lonlat = earth.sample(file.sites.lonlat, 300)
    away_m, mirrored_m = (earth.nearest(vectors, way)[1] for way in (lonlat, lonlat[:, ::-1]))
    far = away_m > FAR_M
    swapped = far & (mirrored_m < FAR_M / 4) & (away_m > 20 * mirrored_m)
    if far.all() and swapped.mean() > 0.5:
        raise InputError(
            f"Latitude and longitude look swapped in {file.name}: its sites lie "
            f"{earth.in_words(lonlat)}, and the accidents {earth.in_words(accidents)}. "
            "Exchange the two in that file."
        )
    if far.all():
        return [
            f"The sites of {file.name} lie {earth.in_words(lonlat)}, about "
            f"{away_m.min() / 1000:,.0f} km from the accidents. Check the file and its coordinates."
        ]
    if away_m.max() > max(10 * FAR_M, 20 * np.median(away_m)) or swapped.any():
        site = swapped.argmax() if swapped.any() else away_m.argmax()
        return [
            f"The site of {file.name} at longitude {lonlat[site, 0]:g}, latitude "
            f"{lonlat[site, 1]:g} is about {away_m[site] / 1000:,.0f} km from the accidents"
            f"{'; the two look swapped' * bool(swapped[site])}."
        ]
    return []


def _filter(ledger: Ledger, given: Any, option: str, reader: Reader) -> None:
    for rule in parse_filters(given, option):
        for reason, left_out in rule.left_out(ledger.tables):
            count = (left_out & ledger.kept).sum()
            if count and rule.excludes and reason.startswith("no ") and "" not in rule.values:
                reader.notices.append(
                    f"{rule} also left out the sites with {reason}: {count:,}. To keep them, list "
                    f"the values to keep and end with a comma, as in '{rule.column}=A,B,'; "
                    f"'{rule.column}=' keeps only them."
                )
            ledger.skip(reason, left_out)


def _account_for_positions(ledger: Ledger, found: Positions, option: str, reader: Reader) -> None:
    """A missing unit would change every figure, so only candidates may go without a position."""
    unplaced = np.flatnonzero(ledger.kept & (found.fault > 0))
    reader.notices += [notice for notice in found.notices if "in its middle" not in notice]
    if not len(unplaced):
        return
    listed = "; ".join(f"{ledger.where(row)}: {FAULTS[found.fault[row]]}" for row in unplaced[:5])
    listed += f"; and {len(unplaced) - 5:,} more" * (len(unplaced) > 5)
    if option != "candidates" or 2 * len(unplaced) > ledger.kept.sum():
        raise InputError(f"--{option}: {listed}. Give every site a position, or remove its row.")
    reader.notices.append(f"Candidates without a usable position were left out: {listed}.")
    ledger.skip("no usable position", unplaced)


def _name_column(rows: Rows) -> str | None:
    called_name = [column for column in rows.columns if "name" in names.words(column)]
    only = called_name[0] if len(called_name) == 1 else None
    usual = names.first_of(names.SITE_NAME, rows.columns)
    return usual or only or names.first_of(names.ADDRESS, rows.columns)


def _texts(rows: Rows, column: str | None) -> tuple[str, ...]:
    return tuple(cells.identifiers(rows.cells[column]).to_pylist()) if column else ("",) * len(rows)


def _existing(rows: Rows) -> Bools:
    column = names.find("existing", rows.columns)
    if column is None:
        return np.zeros(len(rows), bool)
    labels = cells.Labels.of(rows.cells[column])
    known = labels.among(_YES | _NO)
    if not known.all():
        row = int(known.argmin())
        raise InputError(
            f"--sites: {rows.where(row)} has {labels.spelled[labels.codes[row]][:40]!r} in "
            f"{column!r}. Write true or false."
        )
    return labels.among(_YES)


def _amounts(rows: Rows, column: Any, option: str) -> Floats | None:
    if not isinstance(column, str):
        return None
    return numbers.amounts(rows, names.require(column, rows.columns, rows.name, option), option)
