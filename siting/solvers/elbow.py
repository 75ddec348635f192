"""The elbow of a falling curve."""

import numpy as np

from siting.model.arrays import Floats


def find_elbow(values: Floats) -> tuple[int, bool]:
    """The index after which the curve falls least, against its fall before."""
    if len(values) < 3:
        return len(values) - 1, False
    falls = -np.diff(values)
    return int(np.argmax(falls[:-1] / np.maximum(falls[1:], 1e-300))) + 1, False
