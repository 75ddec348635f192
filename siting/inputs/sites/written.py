"""Files of sites that siting wrote: a plan's own, and a what-if's, which closes and moves units."""

from dataclasses import replace

import numpy as np

from siting.inputs import cells, names
from siting.inputs.rows import Rows
from siting.model.arrays import Bools
from siting.model.errors import InputError
from siting.model.places import Sites
from siting.model.study import Study

FATE_COLUMNS = ("existing", "closes", "moved_from")
Fate = tuple[bool, str]  # whether a unit closes, and the id of the one that moves to this site


def is_a_plans(rows: Rows) -> bool:
    return set(rows.columns) >= {"id", "name", "existing", "accidents"}


def as_planned(rows: Rows) -> Rows:
    """A plan's sites are named and open as it says, whatever columns they brought along."""
    if not is_a_plans(rows):
        return rows
    return replace(
        rows, columns=("id", "name"), cells={key: rows.cells[key] for key in ("id", "name")}
    )


def served_none(rows: Rows) -> Bools:
    """The sites to which the plan gave no accident."""
    if not {"existing", "accidents"} <= set(rows.columns):
        return np.zeros(len(rows), bool)
    return cells.Labels.of(rows.cells["accidents"]).among({"0"})


def fates(rows: Rows) -> list[Fate | None]:
    """Of each row; None in a file that does not have all the columns."""
    existing, closing, moving = (names.find(name, rows.columns) for name in FATE_COLUMNS)
    if not (existing and closing and moving):
        return [None] * len(rows)
    origins = cells.identifiers(rows.cells[moving]).to_pylist()
    return list(zip(cells.flags(rows, closing, "--sites").tolist(), origins, strict=True))


def _each_once(study: Study, given: Sites) -> tuple[Study, list[int]]:
    """A plan's own file has today's units already. Also gives their rows in it."""
    places = set(map(tuple, study.existing.lonlat.tolist()))
    marked = {row: tuple(given.lonlat[row]) for row in np.flatnonzero(given.existing).tolist()}
    if not (twice := places.intersection(marked.values())):
        return study, []
    if given.vehicles is not None:
        raise InputError(
            "--sites already has today's sites with their vehicles, so leave --existing out."
        )
    others = study.existing.take(
        np.array([tuple(at) not in twice for at in study.existing.lonlat.tolist()])
    )
    said = (
        f"--existing has {len(others):,} that --sites does not list. They are taken to stay open."
    )
    study = replace(study, existing=others, notices=study.notices + (said,) * bool(others))
    return study, [row for row, at in marked.items() if at in twice]


def with_todays_units(study: Study, fates: list[Fate | None]) -> Study:
    """The existing units among the sites become the "before" that the rest are measured against."""
    assert study.sites is not None
    sites, told = study.sites, {row: fate for row, fate in enumerate(fates) if fate}
    study, twice = _each_once(study, sites)
    today = sorted({*twice, *(row for row in told if sites.existing[row])})
    closing = [row for row in told if told[row][0]]
    if stray := set(closing) - set(today):
        raise InputError(f"--sites: {sites.ids[min(stray)]!r} closes, but is not marked existing.")
    if not today:
        return study
    new = np.setdiff1d(np.arange(len(sites)), today).tolist()
    leaving, moves = {sites.ids[row]: place for place, row in enumerate(closing)}, []
    for place, row in enumerate(new):
        if origin := told.get(row, (False, ""))[1]:
            if origin not in leaving:
                raise InputError(
                    f"--sites: a site is moved from {origin!r}, but no such unit closes."
                )
            moves.append((leaving.pop(origin), place))
    if len(closing) == len(sites) and not study.existing:
        raise InputError("--sites: every site closes, so there is nothing to measure.")
    return replace(
        study,
        existing=study.existing + sites.take(today),
        sites=sites.take(new),
        closed=tuple(len(study.existing) + today.index(row) for row in closing),
        moves=tuple(moves),
    )
