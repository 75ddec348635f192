"""KML placemarks. Network links, schemas and styles are never followed."""

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np
import pyarrow as pa
import shapely

from siting.inputs.formats.encodings import open_text
from siting.inputs.rows import Rows, Wanted, numbered, unique_names
from siting.inputs.sources import check_size, choose_layer
from siting.model.errors import InputError

EVERY_FOLDER = "all"
MOST_NESTING = 100
# ArcGIS writes a placemark's attributes only as a table in its description.
_TABLE_ROW = re.compile(r"<t[dh][^<>]*>([^<]*)</t[dh]>\s*<td[^<>]*>([^<]*)</td>", re.IGNORECASE)


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    try:
        with open_text(path, wanted.encoding) as text:
            placemarks = list(_placemarks(text, name))
    except ParseError as error:
        raise InputError(f"{name} is not valid KML: {error}.") from None
    if not placemarks:
        raise InputError(f"{name} has no placemarks. If it links to them online, export the data.")
    folders = list(dict.fromkeys(record["folder"] for record, _ in placemarks))
    choices = folders if len(folders) == 1 else [*folders, EVERY_FOLDER]
    folder = choose_layer(name, "folder", [*folders, EVERY_FOLDER], choices, wanted.layer)
    chosen = np.array([folder not in folders or mark["folder"] == folder for mark, _ in placemarks])
    records, shapes = zip(*(placemarks[at] for at in np.flatnonzero(chosen)), strict=True)
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(name, len(records), len(keys))
    key_of = dict(zip(unique_names(keys), keys, strict=True))
    cells = {
        column: pa.chunked_array([[record.get(key_of[column]) for record in records]], pa.string())
        for column in wanted.pick(tuple(key_of), has_geometry=True)
    }
    geometry = np.fromiter(shapes, object, len(shapes))
    return Rows(name, tuple(key_of), cells, numbered(len(chosen))[chosen], "placemark", geometry)


def _placemarks(text: Any, name: str) -> Iterator[tuple[dict[str, Any], Any]]:
    parents: list[Element] = []
    for event, element in iterparse(text, ("start", "end")):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]
            parents.append(element)
            if len(parents) > MOST_NESTING:
                raise InputError(f"{name} is nested over the limit of {MOST_NESTING} levels.")
        elif parents.pop().tag == "Placemark" and parents:
            title = next((child.text for child in parents[-1][:5] if child.tag == "name"), None)
            yield _record(element) | {"folder": (title or "unnamed").strip()}, _shape(element)
            element.clear()


def _record(placemark: Element) -> dict[str, Any]:
    description = placemark.findtext("description")
    data: dict[str, Any] = {
        unescape(key): unescape(value) for key, value in _TABLE_ROW.findall(description or "")
    }
    data |= {cell.get("name", ""): cell.findtext("value") for cell in placemark.iter("Data")}
    data |= {cell.get("name", ""): cell.text for cell in placemark.iter("SimpleData")}
    own = {
        "name": placemark.findtext("name"),
        "description": description,
        "timestamp": placemark.findtext("TimeStamp/when"),
    }
    return data | {key: value for key, value in own.items() if value and key not in data}


def _shape(placemark: Element) -> Any:
    try:
        parts = [shapely.Point(_vertices(point)[0]) for point in placemark.iter("Point")]
        parts += [shapely.LineString(_vertices(line)) for line in placemark.iter("LineString")]
        for polygon in placemark.iter("Polygon"):
            outer = polygon.findall("outerBoundaryIs")[0]
            holes = polygon.findall("innerBoundaryIs/LinearRing")
            parts.append(shapely.Polygon(_vertices(outer), list(map(_vertices, holes))))
    except (shapely.errors.ShapelyError, ValueError, IndexError):
        return None
    return parts[0] if len(parts) == 1 else shapely.GeometryCollection(parts)


def _vertices(element: Element) -> list[tuple[float, float]]:
    text = " ".join(element.findtext(".//coordinates", "").split())
    tuples = [vertex.split(",") for vertex in re.sub(" ?, ?", ",", text).split()]
    return [(float(vertex[0]), float(vertex[1])) for vertex in tuples]
