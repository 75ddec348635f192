"""The fleet simulation against theory, records and peers; and the placing of vehicles.

uv run --group bench python -m benchmarks.fleet [theory] [engines] [hypercube] [small] [plans]
    [peers] [london]
"""

import sys
import time
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

import siting
from benchmarks.harness import DATA, SCRATCH, SITING, header, row, run
from siting.inputs.study import read_study
from siting.model.scenario import Scenario
from siting.planning.fleet.measure import simulator_for
from siting.planning.travel_models import travel_for
from siting.response.hypercube import Hypercube
from siting.response.simulation.dispatch import dispatch
from siting.response.simulation.outcome import Outcome, simulate
from tests.builders import haversine_m
from tests.fleet import twins
from tests.fleet.builders import fleet_of, simulator_of

LONDON, CITY = DATA / "responses" / "london", DATA / "responses" / "san-francisco"
MANCHESTER = DATA / "crashes" / "manchester"
CRASHES, HOSPITALS = MANCHESTER / "accidents.geojson", MANCHESTER / "hospitals.geojson"
FIRE_STATIONS = MANCHESTER / "fire-stations.geojson"
FIRES, STATIONS = LONDON / "incidents.csv.bz2", LONDON / "stations.csv"
DRIVE = {"speed": "30km/h", "delay": "90s"}


def theory(seeds=200):
    """How often the 95% intervals hold the exact value, with runs of a twentieth the usual size."""
    header("Model", "Figures", "Seeds", "Intervals that hold the truth")
    for vehicles, load in (1, 0.5), (5, 3.5):
        waits, drain = twins.erlang_c(load, vehicles), (vehicles - load) / 40
        truth = {"waited": waits, "mean": waits / drain, "p90": np.log(waits / 0.1) / drain}
        truth |= {"covered": 1 - waits * np.exp(-drain * 10), "busy": load / vehicles}
        base = simulator_of([[0]], 40, load * 36, radius=10, calls=20_000)
        held = [
            low <= truth[name] <= high
            for seed in range(seeds)
            for name, (low, high) in Outcome(
                replace(base, seed=seed), fleet_of([vehicles])
            ).overall.intervals.items()
            if name in truth
        ]
        row(
            f"Erlang C, {vehicles} at {load / vehicles:.0%} busy",
            ", ".join(truth),
            seeds,
            f"{np.mean(held):.1%}",
        )
    for vehicles, busy in (3, 0.3), (8, 0.6):
        travel = np.random.default_rng(0).random((20, vehicles)) * 1e-4
        each_busy, answers = twins.hypercube(travel, vehicles * busy)
        covered, held = (answers * (travel <= 5e-5)).sum() / len(travel), []
        base = simulator_of(travel, 60, vehicles * busy * 24, radius=5e-5, calls=20_000)
        for seed in range(seeds // 2):
            found = simulate(replace(base, seed=seed), fleet_of([1] * vehicles))
            low, high = np.vstack([found.busy_intervals, found.overall.intervals["covered"]]).T
            held += list((low <= [*each_busy, covered]) & (high >= [*each_busy, covered]))
        row(
            f"Exact hypercube, {vehicles} at {busy:.0%} busy",
            "covered, each one's busy",
            seeds // 2,
            f"{np.mean(held):.1%}",
        )


def engines():
    """Calibrated on the first week, and replayed on the second, against what each engine did."""
    log = pd.read_csv(CITY / "calls.csv.bz2").dropna(subset="Station").astype({"Station": int})
    stations = pd.read_csv(CITY / "stations.csv").query("station != 49")
    log = log[log["Station"].isin(stations["station"])]
    sent, came, free = (
        pd.to_datetime(log[f"{name} DtTm"], format="%m/%d/%Y %I:%M:%S %p")
        for name in ("Dispatch", "On Scene", "Available")
    )
    log = log.assign(
        response=(came - sent).dt.total_seconds() / 60, out=(free - sent).dt.total_seconds() / 60
    )
    # An engine that is called off has no job on the scene, but is out until it is called off.
    log["job"] = (log["out"] - log["response"].fillna(log["response"].median())).clip(lower=0)
    reading = {
        "id": "none",
        "date": "Dispatch DtTm",
        "roads": CITY / "streets.zip",
        "radius": "4min",
    }
    first, later = log[sent < "2020-04-14"], log[sent >= "2020-04-14"]
    fit = siting.calibrate(first, stations, response="response:min", responder="Station", **reading)
    plan = siting.evaluate(later, stations, calibration=fit, job="job:min", **reading)
    recorded = later.groupby("Station")["out"].sum().reindex(stations["station"], fill_value=0) / (
        7 * 1440
    )
    error = 100 * np.abs(plan.sites["busy"].to_numpy() - recorded.to_numpy())
    arrived = later["response"].notna()
    in_time = (
        (plan.assignments["minutes"][arrived] <= 4).mean(),
        (later["response"][arrived] <= 4).mean(),
    )
    header("San Francisco's engines, second week", "Simulated", "Recorded")
    row("Busy share, mean", f"{plan.sites['busy'].mean():.1%}", f"{recorded.mean():.1%}")
    row(
        "Each engine's busy share is off by",
        f"{error.mean():.2f} points on average, at most {error.max():.1f}",
        "",
    )
    row("Within 4 min of dispatch", *(f"{share:.1%}" for share in in_time))
    nearest = (
        siting.evaluate(later, stations, calibration="none", **reading)
        .assignments["site"]
        .astype(int)
    )
    lead = ~later.sort_values("response").duplicated("Call Number").reindex(later.index) & arrived
    alone = ~later.duplicated("Call Number", keep=False) & arrived
    for name, rows in {
        "every engine sent": later.index,
        "calls with one engine": later.index[alone],
    }.items():
        shares = (
            (of[rows] == nearest[rows]).mean()
            for of in (plan.assignments["site"].astype(int), later["Station"])
        )
        row(f"From the nearest station, {name}", *(f"{share:.1%}" for share in shares))
    calls = siting.evaluate(later[lead], stations, calibration=fit, job="job:min", **reading)
    row(
        "The same, first engine to each call",
        f"{calls.result.simulation.overall.nearest:.1%}",
        f"{(later['Station'] == nearest)[lead].mean():.1%}",
    )
    start, end = (moments[later.index].to_numpy() for moments in (sent, free))
    station, own = later["Station"].to_numpy(), nearest.to_numpy()
    other = np.flatnonzero(lead & (station != own))
    was_out = [
        ((station == own[at]) & (start < start[at]) & (end > start[at])).any() for at in other
    ]
    row("When another came first, the nearest was out on a call", "100%", f"{np.mean(was_out):.1%}")


def hypercube():
    """Its error in points, on cities other than those that set its one constant, and on those."""
    cases = {
        "Manchester, 42 fire stations": (CRASHES, FIRE_STATIONS, "8min", 1, {}),
        "Manchester, 36 hospitals, 2 each": (CRASHES, HOSPITALS, "12min", 2, {}),
        "London, 112 stations, 2 each": (FIRES, STATIONS, "6min", 2, {"since": "2012-07-01"}),
        "San Francisco, 45 stations": (
            CITY / "calls.csv.bz2",
            CITY / "stations.csv",
            "3min",
            1,
            {"date": "Dispatch DtTm"},
        ),
    }
    shares = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7
    header("Fleet", "Calls", *(f"{share:.0%} busy" for share in shares))
    for name, (accidents, sites, radius, vehicles, more) in cases.items():
        options = {
            "sites": sites,
            "radius": radius,
            "vehicles": vehicles,
            "job": "45min",
            "speed": "30km/h",
        }
        scenario = Scenario.of(accidents, options | more)
        study = read_study(scenario)
        travel, sites = travel_for(scenario, study), study.sites
        for pattern, moments in {"steady": None, "weekly": study.accidents.moments}.items():
            timed = replace(study.accidents, moments=moments)
            base = simulator_for(
                replace(scenario, calls_per_day=1.0), travel, timed, travel.locate_accidents(timed)
            )
            errors = []
            for share in shares:
                simulator, found = _at_busy_share(base, sites, share)
                cube = Hypercube(simulator, 30_000)
                guess = cube.fleet(cube.steps(sites), np.ones(len(sites)), sites.fleet).covered
                errors.append(
                    f"{100 * (guess - found.metrics.covered):+.1f}{'*' * (found.waited > 0.05)}"
                )
            row(name, pattern, *errors)
    print("\n* More than 5% of calls find the whole fleet out.")


def _at_busy_share(base, sites, share):
    """The workload that makes the fleet this busy, by bisection on short runs."""
    routes, low, high = base.routes(sites), 0, share * sites.fleet.sum() * 1440 / 45
    for _ in range(7):
        simulator = replace(base, calls_per_day=(low + high) / 2)
        (run_,) = simulator.random_runs(60_000, runs=1)
        travel_min = dispatch(run_.calls, routes, sites.fleet, simulator.timing).travel_min.mean()
        busy = simulator.calls_per_day * (45 + travel_min) / 1440 / sites.fleet.sum()
        low, high = (
            (simulator.calls_per_day, high) if busy < share else (low, simulator.calls_per_day)
        )
    return simulator, Outcome(simulator, sites).overall


def small(cases=10):
    """Against every fleet, each simulated on the same 100,000 calls that the plan never saw."""
    header("Vehicles", "Sites", "Busy", "Fleets", "Points short of the best")
    for seed in range(cases):
        random, vehicles, count = np.random.default_rng(seed), 2 + seed % 3, 5 + seed % 2
        accidents, sites = (
            pd.DataFrame(random.normal((10, 50), 0.03, (n, 2)).round(5), columns=["lon", "lat"])
            for n in (300, count)
        )
        per_day = vehicles * 1440 / 50 * random.uniform(0.1, 0.65)
        options = {"job": "40min", "speed": "30km/h", "radius": "6min", "calls_per_day": per_day}
        plan = siting.plan(
            accidents, candidates=sites.assign(id=range(count)), units=vehicles, **options
        )
        minutes = haversine_m(sites.to_numpy(), accidents.to_numpy()) / 500
        simulator = simulator_of(minutes, 40, per_day, radius=6, seed=99, calls=100_000)
        fleets = [
            tuple(np.bincount(of, minlength=count))
            for of in combinations_with_replacement(range(count), vehicles)
        ]
        covered = {
            fleet: Outcome(simulator, fleet_of(fleet)).overall.metrics.covered for fleet in fleets
        }
        own = tuple(np.bincount(plan.sites["id"].astype(int), plan.sites["vehicles"], count))
        busy = plan.result.simulation.overall.busy
        row(
            vehicles,
            count,
            f"{busy:.0%}",
            len(fleets),
            f"{100 * (max(covered.values()) - covered[own]):.2f}",
        )


_THIRTY, _LARGE = {"units": 30, "radius": "10min"}, {"units": 150, "radius": "6min"}
PLANS = {
    "Manchester, 30 anywhere": (CRASHES, 250, _THIRTY),
    "Manchester, 30 at the fire stations": (CRASHES, 250, _THIRTY | {"candidates": FIRE_STATIONS}),
    "London, 150 at the stations": (FIRES, 1800, _LARGE | {"candidates": STATIONS}),
    "London, 150 anywhere": (FIRES, 1800, _LARGE),
}


def plans(names=PLANS, settings=(20, 35, 50, 65)):
    """Every plan is judged by one simulation, with a seed that no plan was made with."""
    header(
        "Case",
        "--job",
        "Seconds",
        *(f"--busy {share}%" for share in settings),
        "--job less the best, 95%",
    )
    for name in names:
        accidents, per_day, question = PLANS[name]
        calls = {"job": "45min", "calls_per_day": per_day}
        started = time.perf_counter()
        made = [siting.plan(accidents, **question, **DRIVE, **calls)]
        seconds = time.perf_counter() - started
        made += [
            siting.plan(accidents, **question, **DRIVE, busy=f"{share}%") for share in settings
        ]
        standings = siting.compare(made, seed=7, **calls).result.standings
        covered = [standing.planning.metrics.covered for standing in standings]
        gain = standings[0].planning.against[1 + int(np.argmax(covered[1:]))].covered
        spread = f"{100 * gain.value:+.2f} ({100 * gain.low:+.2f} to {100 * gain.high:+.2f})"
        row(
            name,
            f"{covered[0]:.2%}",
            f"{seconds:.0f}",
            *(f"{share:.2%}" for share in covered[1:]),
            spread,
        )


def peers():
    """One thread each. The time includes drawing the calls, and not the table of travel."""
    header("Model", "Simulator", "Calls a second", "Share in time", "siting is faster by")
    random = np.random.default_rng(0)
    places = [random.random((count, 2)) * 60 for count in (2000, 100)]
    models = {
        "100 sites, 45% busy": (np.linalg.norm(places[0][:, None] - places[1], axis=2), 1, 0.87),
        "One site with 10 vehicles, 70% busy": (np.zeros((1, 1)), 10, 7 / 45),
    }
    for name, (minutes, each, per_min) in models.items():
        speeds = {}
        for peer, calls in (_siting, 4_000_000), (_simpy, 100_000), (_ciw, 10_000):
            peer(minutes, each, per_min, 200)  # imports and compiles
            seconds, responses = peer(minutes, each, per_min, calls)
            speeds[peer] = len(responses) / seconds
            in_time = np.mean(np.asarray(responses)[len(responses) // 20 :] <= 6)
            row(
                name,
                peer.__doc__,
                f"{speeds[peer]:,.0f}",
                f"{in_time:.1%}",
                f"{speeds[_siting] / speeds[peer]:,.0f}x",
            )


def _siting(minutes, each, per_min, calls):
    """siting"""
    simulator, sites = (
        simulator_of(minutes, 45, per_min * 1440),
        fleet_of([each] * minutes.shape[1]),
    )
    routes, arrivals, random = simulator.routes(sites), simulator.arrivals, np.random.default_rng(0)
    started, responses = time.perf_counter(), []
    for _ in range(calls // 20_000 + 1):
        answers = dispatch(
            arrivals.draw(20_000, random).calls, routes, sites.fleet, simulator.timing
        )
        responses.append(answers.wait_min + answers.travel_min)
    return time.perf_counter() - started, np.concatenate(responses)


def _simpy(minutes, each, per_min, calls):
    """SimPy"""
    import random

    from benchmarks.simpy_fleet import responses

    draw, started = random.Random(0), time.perf_counter()
    drawn = (
        (draw.expovariate(per_min), draw.randrange(len(minutes)), draw.expovariate(1 / 45))
        for _ in range(calls)
    )
    found = responses(minutes, each, drawn)
    return time.perf_counter() - started, found


def _ciw(minutes, each, per_min, calls):
    """Ciw"""
    import random

    import ciw

    travel, draw, responses = minutes.tolist(), random.Random(0), []

    def place(call):
        if not hasattr(call, "travel"):
            call.travel = travel[draw.randrange(len(travel))]
        return call.travel

    def nearest_first(server, call):
        return place(call)[(server.id_number - 1) // each]

    class TravelAndJob(ciw.dists.Distribution):
        def sample(self, t=None, ind=None):
            way = nearest_first(ind.server, ind)
            responses.append(t - ind.arrival_date + way)
            return way + draw.expovariate(1 / 45)

    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(per_min)],
        service_distributions=[TravelAndJob()],
        number_of_servers=[each * minutes.shape[1]],
        server_priority_functions=[nearest_first],
    )
    ciw.seed(0)
    simulation, started = ciw.Simulation(network), time.perf_counter()
    simulation.simulate_until_max_customers(calls)
    return time.perf_counter() - started, responses


def london():
    """Whole commands, from the file to the report."""
    header("London, 315,592 calls", "Seconds", "Peak GB")
    shared = [
        FIRES,
        "--speed",
        "30km/h",
        "--delay",
        "90s",
        "--radius",
        "6min",
    ]
    shared += ["--job", "45min", "--out", SCRATCH / "fleet"]
    for name, words, repeats in (
        ("Replay at 112 stations", ["evaluate", *shared, "--sites", STATIONS], 3),
        (
            "Place 150 vehicles anywhere",
            ["plan", *shared, "--units", 150, "--calls-per-day", 1800],
            1,
        ),
    ):
        done = min(
            (run([*SITING, *words], limit_s=900) for _ in range(repeats)),
            key=lambda each: each.seconds,
        )
        assert done.code == 0, done.err
        row(name, f"{done.seconds:.1f}", f"{done.peak_gb:.2f}")


if __name__ == "__main__":
    PARTS = theory, engines, hypercube, small, plans, peers, london
    for part in PARTS:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
