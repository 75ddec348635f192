"""Plans by clustering, which works in straight lines however units travel."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from siting.clustering.choose_k import by_bic, by_largest_gap, by_silhouette
from siting.clustering.kmeans import KMeansClustering
from siting.clustering.methods import Clustering, Clusters, Points, SearchOptions
from siting.clustering.mixture import MixtureClustering
from siting.clustering.tree_cuts import HierarchicalClustering
from siting.clustering.tuning import DEFAULT_TUNING, ClusteringTuning
from siting.compiled import in_threads
from siting.geometry.area import pull_inside
from siting.model.errors import InputError
from siting.model.explanation import Verdict
from siting.model.places import Sites
from siting.model.result import Choice, KMeansNeed, Optimality
from siting.model.scenario import MOST_UNITS
from siting.planning.choose_units import Plans, choose_units, elbow_rule, smallest_meeting
from siting.planning.problem import MOST_UNITS_SCANNED, Problem, Proposal
from siting.travel.straight import as_straight_line

MOST_EXTRA_UNITS = 20  # that k-means is tried with, beyond a covering plan's
MOST_UNITS_IN_ALL = 6000  # over the numbers that it is tried with


def solve(problem: Problem) -> Proposal:
    """The centres are moved to where sites may stand, and the WCSS is measured from there."""
    planner = ClusterPlanner(problem)
    plan = planner.plan()
    sites = planner.problem.settle(plan.sites)
    if np.array_equal(sites.lonlat, plan.sites.lonlat):
        return plan
    wcss = planner.points.wcss(planner.points.centres_with(sites))
    return replace(plan, sites=sites, optimality=Optimality("wcss", wcss))


def kmeans_need(problem: Problem, cover: Proposal, share: float) -> KMeansNeed | None:
    """The fewest units with which k-means reaches `share`, if that is cheap to find out."""
    units, optimality = len(cover.sites), cover.optimality
    if units == 0 or optimality.among == "candidates":  # k-means would not keep to them
        return None
    planner, least = ClusterPlanner(problem, "kmeans"), 1
    if optimality.objective == "units" and optimality.among == "anywhere" and optimality.bound:
        least = int(optimality.bound)
    # Where the scan must start from 1, it looks less far beyond the plan.
    extra = MOST_EXTRA_UNITS if least > 1 else min(units // 2 + 1, MOST_EXTRA_UNITS // 2)
    most = min(units + extra, planner.most)
    while most >= units and sum(range(least, most + 1)) > MOST_UNITS_IN_ALL:
        most -= 1
    if most < max(units, least):
        return None
    tried, met = smallest_meeting(planner.problem, planner.fit, range(least, most + 1), share)
    last = len(tried[-1].sites)
    return KMeansNeed(last, more_than=not met) if met or last >= units else None


class ClusterPlanner:
    """The elbow and the silhouette judge the method's own plans. BIC always judges Gaussian
    mixtures, and the dendrogram is Ward's unless the method has its own."""

    def __init__(
        self, problem: Problem, name: str | None = None, tuning: ClusteringTuning = DEFAULT_TUNING
    ) -> None:
        scenario, study, line = problem.scenario, problem.study, as_straight_line(problem.travel)

        def settle(sites: Sites) -> Sites:
            if study.area is not None:
                sites = replace(sites, lonlat=pull_inside(study.area, sites.lonlat))
            return problem.travel.move_to_road(sites, study.area)

        self.problem, self.scenario = replace(problem, settle=settle), scenario
        self.name, self.existing = name or scenario.chosen_method, len(study.existing)
        self.rules = ["elbow", "silhouette"] + ["bic", "dendrogram"] * (not self.existing)
        if (scenario.choose_k or "elbow") not in self.rules:
            raise InputError(
                f"--choose-k {scenario.choose_k} counts groups of accidents and cannot allow for "
                "--existing. Use --choose-k elbow or silhouette."
            )
        xyz = problem.spots if line is problem.travel else line.locate_accidents(study.accidents)
        self.points = Points(line.surface, xyz, problem.weight, line.locate_sites(study.existing))
        self.most = replace(problem, travel=line, spots=xyz).most_clusters
        random = scenario.init_file is None and scenario.init == "random"
        self.options = SearchOptions(
            scenario.seed, scenario.starts, scenario.max_iter, random, tuning
        )
        self.method: Clustering
        if self.name == "kmeans":
            self.method = KMeansClustering(self.points, self.options, scenario.max_units)
        else:
            self.method = self._mixtures if self.name == "em" else self._hierarchy

    def fit(self, units: int) -> Proposal:
        return _proposal(self.method.fit(units))

    def plan(self) -> Proposal:
        method, init, cut = self.method, self.problem.study.init, self.scenario.cut
        if init is not None:
            assert isinstance(method, KMeansClustering | MixtureClustering)
            plan = _proposal(method.from_centres(self.points.surface.embed(init.lonlat)))
        elif cut is not None:
            tree = self._hierarchy.tree
            if (units := tree.clusters_at(cut.value)) > MOST_UNITS:
                lowest_m = int(tree.levels[MOST_UNITS - 1]) + 1
                raise InputError(
                    f"--cut {cut} leaves {units:,} clusters, and a plan holds at most "
                    f"{MOST_UNITS:,} units. Cut at {lowest_m}m or higher."
                )
            clusters = self._hierarchy.explained(units, cut.value)
            plan = replace(_proposal(clusters), choice=Choice("cut"))
        else:
            plan = choose_units(
                self.problem,
                self.fit,
                self.most,
                lambda k: _proposal(method.explained(k)),
                self._choose,
            )
        return self._with_verdicts(plan) if self.scenario.explain else plan

    def _choose(self, numbers: range, plans: Plans) -> tuple[int, Choice]:
        if (rule := self.scenario.choose_k or "elbow") == "elbow":
            return elbow_rule(plans(), self.existing)
        verdict = self._verdict(rule, numbers, plans)
        return verdict.units - numbers.start, Choice(rule, verdict.clear, verdict.scores)

    def _with_verdicts(self, plan: Proposal) -> Proposal:
        """The same plan, with the number of units that each rule would choose."""
        self.problem.budget.progress("Comparing the rules for the number of units")
        numbers = range(0 if self.existing else 1, min(self.most, self.scenario.max_units) + 1)
        plans = cache(lambda: in_threads(self.fit, numbers))
        verdicts = {rule: self._verdict(rule, numbers, plans) for rule in self.rules}
        explanation = replace(plan.explanation, verdicts=tuple(verdicts.values()))
        if explanation.dendrogram is None and "dendrogram" in verdicts:
            dendrogram = self._hierarchy.dendrogram(verdicts["dendrogram"].units)
            explanation = replace(explanation, dendrogram=dendrogram)
        return replace(plan, explanation=explanation)

    def _verdict(self, rule: str, numbers: range, plans: Plans) -> Verdict:
        self.problem.budget.progress(f"Choosing the number of units by {rule}")
        if rule == "silhouette":
            plans()  # side by side, before their labels are asked for in turn
            return by_silhouette(self.method, numbers, self.options)
        if rule == "bic":
            return by_bic(self._mixtures, numbers)
        if rule == "dendrogram":
            return by_largest_gap(self._hierarchy, numbers)
        index, choice = elbow_rule(plans(), self.existing)
        scores = tuple((len(plan.sites), plan.optimality.value) for plan in plans())
        return Verdict("elbow", numbers[index], choice.clear, scores)

    @cached_property
    def _mixtures(self) -> MixtureClustering:
        # Beside another method, the search options are that method's.
        options = self.options if self.name == "em" else SearchOptions(self.scenario.seed)
        return MixtureClustering(self.points, options)

    @cached_property
    def _hierarchy(self) -> HierarchicalClustering:
        scenario, linkage = self.scenario, "ward" if self.name in ("kmeans", "em") else self.name
        self.problem.budget.progress(f"Building the {linkage} hierarchy")
        scanned = MOST_UNITS_SCANNED if scenario.target and not scenario.choose_k else 0
        most = max(scenario.units or scanned, scenario.max_units)
        return HierarchicalClustering(self.points, self.options, linkage, most)


def _proposal(clusters: Clusters) -> Proposal:
    claim = Optimality("wcss", clusters.wcss)
    return Proposal(
        clusters.sites, claim, explanation=clusters.explanation, notices=clusters.notices
    )
