"""Roads from any file of lines."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from siting.inputs.reader import Reader
from siting.inputs.roads.columns import is_from_osm, read_features, wanted_columns
from siting.inputs.roads.gaps import close_gaps
from siting.inputs.roads.network import Ways, build_network, node_numbers
from siting.inputs.roads.osm import CREDIT
from siting.inputs.wanted import Wanted
from siting.model.arrays import Bools, Ints
from siting.model.errors import InputError
from siting.model.network import RoadNetwork, Trait
from siting.model.places import SITE_DECIMALS


def read_lines(reader: Reader, speeds: Mapping[str, float]) -> RoadNetwork:
    scenario = reader.scenario
    wanted = Wanted(lambda columns: wanted_columns(columns, scenario.speed_column))
    rows = reader.rows(scenario.roads, wanted, "roads")
    lines, feature = _lines(reader.shapes(rows))
    if not len(lines):
        raise InputError(f"--roads {rows.name} holds no lines. Give the roads' centre lines.")
    lonlat, line = shapely.get_coordinates(lines, return_index=True)
    is_line, astray = np.zeros((2, len(rows)), bool)
    is_line[feature] = True
    astray[feature[line[~((abs(lonlat[:, 0]) <= 360) & (abs(lonlat[:, 1]) <= 90))]]] = True
    roads, names, notices = read_features(rows, is_line & ~astray, scenario, speeds)
    closed = is_line & ~astray & (roads[:, :2].max(axis=1) == 0)
    notices += _left_out(~is_line, rows.name, "not a line")
    notices += _left_out(closed, rows.name, "not a road that a vehicle can drive")
    notices += _left_out(astray, rows.name, "a line with invalid coordinates")

    if not (kept := ~(closed | astray)[feature]).all():
        feature, lonlat, line = (
            feature[kept],
            lonlat[kept[line]],
            (kept.cumsum() - 1)[line[kept[line]]],
        )
    roads = roads[feature]
    ground = roads[:, 3].astype(int) & Trait.GROUND.value > 0
    lonlat, line = close_gaps(lonlat.round(SITE_DECIMALS), line, ground)
    ways = Ways(roads, names.take(feature), np.bincount(line), node_numbers(lonlat), lonlat)
    network = build_network(ways, rows.name, speeds["off_road"])
    return replace(network, credit=CREDIT * is_from_osm(rows.columns), notices=tuple(notices))


def _lines(geometry: Any) -> tuple[Any, Ints]:
    """The lines among some shapes and their parts, and the shape that each belongs to."""
    parts, feature = geometry, np.arange(len(geometry))
    if (shapely.get_type_id(geometry) >= shapely.GeometryType.MULTIPOINT).any():
        parts, feature = shapely.get_parts(geometry, return_index=True)  # copies every line
    is_line = shapely.get_num_points(parts) > 1
    return parts[is_line], feature[is_line]


def _left_out(features: Bools, name: str, reason: str) -> list[str]:
    count = features.sum()
    if count == 1:
        return [f"1 feature of {name} was left out: it is {reason}."]
    return [f"{count:,} features of {name} were left out: each is {reason}."] if count else []
