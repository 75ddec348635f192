"""GeoPackage, FlatGeobuf, shapefiles and Esri JSON, through GDAL."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from siting.cleanup import scratch_folder
from siting.inputs import names
from siting.inputs.formats import dbf
from siting.inputs.formats.encodings import encoding_notices
from siting.inputs.positions.shapes import from_wkb
from siting.inputs.rows import Rows, by_unique_name, numbered
from siting.inputs.sources import check_size, choose_layer, parts_of
from siting.inputs.wanted import Wanted
from siting.model.errors import InputError

# GDAL goes by content, and would follow the paths and URLs in a VRT file under any name.
_SIGNATURES = {".gpkg": b"SQLite format 3\0", ".fgb": b"fgb\x03fgb", ".shp": b"\0\0\x27\x0a"}


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(16)
    if not (start.startswith(_SIGNATURES[suffix]) and b"\0" in start):
        raise InputError(f"{name} is not really a {suffix} file. Export it again.")
    if suffix == ".shp":
        return _shapefile(path, name, wanted)
    with _for_gdal(path, name) as source:
        return _layer(source, name, wanted)


def read_esri_json(text: str, name: str, wanted: Wanted) -> Rows:
    with scratch_folder() as folder:
        Path(folder, "data.json").write_text(text, "utf-8")
        with _for_gdal(Path(folder, "data.json"), name) as source:
            return _layer(f"ESRIJSON:{source}", name, wanted)  # the prefix bars other drivers


@contextmanager
def _for_gdal(path: Path, name: str) -> Iterator[str]:
    """A path that GDAL can open, with its warnings hushed and its errors made ours."""
    try:
        with warnings.catch_warnings(), scratch_folder() as folder:
            warnings.simplefilter("ignore")
            path = path.absolute()
            if {"!", ";"} & set(str(path)):  # pyogrio would take these for parts of a URL
                for part in parts_of(path):
                    shutil.copyfile(part, Path(folder, f"data{part.suffix}"))
                path = Path(folder, f"data{path.suffix}")
            yield str(path)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{name} cannot be read: {error}") from None


def _layer(source: str, name: str, wanted: Wanted) -> Rows:
    listed = pyogrio.list_layers(source).tolist()
    every = [title for title, _ in listed]
    spatial = [title for title, kind in listed if kind]
    layer = choose_layer(name, "layer", every, spatial or every, wanted.layer)
    info = pyogrio.read_info(source, layer=layer)
    check_size(name, info["features"], len(info["fields"]))
    fid = "" if info["fid_column"] in info["fields"] else info["fid_column"]
    fields = [*info["fields"], *[fid] * bool(fid)]
    field_of = by_unique_name(fields)
    picked = wanted.pick(tuple(field_of), has_geometry=layer in spatial)
    meta, table = pyogrio.read_arrow(
        source,
        layer=layer,
        columns=[field_of[column] for column in picked],
        return_fids=fid in picked,
        datetime_as_string=True,
    )
    geometry = None
    if layer in spatial:
        geometry = from_wkb(table[meta["geometry_name"] or "wkb_geometry"])
    cells = {column: table[field_of[column]] for column in picked}
    lines = numbered(len(table))
    return Rows(name, tuple(field_of), cells, lines, "feature", geometry, meta["crs"])


def _shapefile(path: Path, name: str, wanted: Wanted) -> Rows:
    parts = {part.suffix.lower(): part for part in parts_of(path)}
    if ".shx" not in parts:
        raise InputError(f"{name} lacks its .shx file. Keep a shapefile's parts together.")
    if wanted.layer and names.key(wanted.layer) != names.key(path.stem):
        raise InputError(f"{name} has no layer {wanted.layer!r}; a shapefile is one layer.")
    with _for_gdal(path, name) as source:
        meta, table = pyogrio.read_arrow(source, columns=[], return_fids=True)
    records = table[meta["fid_column"]].to_numpy()
    rows = Rows(name, (), {}, records + 1, "feature", from_wkb(table["wkb_geometry"]), meta["crs"])
    if ".dbf" not in parts or not len(rows):
        return rows
    columns, cells, encoding = dbf.read(parts[".dbf"], parts.get(".cpg"), name, records, wanted)
    return replace(rows, columns=columns, cells=cells, notices=encoding_notices(name, encoding))
