"""GeoPackage, FlatGeobuf and shapefiles, through GDAL."""

import shutil
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from siting.inputs import names
from siting.inputs.formats import dbf
from siting.inputs.rows import Rows, Wanted, numbered, unique_names
from siting.inputs.shapes import from_wkb
from siting.inputs.sources import check_size, choose_layer, parts_of
from siting.model.errors import InputError

# GDAL goes by content, and would follow the paths and URLs in a VRT file under any name.
_SIGNATURES = {".gpkg": b"SQLite format 3\0", ".fgb": b"fgb\x03fgb", ".shp": b"\0\0\x27\x0a"}


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(16)
    if not (start.startswith(_SIGNATURES[suffix]) and b"\0" in start):
        raise InputError(f"{name} is not really a {suffix} file. Export it again.")
    parts = {part.suffix.lower(): part for part in parts_of(path)}
    if suffix == ".shp" and ".shx" not in parts:
        raise InputError(f"{name} lacks its .shx file. Keep a shapefile's parts together.")
    try:
        with warnings.catch_warnings(), tempfile.TemporaryDirectory(prefix="siting-") as folder:
            warnings.simplefilter("ignore")
            path = path.absolute()
            if {"!", ";"} & set(str(path)):  # pyogrio would take these for parts of a URL
                for kind, part in parts.items():
                    shutil.copyfile(part, Path(folder, f"data{kind}"))
                path = Path(folder, f"data{suffix}")
            return (
                _shapefile(path, parts, name, wanted)
                if suffix == ".shp"
                else (_layer(path, name, wanted))
            )
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{name} cannot be read: {error}") from None


def _layer(path: Path, name: str, wanted: Wanted) -> Rows:
    listed = pyogrio.list_layers(path).tolist()
    every = [title for title, _ in listed]
    spatial = [title for title, kind in listed if kind]
    layer = choose_layer(name, "layer", every, spatial or every, wanted.layer)
    info = pyogrio.read_info(path, layer=layer)
    check_size(name, info["features"], len(info["fields"]))
    fid = info["fid_column"]
    fields = [*info["fields"], *[fid] * bool(fid)]
    field_of = dict(zip(unique_names(fields), fields, strict=True))
    picked = wanted.pick(tuple(field_of), has_geometry=layer in spatial)
    meta, table = pyogrio.read_arrow(
        path,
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


def _shapefile(path: Path, parts: dict[str, Path], name: str, wanted: Wanted) -> Rows:
    if wanted.layer and path.stem != "data" and names.key(wanted.layer) != names.key(path.stem):
        raise InputError(f"{name} has no layer {wanted.layer!r}; a shapefile is one layer.")
    meta, table = pyogrio.read_arrow(path, columns=[], return_fids=True)
    records = table[meta["fid_column"]].to_numpy()
    rows = Rows(name, (), {}, records + 1, "feature", from_wkb(table["wkb_geometry"]), meta["crs"])
    if ".dbf" not in parts or not len(rows):
        return rows
    columns, cells = dbf.read(parts[".dbf"], parts.get(".cpg"), name, records, wanted)
    return replace(rows, columns=columns, cells=cells)
