"""Which local file a user means, and the limits on it."""

from pathlib import Path

from siting.model.errors import InputError

MOST_FILE_BYTES = 16 * 2**30
MOST_UNPACKED_BYTES = 4 * 2**30


def local_file(source: str) -> tuple[Path, str | None]:
    """The file and the layer that `FILE` or `FILE#LAYER` names."""
    name, layer = source, None
    if "#" in source and not Path(source).is_file():
        name, layer = source.rsplit("#", 1)
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {name}.")
    return path, layer
