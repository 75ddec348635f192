"""Short names for array types, and rows gathered by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def totals_by(group: Ints, count: int = 0, weight: Any = None) -> Any:
    """Each group's rows, or their weight, for at least `count` groups. Group -1 is no group."""
    return np.bincount(group + 1, weight, count + 1)[1:]


def grouped(group: Ints, count: int) -> tuple[Ints, Ints]:
    """Group g holds rows `order[starts[g]:starts[g + 1]]`. A negative group is no group."""
    key = np.maximum(group + 1, 0).astype(np.min_scalar_type(count))  # narrow keys sort by radix
    return np.argsort(key, kind="stable"), np.bincount(key, minlength=count + 1).cumsum()


def end_to_end(parts: Sequence[Any]) -> Any:
    """As `np.concatenate`, without copying a lone part."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
