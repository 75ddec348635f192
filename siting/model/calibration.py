"""Response times as a service's own records show them, and the file that holds them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec
import numpy as np

from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError
from siting.model.network import CLASSES, RoadNetwork
from siting.model.sphere import offsets_m
from siting.model.week import hour_spans, weekdays

CALIBRATION_FORMAT = 1  # raised only when an earlier release would misread the file
SAME_STATION_M = 50  # two files may mark different doors of one building
_TAIL = np.array([0, 0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075])
SHARES = np.concatenate([_TAIL, np.arange(2, 19) / 20, 1 - _TAIL[::-1]]).round(3)


@dataclass(frozen=True, eq=False)
class AreaGrid:
    """Factors for the cells of a grid that starts at longitude and latitude 0."""

    cell_degrees: tuple[float, float]  # wide and high
    columns: Ints
    rows: Ints
    factors: Floats

    def __post_init__(self) -> None:
        _require(min(self.cell_degrees) >= 1e-4, "its cells are too small")
        alike = self.columns.shape == self.rows.shape == self.factors.shape == (self.rows.size,)
        _require(alike and self.rows.size, "columns, rows and factors must be equally long")
        _require((self.factors > 0).all(), "factors must be above 0")

    def factor(self, lonlat: Floats) -> Floats:
        """1 outside the listed cells."""
        listed = cell_keys(self.columns, self.rows)
        order = listed.argsort()
        keys = cell_keys(*np.floor(lonlat / self.cell_degrees).T)
        at = order[listed[order].searchsorted(keys).clip(max=len(order) - 1)]
        return np.where(listed[at] == keys, self.factors[at], 1.0)


@dataclass(frozen=True, eq=False)
class ResponseCurve:
    """The distribution of the response time at each modelled travel, as a table of quantiles.

    `minutes[i, j]` is the time within which `shares[j]` of the calls at `travel[i]` are reached.
    It is linear between rows and between columns, and proportional to travel past the last row.
    It never falls along either, so the chance of arriving in time never rises with travel.

    A call's `factor`, for its hour and area, multiplies its time. Arguments broadcast.
    """

    travel: Floats  # from 0, in the calibration's unit
    shares: Floats  # from 0 to 1
    minutes: Floats
    hour_factors: Floats = field(default_factory=lambda: np.ones(24))
    areas: tuple[AreaGrid, ...] = ()  # their factors multiply

    def __post_init__(self) -> None:
        for name, knots in ("travel", self.travel), ("shares", self.shares):
            rising = knots.ndim == 1 and len(knots) > 1 and (np.diff(knots) > 0).all()
            _require(rising and knots[0] == 0, f"{name} must rise from 0")
        _require(self.shares[-1] == 1, "shares must end at 1")
        shape = len(self.travel), len(self.shares)
        _require(self.minutes.shape == shape, "minutes needs a row per travel, a column per share")
        ordered = all((np.diff(self.minutes, axis=axis) >= 0).all() for axis in (0, 1))
        _require(ordered and self.minutes[0, 0] >= 0, "minutes must not fall, or be below 0")
        hourly = self.hour_factors.shape == (24,) and (self.hour_factors > 0).all()
        _require(hourly, "hour_factors needs 24 numbers above 0")

    def factor(self, lonlat: Floats, hour: Ints | None = None, known: Any = True) -> Floats:
        """For calls at these places and hours (-1 if unknown), from a station `known` or not.

        An area may be quick only thanks to today's station, so a new one gets no credit for that.
        It may be slow whoever comes, so a new station gets no credit for ending that either.
        """
        area = np.ones(len(lonlat))
        for grid in self.areas:
            area *= grid.factor(lonlat)
        area = np.where(known, area, np.maximum(area, 1))
        return area if hour is None else area * np.append(self.hour_factors, 1.0)[hour]

    def quantile(self, travel: Any, share: Any, factor: Any = 1.0) -> Floats:
        row, along = _between(self.travel, travel)
        column, across = _between(self.shares, share)
        low, high = self._at(row, along, column), self._at(row, along, column + 1)
        return self._stretched(low + across * (high - low), travel) * factor

    def median(self, travel: Any, factor: Any = 1.0) -> Floats:
        return self._along(self.quantile(self.travel, 0.5), travel) * factor

    def mean(self, travel: Any, factor: Any = 1.0) -> Floats:
        return self._along(np.trapezoid(self.minutes, self.shares), travel) * factor

    def chance(self, travel: Any, within_min: Any, factor: Any = 1.0) -> Floats:
        """Of arriving within `within_min`; 0 where travel is infinite."""
        from siting.compiled import in_blocks
        from siting.model.chances import into_chances

        shape = np.broadcast(travel, within_min, factor).shape
        chance = np.divide(within_min, factor, out=np.empty(shape)).reshape(-1)
        trips = np.full(shape, travel, float).reshape(-1)
        table = self.travel, self.shares, np.ascontiguousarray(self.minutes)
        in_blocks(lambda rows: into_chances(*table, trips[rows], chance[rows]), len(chance))
        return chance.reshape(shape)

    def _at(self, row: Ints, along: Floats, column: Ints) -> Floats:
        cell = row * len(self.shares) + column
        return self.minutes.take(cell) + along * np.diff(self.minutes, axis=0).take(cell)

    def _along(self, minutes: Any, travel: Any) -> Floats:
        return self._stretched(np.interp(travel, self.travel, minutes), travel)

    def _stretched(self, minutes: Floats, travel: Any) -> Floats:
        stretch = np.maximum(np.divide(travel, self.travel[-1]), 1)
        return np.where(np.isfinite(stretch), minutes, 1.0) * stretch


@dataclass(frozen=True)
class TimeFigures:
    """Of response times, in minutes."""

    mean: float
    median: float
    p90: float
    covered: float | None  # None with no radius


@dataclass(frozen=True)
class Check:
    """The model beside the records, on calls that its fit never saw."""

    calls: int
    observed: TimeFigures
    predicted: TimeFigures
    radius_min: float | None = None


@dataclass(frozen=True, eq=False)
class Calibration:
    """What `siting calibrate` fits.

    Its curves take metres in a straight line, or else free-flow minutes on `roads(network)`, with
    no delay and no time for starting and stopping.
    """

    travel: Literal["straight", "roads"]
    nearest: ResponseCurve  # from the nearest station, whichever came: for plans
    responder: ResponseCurve | None = None  # from the station that came: for simulation
    stations: Floats = field(default_factory=lambda: np.empty((0, 2)))  # longitude, latitude
    road_speed_factors: dict[str, float] = field(default_factory=dict)  # by class; others keep 1
    road_options: dict[str, str] = field(default_factory=dict)  # those given, by keyword
    response: str = ""  # what was timed, as `--response` named it
    calls: int = 0  # that it was fitted on
    farthest: float | None = None  # few calls had more travel, so beyond it the curves are a guess
    check: Check | None = None
    filters: dict[str, list[str]] = field(default_factory=dict)  # that chose the calls, by keyword

    def __post_init__(self) -> None:
        object.__setattr__(self, "stations", np.reshape(self.stations, (-1, 2)))
        classes = {kind.name for kind in CLASSES}
        for name, factor in self.road_speed_factors.items():
            _require(name in classes, f"there is no road class {name!r}")
            _require(0.01 <= factor <= 100, "road speed factors must be from 0.01 to 100")
        for name, parse in ("hours", hour_spans), ("days", weekdays):
            for typed in self.filters.get(name, ()):
                parse(typed)

    def __repr__(self) -> str:
        return f"Calibration(travel={self.travel!r}, calls={self.calls}, check={self.check})"

    def knows(self, lonlat: Floats) -> Bools:
        """Whether each site is one of the stations whose calls were fitted."""
        known = np.zeros(len(lonlat), bool)
        for station in self.stations:
            known |= np.hypot(*offsets_m(lonlat, station).T) <= SAME_STATION_M
        return known

    def roads(self, network: RoadNetwork) -> RoadNetwork:
        return with_speed_factors(network, self.road_speed_factors)

    def to_json(self) -> str:
        record = {"format": CALIBRATION_FORMAT, "check": None}
        record |= msgspec.to_builtins(self, enc_hook=np.ndarray.tolist)
        text = msgspec.json.format(msgspec.json.encode(record)).decode()
        numbers = r"\[\n[-+\d.e,\s]+\]"  # a list of them reads best on one line
        return re.sub(numbers, lambda found: "".join(found[0].split()), text) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> Calibration:
        """`name` is the file's, for errors."""
        again = "Make it again with siting calibrate."
        try:
            version = msgspec.json.decode(text, type=_Header).format
            if version > CALIBRATION_FORMAT:
                again = "Upgrade siting to read it."
            _require(version == CALIBRATION_FORMAT, f"it has format {version}")
            return msgspec.json.decode(text, type=cls, dec_hook=_array)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise InputError(f"{name} cannot be read as a calibration: {error}. {again}") from None


def with_speed_factors(network: RoadNetwork, by_class: dict[str, float]) -> RoadNetwork:
    if not by_class:
        return network
    factors = np.array([by_class.get(kind.name, 1.0) for kind in CLASSES], network.kmh.dtype)
    return replace(network, kmh=network.kmh * factors[network.road_class, None])


def cell_keys(columns: Any, rows: Any) -> Ints:
    return (columns.astype(np.int64) << 32) + rows.astype(np.int64)


@dataclass
class _Header:
    format: int


def _array(kind: Any, numbers: Any) -> Any:
    array = np.array(numbers, float)
    _require(array.ndim and np.isfinite(array).all(), "a list of numbers is needed")
    return array


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _between(knots: Floats, values: Any) -> tuple[Ints, Floats]:
    """The knot at or below each value, and how far it lies towards the next, up to 1."""
    at = (knots.searchsorted(values, "right") - 1).clip(0, len(knots) - 2)
    return at, ((values - knots[at]) / np.diff(knots)[at]).clip(0, 1)
