"""Read a saved plan back, without its inputs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.csv

from siting.inputs.cells import unguarded
from siting.inputs.positions.earth import regions_near, towns_near
from siting.model.arrays import Ints
from siting.model.calibration import Calibration
from siting.model.comparison import MEASURING_OPTIONS, Entry, Served, intake_of
from siting.model.errors import InputError
from siting.model.folder_format import (
    ASSIGNMENTS_FILE,
    COMPARISON_FILE,
    FORMAT,
    HOLDOUT_FILE,
    PLAN_FILE,
    SUBSET_COLUMN,
    TRAVEL_COLUMNS,
)
from siting.model.measures import Metrics, Service, SimulatedRuns
from siting.model.moments import BLANK, HOUR_S, UNIX_DAY, Moments
from siting.model.places import Accidents, Groups, Sites
from siting.model.response_times import ResponseTimes
from siting.model.result import Optimality
from siting.model.scenario import Scenario
from siting.model.study import InputFile, Study
from siting.model.travel import Geometry

_AGAIN = "Make the plan again."


class _Site(msgspec.Struct):
    id: str
    name: str
    lon: float
    lat: float
    existing: bool
    capacity: float | None = None
    cost: float | None = None
    street: str | None = None
    vehicles: int | None = None
    added: int | None = None


class _Move(msgspec.Struct):
    id: str
    origin: tuple[float, float] = msgspec.field(name="from")


class _Travel(msgspec.Struct):
    description: str
    straight_line: Geometry | None


class _Input(msgspec.Struct):
    used: int


class _Holdout(msgspec.Struct):
    accidents: int
    metrics: Metrics
    runs: SimulatedRuns | None = None


class _Record(msgspec.Struct):
    """The part of plan.json that comparing reads. Keys that later releases add are passed over."""

    name: str
    command: str
    scenario: dict[str, Any]
    input: _Input
    travel: _Travel
    sites: list[_Site]
    metrics: Metrics
    met: bool
    optimality: Optimality | None
    holdout: _Holdout | None
    grouped_by: str | None
    closed: tuple[_Site, ...] = ()
    moves: tuple[_Move, ...] = ()
    calibration: dict[str, Any] | None = None
    runs: SimulatedRuns | None = None

    @property
    def fitted(self) -> Calibration | None:
        stored = self.calibration and msgspec.json.encode(self.calibration)
        return Calibration.from_json(stored, f"Part of {PLAN_FILE}") if stored else None


def read_plan_folder(folder: Path) -> Entry:
    path = folder / PLAN_FILE
    if not path.is_file():
        raise InputError(_no_plan(folder))
    try:
        document = msgspec.json.decode(path.read_text("utf-8-sig"))
        _check_format(document["format"], path)
        record = msgspec.convert(document, _Record)
        planning = _served(folder / ASSIGNMENTS_FILE, record, record.input.used, record)
        held_out = None
        if holdout := record.holdout:
            held_out = _served(folder / HOLDOUT_FILE, record, holdout.accidents, holdout)
        return _entry(record, planning, held_out)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not as siting wrote it: {error}. {_AGAIN}") from None


def _entry(record: _Record, planning: Served, held_out: Served | None) -> Entry:
    sites, closed = _sites(record.sites), _sites(record.closed)
    intake = intake_of(planning.accidents)
    inputs = msgspec.convert(record.scenario["inputs"], list[dict[str, str]])
    study = Study(
        planning.accidents,
        intake,
        tuple(InputFile(f["option"], f["name"], f["digest"]) for f in inputs),
        held_out=held_out.accidents if held_out else None,
        existing=sites.take(sites.existing) + closed,
        towns=towns_near(intake.bbox),
        calibration=record.fitted,
        regions=regions_near(intake.bbox),
    )
    # In a folder from before this option, road times are free-flow.
    record.scenario.setdefault("calibration", "none" if record.scenario["roads"] else None)
    return Entry(
        Scenario.of([], {name: record.scenario.get(name) for name in MEASURING_OPTIONS}),
        study,
        sites,
        planning.service,
        record.metrics,
        record.met,
        record.travel.description,
        record.travel.straight_line,
        optimality=record.optimality,
        closed=closed,
        moves=_moves(record, sites),
        streets={(s.lon, s.lat): s.street for s in (*record.sites, *record.closed) if s.street},
        name=record.name,
        command=record.command,
        version=record.scenario["version"],
        held_out_service=held_out.service if held_out else None,
    )


def _sites(rows: Sequence[_Site]) -> Sites:
    priced = any(site.cost is not None for site in rows)
    return Sites(
        np.array([(site.lon, site.lat) for site in rows]),
        tuple(site.id for site in rows),
        tuple(site.name for site in rows),
        np.array([site.existing for site in rows], bool),
        np.array([np.inf if site.capacity is None else site.capacity for site in rows]),
        np.array([site.cost or 0.0 for site in rows]) if priced else None,
        vehicles=_counts([site.vehicles for site in rows]),
        added=_counts([site.added for site in rows]),
    )


def _counts(column: list[int | None]) -> Ints | None:
    return np.array(column) if column and None not in column else None


def _moves(record: _Record, sites: Sites) -> tuple[tuple[int, int], ...]:
    """A move names its origin by position, which several units can share."""
    leaving = defaultdict(list)
    for row, site in enumerate(record.closed):
        leaving[site.lon, site.lat].append(row)
    return tuple((leaving[move.origin].pop(0), sites.ids.index(move.id)) for move in record.moves)


def _no_plan(folder: Path) -> str:
    if not folder.exists():
        return f"{folder} does not exist. Give folders that siting plan wrote, or a .toml file."
    if not folder.is_dir():
        return f"{folder} is neither a plan's folder nor a .toml file of scenarios."
    if (folder / COMPARISON_FILE).exists():
        return f"{folder} holds a comparison, not a plan. Give the plans' own folders."
    return f"{folder} holds no {PLAN_FILE}. Give folders that siting plan or evaluate wrote."


def _check_format(number: Any, path: Path) -> None:
    if number != FORMAT:
        raise InputError(
            f"{path} has format {number!r}, and this release reads format {FORMAT}. "
            "Upgrade siting, or make the plan again."
        )


def _served(path: Path, record: _Record, rows: int, figures: _Record | _Holdout) -> Served:
    metrics, runs = figures.metrics, figures.runs
    travel = TRAVEL_COLUMNS[metrics.unit]
    types = {
        **dict.fromkeys(["lon", "lat", "weight", travel, "load", "chance"], pa.float64()),
        **{"modelled": pa.float64(), "factor": pa.float64(), "hour": pa.int32()},
        **dict.fromkeys(["site", "group"], pa.dictionary(pa.int32(), pa.string())),
        **{"job": pa.float64(), "date": pa.date32()},
        **dict.fromkeys(["date_days", "clock_s", "clock_step_s"], pa.int32()),
        "covered": pa.bool_(),
        "id": pa.string(),
    }
    try:
        table = pa.csv.read_csv(
            path,
            parse_options=pa.csv.ParseOptions(newlines_in_values=True),
            convert_options=pa.csv.ConvertOptions(column_types=types),
        )
        served = Served(
            _accidents(table, record), replace(_service(table, record, travel), runs=runs)
        )
    except FileNotFoundError:
        raise InputError(f"{path} is missing, and comparing needs it. {_AGAIN}") from None
    except (OSError, ValueError, LookupError) as error:
        raise InputError(f"{path} is not as siting wrote it: {error}. {_AGAIN}") from None
    if len(table) != rows or not _agrees(served, runs.accident_mean if runs else metrics.mean):
        raise InputError(f"{path} was changed, and no longer agrees with {PLAN_FILE}. {_AGAIN}")
    return served


def _accidents(table: pa.Table, record: _Record) -> Accidents:
    lon, lat, weight = (table[name].to_numpy() for name in ("lon", "lat", "weight"))
    groups = None
    if "group" in table.column_names:
        groups = Groups(record.grouped_by or "group", *_labels(table["group"]))
    load = table["load"].to_numpy() if "load" in table.column_names else None
    ids = unguarded(table["id"].combine_chunks())
    moments = None
    if "hour" in table.column_names:
        hour = table["hour"].fill_null(-1).to_numpy()
        clock = {"clock_s": HOUR_S * hour.clip(0), "step_s": HOUR_S * (hour >= 0)}
        moments = replace(Moments.unknown(len(hour)), **clock)
    if "date" in table.column_names:
        day = table["date"].cast(pa.int32()).fill_null(BLANK - UNIX_DAY).to_numpy() + UNIX_DAY
        days, clock_s, step_s = (
            table[n].to_numpy() for n in ("date_days", "clock_s", "clock_step_s")
        )
        moments = Moments(day, days, clock_s, step_s)
    job_min = table["job"].to_numpy() if "job" in table.column_names else None
    subsets = {
        name.removeprefix(SUBSET_COLUMN): table[name].cast(pa.bool_()).to_numpy()
        for name in table.column_names
        if name.startswith(SUBSET_COLUMN)
    }
    lonlat = np.column_stack([lon, lat])
    return Accidents(
        lonlat, weight, ids, groups, load=load, moments=moments, job_min=job_min, subsets=subsets
    )


def _service(table: pa.Table, record: _Record, travel: str) -> Service:
    rows_of = {"": -1} | {site.id: row for row, site in enumerate(record.sites)}
    ids, codes = _labels(table["site"])
    site = np.array([rows_of[id] for id in ids], np.int32)[codes]
    credit = times = None
    if (fitted := record.fitted) and not record.scenario.get("job"):
        modelled = np.where(site < 0, np.inf, table["modelled"].to_numpy())
        times = ResponseTimes(fitted.nearest, modelled, table["factor"].to_numpy())
    elif "chance" in table.column_names:
        credit = table["chance"].to_numpy()
    elif record.scenario["radius"] and record.scenario["backup"] > 1:
        credit = table["covered"].to_numpy().astype(float)
    return Service(site, np.where(site < 0, np.inf, table[travel].to_numpy()), credit, times)


def _labels(column: pa.ChunkedArray) -> tuple[tuple[str, ...], Any]:
    """A column's distinct texts, and each row's code."""
    whole = column.unify_dictionaries().combine_chunks()
    return tuple(unguarded(whole.dictionary).to_pylist()), whole.indices.to_numpy()


def _agrees(served: Served, mean: float | None) -> bool:
    """A spreadsheet that rounds or drops rows when it saves would change the figures."""
    accidents, travel = served.accidents, served.service.mean_travel
    if not (np.isfinite(accidents.lonlat).all() and (accidents.weight >= 0).all()):
        return False
    reached = (served.service.site >= 0) & (accidents.weight > 0)
    if mean is None or not reached.any():
        return mean is None and not reached.any()
    found = np.average(travel[reached], weights=accidents.weight[reached])
    return bool(np.isclose(found, mean, rtol=1e-10, atol=0))
