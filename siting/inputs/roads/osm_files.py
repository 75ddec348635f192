"""The forms that OpenStreetMap data comes in, and what osmium does not tell of them."""

import bz2
import gzip
import re
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

import msgspec
import numpy as np
import osmium

from siting.inputs.archives import check_unpacked
from siting.inputs.roads.network import node_numbers
from siting.model.errors import InputError, listed

FORMATS = {".pbf": "pbf", ".osm": "osm", ".xml": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}
SCAN_BYTES = 2**18  # stays in the processor's cache from one search to the next
REMARK_BYTES = 4096  # at the end of an answer from Overpass, enough to hold its remark
_OPEN_XML: dict[str, Any] = {"osm": open, "osm.gz": gzip.open, "osm.bz2": bz2.open}
_MARKS = {b"delete": rb"action ?= ?.delete", b"false": rb"visible ?= ?.false"}  # a word is quicker
_EXTRACT_TOOLS = ("osmium", "libosmium", "osmosis", "osmconvert")


@dataclass
class Extract:
    file: Any  # for osmium
    generator: str
    positions_on_ways: bool = False  # as from Overpass's `out geom`
    deleted: dict[str, list[int]] = field(default_factory=lambda: {"node": [], "way": []})


def is_osm(path: Path) -> bool:
    return bool(_format(path) or _zipped(path))


def open_extract(path: Path, member: str | None, scratch: Path) -> Extract:
    plain, kind = _unpacked(path, member, scratch)
    if kind == "json":
        plain, kind = _json_as_pbf(plain, scratch / "converted.pbf"), "pbf"
    file = osmium.io.File(plain, kind)
    with osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
        header = reader.header()
    if header.has_multiple_object_versions:
        raise InputError(
            f"--roads {path.name} holds the map's history or changes, not the roads of one day. "
            "Give an ordinary extract."
        )
    extract = Extract(file, header.get("generator").lower())
    if kind == "pbf":
        features = (header.get(f"pbf_optional_feature_{number}") for number in range(4))
        extract.positions_on_ways = "LocationsOnWays" in features
    # These tools keep no editor's marks, and bzip2 is too slow to unpack twice for nothing.
    elif not (kind == "osm.bz2" and extract.generator.startswith(_EXTRACT_TOOLS)):
        with _OPEN_XML[kind](plain, "rb") as xml:
            _scan(xml, extract, path.name)
    return extract


def line_blocks(file: IO[bytes], size: int) -> Iterator[bytes]:
    while lines := file.read(size) + file.readline():
        yield lines


def _format(path: Path) -> str:
    if path.suffix.lower() == ".json" and path.is_file():
        with path.open("rb") as file:
            start = file.read(2**12)
        return "json" * bool(re.search(rb'"elements"\s*:\s*\[', start.split(b'"features"')[0]))
    return _format_by_name(path.name)


def _format_by_name(name: str) -> str:
    return next((kind for end, kind in FORMATS.items() if name.lower().endswith(end)), "")


def _zipped(path: Path) -> list[zipfile.ZipInfo]:
    """The OpenStreetMap files in a zip."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, OSError):
        return []
    litter = re.compile(r"(^|/)\._|(?<!\.osm)\.xml$", re.IGNORECASE)  # macOS's, or a shapefile's
    return [m for m in members if _format_by_name(m.filename) and not litter.search(m.filename)]


def _unpacked(path: Path, member: str | None, scratch: Path) -> tuple[Path, str]:
    if kind := _format(path):
        if member:
            raise InputError(f"--roads {path.name} has no layers; drop #{member}.")
        return path.resolve(), kind  # osmium would take a name such as http:x.osm for a URL
    members = _zipped(path)
    chosen = [m for m in members if member in (None, m.filename, Path(m.filename).name)]
    if len(chosen) != 1:
        names = listed((m.filename for m in members), 10)
        raise InputError(f"--roads {path.name} holds {names}. Name one, as {path.name}#NAME.")
    check_unpacked(path, chosen[0].file_size)
    unpacked = scratch / "unpacked"
    with (
        zipfile.ZipFile(path) as zipped,
        zipped.open(chosen[0]) as data,
        unpacked.open("wb") as out,
    ):
        shutil.copyfileobj(data, out, 2**20)
    return unpacked, _format_by_name(chosen[0].filename)


def _scan(xml: IO[bytes], extract: Extract, name: str) -> None:
    """Look for positions on ways, Overpass's errors, and what an editor has deleted."""
    may_delete, end = False, b""
    for lines in line_blocks(xml, SCAN_BYTES):
        if 0 <= lines.find(b"<nd ") < lines.rfind(b" lat="):
            extract.positions_on_ways |= bool(re.search(rb"<nd [^>]*lat=", lines))
        may_delete |= any(word in lines and re.search(mark, lines) for word, mark in _MARKS.items())
        end = (end + lines[-REMARK_BYTES:])[-REMARK_BYTES:]
    if remark := re.search(rb"<remark>([^<]*)", end):
        _check_remark(remark[1].decode(errors="replace"), name)
    if not may_delete:
        return

    def note(element: str, marks: dict[str, str]) -> None:
        gone = marks.get("action") == "delete" or marks.get("visible") == "false"
        if gone and element in extract.deleted:
            extract.deleted[element].append(int(marks.get("id", 0)))

    parser = expat.ParserCreate()
    parser.StartElementHandler = note
    xml.seek(0)
    parser.ParseFile(xml)


def _check_remark(remark: str, name: str) -> None:
    """Overpass ends an answer that it could not finish with a remark."""
    if "error" in remark:
        raise InputError(
            f"--roads {name} is incomplete. Overpass said {remark.strip()[:200]!r}. Ask it for a "
            "smaller area, or download an extract."
        )


class _Position(msgspec.Struct):
    lon: float
    lat: float


class _Element(msgspec.Struct):
    type: str
    id: int
    lon: float | None = None
    lat: float | None = None
    nodes: list[int] = []
    geometry: list[_Position | None] = []  # None outside the box that was asked for
    tags: dict[str, str] = {}


class _Answer(msgspec.Struct):
    elements: list[_Element]
    remark: str = ""


def _json_as_pbf(path: Path, pbf: Path) -> Path:
    """Overpass's JSON, which osmium does not read."""
    answer = msgspec.json.decode(path.read_bytes(), type=_Answer)
    _check_remark(answer.remark, path.name)
    ways = [element for element in answer.elements if element.type == "way"]
    positions: dict[int, tuple[float, float]] = {}
    tags: dict[int, dict[str, str] | None] = {}
    for way in ways:
        lonlat = [(at.lon, at.lat) if at else (0, 0) for at in way.geometry]
        way.nodes = way.nodes or node_numbers(np.reshape(lonlat, (-1, 2))).tolist()
        placed = zip(way.nodes, way.geometry, strict=False)
        positions |= {node: (at.lon, at.lat) for node, at in placed if at}
    for node in answer.elements:
        if node.type == "node" and node.lon is not None and node.lat is not None:
            positions[node.id] = node.lon, node.lat
            tags[node.id] = node.tags or tags.get(node.id)  # `>; out skel` repeats it bare
    with osmium.SimpleWriter(pbf) as writer:
        for number, position in positions.items():
            writer.add_node(
                osmium.osm.mutable.Node(id=number, location=position, tags=tags.get(number))
            )
        for way in ways:
            writer.add_way(osmium.osm.mutable.Way(id=way.id, nodes=way.nodes, tags=way.tags))
    return pbf
