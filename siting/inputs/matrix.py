"""The `--matrix` table of travel costs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names, numbers
from siting.inputs.accidents.read import AccidentFiles
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows
from siting.inputs.sites.read import SiteFile
from siting.inputs.wanted import Wanted
from siting.model import errors
from siting.model.arrays import Ints
from siting.model.errors import InputError, suggest
from siting.model.places import site_id_of
from siting.model.study import TravelTable

_SITE, _ACCIDENT = ("site", "siteid"), ("accident", "accidentid")
_COSTS = {
    **dict.fromkeys(("metres", "meters"), ("m", 1.0)),
    **dict.fromkeys(("km", "kilometres", "kilometers"), ("m", 1000.0)),
    "seconds": ("min", 1 / 60),
    "minutes": ("min", 1.0),
}


def read_matrix(
    reader: Reader, demand: AccidentFiles, files: Mapping[str, SiteFile]
) -> TravelTable:
    """`files` are the site files, by their options."""
    if not files:
        raise InputError("--matrix needs the sites that it names: add --candidates or --sites.")
    wanted = Wanted(
        lambda columns: [
            name for name in columns if names.key(name) in (*_SITE, *_ACCIDENT, *_COSTS)
        ],
        header=lambda row: all(names.first_of(usual, row) for usual in (_SITE, _ACCIDENT)),
    )
    rows = reader.rows(reader.scenario.matrix, wanted, "matrix")
    site_column, accident_column, cost_column = _columns(rows)
    if rows.misshapen is not None and len(rows.misshapen):
        raise InputError(
            f"--matrix: {rows.where(rows.misshapen[0])} has more fields than the header. "
            "Write costs with a decimal point, or in quotes."
        )
    rows = rows.take(np.flatnonzero(~cells.empty_rows(rows)))

    sites, accidents = (
        cells.distinct_as(cells.identifiers, rows.cells[column])
        for column in (site_column, accident_column)
    )
    listed = sites[0].to_pylist()
    site_ids, accident_ids = _site_ids(files, listed), _accident_ids(demand)
    every_site = _allowed_sites(files, listed, rows.name)
    site = _join(rows, site_column, sites, site_ids, [pa.array(every_site)])
    accident = _join(rows, accident_column, accidents, accident_ids, demand.every_id)
    _refuse_repeats(rows, sites[1].astype(np.int64) * len(rows) + accidents[1])
    advice = ", and leave out the pairs that are unreachable"
    cost = numbers.amounts(rows, cost_column, "--matrix", advice)
    unit, scale = _COSTS[names.key(cost_column)]
    if scale != 1:  # rounded as --radius is, so that 1.1 km is exactly 1100 m
        cost = (cost * scale).round(12 if scale < 1 else 6)
    used = (site >= 0) & (accident >= 0)
    if not used.any():
        raise InputError(f"--matrix: {rows.name} has no row for the sites and accidents in use.")
    ids = tuple(site_ids.to_pylist()), accident_ids
    return TravelTable(unit, *ids, site[used], accident[used], cost[used])


def _columns(rows: Rows) -> tuple[str, str, str]:
    site, accident = (
        names.first_of(usual, rows.columns) or rows.require(usual[0], "--matrix")
        for usual in (_SITE, _ACCIDENT)
    )
    costs = [column for column in rows.columns if names.key(column) in _COSTS]
    if len(costs) != 1:
        raise InputError(
            f"--matrix: {rows.name} needs exactly one column called metres, km, seconds or "
            f"minutes; it has {errors.listed(costs or rows.columns)}."
        )
    return site, accident, costs[0]


def _site_ids(files: Mapping[str, SiteFile], listed: list[str]) -> pa.Array:
    """Units may share an id if they share a position. A candidate is listed only once."""
    known = {*listed, *(files["candidates"].every_id if "candidates" in files else ())}
    seen: dict[str, tuple[SiteFile, list[float]]] = {}
    for option, file in files.items():
        for label, lonlat in zip(file.numbered().ids, file.sites.lonlat.tolist(), strict=True):
            first, position = seen.get(id := site_id_of(label, known), (None, lonlat))
            if first and (position != lonlat or (first is file and option == "candidates")):
                where = " and ".join(dict.fromkeys((first.name, file.name)))
                raise InputError(
                    f"--matrix: two sites in {where} go by {id!r}. Give every site an id of its "
                    "own in a column called id; without one, a site goes by its row number."
                )
            seen[id] = file, lonlat
    return pa.array(list(seen))


def _allowed_sites(files: Mapping[str, SiteFile], listed: list[str], table: str) -> list[str]:
    """The site ids that the table may hold.

    Without candidates it may hold other sites too, as it does when a plan's own are measured.
    A mistyped id would then go unseen, so every site must have rows, unless a plan says that it
    serves nothing. It needs an id of its own too: row numbers would name the wrong sites.
    """
    known = set(listed)
    own = [site_id_of(id, known) for file in files.values() for id in file.every_id]
    named = all(all(file.sites.ids) for file in files.values())
    if "candidates" in files or not named or known <= set(own):
        return own
    for file in files.values():
        for id, idle in zip(file.sites.ids, file.idle, strict=True):
            if site_id_of(id, known) not in known and not idle:
                raise InputError(
                    f"--matrix: {table} has no row for the site {id[:60]!r} of {file.name}. Ids "
                    f"are matched as text. {suggest(id, listed)} If that site reaches no "
                    "accident, leave it out."
                )
    return listed


def _accident_ids(demand: AccidentFiles) -> pa.Array:
    parts = [part for part in (demand.accidents, demand.held_out) if part is not None]
    ids, codes = cells.distinct(pa.chunked_array([part.ids.cast(pa.string()) for part in parts]))
    if len(ids) < len(codes):
        raise InputError(
            f"--matrix: several accidents go by {ids[np.bincount(codes).argmax()].as_py()!r}. "
            "Add --id to merge the rows of one accident, or give each an id of its own."
        )
    return ids


def _join(
    rows: Rows, column: str, ids: tuple[pa.Array, Ints], used: pa.Array, every: Sequence[pa.Array]
) -> Ints:
    """Each row's place among the ids in use, or -1. `ids` are the distinct ones, and each row's."""
    typed, codes = ids
    known = pa.concat_arrays([ids.cast(pa.string()) for ids in every])
    place = pc.index_in(typed, used).fill_null(-1).to_numpy()
    if (place < 0).any() and not (is_known := cells.mask(pc.is_in(typed, known))).all():
        row = int(is_known[codes].argmin())
        id = typed[codes[row]].as_py()[:60]
        raise InputError(
            f"--matrix: {rows.where(row)} has the unknown {column} {id!r}. Ids are matched as "
            f"text. {suggest(id, known.to_pylist())}"
        )
    return place[codes]


def _refuse_repeats(rows: Rows, pairs: Ints) -> None:
    ordered = np.sort(pairs)
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        one, other = np.flatnonzero(pairs == repeated[0])[:2]
        raise InputError(
            f"--matrix: {rows.where(other)} repeats the site and accident of {rows.line_word} "
            f"{rows.lines[one]}. Keep one cost for each pair."
        )
