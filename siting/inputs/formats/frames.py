"""DataFrames and GeoDataFrames."""

from typing import Any

import pandas as pd
import pyarrow as pa

from siting.inputs import names
from siting.inputs.rows import Rows, Wanted, column_of, numbered, unique_names
from siting.model.errors import InputError


def read(frame: Any, name: str, wanted: Wanted) -> Rows:
    if isinstance(frame, pd.Series) and hasattr(frame, "crs"):
        frame = frame.to_frame("geometry")
    if not isinstance(frame, pd.DataFrame):
        kind = type(frame).__name__
        raise InputError(f"For {name}, give a path, a DataFrame or a GeoDataFrame, not {kind}.")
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
    return Rows(name, tuple(series_of), cells, numbered(len(frame)), "row", geometry, crs)


def _column(series: Any) -> pa.ChunkedArray:
    if isinstance(series.dtype, pd.PeriodDtype):  # Arrow would keep only its serial number
        series = series.astype("string")
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # mixed kinds, or shapes
        column = column_of(series.astype(object).where(series.notna(), None).tolist())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
