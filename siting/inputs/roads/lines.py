"""Roads from any file of lines."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely

from siting.inputs.roads.network import Ways
from siting.inputs.roads.tags import CLASSES, KMH_PER, PATHS, road_of, stated_kmh
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError, suggest
from siting.model.network import Trait
from siting.model.places import SITE_DECIMALS
from siting.model.quantities import EARTH_RADIUS_M

GAP_M = 0.5  # a loose end this near another line was meant to touch it
DEGREE_M = np.radians(EARTH_RADIUS_M)

# Columns that mean what the OpenStreetMap tag means. Geofabrik's shapefiles say fclass.
TAG_OF_COLUMN = {"fclass": "highway", "one_way": "oneway"} | {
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


def line_ways(
    frame: Any, name: str, speed_column: str | None, speeds: Mapping[str, float]
) -> tuple[Ways, tuple[str, ...]]:
    """The ways of a GeoDataFrame in WGS84, and what the user should know about them."""
    lines, feature = shapely.get_parts(frame.geometry.to_numpy(), return_index=True)
    is_line = (shapely.get_type_id(lines) == shapely.GeometryType.LINESTRING) & (
        shapely.get_num_points(lines) > 1
    )
    if not is_line.any():
        raise InputError(f"--roads {name} holds no lines. Give the roads' centre lines.")
    roads, notices = _roads(frame, name, speed_column, speeds)
    if others := len(frame) - len(np.unique(feature[is_line])):
        notices += (f"{others:,} features of {name} are not lines, and were left out.",)
    keep = is_line & roads[feature, :2].any(axis=1)
    lonlat, line = shapely.get_coordinates(lines[keep], return_index=True)
    roads = roads[feature[keep]]
    ground = roads[:, 3].astype(int) & Trait.GROUND.value > 0
    lonlat, line = _close_gaps(lonlat.round(SITE_DECIMALS), line, ground)
    return Ways(roads, np.bincount(line), _nodes(lonlat), lonlat), notices


def _roads(
    frame: Any, name: str, speed_column: str | None, speeds: Mapping[str, float]
) -> tuple[Floats, tuple[str, ...]]:
    """Each feature's `Road`."""
    titles = {str(title).casefold(): title for title in frame.columns}
    columns = {tag: titles[title] for title, tag in TAG_OF_COLUMN.items() if title in titles}
    unit = ""
    if speed_column:
        columns["maxspeed"], unit = _speed_column(speed_column, titles, name)
    cells = pd.DataFrame({tag: frame[title].to_numpy() for tag, title in columns.items()})
    cells = cells.reindex(range(len(frame))).astype("string").fillna("").assign(any="")
    if "oneway" in cells:
        cells["oneway"] = _directions(cells["oneway"], "fclass" in titles, name)
    kind = cells.groupby(list(cells), sort=False).ngroup().to_numpy()
    kinds = [_tags(row, unit) for row in cells.drop_duplicates().to_dict("records")]
    roads = np.array([road_of(tags, speeds) for tags in kinds], float)[kind]

    notices = []
    unstated = np.array(["maxspeed" not in tags for tags in kinds])[kind]
    if speed_column and unstated.all():
        raise InputError(f"--speed-column {columns['maxspeed']!r} holds no speeds in {name}.")
    if unstated.any():
        given = "their class's speed" if "highway" in columns else f"{speeds['road']:g} km/h"
        notices.append(
            f"{unstated.sum():,} of the {len(frame):,} roads in {name} state no speed, and get "
            f"{given}; see --speed-column and --road-speeds."
        )
    if "oneway" not in columns:
        notices.append(f"{name} has no column named oneway, so its roads run both ways.")
    return roads, tuple(notices)


def _speed_column(typed: str, titles: Mapping[str, Any], name: str) -> tuple[Any, str]:
    """The column and the unit of its bare numbers."""
    title, _, unit = typed.casefold().rpartition(":")
    if typed.casefold() in titles or not title:
        title = typed.casefold()
        unit = "mph" if "mph" in title else "km/h"
    if title not in titles:
        known = map(str, titles.values())
        raise InputError(f"--speed-column: {name} has no {title!r}. {suggest(title, known)}")
    if unit not in KMH_PER:
        raise InputError(f"--speed-column takes the unit km/h or mph; got {unit!r}.")
    return titles[title], unit


def _directions(cells: Any, geofabrik: bool, name: str) -> Any:
    """A oneway column as OpenStreetMap's tag. What a letter means depends on the others."""
    cells, meanings = cells.str.strip().str.lower(), dict(_ONEWAY)
    present = set(cells.unique())
    if geofabrik or "b" in present:
        meanings |= {"f": "yes", "t": "-1"}
    if present & {"ft", "tf"}:  # ArcGIS's spelling
        meanings["n"] = "closed"
    if unclear := sorted(present - meanings.keys()):
        raise InputError(
            f"--roads {name} has {unclear[0]!r} in its oneway column, which is unclear. Use yes, "
            "no, or -1 for travel against the line."
        )
    return cells.map(meanings).mask(cells == "", "")


def _tags(cells: Mapping[Any, str], unit: str) -> dict[str, str]:
    """A feature's cells, spelt as OpenStreetMap would."""
    tags = {tag: text for tag, cell in cells.items() if (text := cell.strip().lower())}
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


def _nodes(lonlat: Floats) -> Ints:
    """One number for each written position."""
    x, y = np.rint(lonlat * 10**SITE_DECIMALS).astype(np.int64).T
    return (x << 32) + y


def _close_gaps(lonlat: Floats, line: Ints, ground: Bools) -> tuple[Floats, Ints]:
    """Give the lines that a loose end all but touches a vertex at that end."""
    _, node, uses = np.unique(_nodes(lonlat), return_inverse=True, return_counts=True)
    inner = np.diff(line) == 0
    loose = np.flatnonzero(~(np.append(inner, False) & np.append(False, inner)) & (uses[node] == 1))
    if not len(loose):
        return lonlat, line
    shrink = np.cos(np.radians(lonlat[loose, 1]))
    tree = shapely.STRtree(shapely.linestrings(lonlat, indices=line))
    end, other = tree.query(shapely.points(lonlat[loose]), "dwithin", GAP_M / DEGREE_M / shrink)
    starts = np.append(0, np.bincount(line).cumsum())
    added = []
    for vertex, scale, near in zip(loose[end], shrink[end], other, strict=True):
        if near == line[vertex]:
            continue
        around = (lonlat[starts[near] : starts[near + 1]] - lonlat[vertex]) * (scale, 1) * DEGREE_M
        segments = shapely.linestrings(np.stack([around[:-1], around[1:]], axis=1))
        gaps_m = shapely.distance(segments, shapely.Point(0, 0))
        at, at_end = gaps_m.argmin(), np.hypot(*around[[0, -1]].T).min() <= GAP_M
        if gaps_m[at] <= GAP_M and (ground[near] or at_end):  # a road may end below a bridge
            added.append((starts[near] + at + 1, np.hypot(*around[at]), vertex, near))
    before, _, vertices, lines = np.array(sorted(added)).reshape(-1, 4).T.astype(int)
    return np.insert(lonlat, before, lonlat[vertices], axis=0), np.insert(line, before, lines)
