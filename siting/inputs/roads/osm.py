"""The drivable ways of an OpenStreetMap file.

A Python call for each way and node would take minutes on a country. So osmium writes the roads,
with their positions, as OPL text (a line a way), and pyarrow reads that in blocks.
"""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from siting.inputs.archives import check_unpacked
from siting.inputs.roads.network import Ways
from siting.inputs.roads.tags import CLASSES, KEYS, PATHS, road_of
from siting.model.arrays import Floats, Ints
from siting.model.errors import InputError

CREDIT = "© OpenStreetMap contributors"
FORMATS = {".pbf": "pbf", ".osm": "osm", ".xml": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}
BLOCK_BYTES = 16 * 2**20


def is_osm(path: Path) -> bool:
    return bool(_format(path.name) or _zipped(path))


def read_ways(path: Path, member: str | None, speeds: Mapping[str, float]) -> tuple[Ways, str]:
    """The ways, and the credit that a map of them must show."""
    try:
        with tempfile.TemporaryDirectory(prefix="siting-") as scratch:
            unpacked, kind = _unpacked(path, member, Path(scratch))
            file, text = osmium.io.File(unpacked, kind), Path(scratch, "roads.opl")
            positions = _write_roads(file, text)
            ways = _parse_roads(text, speeds)
            _find_late_nodes(ways, positions, file)
            with osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
                return ways, "" if "synthetic" in reader.header().get("generator") else CREDIT
    except InputError:
        raise
    except (
        *(RuntimeError, ValueError, IndexError, OSError, EOFError),
        *(osmium.InvalidLocationError, zipfile.BadZipFile, zlib.error),
    ) as error:
        raise InputError(
            f"--roads {path.name} cannot be read as OpenStreetMap data ({error}). If the download "
            "was cut short, fetch it again."
        ) from None


def _format(name: str) -> str:
    return next((kind for end, kind in FORMATS.items() if name.lower().endswith(end)), "")


def _zipped(path: Path) -> list[zipfile.ZipInfo]:
    """The OpenStreetMap files in a zip."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, OSError):
        return []
    litter = re.compile(r"(^|/)\._|(?<!\.osm)\.xml$", re.IGNORECASE)  # macOS's, or a shapefile's
    return [m for m in members if _format(m.filename) and not litter.search(m.filename)]


def _unpacked(path: Path, member: str | None, scratch: Path) -> tuple[Path, str]:
    if kind := _format(path.name):
        if member:
            raise InputError(f"--roads {path.name} has no layers; drop #{member}.")
        return path.resolve(), kind  # osmium would take a name such as http:x.osm for a URL
    members = _zipped(path)
    chosen = [m for m in members if member in (None, m.filename, Path(m.filename).name)]
    if len(chosen) != 1:
        names = ", ".join(repr(m.filename) for m in members[:10])
        raise InputError(f"--roads {path.name} holds {names}. Name one, as {path.name}#NAME.")
    check_unpacked(path, chosen[0].file_size)
    unpacked = scratch / "unpacked"
    with (
        zipfile.ZipFile(path) as zipped,
        zipped.open(chosen[0]) as data,
        unpacked.open("wb") as out,
    ):
        shutil.copyfileobj(data, out, 2**20)
    return unpacked, _format(chosen[0].filename)


def _write_roads(file: Any, text: Path) -> Any:
    """Write the ways that may be roads, and return the positions of the file's nodes."""
    positions = osmium.index.create_map("flex_mem")
    locate = osmium.NodeLocationsForWays(positions)
    locate.ignore_errors()
    tagged = osmium.filter.TagFilter
    opl = osmium.io.File(text, "opl,locations_on_ways=true,add_metadata=false")
    wanted = osmium.osm.NODE | osmium.osm.WAY
    with osmium.io.Reader(file, wanted) as reader, osmium.SimpleWriter(opl) as writer:
        osmium.apply(
            reader,
            locate,
            tagged(*(("highway", kind) for kind in (*CLASSES, *PATHS, "turning_circle"))),
            # Ctrl-C is heard only in Python, so a few of the nodes and ways pass through it.
            osmium.make_simple_handler(node=lambda _: None),
            osmium.filter.EntityFilter(osmium.osm.WAY),
            writer,
            tagged(("junction", "roundabout")),
            osmium.make_simple_handler(way=lambda _: None),
        )
    # The positions are sorted for look-up only when a way follows them.
    osmium.apply(osmium.io.FileBuffer(b"w1 Nn1\n", "opl"), locate)
    return positions


def _parse_roads(text: Path, speeds: Mapping[str, float]) -> Ways:
    blocks = [Ways(np.empty((0, 4)), np.empty(0, int), np.empty(0, int), np.empty((0, 2)))]
    with text.open("rb") as file:
        while lines := file.read(BLOCK_BYTES) + file.readline():
            table = _table(lines, {"id": pa.string(), "tags": pa.string(), "nodes": pa.string()})
            roads = _roads(table["tags"].combine_chunks(), speeds)
            sizes = pc.count_substring(table["nodes"], "n").to_numpy()
            if (drivable := roads[:, :2].any(axis=1) & (sizes > 1)).any():
                nodes = table["nodes"].filter(drivable).combine_chunks()
                blocks.append(Ways(roads[drivable], sizes[drivable], *_vertices(nodes)))
    return Ways(*map(np.concatenate, zip(*blocks, strict=True)))


def _table(lines: bytes, columns: dict[str, Any]) -> Any:
    return csv.read_csv(
        pa.BufferReader(lines),
        csv.ReadOptions(column_names=list(columns), block_size=BLOCK_BYTES),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=columns, check_utf8=False),
    )


def _roads(tags: Any, speeds: Mapping[str, float]) -> Floats:
    """The `Road` of each `Tkey=value,...`. Few differ in the tags that matter."""
    lists = pc.split_pattern(pc.utf8_slice_codeunits(tags, 1), ",")
    pairs = lists.flatten().dictionary_encode()
    known = pc.match_substring_regex(pairs.dictionary, f"^({'|'.join(KEYS)})=")
    matters = known.take(pairs.indices).to_numpy(zero_copy_only=False)
    offsets = np.append(0, matters.cumsum())[lists.offsets.to_numpy()].astype(np.int32)
    kept = pa.ListArray.from_arrays(offsets, lists.flatten().filter(matters))
    kinds = pc.binary_join(kept, ",").dictionary_encode()
    roads = [road_of(_unescaped(kind), speeds) for kind in kinds.dictionary.to_pylist()]
    return np.array(roads, float)[kinds.indices.to_numpy()]


def _unescaped(tags: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in tags.split(","))
    return {
        key: re.sub(r"%([0-9a-f]+)%", lambda code: chr(int(code[1], 16)), value)
        for key, _, value in pairs
    }


def _vertices(nodes: Any) -> tuple[Ints, Floats]:
    """The ids and positions in each `Nn1x2.5y48.1,n2xy,...`."""
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(nodes)], nodes), ",")[0].as_buffer()
    lines = joined.to_pybytes().translate(bytes.maketrans(b"xy,", b"  \n"), b"Nn") + b"\n"
    table = _table(lines, {"id": pa.int64(), "lon": pa.float64(), "lat": pa.float64()})
    node, lon, lat = (column.to_numpy() for column in table.columns)
    return node, np.column_stack([lon, lat])


def _find_late_nodes(ways: Ways, positions: Any, file: Any) -> None:
    """Fill in nodes that follow their way, as from Overpass, or that an editor has just drawn."""
    lacking = np.flatnonzero(np.isnan(ways.lonlat[:, 0]))
    ids, which = np.unique(ways.node[lacking], return_inverse=True)
    drawn = {}
    if (ids < 0).any():  # osmium keeps no positions for the negative ids that editors give
        nodes: Any = osmium.FileProcessor(file, osmium.osm.NODE)
        drawn = {node.id: node.location for node in nodes if node.id < 0}
    found = np.full((len(ids), 2), np.nan)
    for row, node in enumerate(ids.tolist()):
        try:
            location = drawn[node] if node < 0 else positions.get(node)
        except KeyError:
            continue
        if location.valid():
            found[row] = location.lon, location.lat
    ways.lonlat[lacking] = found[which]
