"""From sites back to the list of candidates that they were taken from."""

import numpy as np

from siting.model.arrays import Ints
from siting.model.places import Sites


def rows_of(sites: Sites, candidates: Sites) -> Ints:
    """Sites that are alike get different rows, as far as the list has as many."""
    rows: dict[tuple[object, ...], list[int]] = {}
    for row in np.flatnonzero(np.isin(candidates.lonlat[:, 0], sites.lonlat[:, 0])):
        rows.setdefault((candidates.ids[row], *candidates.lonlat[row]), []).append(int(row))
    alike = (rows[key] for key in zip(sites.ids, *sites.lonlat.T, strict=True))
    return np.array([left.pop(0) if len(left) > 1 else left[0] for left in alike], np.intp)
