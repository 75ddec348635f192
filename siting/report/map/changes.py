"""What changes for each dot of a map from any plan to any other, for static/comparison.js."""

from itertools import combinations
from typing import Any

import numpy as np

from siting.model.arrays import Ints
from siting.model.comparison import Compared, shifts
from siting.model.result import Measured
from siting.report.map.dots import Dots
from siting.report.map.packing import pack
from siting.report.words.comparison import shift_titles

# Blues for gains and oranges for losses, which colour-blind readers can tell apart.
BETTER_TO_WORSE = ("#005a8e", "#56b4e9", "#c3c9d0", "#e69f00", "#b34700")
# Read from the end, they are the changes the other way round.
CHANGES = ("newly_covered", "nearer", "same", "farther", "no_longer_covered")


def changes_data(compared: Compared, dots: Dots) -> dict[str, Any]:
    """Dots that fare alike under every pair of plans share a pattern, which is listed once."""
    plans = [standing.entry for standing in compared.standings]
    titles = shift_titles(compared) | {"same": "No change"}
    kinds = [_commonest(base, other, dots) for base, other in combinations(plans, 2)]
    pattern = np.zeros(len(dots), np.intp)
    for kind in kinds:
        split = pattern * len(CHANGES) + kind
        pattern = (np.bincount(split) > 0).cumsum()[split] - 1
    examples = np.unique(pattern, return_index=True)[1]
    return {
        "pattern": pack(pattern),
        "kinds": [pack(kind[examples]) for kind in kinds],
        "pairs": list(combinations(range(len(plans)), 2)),
        "keys": [
            {"label": titles.get(change), "colour": colour}
            for change, colour in zip(CHANGES, BETTER_TO_WORSE, strict=True)
        ],
    }


def _commonest(base: Measured, other: Measured, dots: Dots) -> Ints:
    """For each dot, the change that most of its accidents see."""
    nearer, farther = shifts(base.service, other.service)
    kind = 2 - nearer.astype(np.int8) + farther
    if (was := base.covered) is not None and (now := other.covered) is not None:
        kind[now & ~was], kind[was & ~now] = 0, 4
    counts = [dots.total(kind == each) for each in range(len(CHANGES))]
    return np.argmax(counts, axis=0).astype(np.int8)
