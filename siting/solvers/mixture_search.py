"""The likeliest mixture from several starts, which race on a sample of the points."""

import numpy as np

from siting.model.arrays import Floats
from siting.solvers.kmeans import KMeans
from siting.solvers.kmeans_seeds import add_centres, draw_centres
from siting.solvers.mixture import Cloud, Mixture
from siting.solvers.sample import weighted_sample

STARTS = 8
FINALISTS, HEAT_ROUNDS = 3, 8  # the likeliest starts after so many rounds run to the end
FEW_GAUSSIANS = 20  # with more, starts differ little in what they reach, and one is made
MAX_ROUNDS = 300
SAMPLED = 8192
NARROWEST_M = 1.0
NARROWEST_GAPS = 0.2
TOLERANCE = 3e-4  # gain in mean log-likelihood below which a run ends


def least_variance(points: Floats) -> float:
    """A Gaussian much narrower than the usual gap between neighbours describes only chance: a few
    points that happen to lie in a line would win BIC an extra cluster."""
    from scipy.spatial import KDTree

    ordered = points[np.lexsort(points.T)]
    places = ordered[np.append(True, np.diff(ordered, axis=0).any(axis=1))]
    if len(places) == 1:
        return NARROWEST_M**2
    asked = places[:: len(places) // SAMPLED + 1]
    gaps = KDTree(places, balanced_tree=False).query(asked, k=[2])[0]
    return max(NARROWEST_GAPS * float(np.median(gaps)), NARROWEST_M) ** 2


class MixtureSearch:
    """Mixtures of one set of points. Safe to use from threads."""

    def __init__(self, kmeans: KMeans, seed: int = 0, max_rounds: int = MAX_ROUNDS) -> None:
        self.kmeans, self.seed, self.max_rounds = kmeans, seed, max_rounds
        self.least_variance = least_variance(kmeans.xyz)
        self.cloud = self.sample = self.cloud_of(kmeans.xyz, kmeans.weight)
        points = kmeans.tree.points  # in order of place, so the sample is spread evenly
        if len(points) > 2 * SAMPLED:
            rows, weight = weighted_sample(points[:, 3], SAMPLED, seed)
            points = np.column_stack([points[rows, :3], weight])
            self.sample = self.cloud_of(points[:, :3], weight)
        self._seeds_from = points

    def cloud_of(self, points: Floats, weight: Floats) -> Cloud:
        return Cloud.of(points, weight, self.kmeans.sphere_m, self.least_variance)

    def fit(self, count: int, starts: int | None = None, random: bool = False) -> Mixture:
        """The first start is the k-means plan, and the others are fresh seeds."""
        rng = np.random.default_rng([self.seed, count])
        first = self.kmeans.fit(count, self.seed, 1, random).centres
        if count * 100 > len(self._seeds_from):  # too few sampled points for each Gaussian
            rough, points = self.cloud, self.kmeans.tree.points
        else:
            rough, points = self.sample, self._seeds_from
        seeding = draw_centres if random else add_centres
        more = (starts or (STARTS if 1 < count <= FEW_GAUSSIANS else 1)) - 1
        beginnings = [first, *(seeding(points, first[:0], count, rng) for _ in range(more))]
        field, rounds = [rough.start(centres) for centres in beginnings], self.max_rounds
        if len(field) > FINALISTS and rounds > HEAT_ROUNDS:
            heats = [rough.improve(start, HEAT_ROUNDS, TOLERANCE) for start in field]
            heats.sort(key=lambda run: -run.log_likelihood)
            field, rounds = [run.gaussians for run in heats[:FINALISTS]], rounds - HEAT_ROUNDS
        runs = [rough.improve(start, rounds, TOLERANCE) for start in field]
        if rough is self.cloud:
            return max(runs, key=lambda run: run.log_likelihood)
        # Judged on all the points, since a Gaussian can flatter itself on a few sampled ones.
        best = max((run.gaussians for run in runs), key=self.cloud.log_likelihood)
        return self.cloud.improve(best, self.max_rounds, TOLERANCE)

    def from_centres(self, centres: Floats) -> Mixture:
        """Plain EM, once."""
        return self.cloud.improve(self.cloud.start(centres), self.max_rounds, TOLERANCE)
