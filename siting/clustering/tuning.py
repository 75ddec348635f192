"""The numbers that steer the clustering searches. None changes what a method means."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClusteringTuning:
    # k-means
    starts: int = 10
    max_rounds: int = 1000
    # Cells stand for the points: so many for up to 31 centres, and doubled as the centres double.
    coarse_cells: int = 256
    coarse_centres: int = 12  # more get the first doubling early: too few cells rank runs wrongly
    coarse_swaps: int = 60
    survivors: int = 12  # runs that go on to fine cells, since coarse ones misjudge them
    fine_cells: int = 2048
    fine_swaps: int = 12
    # Effort is full between these numbers of centres. Fewer have few local optima, and with more
    # the local optima differ little.
    full_effort: tuple[int, int] = 8, 24
    least_effort: float = 0.1
    rough_tolerance: float = 1e-3  # a first look ends once a round gains less than this of the WCSS
    tolerance: float = 3e-5  # the same for a run on cells; runs that differ by less are one plan
    promising: float = 1.005  # times the best WCSS: a swap that looks worse is given up
    swapped_centres: int = 3  # at most, or an eighth of the centres

    # Gaussian mixtures
    em_starts: int = 8
    em_max_rounds: int = 300
    em_tolerance: float = 3e-4  # a run ends once a round gains less mean log-likelihood
    short_rounds: int = 8  # after which only the likeliest starts go on
    long_runs: int = 3
    many_gaussians: int = 20  # with more, starts differ little and rounds are dear, so one is made
    many_tolerance: float = 1e-3  # and it ends sooner
    em_sample: int = 4096  # points on which starts are compared, at least
    em_sample_each: int = 50  # and for each Gaussian

    # Hierarchies
    most_averaged: int = 30_000  # clusters; average linkage visits every pair of points
    divisive_starts: int = 8
    divisive_cells: int = 16_384  # stand for a large cluster in drawing seeds and comparing lines
    near_tie: float = 1.05  # times the least WCSS: a line as good may take the best one's place
    far_emptier: float = 0.25  # if it has under this share of that line's weight beside it

    silhouette_sample: int = 5_000  # points; every pair of them is measured


DEFAULT_TUNING = ClusteringTuning()
