"""Which local file a user means, and the limits on it."""

import bz2
import gzip
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from siting.model.errors import InputError, suggest

MOST_FILE_BYTES = 16 * 2**30
MOST_UNPACKED_BYTES = 8 * 2**30
MOST_ROWS = 50_000_000
MOST_COLUMNS = 5_000
MOST_PACKING = 300  # a shapefile's padded table packs about 80 to 1
SMALL_BYTES = 256 * 2**20  # up to this size, any packing is accepted

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), "delimited"),
    **dict.fromkeys((".geojson", ".json", ".geojsonl", ".ndjson", ".jsonl"), "geojson"),
    **dict.fromkeys((".gpkg", ".shp", ".fgb"), "layers"),
    **dict.fromkeys((".parquet", ".geoparquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "sheets"),
    ".kml": "kml",
}
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_STREAMS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_ARCHIVES = (".zip", ".kmz")


def local_file(source: str) -> tuple[Path, str | None]:
    """The file and the layer that `FILE` or `FILE#LAYER` names."""
    if re.match(r"[A-Za-z][\w+.-]+://|/vsi", source):
        raise InputError(f"{source} is not a local file. Download it, and give its path.")
    marks = [len(source), *(mark.start() for mark in re.finditer("#", source))]
    try:
        for mark in marks:
            path = Path(source[:mark]).expanduser()
            if path.is_file():
                if path.stat().st_size > MOST_FILE_BYTES:
                    raise InputError(f"{path.name} is over the limit of 16 GB. Split it.")
                return path, source[mark + 1 :] or None
        if path.is_dir():
            raise InputError(f"{source} is a folder. Name the file or files inside it.")
        beside = path.parent.iterdir() if path.parent.is_dir() else ()
        hint = suggest(path.name, (file.name for file in beside))
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{source[:300]!r} cannot be opened: {error}") from None
    raise InputError(f"There is no file {source}." + f" {hint}" * hint.startswith("Did"))


def names_a_file(text: str) -> bool:
    """Whether an option that takes a file or something else was given a file."""
    suffixes = "|".join(map(re.escape, (*FORMATS, *_STREAMS, *_ARCHIVES)))
    return re.search(f"({suffixes})(#.*)?$", text, re.IGNORECASE) is not None


def parts_of(path: Path) -> list[Path]:
    """The file, or the files that make up a shapefile."""
    if path.suffix.lower() != ".shp":
        return [path]
    beside = (file for file in sorted(path.parent.iterdir()) if file.stem == path.stem)
    return [file for file in beside if file.suffix.lower() in SHAPEFILE_PARTS and file.is_file()]


def check_size(name: str, rows: int, columns: int = 0) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{name} is over the limit of {MOST_ROWS:,} rows. Split or filter it.")
    if columns > MOST_COLUMNS:
        raise InputError(f"{name} is over the limit of {MOST_COLUMNS:,} columns.")


def check_unpacked(path: Path, unpacked_bytes: int) -> None:
    limit = min(MOST_UNPACKED_BYTES, max(SMALL_BYTES, MOST_PACKING * path.stat().st_size))
    if unpacked_bytes > limit:
        raise InputError(
            f"{path.name} unpacks to over {limit / 2**20:,.0f} MB, the limit for a file of its "
            "size. If that is right, unpack it yourself or save it as CSV."
        )


@contextmanager
def unpacked(path: Path, layer: str | None) -> Iterator[tuple[Path, str | None]]:
    """A plain file of a listed format, and what is left of `layer` once a member is chosen."""
    suffix = path.suffix.lower()
    if suffix in FORMATS:
        yield path, layer
        return
    if suffix not in (*_ARCHIVES, *_STREAMS):
        raise InputError(
            f"{path.name} is not of a kind that siting reads. Give CSV, TSV, xlsx, GeoJSON, "
            "GeoPackage, a shapefile, KML, KMZ, FlatGeobuf or Parquet, named with its extension."
        )
    with tempfile.TemporaryDirectory(prefix="siting-") as folder:
        try:
            if suffix in _ARCHIVES:
                plain, layer = _extract(path, layer, Path(folder))
            else:
                plain = _inflate(path, Path(folder))
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise InputError(f"{path.name} could not be unpacked: {error}") from None
        yield plain, layer


def _inflate(path: Path, folder: Path) -> Path:
    inner = Path(path.stem).suffix.lower() or ".csv"
    if inner not in FORMATS:
        raise InputError(f"{path.name} holds a {inner} file. Unpack it, and give the data file.")
    plain = folder / f"data{inner}"
    with _STREAMS[path.suffix.lower()](path) as packed, plain.open("wb") as out:
        while block := packed.read(2**22):
            check_unpacked(path, out.tell() + len(block))
            out.write(block)
    return plain


def _extract(path: Path, layer: str | None, folder: Path) -> tuple[Path, str | None]:
    with zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(entry.filename): entry for entry in archive.infolist()}
        chosen, layer = _choose_member(path.name, list(members), layer)
        kind = chosen.suffix.lower()
        parts = {
            member.suffix.lower(): entry
            for member, entry in members.items()
            if (member.parent, member.stem) == (chosen.parent, chosen.stem)
            and member.suffix.lower() in (SHAPEFILE_PARTS if kind == ".shp" else (kind,))
        }
        # zipfile reads no further than the size that a member declares.
        check_unpacked(path, sum(entry.file_size for entry in parts.values()))
        for suffix, entry in parts.items():
            # The name is ours, so that no member can be written outside the folder.
            with archive.open(entry) as packed, (folder / f"data{suffix}").open("wb") as out:
                shutil.copyfileobj(packed, out, 2**22)
    return folder / f"data{kind}", layer


def _choose_member(
    name: str, members: list[PurePosixPath], layer: str | None
) -> tuple[PurePosixPath, str | None]:
    data = [
        member
        for member in members
        if member.suffix.lower() in FORMATS and not member.name.startswith("._")  # macOS litter
    ]
    wanted, _, inner = (layer or "").partition("#")
    named = [member for member in data if wanted in (str(member), member.name, member.stem)]
    if len(named) == 1:
        return named[0], inner or None
    likely = [member for member in data if member.suffix.lower() != ".txt"] or data
    if len(likely) == 1:
        return likely[0], layer
    if not data:
        raise InputError(f"{name} holds no file that siting reads, such as a CSV or a shapefile.")
    raise several_layers(name, "file", [str(member) for member in data], layer)


def choose_layer(name: str, kind: str, every: list[str], likely: list[str], layer: Any) -> str:
    """The layer that was asked for, or the only likely one."""
    if layer is None and len(likely) == 1:
        return likely[0]
    if layer in every:
        return layer
    for known in every:
        if layer is not None and known.strip().casefold() == layer.strip().casefold():
            return known
    raise several_layers(name, kind, likely if layer is None else every, layer)


def several_layers(name: str, kind: str, known: list[str], layer: str | None) -> InputError:
    if not known:
        return InputError(f"{name} has no {kind} with data in it.")
    if layer is not None:
        return InputError(f"{name} has no {kind} {layer!r}. {suggest(layer, known)}")
    listed = ", ".join(map(repr, known[:30])) + ", ..." * (len(known) > 30)
    return InputError(
        f"{name} has several {kind}s that could be meant: {listed}. "
        f"Choose one with --layer NAME for accidents, or as {name}#NAME for any file."
    )
