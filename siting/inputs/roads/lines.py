"""Roads from any file of lines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from siting.inputs import cells, names
from siting.inputs.reader import Reader
from siting.inputs.roads.gaps import close_gaps, node_numbers
from siting.inputs.roads.network import Ways, build_network
from siting.inputs.roads.osm import CREDIT
from siting.inputs.roads.tags import CLASSES, KMH_PER, PATHS, road_of, stated_kmh
from siting.inputs.rows import Rows, Wanted
from siting.model.arrays import Floats, Ints
from siting.model.errors import InputError
from siting.model.network import RoadNetwork, Trait
from siting.model.places import SITE_DECIMALS

# Columns that mean what the OpenStreetMap tag means. Geofabrik's shapefiles say fclass.
TAG_OF_COLUMN = {"fclass": "highway"} | {
    key: key for key in ("highway", "oneway", "junction", "bridge", "tunnel", "maxspeed")
}
_NO = dict.fromkeys(("no", "n", "false", "0", "0.0"), "no")
_ONEWAY = (
    _NO
    | dict.fromkeys(("", "b", "both", "reversible", "alternating"), "no")
    | dict.fromkeys(("yes", "y", "true", "1", "1.0", "ft"), "yes")
    | dict.fromkeys(("-1", "-1.0", "reverse", "tf"), "-1")
)
_NOT_ROADS = (*PATHS, "steps", "bridleway", "corridor", "platform", "construction", "proposed")


def read_lines(reader: Reader, speeds: Mapping[str, float]) -> RoadNetwork:
    typed = reader.scenario.speed_column

    def pick(columns: Sequence[str]) -> list[str]:
        keys = {*TAG_OF_COLUMN, *map(names.key, (typed, typed.rpartition(":")[0]) if typed else ())}
        return [column for column in columns if names.key(column) in keys]

    rows = reader.rows(reader.scenario.roads, Wanted(pick), "roads")
    lines, feature = _lines(reader.shapes(rows))
    if not len(lines):
        raise InputError(f"--roads {rows.name} holds no lines. Give the roads' centre lines.")
    roads, notices = _roads(rows, typed, speeds)
    if others := (np.bincount(feature, minlength=len(rows)) == 0).sum():
        notices.append(f"{others:,} features of {rows.name} are not lines, and were left out.")
    drivable = roads[feature, :2].any(axis=1)
    lonlat, line = shapely.get_coordinates(lines[drivable], return_index=True)
    roads = roads[feature[drivable]]
    ground = roads[:, 3].astype(int) & Trait.GROUND.value > 0
    lonlat, line = close_gaps(lonlat.round(SITE_DECIMALS), line, ground)
    ways = Ways(roads, np.bincount(line), node_numbers(lonlat), lonlat)
    credit = CREDIT if names.find("osm_id", rows.columns) else ""
    network = build_network(ways, rows.name, speeds["off_road"], credit)
    return replace(network, notices=tuple(notices))


def _lines(geometry: Any) -> tuple[Any, Ints]:
    """The lines among some shapes and their parts, and the shape that each belongs to."""
    parts, feature = geometry, np.arange(len(geometry))
    if (shapely.get_type_id(geometry) >= shapely.GeometryType.MULTIPOINT).any():
        parts, feature = shapely.get_parts(geometry, return_index=True)  # copies every line
    is_line = shapely.get_num_points(parts) > 1
    return parts[is_line], feature[is_line]


def _roads(
    rows: Rows, speed_column: str | None, speeds: Mapping[str, float]
) -> tuple[Floats, list[str]]:
    """Each feature's `Road`, and what the user should know about them."""
    found = {key: names.find(key, rows.columns) for key in TAG_OF_COLUMN}
    columns = {TAG_OF_COLUMN[key]: column for key, column in found.items() if column}
    unit = ""
    if speed_column:
        columns["maxspeed"], unit = _speed_column(speed_column, rows)
    # Few features differ in these columns, so each kind is worked out once.
    texts = {tag: pc.utf8_lower(cells.text(rows.cells[column])) for tag, column in columns.items()}
    kind = np.zeros(len(rows), np.int64)
    for text in texts.values():
        values, codes = cells.distinct(text)
        kind = cells.distinct(pa.chunked_array([kind * len(values) + codes]))[1].astype(np.int64)
    example = np.empty(kind.max() + 1, np.int64)
    example[kind] = np.arange(len(rows))
    spelled = {tag: text.take(example).to_pylist() for tag, text in texts.items()}
    if "oneway" in spelled:
        spelled["oneway"] = _directions(spelled["oneway"], bool(found["fclass"]), rows.name)
    kinds = [
        _tags({tag: values[at] for tag, values in spelled.items() if values[at]}, unit)
        for at in range(len(example))
    ]
    roads = np.array([road_of(tags, speeds) for tags in kinds], float)[kind]

    notices = []
    unstated = np.array(["maxspeed" not in tags for tags in kinds])[kind]
    if speed_column and unstated.all():
        raise InputError(f"--speed-column {columns['maxspeed']!r} holds no speeds in {rows.name}.")
    if unstated.any():
        given = "their class's speed" if "highway" in columns else f"{speeds['road']:g} km/h"
        notices.append(
            f"{unstated.sum():,} of the {len(rows):,} roads in {rows.name} state no speed, and get "
            f"{given}; see --speed-column and --road-speeds."
        )
    if "oneway" not in columns:
        notices.append(f"{rows.name} has no column named oneway, so its roads run both ways.")
    return roads, notices


def _speed_column(typed: str, rows: Rows) -> tuple[str, str]:
    """The column and the unit of its bare numbers."""
    title, _, unit = typed.rpartition(":")
    if not title or typed.casefold() in map(str.casefold, rows.columns):
        title, unit = typed, "mph" if "mph" in typed.casefold() else "km/h"
    column = names.require(title, rows.columns, rows.name, "--speed-column")
    if unit.casefold() not in KMH_PER:
        raise InputError(f"--speed-column takes the unit km/h or mph; got {unit!r}.")
    return column, unit.casefold()


def _directions(spelled: list[str], geofabrik: bool, name: str) -> list[str]:
    """A oneway column as OpenStreetMap's tag. What a letter means depends on the others."""
    present, meanings = set(spelled), dict(_ONEWAY)
    if geofabrik or "b" in present:
        meanings |= {"f": "yes", "t": "-1"}
    if present & {"ft", "tf"}:  # ArcGIS's spelling
        meanings["n"] = "closed"
    if unclear := sorted(present - meanings.keys()):
        raise InputError(
            f"--roads {name} has {unclear[0]!r} in its oneway column, which is unclear. Use yes, "
            "no, or -1 for travel against the line."
        )
    return [cell and meanings[cell] for cell in spelled]


def _tags(tags: dict[str, str], unit: str) -> dict[str, str]:
    """A feature's cells, spelt as OpenStreetMap would."""
    kind = tags.get("highway", "")
    if kind not in CLASSES and not kind.startswith(_NOT_ROADS):
        tags["highway"] = "road"
    if kmh := stated_kmh(tags.pop("maxspeed", ""), unit):
        tags["maxspeed"] = str(kmh)
    for tag in tags.keys() & {"bridge", "tunnel"}:
        tags[tag] = "no" if tags[tag] in (*_NO, "f") else "yes"
    if tags.get("oneway") == "closed":
        tags["access"] = "no"
    return tags
