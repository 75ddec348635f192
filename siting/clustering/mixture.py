"""The likeliest mixture: short runs of EM from several starts, then long ones from the best."""

from dataclasses import replace
from functools import cache

import numpy as np

from siting.clustering.em import EM, Gaussians, Mixture
from siting.clustering.kmeans import KMeans
from siting.clustering.lloyd import WEIGHT
from siting.clustering.methods import Clustering, Clusters, Points, SearchOptions
from siting.clustering.seeding import add_centres, draw_centres
from siting.model.arrays import Floats, Ints
from siting.model.explanation import ELLIPSE_SHARE, Ellipse, Explanation
from siting.model.sampling import weighted_sample

# The least standard deviation, in metres and as a share of the median gap between neighbours.
NARROWEST_M, NARROWEST_GAPS = 1.0, 0.2
OUTLINE_POINTS = 48  # of an ellipse


def variance_floor(points: Floats) -> float:
    """A Gaussian much narrower than the usual gap between neighbours describes only chance: a few
    points that happen to lie in a line would win BIC an extra cluster."""
    from scipy.spatial import KDTree

    if len(points) == 1:
        return NARROWEST_M**2
    asked = points[:: len(points) // 2048 + 1]
    gaps = KDTree(points, 64, compact_nodes=False, balanced_tree=False).query(asked, k=[2])[0]
    return max(NARROWEST_GAPS * float(np.median(gaps)), NARROWEST_M) ** 2


class MixtureSearch:
    """Mixtures of one set of distinct points. Safe to use from threads."""

    def __init__(self, kmeans: KMeans, seed: int = 0) -> None:
        self.kmeans, self.seed, self.tuning = kmeans, seed, kmeans.tuning
        self.variance_floor = variance_floor(kmeans.xyz)
        self.em = self.em_on(kmeans.xyz, kmeans.weight)
        self._sample = cache(self._draw_sample)

    def em_on(self, points: Floats, weight: Floats) -> EM:
        return EM.of(points, weight, self.kmeans.sphere_m, self.variance_floor)

    def fit(self, count: int, starts: int | None = None, random: bool = False) -> Mixture:
        """The first start is a k-means plan, and the others are fresh seeds."""
        rng, tuning = np.random.default_rng([self.seed, count]), self.tuning
        few, rounds = count <= tuning.many_gaussians, tuning.em_max_rounds
        tolerance = tuning.em_tolerance if few else tuning.many_tolerance
        first = self.kmeans.fit(count, self.seed, 1, random).centres
        size = max(tuning.em_sample, 1 << (tuning.em_sample_each * count).bit_length())
        sample, points = self._sample(size)
        seeding = draw_centres if random else add_centres
        more = (starts or (tuning.em_starts if few and count > 1 else 1)) - 1
        seeds = [first, *(seeding(points, first[:0], count, rng) for _ in range(more))]
        found = [sample.start(centres) for centres in seeds]
        if len(found) > tuning.long_runs and rounds > tuning.short_rounds:
            runs = [sample.improve(start, tuning.short_rounds, tolerance) for start in found]
            runs.sort(key=lambda run: -run.log_likelihood)
            found = [run.gaussians for run in runs[: tuning.long_runs]]
            rounds -= tuning.short_rounds
        runs = [sample.improve(start, rounds, tolerance) for start in found]
        if sample is self.em:
            return max(runs, key=lambda run: run.log_likelihood)
        # Judged on all the points, since a Gaussian can flatter itself on a few sampled ones.
        found = [run.gaussians for run in runs]
        best = max(found, key=self.em.log_likelihood) if len(found) > 1 else found[0]
        return self.em.improve(best, tuning.em_max_rounds, tolerance)

    def from_centres(self, centres: Floats) -> Mixture:
        """Plain EM, once."""
        tuning = self.tuning
        return self.em.improve(self.em.start(centres), tuning.em_max_rounds, tuning.em_tolerance)

    def _draw_sample(self, size: int) -> tuple[EM, Floats]:
        """Also as rows of x, y, z and weight. Few points stand for themselves."""
        points = self.kmeans.tree.points  # in order of place, so the sample is spread evenly
        if len(points) <= 2 * size:
            return self.em, points
        rows, weight = weighted_sample(points[:, WEIGHT], size, self.seed)
        return self.em_on(points[rows, :3], weight), np.column_stack([points[rows, :3], weight])


class MixtureClustering(Clustering):
    """A site at the centre of each Gaussian."""

    def __init__(self, points: Points, options: SearchOptions) -> None:
        self.points, self._options = points, options
        kmeans = KMeans(*points.distinct[:2], points.surface.radius_m, tuning=options.tuned)
        self._search = MixtureSearch(kmeans, options.seed)
        self._observations = int(np.count_nonzero(points.weight))
        self._found: dict[int, Mixture] = {}

    def centres(self, count: int) -> Floats:
        return self._mixture(count).gaussians.centres

    def labels(self, count: int) -> Ints:
        return self._likeliest(self._in_order(self._mixture(count)))

    def explained(self, count: int) -> Clusters:
        return self._with_ellipses(self._mixture(count))

    def from_centres(self, centres: Floats) -> Clusters:
        """One plain run."""
        return self._with_ellipses(self._search.from_centres(centres))

    def bic(self, count: int) -> float:
        return self._mixture(count).bic(self._observations)

    def _wcss(self, centres: Floats) -> float:
        return self._search.kmeans.wcss(centres)

    def _mixture(self, count: int) -> Mixture:
        if count not in self._found:
            self._found[count] = self._search.fit(count, self._options.starts, self._options.random)
        return self._found[count]

    def _in_order(self, mixture: Mixture) -> Gaussians:
        return mixture.gaussians.take(self._order(mixture.gaussians.centres))

    def _with_ellipses(self, mixture: Mixture) -> Clusters:
        gaussians = self._in_order(mixture)
        explanation = Explanation(
            converged=mixture.converged,
            clusters=self._likeliest(gaussians),
            ellipses=tuple(map(self._ellipse, *gaussians)),
            log_likelihood=mixture.log_likelihood,
            bic=mixture.bic(self._observations),
        )
        unfinished = "EM stopped at --max-iter while its fit was still improving."
        notices = () if mixture.converged else (unfinished,)
        return replace(self._at(gaussians.centres), explanation=explanation, notices=notices)

    def _likeliest(self, gaussians: Gaussians) -> Ints:
        row = self.points.distinct[2]
        labels = self._search.em.likeliest(gaussians)[row]
        if len(weightless := self.points.xyz[row < 0]):
            em = self._search.em_on(weightless, np.ones(len(weightless)))
            labels[row < 0] = em.likeliest(gaussians)
        return labels

    def _ellipse(self, share: float, centre: Floats, axes: Floats, sigmas: Floats) -> Ellipse:
        semi_axes = np.sqrt(-2 * np.log(1 - ELLIPSE_SHARE)) * sigmas[:2]
        turn = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
        outline = centre + (np.column_stack([np.cos(turn), np.sin(turn)]) * semi_axes) @ axes[:2]
        longer, shorter = semi_axes.tolist()
        return Ellipse(self.points.surface.lonlat(outline), (longer, shorter), float(share))
