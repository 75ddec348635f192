"""Fingerprints of the inputs."""

import hashlib
from pathlib import Path
from typing import Any

from siting.inputs import names
from siting.inputs.sources import local_file, parts_of
from siting.model.errors import InputError


def digest_of(source: Any) -> tuple[str, str]:
    """The name and the digest of a file, a table or a shape."""
    digest = hashlib.sha256()
    if isinstance(source, str):
        path, layer = local_file(source)
        _add_file(digest, path)
        return path.name + (f"#{layer}" if layer else ""), f"sha256:{digest.hexdigest()}"
    if hasattr(source, "wkb"):
        digest.update(source.wkb)
        return "shape", f"sha256:{digest.hexdigest()}"
    if hasattr(source, "to_frame"):
        source = source.to_frame()
    for label, column in getattr(source, "items", tuple)():
        digest.update(names.key(str(label)).encode() + _column_bytes(column))
    return "table", f"sha256:{digest.hexdigest()}"


def _add_file(digest: Any, path: Path) -> None:
    try:
        for part in parts_of(path):
            with part.open("rb") as file:
                while block := file.read(2**22):
                    digest.update(block)
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None


def _column_bytes(column: Any) -> bytes:
    import pandas as pd

    if column.dtype.name == "geometry":
        import shapely

        shapes = column.to_numpy()
        return (
            shapely.get_num_coordinates(shapes).tobytes()
            + shapely.get_coordinates(shapes).tobytes()
        )
    plain = column.map(str) if column.dtype == object else column  # lists cannot be hashed
    return pd.util.hash_pandas_object(plain, index=False).to_numpy().tobytes()
