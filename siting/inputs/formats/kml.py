"""KML placemarks. Network links, schemas and styles are never followed."""

import re
from functools import lru_cache
from html import unescape
from itertools import chain, compress
from pathlib import Path
from typing import Any, TextIO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

import numpy as np
import pyarrow as pa

from siting.inputs.formats.encodings import encoding_notices, file_encoding, is_encoding
from siting.inputs.positions.shapes import as_shapes
from siting.inputs.rows import Rows, by_unique_name, numbered
from siting.inputs.sources import check_size, choose_layer
from siting.inputs.wanted import Wanted
from siting.model.errors import InputError

EVERY_FOLDER = "all"
BLOCK_CHARS = 2**12  # with more elements alive at once, collecting garbage takes much of the time
# ArcGIS writes a placemark's attributes only as a table in its description.
_TABLE_ROW = re.compile(r"<t[dh][^<>]*>([^<]*)</t[dh]>\s*<td[^<>]*>([^<]*)</td>", re.IGNORECASE)


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    encoding = file_encoding(path, wanted.encoding or _declared_code_page(path))
    try:
        # The XML parser cannot decode Shift-JIS and its like, so it is given text.
        with path.open(encoding=encoding, newline="") as file:
            records, places = _placemarks(file)
    except ParseError as error:
        raise InputError(f"{name} is not valid KML: {error}.") from None
    if not records:
        raise InputError(f"{name} has no placemarks. If it links to them online, export the data.")
    folders = list(dict.fromkeys(record["folder"] for record in records))
    choices = folders if len(folders) == 1 else [*folders, EVERY_FOLDER]
    folder = choose_layer(name, "folder", [*folders, EVERY_FOLDER], choices, wanted.layer)
    chosen = np.array([folder not in folders or record["folder"] == folder for record in records])
    records = list(compress(records, chosen))
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(name, len(records), len(keys))
    key_of = by_unique_name(keys)
    cells = {
        column: pa.chunked_array([[record.get(key_of[column]) for record in records]], pa.string())
        for column in wanted.pick(tuple(key_of), has_geometry=True)
    }
    geometry = _geometry(list(compress(places, chosen)))
    lines, notices = numbered(len(chosen))[chosen], encoding_notices(name, encoding)
    return Rows(name, tuple(key_of), cells, lines, "placemark", geometry, notices=notices)


def _declared_code_page(path: Path) -> str | None:
    with path.open("rb") as file:
        declared = re.match(rb"<\?xml[^>]*encoding=.(?!(?i:utf))([\w-]+)", file.read(200))
    return declared[1].decode() if declared and is_encoding(declared[1].decode()) else None


def _placemarks(file: TextIO) -> tuple[list[dict[str, Any]], list[Any]]:
    """Each one's attributes, and its place: a pair of numbers, a shape or None.

    The tree is emptied as it grows. `iterparse` is slower, with an event for every element.
    """
    records, places, parents = [], [], []
    titles: dict[Element, str] = {}

    def empty(parent: Element, growing: bool) -> None:
        children = list(parent)
        unfinished = children[-1] if growing and children else None
        del parent[: -1 if growing else None]
        for child in children:
            if (tag := _without_namespace(child.tag)) not in ("Placemark", "name"):
                empty(child, child is unfinished)
            elif child is unfinished:
                break
            elif tag == "Placemark":
                for element in child.iter():
                    element.tag = _without_namespace(element.tag)
                records.append(_record(child))
                places.append(_place(child))
                parents.append(parent)
            elif _without_namespace(parent.tag) in ("Folder", "Document"):
                titles.setdefault(parent, (child.text or "").strip())

    builder = TreeBuilder()
    top, parser = builder.start("file", {}), XMLParser(target=builder)
    while text := file.read(BLOCK_CHARS):
        parser.feed(text)
        empty(top, growing=True)
    parser.close()
    empty(top, growing=False)
    for record, parent in zip(records, parents, strict=True):
        record["folder"] = titles.get(parent) or "unnamed"
    return records, places


@lru_cache(maxsize=2**10)
def _without_namespace(tag: str) -> str:
    return tag.rpartition("}")[2]


def _record(placemark: Element) -> dict[str, Any]:
    record: dict[str, Any] = {}
    if name := placemark.findtext("name"):
        record["name"] = name
    if description := placemark.findtext("description"):
        record["description"] = description
        record |= {unescape(key): unescape(value) for key, value in _TABLE_ROW.findall(description)}
    for stamp in placemark.findall("TimeStamp"):
        record["timestamp"] = stamp.findtext("when")
    for cell in placemark.iter("Data"):
        record[cell.get("name", "")] = cell.findtext("value")
    for cell in placemark.iter("SimpleData"):
        record[cell.get("name", "")] = cell.text
    return record


def _place(placemark: Element) -> Any:
    try:
        point = placemark.find("Point")
        if point is None:
            return _shape(placemark)
        lon, lat, *height = point.findtext("coordinates", "").split(",")
        return (float(lon), float(lat)) if len(height) < 2 else None  # else decimal commas
    except (ValueError, IndexError):
        return None


def _shape(placemark: Element) -> Any:
    import shapely

    try:
        parts = [shapely.Point(_vertices(point)[0]) for point in placemark.iter("Point")]
        parts += [shapely.LineString(_vertices(line)) for line in placemark.iter("LineString")]
        for polygon in placemark.iter("Polygon"):
            outer = polygon.findall("outerBoundaryIs")[0]
            holes = polygon.findall("innerBoundaryIs/LinearRing")
            parts.append(shapely.Polygon(_vertices(outer), list(map(_vertices, holes))))
    except shapely.errors.ShapelyError:
        return None
    return parts[0] if len(parts) == 1 else shapely.GeometryCollection(parts)


def _vertices(element: Element) -> list[tuple[float, float]]:
    text = " ".join(element.findtext(".//coordinates", "").split())
    tuples = [vertex.split(",") for vertex in re.sub(" ?, ?", ",", text).split()]
    return [(float(vertex[0]), float(vertex[1])) for vertex in tuples]


def _geometry(places: list[Any]) -> Any:
    xy = np.array([place if isinstance(place, tuple) else (np.nan, np.nan) for place in places])
    if not (shaped := [at for at, place in enumerate(places) if hasattr(place, "geom_type")]):
        return xy
    geometry = as_shapes(xy)
    geometry[shaped] = [places[at] for at in shaped]
    return geometry
