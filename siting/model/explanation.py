"""How a clustering method reached its answer."""

from dataclasses import dataclass

from siting.model.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Round:
    """The centres that one round of k-means assigned the accidents to."""

    lonlat: Floats  # in the order of the plan's sites, existing units first
    wcss_m2: float
    swapped: bool = False  # a centre was moved elsewhere just before this round


@dataclass(frozen=True, eq=False)
class Explanation:
    rounds: tuple[Round, ...] = ()
    converged: bool = True
    clusters: Ints | None = None  # each accident's cluster, as a row of the plan's sites
