"""The columns of a file of lines, as the OpenStreetMap tags that they stand for."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names
from siting.inputs.roads.speeds import KMH_PER, limit_kmh, stated_kmh, typed_speeds
from siting.inputs.roads.tag_lists import TagLists
from siting.inputs.roads.tags import CLASS_NUMBER, CLOSED, KEYS, PATHS, Road, road_of
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError
from siting.model.network import CLASSES
from siting.model.scenario import Scenario

Kind = dict[str, str]  # the tags that some features share

# Elsewhere than in OpenStreetMap, a column such as `emergency` or `status` may mean anything.
_PLAIN_KEYS = ("highway", "oneway", "junction", "bridge", "tunnel", "maxspeed")
_OTHER_LINES = ("waterway", "railway", "aerialway")
_PACKED_TAGS = ("other_tags", "all_tags", "tags")
_OSM_COLUMNS = ("osm_id", "osmid", "osm_type", "other_tags", "all_tags")
_NAME_COLUMNS = (
    *("name", "street_name", "road_name", "full_name", "st_name", "street", "name1"),
    *("nom", "nombre", "nome", "naam", "strasse", "ref"),
)
_DBF_NAME_LENGTH = 10
_BLANKS = ("", "nan", "NaN", "None", "NULL", "null", "<NA>")  # as Python and databases write one
_NO = dict.fromkeys(("no", "n", "false", "0", "0.0"), "no")
_ONEWAY = (
    _NO
    | dict.fromkeys(("b", "both", "alternating"), "no")
    | dict.fromkeys(("yes", "y", "true", "1", "1.0", "ft"), "yes")
    | dict.fromkeys(("-1", "-1.0", "reverse", "tf"), "-1")
    | {"reversible": "reversible"}
)
_NOT_ROADS = (
    *(*PATHS, "steps", "bridleway", "corridor", "platform", "elevator", "via_ferrata"),
    *("construction", "proposed", "planned", "abandoned", "disused", "razed"),
    *("raceway", "bus_guideway", "rail", "tram", "subway", "river", "stream", "canal", "ferry"),
)


def is_from_osm(columns: Sequence[str]) -> bool:
    return "@id" in columns or bool(_find(_OSM_COLUMNS, columns))  # @id is Overpass turbo's


def wanted_columns(columns: Sequence[str], speed_column: str | None) -> list[str]:
    typed = (speed_column, speed_column.rpartition(":")[0]) if speed_column else ()
    titles = (*_PACKED_TAGS, *_NAME_COLUMNS, *filter(None, typed))
    return [*_tag_columns(columns).values(), *_find(titles, columns)]


def read_features(
    rows: Rows, is_line: Bools, scenario: Scenario, speeds: Mapping[str, float]
) -> tuple[Floats, pa.Array, list[str]]:
    """Each feature's `Road` and name, and what the user should know about them."""
    columns, unit = _tag_columns(rows.columns), ""
    if scenario.speed_column:
        columns["maxspeed"], unit = _speed_column(scenario.speed_column, rows)
    packed = _packed_tags(rows)
    kinds, kind = _kinds(rows, columns, packed)
    lines = np.bincount(kind, is_line).astype(int)  # of each kind
    from_osm = is_from_osm(rows.columns)
    classes = {value.lower() for tags in kinds for value in _listed(tags.get("highway", "[]"))}
    has_classes = bool(classes & CLASS_NUMBER.keys())
    if not (from_osm or has_classes):
        kinds = [{key: tags[key] for key in tags if key in _PLAIN_KEYS} for tags in kinds]
    # GDAL's `lines` layer holds every river, fence and power line too.
    blank_is_road = not (from_osm and (classes or "highway" in columns))
    if has_classes and blank_is_road and "road" not in typed_speeds(scenario.road_speeds):
        _refuse_blank_classes(kinds, lines, rows.name)

    geofabrik = names.key(columns.get("highway", "")) == "fclass"
    oneway = _oneway_meanings(kinds, geofabrik, from_osm, rows.name)
    roads, stated = [], []
    for tags in kinds:
        stretches = [_as_osm(one, oneway, unit, from_osm, blank_is_road) for one in _unlisted(tags)]
        roads.append(_end_to_end([road_of(one, speeds) for one in stretches]))
        stated.append(any(limit_kmh(one, "forward") for one in stretches))
    table = np.array(roads, float)
    driven = lines * table[:, :2].any(axis=1)
    unstated = driven[~np.array(stated)].sum()

    notices = []
    if scenario.speed_column and not any(stated):
        raise InputError(f"--speed-column {columns['maxspeed']!r} holds no speeds in {rows.name}.")
    if unstated:
        given = "their class's speed" if has_classes else f"{speeds['road']:g} km/h"
        notices.append(
            f"{unstated:,} of the {driven.sum():,} roads in {rows.name} state no speed, and get "
            f"{given}; see --speed-column and --road-speeds."
        )
    if "oneway" not in columns and packed is None:
        but = ", but for any motorways and roundabouts" * (has_classes or "junction" in columns)
        notices.append(f"{rows.name} has no column named oneway, so its roads run both ways{but}.")
    return table[kind], _names(rows, packed), notices


def _find(titles: Sequence[str], columns: Sequence[str]) -> list[str]:
    return [column for title in titles if (column := names.find(title, columns))]


def _tag_columns(columns: Sequence[str]) -> dict[str, str]:
    """The column that holds each tag."""
    found = {}
    for key in sorted((*KEYS, *_OTHER_LINES)):
        titles, cut = [key], key[:_DBF_NAME_LENGTH]
        if cut == "motor_vehi":  # which its `:forward` and `:backward` begin with too
            titles += [cut] * (key == "motor_vehicle")
        elif sum(other.startswith(cut) for other in KEYS) == 1:
            titles.append(cut)
        if key == "highway":  # Geofabrik's shapefiles, new and old
            titles += ["fclass", *["type"] * is_from_osm(columns)]
        if present := _find(titles, columns):
            found[key] = present[0]
    return found


def _speed_column(typed: str, rows: Rows) -> tuple[str, str]:
    """The column and the unit of its bare numbers."""
    title, _, unit = typed.rpartition(":")
    if not title or typed.casefold() in map(str.casefold, rows.columns):
        title, unit = typed, "mph" if "mph" in typed.casefold() else "km/h"
    column = rows.require(title, "--speed-column")
    if unit.casefold() not in KMH_PER:
        raise InputError(f"--speed-column takes the unit km/h or mph; got {unit!r}.")
    return column, unit.casefold()


def _packed_tags(rows: Rows) -> TagLists | None:
    """A column such as GDAL's `other_tags`, which holds `"key"=>"value",...` or JSON."""
    for column in _find(_PACKED_TAGS, rows.columns):
        text = cells.text(rows.cells[column]).combine_chunks()
        pairs = pc.replace_substring_regex(pc.utf8_trim(text, '{ "}'), r'" ?(=>|:) ?"', "=")
        if column != "tags" or not pairs.equals(pc.utf8_trim(text, '{ "}')):
            return TagLists(pc.split_pattern_regex(pairs, r'", ?"'))
    return None


def _kinds(
    rows: Rows, columns: Mapping[str, str], packed: TagLists | None
) -> tuple[list[Kind], Ints]:
    """The different sets of tags, without their blanks, and each feature's number among them."""
    others, other = packed.kinds() if packed else ([{}], np.zeros(len(rows), np.int32))
    spelled = {
        key: cells.distinct_as(cells.text, rows.cells[title]) for key, title in columns.items()
    }
    kind = other.astype(np.int64)
    for values, codes in spelled.values():
        kind = cells.distinct(pa.chunked_array([kind * len(values) + codes]))[1].astype(np.int64)
    example = np.empty(kind.max() + 1, np.int64)
    example[kind] = np.arange(len(rows))
    kinds = [dict(others[at]) for at in other[example]]
    for key, (values, codes) in spelled.items():
        for tags, cell in zip(kinds, values.take(codes[example]).to_pylist(), strict=True):
            if cell not in _BLANKS:
                tags[key] = cell
    return kinds, kind


def _refuse_blank_classes(kinds: list[Kind], lines: Ints, name: str) -> None:
    if blank := lines[[not tags.keys() & {"highway", *_OTHER_LINES} for tags in kinds]].sum():
        raise InputError(
            f"--roads {name} gives no class to {blank:,} of its {lines.sum():,} lines, which may "
            "be rivers or railways. Remove them or, if they are roads, give their speed, as in "
            "--road-speeds road=30km/h."
        )


def _listed(cell: str) -> list[str]:
    """The values in `['a', 'b']`, as OSMnx writes the tags of joined ways, or GDAL's `(2:a,b)`."""
    if not (match := re.fullmatch(r"\[(.*)\]|\(\d+:(.*)\)", cell)):
        return [cell]
    values = re.findall(r"""'([^']*)'|"([^"]*)"|([^\s,][^,]*)""", match[1] or match[2] or "")
    return [value for value in map("".join, values) if value not in _BLANKS]


def _unlisted(tags: Kind) -> list[Kind]:
    """Stretches of a feature that between them have each of its listed values."""
    lists = {key: values for key, cell in tags.items() if (values := _listed(cell))}
    return [
        {key: values[at % len(values)].lower() for key, values in lists.items()}
        for at in range(max(map(len, lists.values()), default=1))
    ]


def _end_to_end(stretches: list[Road]) -> Road:
    """Their lengths are unknown, so the whole is as slow, small and closed as any of them."""
    if CLOSED in stretches:
        return CLOSED
    forward, backward, classes, traits = zip(*stretches, strict=True)
    smallest = max(classes, key=lambda number: (CLASSES[number].rank, number))
    return Road(min(forward), min(backward), smallest, np.bitwise_and.reduce(traits))


def _oneway_meanings(
    kinds: list[Kind], geofabrik: bool, from_osm: bool, name: str
) -> dict[str, str]:
    """Each spelling in a oneway column as the tag. What a letter means depends on the others."""
    present = {value.lower() for tags in kinds for value in _listed(tags.get("oneway", "no"))}
    meanings = dict(_ONEWAY)
    if geofabrik or "b" in present:
        meanings |= {"f": "yes", "t": "-1"}
    if present & {"ft", "tf"}:  # ArcGIS's spelling
        meanings["n"] = "reversible"  # which is closed both ways
    # Tags copied from OpenStreetMap are read as in its own files, a mapper's slips included.
    copied = from_osm and "yes" in present
    if (unclear := sorted(present - meanings.keys())) and not copied:
        raise InputError(
            f"--roads {name} has {unclear[0]!r} in its oneway column, which is unclear. Use yes, "
            "no, or -1 for travel against the line."
        )
    return meanings


def _as_osm(
    tags: Kind, oneway: Mapping[str, str], unit: str, from_osm: bool, blank_is_road: bool
) -> Kind:
    """A feature's cells, spelt as OpenStreetMap would."""
    kind = tags.get("highway", "")
    if not kind:
        is_road = blank_is_road and all(tags.get(key, "no") in _NO for key in _OTHER_LINES)
    elif from_osm:
        is_road = kind == "unknown"  # Geofabrik's word for it
    else:
        is_road = kind not in CLASS_NUMBER and not kind.startswith(_NOT_ROADS)
    if is_road:
        tags["highway"] = "road"
    if unit and (kmh := stated_kmh(tags.get("maxspeed", ""), unit)):
        tags["maxspeed"] = str(kmh)
    for key in tags.keys() & {"bridge", "tunnel"}:
        tags[key] = "no" if tags[key] in (*_NO, "f") else "yes"
    if "oneway" in tags:
        tags["oneway"] = oneway.get(tags["oneway"], "")
    return tags


def _names(rows: Rows, packed: TagLists | None) -> pa.Array:
    """Each feature's name, from the first column that gives it one."""
    found = packed.names() if packed else pa.repeat("", len(rows))
    for column in reversed(_find(_NAME_COLUMNS, rows.columns)):
        values, codes = cells.distinct_as(cells.text, rows.cells[column])
        spelled = [
            "" if cell in _BLANKS else " / ".join(sorted(_listed(cell)))
            for cell in values.to_pylist()
        ]
        given = pa.array(spelled, pa.string()).take(codes)
        found = pc.if_else(pc.equal(given, ""), found, given)
    return found
