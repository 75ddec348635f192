"""Parquet and GeoParquet."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from siting.inputs.archives import check_unpacked
from siting.inputs.positions.shapes import from_wkb
from siting.inputs.rows import Rows, by_unique_name, numbered
from siting.inputs.sources import check_size
from siting.inputs.wanted import Wanted
from siting.model.errors import InputError


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    with pa.OSFile(str(path)) as handle:
        file = pyarrow.parquet.ParquetFile(handle)
        metadata = file.metadata
        check_size(name, metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_unpacked(path, sum(group.total_byte_size for group in groups))
        shape_field, described = _geometry_column(metadata.metadata or {}, name)
        fields = [field for field in file.schema_arrow.names if field != shape_field]
        field_of = by_unique_name(fields)
        picked = wanted.pick(tuple(field_of), has_geometry=bool(shape_field))
        table = file.read([*map(field_of.get, picked), *[shape_field] * bool(shape_field)])
    first = table.column_names.index
    cells = {column: table.column(first(field_of[column])) for column in picked}
    geometry = crs = None
    if shape_field in table.column_names:
        geometry = _geometry(
            table[shape_field], described.get("encoding", "WKB"), path, shape_field
        )
        crs = described.get("crs")
    return Rows(name, tuple(field_of), cells, numbered(metadata.num_rows), "row", geometry, crs)


def _geometry_column(metadata: dict[bytes, bytes], name: str) -> tuple[str, dict[str, Any]]:
    if b"geo" not in metadata:
        return "", {}
    try:
        geo = json.loads(metadata[b"geo"])
        return str(geo["primary_column"]), dict(geo["columns"][geo["primary_column"]])
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{name} has broken GeoParquet metadata. Export it again.") from None


def _geometry(column: pa.ChunkedArray, encoding: str, path: Path, field: str) -> Any:
    if encoding.upper() == "WKB":
        return from_wkb(column)
    if encoding == "point":
        return np.column_stack([axis.to_numpy() for axis in column.flatten()[:2]])
    import geopandas

    return geopandas.read_parquet(path.absolute(), columns=[field]).geometry.to_numpy()
