"""Rows gathered by the site that they belong to."""

import numpy as np

from siting.model.arrays import Ints


def grouped(group: Ints, count: int) -> tuple[Ints, Ints]:
    """Group g holds rows `order[starts[g]:starts[g + 1]]`. A negative group is no group."""
    key = np.maximum(group + 1, 0).astype(np.min_scalar_type(count))  # narrow keys sort by radix
    return np.argsort(key, kind="stable"), np.bincount(key, minlength=count + 1).cumsum()
