"""The network that `--roads` names."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from siting.inputs.roads import osm as roads_osm
from siting.inputs.roads.cache import cached
from siting.inputs.roads.network import build_network
from siting.inputs.roads.tags import class_speeds
from siting.inputs.sources import local_file
from siting.model.errors import InputError
from siting.model.network import RoadNetwork
from siting.model.scenario import Scenario


def read_roads(scenario: Scenario, progress: Callable[[str], None] = lambda s: None) -> RoadNetwork:
    speeds, name = class_speeds(scenario.road_speeds), "the table of roads"
    progress("Reading the roads")
    if isinstance(scenario.roads, str):
        path, member = local_file(scenario.roads)
        name = path.name
        if roads_osm.is_osm(path):
            if scenario.speed_column:
                raise InputError(f"--speed-column is for a file of lines, and {name} is not one.")
            return _from_osm(path, member, speeds, progress)
    return _from_lines(scenario, name, speeds)


def _from_osm(
    path: Path, member: str | None, speeds: Mapping[str, float], progress: Callable[[str], None]
) -> RoadNetwork:
    def prepare() -> RoadNetwork:
        ways, credit = roads_osm.read_ways(path, member, speeds)
        progress("Joining the roads")
        return build_network(ways, path.name, speeds["off_road"], credit)

    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return cached((content, member, speeds), prepare)


def _from_lines(scenario: Scenario, name: str, speeds: Mapping[str, float]) -> RoadNetwork:
    from siting.inputs.geodata import read_geodata
    from siting.inputs.roads.lines import line_ways

    frame = read_geodata(scenario.roads, scenario.crs)
    ways, notices = line_ways(frame, name, scenario.speed_column, speeds)
    credit = roads_osm.CREDIT if {"osm_id", "osmid"} & set(frame.columns) else ""
    # Lines may come from several files or from memory, so their content is what was read.
    content = [hashlib.sha256(column.tobytes()).hexdigest() for column in ways]
    network = cached((content, speeds), lambda: build_network(ways, name, speeds["off_road"]))
    return replace(network, credit=credit, notices=notices)
