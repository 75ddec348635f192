"""What a road's OpenStreetMap tags mean for an emergency vehicle."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from siting.model.errors import InputError, suggest
from siting.model.network import Trait
from siting.model.quantities import MILE_M, parse_quantity

# Each class's speed in km/h where a road states none, and its rank on the map.
CLASSES = {
    "motorway": (100, 0),
    "motorway_link": (60, 1),
    "trunk": (70, 0),
    "trunk_link": (50, 1),
    "primary": (50, 1),
    "primary_link": (40, 2),
    "secondary": (45, 2),
    "secondary_link": (35, 3),
    "tertiary": (40, 3),
    "tertiary_link": (30, 4),
    "unclassified": (35, 4),
    "busway": (40, 5),
    "residential": (30, 5),
    "road": (30, 5),
    "living_street": (10, 6),
    "service": (15, 7),
}
PATHS = ("track", "pedestrian", "footway", "path", "cycleway")  # only if tagged for emergencies
DEFAULT_KMH = {name: kmh for name, (kmh, _) in CLASSES.items()} | {"off_road": 15}
SLOWEST_KMH, FASTEST_KMH = 1, 160  # a stated speed outside these is taken for a slip
KMH_PER = {"": 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": MILE_M / 1000}

ACCESS = ("motorcar", "motor_vehicle", "vehicle", "access")  # the most specific decides
KEYS = (
    *("highway", "area", "service", "motorroad", "bridge", "tunnel", "junction"),
    *("oneway", "oneway:emergency", "maxspeed", "maxspeed:forward", "maxspeed:backward"),
    *("emergency", "bus", "psv", *ACCESS),
)
_OPEN = ("yes", "designated", "permissive", "destination", "official")


class Road(NamedTuple):
    forward_kmh: float  # 0 is no entry
    backward_kmh: float
    rank: int
    traits: int  # those that tags decide


CLOSED = Road(0, 0, 0, 0)


def class_speeds(given: str | Mapping[str, Any] | None) -> dict[str, float]:
    """The table of speeds in km/h, with `--road-speeds` laid over it."""
    if isinstance(given, str):
        given = dict(pair.partition("=")[::2] for pair in given.split(",") if pair.strip())
    speeds: dict[str, float] = dict(DEFAULT_KMH)
    for typed, speed in (given or {}).items():
        if (name := str(typed).strip().lower()) not in speeds:
            raise InputError(f"--road-speeds has no class {typed!r}. {suggest(name, speeds)}")
        try:
            speeds[name] = parse_quantity(speed, ("m/min",), "25km/h or 40mph").value * 0.06
        except InputError as error:
            raise InputError(f"--road-speeds {name} {error}") from None
        if not SLOWEST_KMH <= round(speeds[name], 6) <= FASTEST_KMH:
            raise InputError(
                f"--road-speeds {name} must be from {SLOWEST_KMH} to {FASTEST_KMH} km/h."
            )
    return speeds


def stated_kmh(text: str, unit: str = "") -> float | None:
    """A limit such as `50` or `25 mph`, or the lowest of several. `unit` is for bare numbers."""
    limits = [
        float(match[1].replace(",", ".")) * KMH_PER[match[2] or unit]
        for limit in re.split(r"[;|]", text.lower())
        if (match := re.fullmatch(r"\s*(\d+(?:[.,]\d+)?)\s*(km/h|kmh|kph|mph)?\s*", limit))
    ]
    return min((kmh for kmh in limits if SLOWEST_KMH <= kmh <= FASTEST_KMH), default=None)


def road_of(tags: Mapping[str, str], speeds: Mapping[str, float]) -> Road:
    kind = tags.get("highway", "")
    if not _drivable(kind, tags):
        return CLOSED
    kind = kind if kind in CLASSES else "service"
    either = stated_kmh(tags.get("maxspeed", "")) or speeds[kind]
    implied = kind == "motorway" or tags.get("junction") in ("roundabout", "circular")
    oneway = tags.get("oneway:emergency") or tags.get("oneway", "yes" if implied else "no")
    forward = stated_kmh(tags.get("maxspeed:forward", "")) or either
    backward = stated_kmh(tags.get("maxspeed:backward", "")) or either
    aloof = any(tags.get(key, "no") != "no" for key in ("bridge", "tunnel", "motorroad"))
    ground = not (aloof or kind == "motorway" or kind.endswith("_link"))
    return Road(
        0 if oneway in ("-1", "reverse") else forward,
        0 if oneway in ("yes", "true", "1") else backward,
        CLASSES[kind][1],
        Trait.GROUND * ground + Trait.OPEN_AIR * (tags.get("tunnel", "no") == "no"),
    )


def _drivable(kind: str, tags: Mapping[str, str]) -> bool:
    if tags.get("area") == "yes" or tags.get("emergency") == "no":
        return False
    if tags.get("emergency") in _OPEN or tags.get("service") == "emergency_access":
        return kind in CLASSES or kind in PATHS
    access = next((tags[key] for key in ACCESS if key in tags), "yes")
    for_buses = kind == "busway" or tags.get("bus") in _OPEN or tags.get("psv") in _OPEN
    return kind in CLASSES and (access != "no" or for_buses)
