"""A reader for each kind of file. Each gives `Rows`, and is imported only when needed."""

import csv
from dataclasses import replace
from importlib import import_module
from typing import Any

import pyarrow as pa

from siting.inputs.archives import unpacked
from siting.inputs.rows import Rows, empty_file
from siting.inputs.sources import FORMATS, check_size, file_name, local_file, no_layers
from siting.inputs.wanted import Wanted
from siting.model.errors import InputError

_WITH_LAYERS = ("layers", "sheets", "kml", "geojson")  # the last, if it turns out to be TopoJSON


def read_rows(source: Any, wanted: Wanted, keyword: str = "accidents") -> Rows:
    """The wanted part of a path, `FILE#LAYER`, DataFrame or GeoDataFrame."""
    if isinstance(source, str):
        rows = _read_file(source, wanted)
    else:
        from siting.inputs.formats import frames

        rows = frames.read(source, frames.name_of(source, keyword), wanted)
    if not len(rows):
        raise empty_file(rows.name)
    check_size(rows.name, len(rows), len(rows.columns))
    return rows


def _read_file(source: str, wanted: Wanted) -> Rows:
    path, own_layer = local_file(source)
    name = file_name(path, own_layer)
    if not path.stat().st_size:
        raise empty_file(name)
    try:
        with unpacked(path, own_layer or wanted.layer) as (plain, layer):
            kind = FORMATS[plain.suffix.lower()]
            if layer and kind not in _WITH_LAYERS:
                raise no_layers(path.name, layer)
            reader = import_module(f"siting.inputs.formats.{kind}")
            rows = reader.read(plain, name, replace(wanted, layer=layer))
        if kind in ("layers", "parquet"):
            rows = replace(rows, cells={title: _valid(of) for title, of in rows.cells.items()})
        return rows
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a file of places.") from None
    except UnicodeDecodeError as error:
        around = error.object[max(0, error.start - 20) : error.end + 20]
        raise InputError(
            f"{name} has bytes that its encoding lacks, in {repr(around)[1:]}. Save all of it as "
            "UTF-8, or name its code page, as in --encoding cp1250."
        ) from None
    except (OSError, UnicodeError, csv.Error, pa.ArrowException) as error:
        raise InputError(f"{name} cannot be read: {error}") from None


def _valid(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Binary formats promise UTF-8, but their writers do not check."""
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        cells = column.cast(pa.large_binary()).to_pylist()
        return pa.chunked_array(
            [[cell and cell.decode(errors="replace") for cell in cells]], "utf8"
        )
    return column
