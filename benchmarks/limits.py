"""Real-life limits: `python -m benchmarks.limits [CASE ...]`.

Times are for whole processes. Loads, cover and totals are worked out again from the files written.
"""

import json
import sys

import numpy as np
import pandas as pd

from benchmarks import published
from benchmarks.harness import DATA, SCRATCH, SITING, header, row, run

OUT = SCRATCH / "plans" / "limits"
STATIONS = DATA / "crashes" / "manchester" / "fire-stations.geojson"
SPOPT_RATIO = 10
CPMP = {  # Lorena and Senne's instances: the SJC values are optimal, the others the best known
    "SJC1": 17_288.99, "SJC2": 33_270.94, "SJC3a": 45_335.16, "SJC3b": 40_635.90,
    "SJC4a": 61_925.51, "SJC4b": 52_458.02,
    "p3038_600": 122_710.58, "p3038_800": 100_060.05, "p3038_1000": 85_854.05,
}  # fmt: skip


def plan(*arguments):
    ran = run([*SITING, "plan", *arguments, "--quiet", "--out", OUT], limit_s=400)
    if ran.code:
        raise RuntimeError(f"{arguments} exited with {ran.code}:\n{ran.err}{ran.out}")
    return ran, json.loads((OUT / "plan.json").read_text("utf-8"))


def saved(name, **columns):
    path = SCRATCH / "limits" / f"{name}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def check(record, options):
    """Capacity and cover, from the written sites and assignments alone."""
    given = dict(zip(options[::2], options[1::2], strict=False))
    radius_m = 1000 * float(given.get("--radius", "inf").removesuffix("km"))
    sites = published.written_sites(OUT).set_index("id")
    rows = pd.read_csv(OUT / "assignments.csv", dtype={"site": str})
    blocks = np.array_split(rows[["lon", "lat"]].to_numpy(), len(rows) // 10_000 + 1)
    near = np.concatenate([published.haversine(b, sites.to_numpy()) <= radius_m for b in blocks])
    cover = near.sum(axis=1) >= int(given.get("--backup", 1))
    if "--busy" in given:
        cover = 1 - (float(given["--busy"].rstrip("%")) / 100) ** near.sum(axis=1)
    if "--capacity" in given:
        assert rows["site"].value_counts().max() <= int(given["--capacity"])
        cover = near[range(len(rows)), sites.index.get_indexer(rows["site"])] & rows["site"].notna()
    if "--radius" in given:
        assert np.isclose(cover.mean(), record["metrics"]["covered"])


def each_option(title, accidents, questions):
    header(title, "Objective", "Value", "Bound", "Gap", "Seconds", "GB")
    for question in questions:
        options = [part if isinstance(part, str) else str(part) for part in question]
        ran, record = plan(accidents, *options)
        check(record, options)
        objective, value, bound, proven = (
            record["optimality"][key] for key in ("objective", "value", "bound", "proven")
        )
        shown = "{:.2%}" if "cover" in objective else "{:,.0f}"
        gap = (
            "proven" if proven else "no bound" if bound is None else f"{abs(bound / value - 1):.2%}"
        )
        typed = " ".join(getattr(part, "name", part) for part in question)
        row(
            f"`{typed}`",
            objective,
            shown.format(value),
            "" if bound is None else shown.format(bound),
            gap,
            f"{ran.seconds:.0f}",
            f"{ran.peak_gb:.1f}",
        )


def priced(name, points):
    price = np.random.default_rng(0).integers(50, 150, len(points))
    return saved(name, lon=points[:, 0], lat=points[:, 1], price=price)


def manchester():
    case = published.manchester()
    sites = priced("305-candidates", case.candidates[["lon", "lat"]].to_numpy())
    each_option(
        "Manchester",
        case.arguments[0],
        [
            ["--radius", "8km", "--capacity", "300"],
            ["--radius", "5km", "--capacity", "250", "--units", "10"],
            ["--units", "12", "--capacity", "300", "--candidates", sites],
            ["--radius", "8km", "--backup", "2"],
            ["--radius", "5km", "--busy", "30%", "--units", "10"],
            ["--radius", "3km", "--existing", STATIONS, "--move", "3"],
            ["--radius", "3km", "--existing", STATIONS, "--close", "5"],
            ["--radius", "5km", "--candidates", sites, "--site-cost", "price", "--budget", "700"],
            ["--radius", "8km", "--candidates", sites, "--site-cost", "price"],
            ["--radius", "5km", "--cover", "90%", "--by", "district", "--each"],
        ],
    )


def britain():
    lonlat = pd.read_csv(DATA / "crashes" / "great-britain.csv").dropna().to_numpy()
    crashes = saved("britain", lon=lonlat[:, 0], lat=lonlat[:, 1], band=lonlat[:, 1] // 1.5)
    sites, today = priced("2001-candidates", lonlat[::70]), priced("101-units", lonlat[::1400])
    each_option(
        "Great Britain",
        crashes,
        [
            ["--radius", "25km", "--capacity", "1500", "--units", "100"],
            ["--radius", "25km", "--backup", "2", "--cover", "90%"],
            ["--radius", "15km", "--busy", "30%", "--units", "100"],
            ["--radius", "15km", "--existing", today, "--move", "10"],
            ["--radius", "15km", "--existing", today, "--close", "10"],
            ["--radius", "15km", "--candidates", sites, "--site-cost", "price", "--budget", "7000"],
            ["--radius", "15km", "--cover", "90%", "--by", "band", "--each"],
        ],
    )


def pmedcap():
    header("pmedcap1", "Ours", "Published", "Own bound", "Seconds")
    for record in published.records("capmedian"):
        numbers = np.array((published.PUBLISHED / record.file).read_text("ascii").split(), float)
        capacity, (ids, x, y, demand) = numbers[4], numbers[5:].reshape(-1, 4).T
        table, ids = np.hypot(x - x[:, None], y - y[:, None]).astype(int), ids.astype(int)
        points = saved("points", id=ids, lon=32 + x / 1000, lat=10 + y / 1000, demand=demand)
        matrix = saved(
            "matrix",
            site=np.tile(ids, len(ids)),
            accident=ids.repeat(len(ids)),
            metres=table.ravel(),
        )
        ran, written = plan(
            *(points, "--candidates", points, "--matrix", matrix, "--units", record.units),
            *("--capacity", int(capacity), "--load", "demand"),
        )
        site = pd.read_csv(OUT / "assignments.csv")["site"].to_numpy(int) - 1
        assert np.bincount(site, demand).max() <= capacity and len(set(site)) <= record.units
        total, bound = table[range(len(ids)), site].sum(), written["optimality"]["bound"]
        row(record.name, total, f"{record.value:.0f}", f"{bound:.0f}", f"{ran.seconds:.0f}")


def cpmp():
    """Every point is a candidate. Totals are in the files' own distance, a tenth of the metres."""
    header("Capacitated median", "Ours", "Over the published", "Gap to bound", "Seconds", "GB")
    for name, best in CPMP.items():
        path = published.PUBLISHED / "cpmp" / f"{name}.dat"
        x, y, capacity, demand = np.loadtxt(path, skiprows=1).T
        units, degrees = (
            int(path.read_text("ascii").split()[1]),
            np.degrees(10 / published.OUR_EARTH_M),
        )
        lon, lat = 32 + (x - x.mean()) * degrees, (y - y.mean()) * degrees
        points = saved("points", id=range(len(x)), lon=lon, lat=lat, demand=demand)
        ran, written = plan(
            *(points, "--method", "median", "--candidates", points, "--units", units),
            *("--capacity", int(capacity[0]), "--load", "demand"),
        )
        site = pd.read_csv(OUT / "assignments.csv")["site"].to_numpy(int)
        assert np.bincount(site, demand).max() <= capacity[0] and len(set(site)) <= units
        total, bound = np.hypot(x - x[site], y - y[site]).sum(), written["optimality"]["bound"] / 10
        shares = f"{total / best - 1:.2%}", f"{1 - bound / total:.2%}"
        row(name, f"{total:,.2f}", *shares, f"{ran.seconds:.0f}", f"{ran.peak_gb:.1f}")


def solve_with_spopt(limit):
    import pulp
    from spopt.locate import LSCP

    table = published.manchester().table()
    accidents, sites = table.shape
    if limit == "capacity":
        amounts = {
            "demand_quantity_arr": np.ones(accidents),
            "facility_capacity_arr": np.full(sites, 300),
        }
        model = LSCP.from_cost_matrix(table, 8000, **amounts)
    else:  # its LSCP-B asks another question, so raise the ordinary model's demand to two
        model = LSCP.from_cost_matrix(table, 8000)
        for constraint in model.problem.constraints.values():
            constraint.changeRHS(2)
    print(round(model.solve(pulp.HiGHS(msg=False), results=False).problem.objective.value()))


def against_spopt():
    header("Manchester, 305 candidates, 8 km", "siting", "Seconds", "spopt", "Seconds", "Ratio")
    for limit, amount in ("capacity", "300"), ("backup", "2"):
        options = ["--radius", "8km", f"--{limit}", amount]
        runs = [plan(*published.manchester().arguments, *options) for _ in range(2)]
        ours, record = min(runs, key=lambda done: done[0].seconds)
        check(record, options)
        limit_s = round(1.5 * SPOPT_RATIO * ours.seconds)
        peer = run([sys.executable, "-m", "benchmarks.limits", "--spopt", limit], limit_s)
        if peer.code not in (0, 124):
            raise RuntimeError(f"spopt exited with {peer.code}:\n{peer.err}")
        row(
            f"`--{limit} {amount}`",
            f"{len(record['sites'])} units{', proven' * record['optimality']['proven']}",
            f"{ours.seconds:.1f}",
            "stopped with no answer" if peer.code else f"{peer.out.strip()} units",
            f"{peer.seconds:.0f}",
            f"{'over ' if peer.code else ''}{peer.seconds / ours.seconds:.1f}x",
        )


CASES = {
    "spopt": against_spopt,
    "manchester": manchester,
    "pmedcap": pmedcap,
    "cpmp": cpmp,
    "britain": britain,
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--spopt"]:
        solve_with_spopt(sys.argv[2])
    else:
        for name in sys.argv[1:] or CASES:
            CASES[name]()
