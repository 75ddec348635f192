"""The rules that choose the number of clusters, besides the elbow: silhouette, BIC and tree gap."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from siting.clustering.em import PARAMETERS
from siting.clustering.methods import Clustering, SearchOptions
from siting.clustering.mixture import MixtureClustering
from siting.clustering.tree_cuts import HierarchicalClustering
from siting.compiled import in_blocks, in_threads
from siting.model.arrays import Floats, Ints
from siting.model.explanation import Verdict
from siting.model.sampling import weighted_sample

# When a choice is called clear.
CLEAR_SILHOUETTE = 0.5
CLEAR_RISE = 0.25  # of BIC after its lowest, as a share of the penalty added
CLEAR_GAP, CLEAR_LEAD = 2.0, 1.25  # as a ratio of heights; times the next largest gap
WIDEST_GAP = 1000.0  # stands for the endless ratio above clusters that are single places


def by_silhouette(method: Clustering, numbers: Sequence[int], options: SearchOptions) -> Verdict:
    points, counted = method.points, method.points.counted
    found = silhouettes(
        points.xyz[counted],
        points.weight[counted],
        lambda count: method.labels(count)[counted],
        numbers,
        points.surface.length_m,
        options.seed,
        options.tuning.silhouette_sample,
    )
    scores = {k: s for k, s in zip(numbers, found.tolist(), strict=True) if math.isfinite(s)}
    best = max(scores, key=scores.__getitem__, default=min(numbers))
    return Verdict(
        "silhouette", best, scores.get(best, 0) >= CLEAR_SILHOUETTE, tuple(scores.items())
    )


def by_bic(mixtures: MixtureClustering, numbers: Sequence[int]) -> Verdict:
    observations = np.count_nonzero(mixtures.points.weight)
    numbers = [k for k in numbers if k == 1 or k * PARAMETERS <= observations]
    scores = dict(zip(numbers, in_threads(mixtures.bic, numbers), strict=True))
    best = min(scores, key=scores.__getitem__)
    # Past a true number, more Gaussians gain little and BIC rises by most of their penalty.
    more, penalty = max(scores) - best, PARAMETERS * math.log(observations)
    clear = more > 1 and scores[max(scores)] - scores[best] >= CLEAR_RISE * more * penalty
    return Verdict("bic", best, clear, tuple(scores.items()))


def by_largest_gap(hierarchy: HierarchicalClustering, numbers: Sequence[int]) -> Verdict:
    """Gaps are ratios. As differences the top one nearly always wins, whatever the data."""
    levels = [*hierarchy.tree.levels[: max(numbers)].tolist(), 0.0]
    most = np.count_nonzero(hierarchy.points.weight) / 2
    scores = {
        k: levels[k - 2] / max(levels[k - 1], levels[k - 2] / WIDEST_GAP)
        for k in numbers
        if 1 < k <= most
    }
    best = max(scores, key=scores.__getitem__, default=1)
    rival = max((score for k, score in scores.items() if k != best), default=1.0)
    clear = scores.get(best, 0) >= max(CLEAR_GAP, CLEAR_LEAD * rival)
    return Verdict("dendrogram", best, clear, tuple(scores.items()))


def silhouettes(
    points: Floats,
    weight: Floats,
    labelling: Callable[[int], Ints],
    numbers: Sequence[int],
    length: Callable[[Floats], Floats],
    seed: int,
    most: int,
) -> Floats:
    """The weighted mean silhouette of `labelling(k)` for each k; NaN with only one cluster.

    `length` turns straight lines into distances. Weights are above 0, and their scale does not
    matter. Past `most` points, every k is judged on the same sample.
    """
    from scipy.sparse import csr_array
    from scipy.spatial.distance import cdist

    drawn, stands_for = weighted_sample(weight, most, seed)
    labelled = [_with_every_cluster(labelling(k), weight, drawn, stands_for) for k in numbers]
    rows = np.unique(np.concatenate([members for members, _, _ in labelled]))
    tallies = [
        (labels, csr_array((mass, (labels, np.searchsorted(rows, members)))))
        for members, labels, mass in labelled
    ]

    def score(part: slice) -> list[float]:
        gaps = length(cdist(points[rows], points[drawn[part]]))
        own_weight, columns, sums = stands_for[part], np.arange(gaps.shape[1]), []
        for labels, tally in tallies:
            mass, own = tally.sum(axis=1), labels[part]
            totals = tally @ gaps[: tally.shape[1]]
            others = mass[own] - own_weight
            with np.errstate(invalid="ignore", divide="ignore"):
                within, means = totals[own, columns] / others, totals / mass[:, None]
                means[own, columns] = np.inf
                between = means.min(axis=0)
                each = (between - within) / np.maximum(between, within)
            each = np.where(others > 0, np.nan_to_num(each), 0)  # a point on its own scores 0
            sums.append((each * own_weight).sum() if len(mass) > 1 else np.nan)
        return sums

    return np.sum(in_blocks(score, len(drawn), 128), axis=0) / stands_for.sum()


def _with_every_cluster(
    labels: Ints, weight: Floats, drawn: Ints, stands_for: Floats
) -> tuple[Ints, Ints, Floats]:
    """The sample and a point of each cluster that it missed, with their clusters and weights."""
    member = np.full(labels.max() + 1, -1)
    member[labels] = np.arange(len(labels))
    member[labels[drawn]] = -1
    missed = member[member >= 0]
    members = np.append(drawn, missed)
    renumbered = np.unique(labels[members], return_inverse=True)[1]
    return members, renumbered, np.append(stands_for, weight[missed])
