"""Recorded calls, as the fit sees them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from siting.model.arrays import Bools, Floats, Ints, end_to_end
from siting.model.places import Accidents
from siting.model.travel import Spots, Travel

PILE_CALLS, PILE_RATIO = 5, 5  # a cap holds this many calls, and times as many as values below it


@dataclass(frozen=True, eq=False)
class CallLog:
    lonlat: Floats
    minutes: Floats
    weight: Floats
    hour: Ints  # -1 if unknown, as are the next four
    weekday: Ints
    month: Ints  # since January of year 0
    group: Ints
    came: Ints  # the station
    order: Floats  # in time; at random where dates leave it open
    spots: Spots
    station: Ints  # that `travel` is from
    travel: Floats

    def __len__(self) -> int:
        return len(self.minutes)

    @classmethod
    def of(
        cls,
        accidents: Accidents,
        group_names: tuple[str, ...],
        travel: Travel,
        sites: Spots,
        random: Any,
    ) -> CallLog:
        assert accidents.response_min is not None
        unknown, order = np.full(len(accidents), -1), random.random(len(accidents))
        hour = weekday = month = unknown
        if moments := accidents.moments:
            hour, weekday, month = moments.hour, moments.weekday, moments.month
            start_s = np.where(moments.dated, moments.start.view(np.int64), np.iinfo(np.int32).min)
            order = start_s + order * np.maximum(moments.resolution_s, 1)
        group, came = unknown, accidents.responder.codes if accidents.responder else unknown
        if groups := accidents.groups:
            places = {name: at for at, name in enumerate(group_names)}
            group = np.array([places[name] for name in groups.names])[groups.codes]
        spots = travel.locate_accidents(accidents)
        station, cost = travel.nearest(sites, spots)
        return cls(
            accidents.lonlat, accidents.response_min, accidents.weight, hour, weekday, month,
            group, came, order, spots, station[:, 0], cost[:, 0],
        )  # fmt: skip

    @classmethod
    def joined(cls, parts: list[CallLog]) -> CallLog:
        return cls(*map(end_to_end, zip(*(vars(p).values() for p in parts), strict=True)))

    def take(self, rows: Any) -> CallLog:
        if rows.dtype == bool and rows.all():
            return self
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return CallLog(*(values.take(rows, axis=0) for values in vars(self).values()))

    def latest(self, share: float) -> Bools:
        earlier = len(self) - max(round(share * len(self)), 1)
        return self.order >= np.partition(self.order, earlier)[earlier]

    def from_nearest(self, travel: Travel, sites: Spots) -> CallLog:
        station, cost = travel.nearest(sites, self.spots)
        return replace(self, station=station[:, 0], travel=cost[:, 0])

    def from_responder(self, travel: Travel, sites: Spots) -> CallLog:
        """Those whose station is known and has a way to them, with the travel from there."""
        cost = np.where(self.came == self.station, self.travel, np.inf)
        others = np.flatnonzero((self.came != self.station) & (self.came >= 0))
        came = self.came[others]
        for station in np.unique(came):
            rows = others[came == station]
            cost[rows] = travel.table(sites[[station]], self.spots[rows])[:, 0]
        return replace(self, station=self.came, travel=cost).take(np.isfinite(cost))


@dataclass(frozen=True)
class Recording:
    """How the log changes a time as it writes it down."""

    cap_min: float = np.inf  # longer times are written as this
    whole_minutes: bool = False

    @classmethod
    def of(cls, minutes: Floats) -> Recording:
        values, counts = np.unique(minutes, return_counts=True)
        below = counts[-6:-1].mean() if len(counts) > 5 else np.inf
        piled = counts[-1] >= max(PILE_CALLS, PILE_RATIO * below)
        return cls(float(values[-1]) if piled else np.inf, not (values % 1).any())

    def written(self, minutes: Floats) -> Floats:
        return np.minimum(np.rint(minutes) if self.whole_minutes else minutes, self.cap_min)

    def limit(self, within_min: float) -> float:
        """The longest true time that is written as no more than `within_min`."""
        if within_min >= self.cap_min:
            return np.inf
        return within_min // 1 + 0.5 if self.whole_minutes else within_min
