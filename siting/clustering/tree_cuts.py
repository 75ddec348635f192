"""Clusters from cutting a hierarchy, whichever way it was built."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from siting.clustering.agglomerative import agglomerate
from siting.clustering.divisive import divide
from siting.clustering.methods import Clustering, Clusters, Points, SearchOptions
from siting.clustering.single_linkage import single_linkage
from siting.model.arrays import Floats, Ints
from siting.model.explanation import Dendrogram, Explanation

FEWEST_LEAVES, MOST_LEAVES, SPARE_LEAVES = 24, 60, 8  # of a dendrogram; the last beyond its cut


class HierarchicalClustering(Clustering):
    def __init__(self, points: Points, options: SearchOptions, linkage: str, most: int) -> None:
        """A divisive tree is grown only as deep as `most` clusters need."""
        self.points, self.linkage = points, linkage
        (xyz, weight, _), sphere_m = points.distinct, points.surface.radius_m
        if linkage == "divisive":
            deepest = max(most + SPARE_LEAVES, FEWEST_LEAVES)
            tree = divide(
                xyz, weight, deepest, sphere_m, options.seed, options.starts, options.tuned
            )
        elif linkage == "single":
            tree = single_linkage(xyz)
        else:
            tree = agglomerate(xyz, weight, linkage, sphere_m, options.tuning)
        if linkage in ("single", "complete", "centroid"):  # their heights are chords
            tree = replace(tree, heights=points.surface.length_m(tree.heights))
        self.tree = tree
        self._moments = np.column_stack([xyz * weight[:, None], weight])[tree.order]

    def centres(self, count: int) -> Floats:
        """The weighted means of the clusters, from left to right."""
        starts = self.tree.starts(count)
        sums = np.add.reduceat(self._moments, starts)
        means = sums[:, :3] / sums[:, 3:]
        # Points that balance at the Earth's core have no mean on its surface.
        balanced = np.isfinite(self.points.surface.radius_m) & (np.linalg.norm(means, axis=1) < 1)
        return np.where(balanced[:, None], self.points.distinct[0][self.tree.order[starts]], means)

    def labels(self, count: int) -> Ints:
        return self._sites_of_distinct(count)[self._distinct_row]

    def explained(self, count: int, cut_m: float | None = None) -> Clusters:
        site = self._sites_of_distinct(count)
        dendrogram = self.dendrogram(count, site, cut_m)
        explanation = Explanation(clusters=site[self._distinct_row], dendrogram=dendrogram)
        return replace(self.fit(count), explanation=explanation, notices=self._notices())

    def dendrogram(
        self, count: int, sites: Ints | None = None, cut_m: float | None = None
    ) -> Dendrogram:
        """`sites` are those of the distinct points, if the plan is this cut."""
        tree = self.tree
        leaves = min(max(FEWEST_LEAVES, count + SPARE_LEAVES), MOST_LEAVES, len(tree.splits) + 1)
        ranks, shown = np.argsort(tree.splits[: leaves - 1]), count <= leaves
        firsts = tree.order[tree.starts(leaves)]
        return Dendrogram(
            linkage=self.linkage,
            distances=self.linkage not in ("ward", "divisive"),
            accidents=np.bincount(tree.labels(leaves)[self._distinct_row]),
            site=sites[firsts] if shown and sites is not None else np.full(leaves, -1),
            heights_m=tree.heights[ranks],
            ranks=ranks,
            units=count,
            cut_m=(cut_m or tree.height_for(count)) if shown else None,
        )

    def _sites_of_distinct(self, count: int) -> Ints:
        return np.argsort(self._order(self.centres(count)))[self.tree.labels(count)]

    @cached_property
    def _distinct_row(self) -> Ints:
        """A point of weight 0 goes with the nearest one that weighs something."""
        xyz, _, row = self.points.distinct
        if (weightless := row < 0).any():
            from scipy.spatial import KDTree

            row = row.copy()
            row[weightless] = KDTree(xyz).query(self.points.xyz[weightless])[1]
        return row

    def _notices(self) -> tuple[str, ...]:
        if self.tree.exact_joins is None:
            return ()
        groups = len(self.tree.order) - self.tree.exact_joins
        height_m = self.tree.heights[groups - 1]
        return (
            f"Average linkage is approximate for this many accidents: it joined them exactly up "
            f"to a height of {height_m:,.0f} m, and went on from the centres of the {groups:,} "
            "weighted micro-clusters left there.",
        )
