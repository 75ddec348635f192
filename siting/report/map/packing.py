"""Arrays of numbers as short text for a page. `Siting.unpack` in static/core.js reads them."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np

MOST_DECIMALS = 8


def pack(values: Any) -> dict[str, Any]:
    """Without loss: as whole numbers of as few bits as will do, else as 8-byte floats."""
    values = np.asarray(values, float).ravel()
    scale = _whole_scale(values)
    if scale is None:
        return {"length": len(values), "floats": _text(values.astype("<f8"))}
    whole = np.rint(values * scale).astype("<i8")
    least = int(whole.min()) if len(whole) else 0
    whole -= least
    bits = int(whole.max(initial=0)).bit_length()
    digits = np.unpackbits(whole.view(np.uint8).reshape(-1, 8), 1, bits, "little")
    stream = _text(np.packbits(digits, bitorder="little"))
    return {"length": len(values), "least": least, "scale": scale, "bits": bits, "bytes": stream}


def deflate(whole: Any) -> str:
    """Many small whole numbers, for `Siting.inflate`: signs folded in, and like bytes together."""
    values = np.asarray(whole, "<i4")
    planes = ((values << 1) ^ (values >> 31)).view(np.uint8).reshape(-1, 4).T
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # as small as a search for repeats, and quicker
    return b64encode(packer.compress(planes.tobytes()) + packer.flush()).decode("ascii")


def _whole_scale(values: np.ndarray) -> int | None:
    """The least power of ten that makes every value whole."""
    largest = np.abs(values).max(initial=0)
    for scale in (10**decimals for decimals in range(MOST_DECIMALS + 1)):
        parts = (values[:64], values)  # the first few turn most scales down cheaply
        if largest * scale < 2**50 and all((np.rint(p * scale) / scale == p).all() for p in parts):
            return scale
    return None


def _text(array: np.ndarray) -> str:
    return b64encode(array.tobytes()).decode("ascii")
