"""DataFrames and GeoDataFrames."""

import hashlib
from typing import Any

import pandas as pd
import pyarrow as pa

from siting.inputs import names
from siting.inputs.rows import Rows, column_of, numbered, unique_names
from siting.inputs.wanted import Wanted
from siting.model.errors import InputError


def name_of(frame: Any, keyword: str) -> str:
    """What stands for a file's name: GeoDataFrame 'accidents'."""
    kind = type(frame).__name__
    is_geoseries = isinstance(frame, pd.Series) and hasattr(frame, "crs")
    if not (isinstance(frame, pd.DataFrame) or is_geoseries):
        raise InputError(f"For {keyword}, give a path, a DataFrame or a GeoDataFrame, not {kind}.")
    return f"{kind} {keyword!r}"


def read(frame: Any, name: str, wanted: Wanted) -> Rows:
    frame = frame.to_frame("geometry") if isinstance(frame, pd.Series) else frame
    if wanted.layer:
        raise InputError(f"--layer is for files, and {name} is not one.")
    active = getattr(frame, "active_geometry_name", None)
    series = [column for label, column in frame.items() if active is None or label != active]
    series += [
        frame.index.get_level_values(level).to_series()
        for level in frame.index.names
        if level is not None and not names.find(str(level), [str(label) for label in frame])
    ]
    series_of = dict(zip(unique_names(column.name for column in series), series, strict=True))
    picked = wanted.pick(tuple(series_of), has_geometry=active is not None)
    cells = {column: _column(series_of[column]) for column in picked}
    geometry, crs = (None, None) if active is None else (frame.geometry.to_numpy(), frame.crs)
    lines = numbered(len(frame))
    return Rows(name, tuple(series_of), cells, lines, "row", geometry, crs, index=frame.index)


def sha256_of(frame: Any) -> str:
    """Of the names and values of the columns."""
    digest = hashlib.sha256()
    for label, series in (frame.to_frame() if isinstance(frame, pd.Series) else frame).items():
        if series.dtype.name == "geometry":
            import shapely

            shapes = series.to_numpy()
            digest.update(shapely.get_num_coordinates(shapes))
            digest.update(shapely.get_coordinates(shapes))
        else:
            table, sink = pa.table({str(label): _column(series)}), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as stream:
                stream.write(table.combine_chunks())
            digest.update(sink.getvalue())
    return digest.hexdigest()


def _column(series: Any) -> pa.ChunkedArray:
    if isinstance(series.dtype, pd.PeriodDtype):  # Arrow would keep only its serial number
        series = series.astype("string")
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # mixed kinds, or shapes
        column = column_of(series.astype(object).where(series.notna(), None).tolist())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
