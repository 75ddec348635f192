"""GeoJSON: a collection, one feature or geometry, a feature a line, or a list of records."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from siting.inputs import cells
from siting.inputs.formats import topojson
from siting.inputs.formats.encodings import encoding_notices, file_encoding
from siting.inputs.positions.shapes import join_geometry
from siting.inputs.rows import Rows, by_unique_name, column_of, empty_file, numbered
from siting.inputs.sources import check_size, no_layers
from siting.inputs.wanted import Wanted
from siting.model.arrays import Floats
from siting.model.errors import InputError

BATCH = 2_000  # features held as Python objects at one time
MOST_BYTES = 4 * 2**30
_NOWHERE = (np.nan, np.nan)


class _Geometry(msgspec.Struct, gc=False):
    type: str = ""
    coordinates: Any = None
    geometries: "list[_Geometry] | None" = None


class _Feature(msgspec.Struct, gc=False):
    geometry: _Geometry | None = None
    properties: dict[str, Any] | list[Any] | None = None  # PHP writes an empty object as []
    id: Any = None


class _Document(msgspec.Struct):
    type: str = ""
    features: list[msgspec.Raw] | None = None
    crs: Any = None
    properties: Any = None
    cut_short: Any = msgspec.field(default=False, name="exceededTransferLimit")


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{name} is over the limit of 4 GB for JSON. Save it as Parquet or CSV.")
    encoding = file_encoding(path, wanted.encoding)
    text = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    try:
        try:
            document = _document(text, name)
        except msgspec.DecodeError:
            text = _without_nan(text)
            document = _document(text, name)
        if document.type == "Topology":
            document = _document(topojson.as_geojson(text, name, wanted.layer), name)
        elif wanted.layer:
            raise no_layers(name.partition("#")[0], wanted.layer)
        rows = _rows(document, text, name, wanted)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} is not valid GeoJSON: {error}.") from None
    except msgspec.DecodeError as error:
        at = re.search(r"\(byte (\d+)\)", str(error))
        line = text.encode()[: int(at[1]) if at else None].count(b"\n") + 1
        raise InputError(f"{name}, line {line}: not valid JSON ({error}).") from None
    notices = encoding_notices(name, encoding)
    # ArcGIS servers send a page of features at a time, and say so in one of two places.
    about = document.properties if isinstance(document.properties, dict) else {}
    if document.cut_short or about.get("exceededTransferLimit"):
        notices += (
            f"{name} is only a part of its dataset: the server stopped at {len(rows):,} features. "
            "Unless you gave the other parts too, download the whole.",
        )
    return replace(rows, notices=notices)


def _without_nan(text: str) -> str:
    """Python's json module writes NaN and Infinity, which JSON lacks."""
    if "NaN" not in text and "Infinity" not in text:
        return text
    return re.sub(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity', lambda m: m[1] or "null", text)


def _document(text: str, name: str) -> _Document:
    """Any of the layouts, as a collection."""
    if re.match(r"\s*\{[^\n]*\}\s*\n\s*\{", text[: 2**16]) and '"features"' not in text[: 2**16]:
        return _Document(features=msgspec.json.Decoder(msgspec.Raw).decode_lines(text))
    document = msgspec.json.decode(text, type=_Document | list[msgspec.Raw])
    if isinstance(document, list):
        return _Document(features=document)
    if document.features is not None or document.type == "Topology":
        return document
    if document.type == "Feature":
        return _Document(features=[msgspec.Raw(text)], crs=document.crs)
    if re.fullmatch("(Multi)?(Point|LineString|Polygon)|GeometryCollection", document.type):
        return _Document(features=[msgspec.Raw(f'{{"geometry":{text}}}')], crs=document.crs)
    raise InputError(f'{name} is JSON but not GeoJSON: it has no list of "features".')


def _stated_crs(member: Any) -> str | None:
    """Only a code is taken, so that a file cannot point PROJ at a path or a URL."""
    code = re.search(r"(EPSG|ESRI)\W+(?:[\d.]+[:/]|properties\W+code\W+)?(\d{4,6})", str(member))
    return code and f"{code[1]}:{code[2]}"


def _rows(document: _Document, text: str, name: str, wanted: Wanted) -> Rows:
    if not (features := document.features):
        raise empty_file(name)
    check_size(name, len(features))
    first = msgspec.json.decode(features[0], type=dict)
    if isinstance(first.get("attributes"), dict) and "properties" not in first:
        from siting.inputs.formats.layers import read_esri_json

        return read_esri_json(text, name, wanted)
    records = not {"geometry", "properties"} & set(first)
    decoder = msgspec.json.Decoder(list[dict[str, Any]] if records else list[_Feature])
    keys: dict[str, None] = {}
    geometry, batches = [], []
    for start in range(0, len(features), BATCH):
        batch: Any = decoder.decode(b"[%s]" % b",".join(features[start : start + BATCH]))
        properties = batch if records else [_properties(feature) for feature in batch]
        if not keys.keys() >= set().union(*properties):
            keys |= dict.fromkeys(chain.from_iterable(properties))
            check_size(name, 0, len(keys))
        key_of = by_unique_name(keys)
        picked = {
            column: column_of([record.get(key_of[column]) for record in properties])
            for column in wanted.pick(tuple(key_of))
        }
        batches.append((len(batch), picked))
        if not records and any(feature.geometry for feature in batch):
            geometry.append(_geometry([feature.geometry for feature in batch]))
        else:
            geometry.append(np.full((len(batch), 2), np.nan))
    joined = join_geometry(geometry)
    placed = joined.ndim == 1 or not np.isnan(joined).all()
    columns = {column: _joined(column, batches) for column in wanted.pick(tuple(key_of))}
    lines, crs = numbered(len(features)), _stated_crs(document.crs)
    return Rows(name, tuple(key_of), columns, lines, "feature", joined if placed else None, crs)


def _properties(feature: _Feature) -> dict[str, Any]:
    properties = feature.properties if isinstance(feature.properties, dict) else {}
    if feature.id is not None and not any(key.lower() == "id" for key in properties):
        properties["id"] = feature.id
    return properties


def _joined(column: str, batches: list[tuple[int, dict[str, pa.Array]]]) -> pa.ChunkedArray:
    parts = [picked.get(column, pa.nulls(count, pa.string())) for count, picked in batches]
    if len({part.type for part in parts}) > 1:
        parts = [cells.text(pa.chunked_array([part])).combine_chunks() for part in parts]
    return pa.chunked_array(parts)


def _geometry(shapes: list[Any]) -> Any:
    """Plain points and lines are made all at once, and anything else one by one."""
    kinds = {shape.type for shape in shapes if shape}
    given = [shape.coordinates if shape else _NOWHERE for shape in shapes]
    with suppress(TypeError, ValueError, OverflowError):
        if kinds == {"Point"}:
            return _pairs(given)
        if kinds == {"LineString"} and min(sizes := list(map(len, given))) > 1:
            import shapely

            xy = _pairs(list(chain.from_iterable(given)))
            return shapely.linestrings(xy, indices=np.repeat(np.arange(len(given)), sizes))
    if kinds == {"Point"}:
        return np.array([_point(coordinates) for coordinates in given])
    return np.fromiter(map(_shape, shapes), object, len(shapes))


def _pairs(positions: list[Any]) -> Floats:
    if set(map(len, positions)) not in ({2}, {3}, {4}) or str in set(map(type, positions)):
        raise ValueError
    return np.fromiter(chain.from_iterable(positions), float).reshape(len(positions), -1)[:, :2]


def _point(coordinates: Any) -> tuple[float, float]:
    try:
        x, y = coordinates[:2] if isinstance(coordinates, list) else _NOWHERE
        return float(str(x).replace(",", ".")), float(str(y).replace(",", "."))
    except ValueError:
        return _NOWHERE


def _shape(geometry: _Geometry | None) -> Any:
    import shapely.geometry

    try:
        return geometry and shapely.geometry.shape(_flat(geometry))
    except (shapely.errors.ShapelyError, TypeError, ValueError, LookupError, OverflowError):
        return None


def _flat(geometry: _Geometry) -> dict[str, Any]:
    """Without the heights and measures that may follow longitude and latitude."""

    def pairs(nested: Any) -> Any:
        if not (nested and isinstance(nested[0], list)):
            return nested and nested[:2]
        return list(map(pairs, nested))

    parts = list(map(_flat, geometry.geometries or ()))
    return {
        "type": geometry.type,
        "coordinates": pairs(geometry.coordinates),
        "geometries": parts,
    }
