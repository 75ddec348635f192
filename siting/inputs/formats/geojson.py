"""GeoJSON: a collection, one feature or geometry, a feature a line, or a list of records."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from siting.inputs import cells
from siting.inputs.formats.encodings import open_text
from siting.inputs.rows import Rows, Wanted, column_of, empty_file, numbered, unique_names
from siting.inputs.shapes import join_geometry
from siting.inputs.sources import check_size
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


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{name} is over the limit of 4 GB for JSON. Save it as Parquet or CSV.")
    with open_text(path, wanted.encoding) as file:
        text = file.read().removeprefix("\ufeff")
    try:
        try:
            features, crs = _features(text, name)
        except msgspec.DecodeError:
            text = _without_nan(text)
            features, crs = _features(text, name)
        return _rows(features, crs, name, wanted)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} is not valid GeoJSON: {error}.") from None
    except msgspec.DecodeError as error:
        at = re.search(r"\(byte (\d+)\)", str(error))
        line = text.encode()[: int(at[1]) if at else None].count(b"\n") + 1
        raise InputError(f"{name}, line {line}: not valid JSON ({error}).") from None


def _without_nan(text: str) -> str:
    """Python's json module writes NaN and Infinity, which JSON lacks."""
    if "NaN" not in text and "Infinity" not in text:
        return text
    return re.sub(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity', lambda m: m[1] or "null", text)


def _features(text: str, name: str) -> tuple[list[Any], str | None]:
    if re.match(r"\s*\{[^\n]*\}\s*\n\s*\{", text[: 2**16]) and '"features"' not in text[: 2**16]:
        return msgspec.json.Decoder(msgspec.Raw).decode_lines(text), None
    document = msgspec.json.decode(text, type=_Document | list[msgspec.Raw])
    if isinstance(document, list):
        return document, None
    crs = _stated_crs(document.crs)
    if document.features is not None:
        return document.features, crs
    if document.type == "Feature":
        return [text.encode()], crs
    if re.fullmatch("(Multi)?(Point|LineString|Polygon)|GeometryCollection", document.type):
        return [b'{"geometry":%s}' % text.encode()], crs
    raise InputError(f'{name} is JSON but not GeoJSON: it has no list of "features".')


def _stated_crs(member: Any) -> str | None:
    """Only a code is taken, so that a file cannot point PROJ at a path or a URL."""
    code = re.search(r"(EPSG|ESRI)\W+(?:[\d.]+[:/]|properties\W+code\W+)?(\d{4,6})", str(member))
    return code and f"{code[1]}:{code[2]}"


def _rows(features: list[Any], crs: str | None, name: str, wanted: Wanted) -> Rows:
    if not features:
        raise empty_file(name)
    check_size(name, len(features))
    first = msgspec.json.decode(features[0])
    records = isinstance(first, dict) and not {"geometry", "properties"} & set(first)
    decoder = msgspec.json.Decoder(list[dict[str, Any]] if records else list[_Feature])
    keys: dict[str, None] = {}
    geometry, batches = [], []
    for start in range(0, len(features), BATCH):
        batch: Any = decoder.decode(b"[%s]" % b",".join(features[start : start + BATCH]))
        properties = batch if records else [_properties(feature) for feature in batch]
        if not keys.keys() >= set().union(*properties):
            keys |= dict.fromkeys(chain.from_iterable(properties))
            check_size(name, 0, len(keys))
        key_of = dict(zip(unique_names(keys), keys, strict=True))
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
    lines = numbered(len(features))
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
    if {shape.type for shape in shapes if shape} == {"Point"}:
        given = [shape.coordinates if shape else _NOWHERE for shape in shapes]
        try:
            if set(map(len, given)) == {2} and str not in set(map(type, given)):
                return np.fromiter(chain.from_iterable(given), float).reshape(-1, 2)
        except (TypeError, ValueError, OverflowError):
            pass
        return np.array([_point(coordinates) for coordinates in given])
    return np.fromiter(map(_shape, shapes), object, len(shapes))


def _point(coordinates: Any) -> tuple[float, float]:
    try:
        x, y = coordinates[:2] if isinstance(coordinates, list) else _NOWHERE
        return float(str(x).replace(",", ".")), float(str(y).replace(",", "."))
    except ValueError:
        return _NOWHERE


def _shape(geometry: _Geometry | None) -> Any:
    import shapely.geometry

    try:
        return geometry and shapely.geometry.shape(msgspec.to_builtins(geometry))
    except (shapely.errors.ShapelyError, TypeError, ValueError, LookupError, OverflowError):
        return None
