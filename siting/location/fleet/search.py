"""Vertex substitution (Teitz and Bart 1968) on the approximate hypercube.

A vehicle is lifted, and posts are ranked by the weight that they would reach of what is then
missed, as in MEXCLP with each site's own busy share. The best are judged by the hypercube.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from siting.budget import Budget
from siting.location.candidates.space import CandidateSpace, Places
from siting.location.demand import Demand
from siting.location.fleet.layout import Layout, Post
from siting.location.tuning import FleetTuning
from siting.model.arrays import Bools
from siting.model.places import Sites
from siting.model.sampling import weighted_draw
from siting.response.hypercube import Hypercube

WORK_PER_ENTRY = 3
LEAST_GAIN = 1e-6  # of all the weight; less is within what the iterations leave unsettled


class FleetSearch:
    """`existing` has a row for each vehicle, and new ones may join those where `joinable` is."""

    def __init__(
        self, cube: Hypercube, demand: Demand, space: CandidateSpace, joinable: Sites,
        most_moved: int, budget: Budget, tuning: FleetTuning,
    ) -> None:  # fmt: skip
        self.cube, self.space, self.most_moved = cube, space, most_moved
        self.budget, self.tuning, self.demand = budget, tuning, demand.take(cube.rows)
        self.seen: dict[frozenset[tuple[Post, int]], float] = {}  # layouts, and their cover
        self._spare_work = min(tuning.spare_work, tuning.spare_work_per_point * len(cube.rows))
        self._kept: dict[bytes, Post] = {}
        self.existing = self._posts(demand.existing, None)
        places = space.places(joinable)
        place_of = {post.spot: post.place for post in self._posts(joinable, places, keep=False)}
        self.today = [
            replace(post, today=count, place=place_of.get(post.spot))
            for post, count in Counter(self.existing).items()
        ]
        self._kept = {post.spot: post for post in self.today}
        self._every = self.posts(np.arange(space.size)) if space.size <= tuning.few_places else None

    @property
    def work(self) -> float:
        return self.cube.entries * WORK_PER_ENTRY

    def posts(self, places: Places) -> list[Post]:
        return self._posts(self.space.sites(places), places)

    def start(self, new: Sites, stays: Bools | None = None) -> Layout:
        """Today's vehicles, or those that stay, and one at each of these sites of the space."""
        staying = self.existing if stays is None else compress(self.existing, stays)
        return self.layout(Counter([*staying, *self.posts(self.space.places(new))]))

    def layout(self, vehicles: Counter[Post]) -> Layout:
        return Layout.of(self.cube, self.today, vehicles)

    def grown(self, layout: Layout, more: int) -> Layout:
        """Greedily. While the fleet is swamped, the busiest post gets the vehicle."""
        promising: list[Post] = []
        for added in range(more):
            if not added % self.tuning.shortlist:
                promising = self._promising(layout, 2 * self.tuning.shortlist)
            busy = layout.fleet.carried / layout.fleet.vehicles.clip(1)
            posts = self._ranked(layout, promising)[: self._breadth(layout)]
            if (busiest := layout.posts[busy.argmax()]).place is not None:
                swamped = busy @ layout.fleet.vehicles > self.tuning.swamped * layout.size
                posts = [busiest] if swamped else posts
            trials = (layout.with_one_at(post).settled() for post in posts)
            layout = max(trials, key=lambda trial: trial.covered)
        return layout

    def shrunk(self, layout: Layout, fewer: int, may_close: bool = False) -> Layout:
        """Greedily. Today's vehicles stay, unless they `may_close`."""
        for _ in range(fewer):
            missed, fleet = layout.fleet.missed, layout.fleet
            busy = dict(zip(layout.posts, fleet.carried / fleet.vehicles.clip(1), strict=True))
            losses = {
                post: self.cube.gain(missed, post.steps, post.known) * (1 / (busy[post] + 1e-9) - 1)
                for post, count in layout.vehicles.items()
                if may_close or count > post.today
            }
            least = sorted(losses, key=losses.__getitem__)[: self._breadth(layout)]
            trials = (layout.without(post).settled() for post in least)
            layout = max(trials, key=lambda trial: trial.covered)
        return layout

    def improved(self, layout: Layout, work: float) -> Layout:
        """To a local optimum, and then from shaken copies of it while those are cheap."""
        began, random, tuning = self.work, self.budget.random, self.tuning
        best = self._descended(layout, began, work)
        idle = 0
        while idle < tuning.idle_shakes and self._has_left(began, self._spare_work):
            shaken, promising = best, self._promising(best, tuning.few_places)
            for _ in range(2):
                if movable := self._movable(shaken):
                    lifted = shaken.without(movable[random.integers(len(movable))])
                    allowed = self._allowed(lifted, promising)
                    shaken = (
                        lifted.with_one_at(allowed[random.integers(len(allowed))])
                        if allowed
                        else shaken
                    )
            trial = self._descended(shaken, began, work)
            best, idle = (
                (trial, 0) if trial.covered > best.covered + LEAST_GAIN else (best, idle + 1)
            )
        return best

    def _descended(self, layout: Layout, began: float, work: float) -> Layout:
        """A pass lifts a vehicle from each post. After a poor one, more posts are judged."""
        tuning, breadth, passes = self.tuning, self._breadth(layout), 0
        while breadth <= tuning.most_judged and self._has_left(began, work):
            layout = self._noted(self.layout(layout.vehicles))
            before, promising = layout.covered, self._promising(layout, tuning.shortlist)
            self.budget.progress(f"Placing {layout.size:,} vehicles: about {before:.1%} in time")
            for at in self.budget.random.permutation(len(posts := self._movable(layout))):
                if self._has_left(began, work) and posts[at] in self._movable(layout):
                    layout = self._moved(layout, posts[at], promising, breadth, passes)
            passes += 1
            if layout.covered < before + tuning.least_pass_gain:
                few = layout.size <= tuning.few_vehicles
                if not (self._has_left(began, self._spare_work) if few else self._every):
                    break
                breadth *= 4
        return self._noted(self.layout(layout.vehicles))

    def _moved(
        self, layout: Layout, post: Post, promising: list[Post], breadth: int, passes: int
    ) -> Layout:
        lifted, tuning = layout.without(post), self.tuning
        posts = self._every
        if posts is None:
            posts = promising
            if post.place is not None:
                spread_m = self.cube.reach * tuning.spreads[passes % len(tuning.spreads)]
                if line := self.space.travel.geometry:
                    spread_m /= line.per_m
                near = self.space.around(
                    post.place[None], tuning.neighbours, spread_m, self.budget.random
                )
                posts = [*posts, *self.posts(near)]
        missed = lifted.fleet.missed
        least = self.cube.gain(missed, post.steps, post.known) * tuning.hopeful ** (breadth - 0.5)
        best, short = layout, (own for own in self.today if lifted.vehicles[own] < own.today)
        for other in self._ranked(lifted, {*posts, *short} - {post})[:breadth]:
            known = self.seen.get(frozenset((lifted.vehicles + Counter([other])).items()), 1)
            if known > best.covered and self.cube.gain(missed, other.steps, other.known) >= least:
                trial = self._noted(lifted.with_one_at(other).settled())
                best = trial if trial.covered > best.covered + LEAST_GAIN else best
        return best if best is layout else best.settled()

    def _has_left(self, began: float, work: float) -> bool:
        """A deadline takes the place of the work."""
        return not self.budget.expired if self.budget.deadline else self.work - began < work

    def _noted(self, layout: Layout) -> Layout:
        if layout.size <= self.tuning.few_vehicles:
            self.seen[frozenset(layout.vehicles.items())] = layout.covered
        return layout

    def _breadth(self, layout: Layout) -> int:
        """In a small fleet each vehicle matters much, and is cheap to judge."""
        return 4 if layout.size <= self.tuning.few_vehicles else 1

    def _movable(self, layout: Layout) -> list[Post]:
        return [
            post for post, count in layout.vehicles.items() if self.most_moved or count > post.today
        ]

    def _allowed(self, layout: Layout, posts: Iterable[Post]) -> list[Post]:
        """Where one more may go. With too many moved, it must take the place of one of them."""
        vehicles, room = layout.vehicles, layout.moved <= self.most_moved
        return [p for p in posts if vehicles[p] < p.today or (room and p.place is not None)]

    def _ranked(self, layout: Layout, posts: Iterable[Post]) -> list[Post]:
        missed, gain = layout.fleet.missed, self.cube.gain
        allowed = self._allowed(layout, posts)
        return sorted(allowed, key=lambda post: (-gain(missed, post.steps, post.known), post.spot))

    def _promising(self, layout: Layout, count: int) -> list[Post]:
        """Among the posts in use, and places beside the weight that is missed."""
        posts = self._every
        if posts is None:
            rows = weighted_draw(layout.fleet.missed, self.tuning.probes, self.budget.random)
            beside = self.space.beside(self.demand.take(rows), self.space.places(Sites.at()))
            posts = [*layout.posts, *self.posts(beside)]
        missed, gain = layout.fleet.missed, self.cube.gain
        open_to_new = [post for post in dict.fromkeys(posts) if post.place is not None]
        return sorted(open_to_new, key=lambda post: -gain(missed, post.steps, post.known))[:count]

    def _posts(self, sites: Sites, places: Places | None, keep: bool = True) -> list[Post]:
        simulator = self.cube.simulator
        spots = [spot.tobytes() for spot in simulator.travel.locate_sites(sites)]
        kept = self._kept if keep else {}
        found: dict[bytes, Post] = {}
        if rows := [row for row, spot in enumerate(spots) if spot not in kept]:
            fresh = sites.take(rows)
            for row, steps, known in zip(
                rows, self.cube.steps(fresh), simulator.known(fresh), strict=True
            ):
                place = None if places is None else places[row]
                found.setdefault(
                    spots[row], Post(spots[row], sites.take([row]), steps, bool(known), place)
                )
        if len(kept) < self.tuning.posts_kept:
            kept |= found
        return [kept.get(spot) or found[spot] for spot in spots]
