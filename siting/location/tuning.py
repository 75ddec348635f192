"""What steers the searches. Work is in the budget's unit, about a nanosecond."""

from dataclasses import dataclass, replace
from math import sqrt

from siting.budget import SECOND


@dataclass(frozen=True)
class SetSystemTuning:
    """For set cover and p-center."""

    # When to stop.
    base_work: float = 2.3 * SECOND  # for one demand point; it doubles with 16 times as many
    most_work: float = 32 * SECOND  # so that a national plan takes under a minute
    stall_work: float = 1.5 * SECOND  # without a gain, before giving up
    stall_work_per_unit_pair: float = SECOND / 60  # more units take longer to rearrange
    quick_share: float = 0.01  # of the work, for a number of units that is only tried

    # Turns. They begin short, since most problems are proven early.
    few_points: int = 250  # with no more, branch and cut on all of them comes first
    first_turn_work: float = 0.01 * SECOND  # any less goes on the Python around the kernels
    brief_checks: int = 4  # of a plan against every point: the least that a search is given
    turn_share: float = 0.15  # of the work left: the most for one turn, or for any aside
    turn_parts: tuple[float, float] = 4, 2  # local search beside the relaxation; branch and cut

    # Local search. A step is a share of the units, or of the radius.
    longest_step: float = 0.1  # a first plan is seldom nearer than this to the best
    fine_step: float = 2e-3  # below it branch and cut joins in, and a step counts as no gain
    finest_step: float = 2e-4  # below it, any improvement will do
    step_growth: float = 1.5  # after an easy success; doubling overshoots
    step_decay: float = 0.25  # after a failure, which costs a whole turn
    sample_strides: tuple[int, ...] = 64, 8  # dense points are covered in such samples first
    sampled_per_unit: int = 400  # the fewest points in one
    row_growth: float = 0.2  # of the binding points: so many more make a new problem
    most_dominance_pairs: int = 300_000  # past this, dropping sets costs more than it saves

    # The linear relaxation.
    lp_iterations: int = 80  # between two pricings, which cost about as much
    lp_step_ratio: float = 2.5  # longer primal steps settle the duals, and so the bound, sooner
    lp_extrapolation: float = 4  # times the objective's recent rise, which may be still to come
    lp_checked_points: int = 20_000  # for violated rows in a round, besides those that bind
    lp_extra_pairs: int = 2_000_000  # of candidates and points that are not known to bind
    easy_radius: float = 0.65  # of p-center's: ruled out first, so that a short search has a bound
    near_proof: float = 0.02  # of it: from this near, bisecting costs more than trying the proof
    lp_patience: int = 6  # rounds at one of its radii, before settling for a smaller
    lp_least_gain: float = 0.25  # of p-center's gap, for bisecting the radii to go on

    def work(self, points: int) -> float:
        return min(self.base_work * points**0.25, self.most_work)


@dataclass(frozen=True)
class MaxCoverTuning:
    """For maximal and partial cover."""

    # When to stop, if there is no deadline.
    work: float = 22 * SECOND  # so that a national plan takes under a minute
    work_per_unit: float = SECOND / 5  # few units stop sooner, unless a proof is in sight
    patience: int = 3  # rounds without progress
    narrow_gap: float = 1e-3  # of the value; this near to the bound, one such round is enough
    nearly_all: float = 0.995  # of what can be covered: from here on, set cover may do better

    # A round. Its work doubles each time, so that easy questions end early.
    first_round_work: float = 0.15 * SECOND  # for each chain, for the duals and for branching
    small_tree_work: float = 0.04 * SECOND  # to recombine two plans, or settle a small question
    curve_work: float = 0.02 * SECOND  # for each plan of the curve, which has dozens
    chains: int = 2  # side by side; not the thread count, which must change no result
    restarts: int = 4  # of PDHG between two pricings; with fewer, the duals are too rough
    fewest_nodes: int = 20  # a tree that could not get this far is not begun

    # Annealing.
    annealing_work: float = SECOND / 2  # many short runs, recombined, beat one long one
    temperatures: tuple[float, float] = 0.07, 0.006  # first and last, of a lesser site's own cover
    sweeps: float = 550  # swaps for each unit; past that, another run is worth more
    short_sweeps: float = 100  # from a plan that is good already
    sites_per_unit: tuple[int, int] = 12, 45  # to choose from; runs that differ recombine better
    sampled_per_unit: int = 250  # demand points, which is enough to tell good plans from bad
    few_units: int = 16  # a smaller plan gets the sites and the sample of this many
    # In radii: how far each refinement looks around the sites. The temperatures shrink alike.
    spreads: tuple[float, ...] = 1 / 3, 1 / 8, 1 / 20, 1 / 60, 1 / 200


@dataclass(frozen=True)
class MedianTuning:
    """For p-median and the multi-source Weber problem."""

    # When to stop.
    work: float = 12 * SECOND  # halved for an aggregate, and at each new listing of the costs
    quick_work: float = 0.15 * SECOND  # for each plan of a sweep
    aside_share: float = 0.2  # of the work or time: for diving, reaching, finishing or a last proof
    close_gap: float = 5e-4  # of the value; so near its bound, only a proof is left to gain

    # Sizes.
    few_units: int = 32  # one quick instance serves up to so many; past that, the work falls
    few_points: int = 4096  # fewer than this are never worth aggregating
    many_points: int = 32_768  # in an aggregate that is searched first; more only cost time
    least_aggregation: int = 8  # points to each of those, for that to pay at candidates
    few_pairs: int = 12_000_000  # listed in under a second, so not worth saving on
    sampled_per_unit: int = 16  # the fewest points, and sites, in a quick instance
    promising_per_unit: int = 4  # sites; the best plan is nearly always among so many
    large_network: int = 500_000  # junctions; several times as many shrink a quick instance alike

    # Truncation: a row lists the sites nearer than its `rank`th nearest in a good plan.
    least_rank: int = 3  # enough to value a swap
    most_rank: int = 8  # where pairs are few, it saves listing them again
    most_listings: int = 4  # each costs as much as the first or more
    hidden_share: float = 0.2  # of a close gap, or of the aggregation's error, that it may hide

    # Subgradient ascent. A step size is a share of a multiplier's scale.
    least_scale: float = 0.05  # of the mean multiplier, so that one at 0 can move
    steps_per_round: int = 40  # between two fixings by reduced cost, which cost about as much
    most_root_rounds: int = 100  # an ascent that creeps on must leave time for branching
    largest_step: float = 0.05  # also the first; longer ones leave the trust region too wide
    smallest_step: float = 1e-4  # the root has converged, or stalled
    step_growth: float = 1.03  # after a better bound; without it, a large ascent stalls early
    step_decay: float = 0.6  # after `patience` steps without a better bound
    patience: int = 8  # steps; the blended direction takes about so many to turn
    blend: float = 0.1  # the newest step's share of the direction and the primal estimate
    damping: float = 0.3  # added to a row's mean square, so that a quiet row's step stays short
    least_progress: float = 0.3  # of the gap, to earn a node another round or the root a restart
    rounds_per_rounding: int = 2  # the primal estimate changes too little in one
    core_pairs: int = 1_500_000  # about what fits in a processor's cache

    # Sites anywhere.
    pool_per_unit: int = 10  # fresh places in each pool
    pool_work: float = 0.6 * SECOND  # many rough pools beat a few exact ones
    alike_share: float = 0.03  # of the mean trip; places closer than this count as one
    least_pool_gain: float = 1e-5  # of the total; a pool that saves less is idle
    idle_pools: tuple[int, int] = 3, 12  # in a row, before giving up; more where they are cheap
    weiszfeld_steps: int = 10  # enough to tell where a site is heading
    bound_steps: tuple[float, ...] = 0.05, 0.04, 0.03, 0.02, 0.01, 0.005, 0.002  # a pool for each
    priced_per_point: int = 20_000  # tiles; several times what a close bound usually takes

    @property
    def middle_step(self) -> float:
        return sqrt(self.smallest_step * self.largest_step)

    def promising_sites(self, units: int) -> int:
        return self.promising_per_unit * units + self.few_units

    def pricing_pairs(self, points: int) -> int:
        return self.priced_per_point * (points + self.few_points)

    def pool_size(self, units: int) -> int:
        return self.pool_per_unit * max(units, self.few_units)


@dataclass(frozen=True)
class ConstrainedTuning:
    """For the model with constraints. A temperature is a share of what a typical unit covers."""

    # Local search's work, if there is no deadline: the least of these.
    base_work: float = 12 * SECOND  # with the next
    work_per_row: float = 4e5  # a handful of rows get this for each pair of them
    most_work: float = 57 * SECOND
    work_per_unit: float = 0.6 * SECOND
    work_per_site: float = 0.01 * SECOND  # of a complete pool
    assigned_slowness: float = 10  # those two are so much more where each move reassigns rows
    pooled_travel_share: float = 0.6  # since each pass also pairs every row with a new pool
    shortfall_share: float = 0.2  # for the least shortfall, after a whole search for cover
    hopeless_share: float = 0.1  # for travel, when the units cannot take every accident

    # The schedule. Each pass has a share of the work, and its first and last temperature.
    passes: tuple[tuple[float, tuple[float, float]], ...] = (
        (0.3, (0.03, 0.002)),
        (0.25, (0.03, 0.002)),
        (0.15, (0.004, 5e-4)),
        (0.1, (1e-3, 1e-4)),
        (0.1, (3e-4, 1e-5)),
    )
    patience: int = 2  # passes without a gain
    first_search_share: float = 0.05  # of the work, from a new start
    brief_search_share: float = 0.02  # between two bounds, in case that settles it
    bound_time: float = 0.35  # of the time left
    pass_time: float = 0.8  # likewise; the rest is for tidying and the integer program
    least_search_time: float = 0.6  # however long measuring a plan under a capacity takes
    tidying_work: float = 4 * SECOND

    # The first plan places units one by one, up to any of these, and the rest in bulk.
    one_by_one_units: int = 1500
    one_by_one_work: float = 20 * SECOND
    one_by_one_time: float = 0.3

    # The chance of each kind of move.
    relocating: float = 0.6  # for travel: a unit goes to a site that suits its own rows
    relocating_best: float = 0.3  # that it is the best such site, or else the next, and so on
    restaging: float = 0.15  # two units swap their stages
    reopening: float = 0.3  # an existing unit that has left comes back
    dropping_first: tuple[float, float] = 0.6, 0.2  # and not adding first: for cover, for travel
    dropping_more: tuple[float, float] = 0.2, 0.5  # a neighbour too: without backup, with it
    adding_nearby: float = 0.8  # among the rows of the unit that was dropped
    gain_blur: float = 0.03  # noise on gains that are only estimates, as a share of them
    loss_blur: float = 0.3  # and on losses, so that a new unit does not always displace the same
    envelope_share: float = 0.3  # of the way to the concave envelope, so half a backup counts
    unserved_lean: float = 0.2  # where sites are full all rows gain alike, so favour the unserved

    # The size of a move.
    drawn_rows: int = 4000  # from which one is drawn, to open a site that reaches it
    weighed_pairs: int = 400_000  # to choose that site
    reassigned_pairs: int = 60_000  # of the sites whose rows are shared out afresh
    reassigned_sites: int = 7  # but at least so many

    # Constraint weighting, for groups that want a share of their weight.
    shortfall_weight: float = 3  # cover that a group still lacks counts so many times extra
    weight_changes: tuple[float, float] = 1.003, 0.999  # after a vain move: if short, if not
    weight_range: tuple[float, float] = 0.5, 1000
    least_rate: float = 0.1  # of the mean, for a group whose dual is 0

    # The pool.
    pool_pairs: int = 12_000_000  # of sites and rows, in one model
    merged_pairs: int = 120_000_000  # of candidates and points, to find those that count as one
    places_per_row: int = 150  # for sites anywhere; those near the plan refine it
    travel_pool: int = 800  # places
    least_listed: int = 8  # for travel, of the nearest sites, that a row pairs with
    nearby_places: int = 600  # at least, around all the sites of a plan
    nearby_places_each: tuple[int, int] = 6, 80
    spreads: tuple[float, ...] = 0.4, 1, 2.5  # of those, in the pool's spacing; halved each pass

    # Subgradient rounds: the steps, and the first and last size, as a share of each dual.
    subgradient_rounds: tuple[tuple[int, tuple[float, float]], ...] = (
        (60, (0.2, 0.03)),
        (300, (0.06, 0.005)),
        (600, (0.01, 0.0005)),
    )
    subgradient_work: float = 3 * SECOND  # for a round; a large model gets fewer steps
    fewest_steps: int = 60

    # Column generation, for sites anywhere.
    first_pricing_round: tuple[int, tuple[float, float]] = 200, (0.15, 0.03)
    pricing_rounds: int = 9
    pricing_steps: int = 150  # of the subgradient, in each
    pricing_step_sizes: tuple[float, float] = 0.1, 0.004  # in the first round and the last
    pricing_pairs: int = 20_000_000  # summed over the rounds' models
    kept_share: float = 0.7  # of a model's pairs, in the next round's
    favoured_pairs: int = 500_000  # of the best places, which join local search's pool
    square_pairs: int = 6_000_000  # in one level of the quadtree
    finest_square: float = 1 / 200  # its half side, in radii

    # The same by maximal cover's PDHG, for many rows.
    pdhg_rounds: int = 13
    restarts: int = 10  # between two pricings
    first_marginal: float = 0.3  # a guess at what the last unit adds, as a share of the mean
    rate_step: float = 0.5  # a group's weight grows as this power of its relative shortfall
    core_per_unit: int = 100  # places, of least reduced cost, among which units then shift

    # Cells, for many rows and sites anywhere.
    few_rows: int = 10_000  # are not worth aggregating
    cell_side: float = 1 / 7  # in radii
    early_squares: float = 0.08  # of the quadtree's pairs, in rounds that only look for places
    cell_passes: tuple[tuple[float, tuple[float, float]], ...] = (  # in place of all but the last
        (0.2, (0.012, 0.001)),
        (0.14, (0.004, 5e-4)),
        (0.08, (1e-3, 1e-4)),
    )

    # Shifts. A pass has a share of a cooling, a closeness (0 for the whole pool) and temperatures.
    shifting_share: float = 0.35  # of local search's work
    cooling_work_per_unit: float = 0.15 * SECOND  # past that, another cooling is worth more
    shift_passes: tuple[tuple[float, float, tuple[float, float]], ...] = (
        (0.6, 0, (0.05, 0.004)),
        (0.2, 1.5, (0.006, 0.001)),
        (0.12, 5, (0.0015, 3e-4)),
        (0.08, 16, (4e-4, 1e-4)),
    )
    shifted_places: int = 36  # around each unit
    shift_weight_changes: tuple[float, float] = 1.08, 0.985  # at each temperature: if short, if not

    # Swaps, in their place for large groups. A pass has a closeness, temperatures and their number.
    units_per_group: float = 8  # on average; with fewer, shifts do as well
    swap_passes: tuple[tuple[float, tuple[float, float], int], ...] = (
        (0, (0.04, 0.008), 32),
        (0.5, (0.02, 0.003), 32),
        (1.5, (0.008, 0.001), 16),
        (5, (0.003, 3e-4), 8),
    )
    sweeps: float = 10  # swaps for each unit, at each temperature
    swap_step: float = (
        0.015  # by which an average group's weight then grows, if it lacks a whole unit
    )

    # The integer program. HiGHS's work is counted in its checks.
    few_pairs: int = 5000  # it settles these sooner than local search
    settled_pairs: int = 120_000  # and these, without assignments, once the duals are good
    checks: tuple[int, int] = 20, 5000  # the fewest that are of use, and the most
    counted_program_work: float = 3e10  # checks times pairs times rows
    assigned_program_work: float = 2e5  # checks times pairs
    assigned_program_pairs: tuple[int, int] = 8000, 25_000  # for cover, whose pairs tie; for travel

    # Ejection chains, for travel. A pass has a share of the work, a closeness and temperatures.
    few_per_unit: int = 60  # accidents; with more, split loads judge plans well
    chained_one_by_one: int = 16  # units of the first plan
    chained_program_rows: int = 250  # with more, the program takes far longer than the search
    chain_work_per_row: float = 3e7
    chain_factor: float = 4  # but at most so many times local search's work
    chain_passes: tuple[tuple[float, float, tuple[float, float]], ...] = (
        *[(0.17, 1.0, (0.25, 0.004))] * 5,
        (0.1, 4, (0.03, 0.001)),
        (0.05, 16, (0.004, 2e-4)),
    )

    # Unequal loads, which local search splits.
    indivisible_rows: int = 2500  # more are too many for the integer program anyway
    runners_up: tuple[int, int] = 2, 200  # plans that are measured with whole loads
    remeasured_accidents: int = 20_000  # over all of those
    spare_loads: tuple[float, ...] = 0.1, 0.3, 1, 2  # room to leave, in largest loads

    def brief(self, work: float) -> "ConstrainedTuning":
        """For a plan that is only a start: this much local search, and next to none on a bound."""
        one_step = 1, self.first_pricing_round[1]
        return replace(
            self, most_work=work, tidying_work=work / 10, subgradient_rounds=(one_step,),
            first_pricing_round=one_step, pricing_rounds=0, pdhg_rounds=0,
            counted_program_work=work / 10,
        )  # fmt: skip

    def work(self, rows: int) -> float:
        usual = min(self.base_work + self.work_per_row * rows, self.most_work)
        return min(usual, self.work_per_row * (rows + 9) ** 2)

    def in_cells(self) -> "ConstrainedTuning":
        """A site has about a tenth of the pairs there, and smooth duals settle in fewer rounds."""
        return replace(
            self, pricing_rounds=min(self.pricing_rounds, 3), square_pairs=2 * self.square_pairs,
            subgradient_work=self.subgradient_work * 0.7,
            weighed_pairs=self.weighed_pairs // 16, reassigned_pairs=self.reassigned_pairs // 16,
        )  # fmt: skip


@dataclass(frozen=True)
class CalibratedTuning:
    """For sites anywhere under a calibration."""

    most_points: int = 16_384  # more are aggregated for the search, but never for the bound
    search_steps: int = 40  # for choosing in a pool, in passes over its pairs
    pools: int = 2  # each has the places that pricing the last one found
    ascents: int = 4  # rounds of steps, for a pool's multipliers
    pool_pricing_pairs: float = 1e6  # of a tile and a point, to find places for the next pool
    bound_pricing_pairs: float = 1e7  # and for the bound: about a second
    neighbours: int = 8  # places offered around each site, in a round of the pattern search
    quick_moves: int = 4  # such rounds, for a plan of a sweep
    moves: int = 8  # and after each pool
    step_decay: float = 0.6  # from one round to the next; the first step is the usual trip


@dataclass(frozen=True)
class FleetTuning:
    """For placing vehicles on the approximate hypercube."""

    points: int = 30_000  # that cover is measured on; with fewer, sites are fitted to the sample
    work: float = 1.3e10
    busier_starts: tuple[float, ...] = 0.05, 0.25, 0.45  # MEXCLP's busy share: from the mean to 1
    rough_work: float = 5e8  # for the plan at each of those
    start_work: float = 3e9  # and again at the one that suits
    bound_work: float = 1.5e9  # for the plan that is never busy
    few_places: int = 300  # up to here, every place is ranked for every vehicle
    few_vehicles: int = 30  # up to here, more moves are judged, and close layouts are simulated
    neighbours: int = 10  # otherwise, the places tried around a post
    spreads: tuple[float, ...] = 0.4, 0.2, 0.1  # of those, in reaches, pass by pass
    probes: int = 100  # places beside missed weight, ranked once a pass
    shortlist: int = 6  # the best of them, which any vehicle may move to
    hopeful: float = 0.95  # of its own post's gain, for a vehicle's move to be judged
    most_judged: int = 16  # posts for one vehicle
    least_pass_gain: float = 1e-4  # of the weight
    # Past a local optimum, shakes and more posts gain hundredths of a point, so they get only this.
    spare_work: float = 2e9
    spare_work_per_point: float = 1e6  # few calls cannot tell such small gains from chance
    idle_shakes: int = 4
    swamped: float = 0.8  # a busy share past which cover says little about where to add
    finalists: int = 12  # layouts that are simulated
    trial_calls: int = 600_000  # for each
    posts_kept: int = 2000  # with their travel to every point
    curve_points: int = 3000  # for the curve of given sites


@dataclass(frozen=True)
class Tuning:
    set_system: SetSystemTuning = SetSystemTuning()
    max_cover: MaxCoverTuning = MaxCoverTuning()
    calibrated: CalibratedTuning = CalibratedTuning()
    median: MedianTuning = MedianTuning()
    fleet: FleetTuning = FleetTuning()
    constrained: ConstrainedTuning = ConstrainedTuning()


DEFAULT_TUNING = Tuning()
