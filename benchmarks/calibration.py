"""Do calibrated times come true, and how long do they take? `python -m benchmarks.calibration`

Name any of `london`, `san-francisco`, `generated`, `speed` and `plan-speed` to run only those.
"""

import itertools
import sys
import time

import numpy as np
import pandas as pd
from scipy.stats import norm

import siting
from benchmarks import quantile_boosting
from benchmarks.harness import DATA, SCRATCH, SITING, fastest, header, row
from tests.builders import haversine_m
from tests.calibration import generated

LONDON, SAN_FRANCISCO = (DATA / "responses" / city for city in ("london", "san-francisco"))
INCIDENTS, STATIONS = LONDON / "incidents.csv.bz2", LONDON / "stations.csv"
RECORDS = {"response": "firstPumpTime:s", "responder": "firstPumpStation"}
SPLITS = 6  # drawn at random


def london():
    calls = pd.read_csv(INCIDENTS)
    year = calls.date.str[:4].astype(int)
    splits = {
        "2010-11 to 2012": (year < 2012, year == 2012),
        "2010 to 2011": (year == 2010, year == 2011),
        "2011 to 2012": (year == 2011, year == 2012),
    }
    boroughs = np.unique(calls.borough)
    halves = {"Every other borough": boroughs[::2]}
    for seed in range(SPLITS):
        halves[f"Random half {seed + 1}"] = np.random.default_rng(seed).permutation(boroughs)[::2]
    for name, half in halves.items():
        splits[f"{name} to the rest"] = calls.borough.isin(half), ~calls.borough.isin(half)

    header("London", "Recorded in 6 min", "Predicted", "Off", "90th percentile off", "Boroughs off")
    for name, (fitted, tried) in splits.items():
        fit, later = siting.calibrate(calls[fitted], STATIONS, **RECORDS), calls[tried]
        unknown = later.drop(columns=["firstPumpTime", "firstPumpStation"])
        plan = siting.evaluate(unknown, STATIONS, calibration=fit, radius="6min")
        later = later.loc[plan.assignments.index]
        in_time, predicted = later.firstPumpTime <= 360, plan.metrics.covered
        by_borough = (plan.assignments.chance - in_time).groupby(later.borough).mean()
        row(
            name, f"{in_time.mean():.1%}", f"{predicted:.1%}", points(predicted - in_time.mean()),
            f"{plan.metrics.p90 * 60 - later.firstPumpTime.quantile(0.9):+.0f} s",
            f"{by_borough.abs().mean() * 100:.1f} points",
        )  # fmt: skip


def san_francisco():
    rows = pd.read_csv(SAN_FRANCISCO / "calls.csv.bz2")
    rows = rows[(rows["Unit Type"] == "ENGINE") & (rows["Final Priority"] == 3)]
    moments = rows.filter(like="DtTm").apply(pd.to_datetime, format="%m/%d/%Y %I:%M:%S %p")
    moments = moments.dropna(subset="On Scene DtTm").sort_values("On Scene DtTm")
    moments = moments[~rows.loc[moments.index, "Call Number"].duplicated()]
    first, minute = rows.loc[moments.index], pd.Timedelta("1min")
    took = (moments["On Scene DtTm"] - moments["Dispatch DtTm"]) / minute
    drive = (moments["On Scene DtTm"] - moments["Response DtTm"]) / minute
    by_road = {"sites": SAN_FRANCISCO / "stations.csv", "roads": SAN_FRANCISCO / "streets.zip"}

    early = moments["Received DtTm"] < "2020-04-14"
    splits = {"First week to second": early, "Second week to first": ~early}
    for seed in range(SPLITS):
        half = np.random.default_rng(seed).random(len(first)) < 0.5
        splits[f"Random half {seed + 1} to the rest"] = half
    header("San Francisco's engines", "Recorded in 4 min", "Predicted", "Off")
    for name, fitted in splits.items():
        fit = siting.calibrate(first[fitted], response="Dispatch DtTm,On Scene DtTm", **by_road)
        plan = siting.evaluate(first[~fitted], calibration=fit, radius="4min", **by_road)
        recorded, predicted = (took[~fitted] <= 4).mean(), plan.metrics.covered
        row(name, f"{recorded:.1%}", f"{predicted:.1%}", points(predicted - recorded))

    header("Median drive", "Recorded", "Predicted", "Off")
    for name, calibration in ("Default", None), ("Free flow", "none"):
        median = siting.evaluate(first, calibration=calibration, **by_road).metrics.median
        off = median / drive.median() - 1
        row(name, f"{drive.median():.2f} min", f"{median:.2f} min", f"{off:+.1%}")


def generated_calls():
    header("Calls", "Median off, at most", "Spread off, at most", "True cover", "Brute force")
    metres, new_calls = np.linspace(500, 5000, 10), generated.calls(2000, seed=99)
    for seed, count in enumerate((500, 5000, 50_000)):
        calls = generated.calls(count, seed)
        fit = siting.calibrate(calls, generated.STATIONS, response="took:min")
        low, median, high = (fit.calibration.nearest.quantile(metres, q) for q in (0.1, 0.5, 0.9))
        spread = np.log(high / low) / (2 * norm.ppf(0.9))

        candidates = np.random.default_rng(seed).uniform(*generated.BOX, (16, 2)).round(5)
        away = haversine_m(candidates, new_calls[["lon", "lat"]].to_numpy())
        chance = norm.cdf(np.log(7 / generated.median_min(away)) / generated.spread(away))
        sets = itertools.combinations(range(len(candidates)), 3)
        best = max(chance[:, sites].max(axis=1).mean() for sites in sets)
        listed = pd.DataFrame(candidates, columns=["lon", "lat"])
        plan = siting.plan(new_calls, candidates=listed, calibration=fit, radius="7min", units=3)
        chosen = haversine_m(candidates, plan.sites.get_coordinates().to_numpy()).argmin(axis=1)
        row(
            f"{count:,}", f"{abs(median / generated.median_min(metres) - 1).max():.1%}",
            f"{abs(spread / generated.spread(metres) - 1).max():.1%}",
            f"{chance[:, chosen].max(axis=1).mean():.3%}", f"{best:.3%}",
        )  # fmt: skip


def speed():
    def seconds(*arguments, out="out"):
        return fastest([*SITING, *arguments, "--out", SCRATCH / "calibration" / out], 2).seconds

    calibrate = ["calibrate", INCIDENTS, "--sites", STATIONS, "--radius", "6min"]
    calibrate += [word for name, value in RECORDS.items() for word in (f"--{name}", value)]
    header("Job", "siting", "Beside", "Its time", "Ratio")

    def timed(job, ours_s, other, theirs_s):
        row(job, f"{ours_s:.1f} s", other, f"{theirs_s:.1f} s", f"{ours_s / theirs_s:.2f}")

    ours_s = seconds(*calibrate, out="all")
    timed("Calibrate on all", ours_s, "The default plan", seconds("plan", INCIDENTS))
    ours_s = seconds(*calibrate, "--holdout", "2012", out="fit")
    peer = fastest([sys.executable, "-m", "benchmarks.quantile_boosting", INCIDENTS, STATIONS], 1)
    timed("Fit 2010-11, test 2012", ours_s, "Quantile boosting", peer.seconds)

    calls, stations = pd.read_csv(INCIDENTS), pd.read_csv(STATIONS)
    siting.calibrate(calls.head(2000), stations, **RECORDS)  # loads the libraries
    started = time.perf_counter()
    trial = siting.calibrate(calls, stations, holdout=2012, **RECORDS).fitted.trial
    between = time.perf_counter()
    theirs = quantile_boosting.losses(calls, stations)
    timed("The same from Python", between - started, "", time.perf_counter() - between)

    header("Pinball loss on 2012, in seconds", "siting", "Quantile boosting")
    for share, loss in zip(quantile_boosting.SHARES, theirs, strict=True):
        predicted = trial.curve.quantile(trial.calls.travel, share, trial.factor)
        ours = quantile_boosting.pinball(trial.calls.minutes * 60, predicted * 60, share)
        row(f"Quantile {share}", f"{ours:.2f}", f"{loss:.2f}")


def plan_speed():
    fit = siting.calibrate(INCIDENTS, STATIONS, **RECORDS).save(SCRATCH / "calibration" / "all")
    manchester = DATA / "crashes" / "manchester"
    crashes = manchester / "all-crashes.csv"
    today = [crashes, "--existing", manchester / "fire-stations.geojson"]
    header("Plan for 6 min, by London's fit", "Calibrated", "At 30 km/h after 2 min", "Ratio")
    for name, question in {
        "London, add 2": [INCIDENTS, "--existing", STATIONS, "--units", "2"],
        "London, place 30": [INCIDENTS, "--units", "30"],
        "London, close 10": [INCIDENTS, "--existing", STATIONS, "--close", "10"],
        "Manchester, add 2": [*today, "--units", "2"],
        "Manchester, move 2": [*today, "--move", "2"],
        "Manchester, fewest for 70%": [*today, "--cover", "70%"],
        "Manchester, place 10": [crashes, "--units", "10"],
    }.items():
        plan = [*SITING, "plan", *question, "--radius", "6min"]
        plan += ["--out", SCRATCH / "calibration" / "out"]
        calibrated_s, plain_s = (
            fastest([*plan, *travel], 2).seconds
            for travel in (["--calibration", fit], ["--speed", "30km/h", "--delay", "2min"])
        )
        row(name, f"{calibrated_s:.1f} s", f"{plain_s:.1f} s", f"{calibrated_s / plain_s:.2f}")


def points(gap):
    return f"{gap * 100:+.1f} points"


PARTS = {
    "london": london,
    "san-francisco": san_francisco,
    "generated": generated_calls,
    "speed": speed,
    "plan-speed": plan_speed,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
