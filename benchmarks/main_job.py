"""The default job and its k-means: `python -m benchmarks.main_job [CASE ...]`."""

import sys
import time
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy.cluster.vq import vq

from benchmarks.harness import DATA, SCRATCH, SITING, fastest, header, row

MANCHESTER = DATA / "crashes" / "manchester" / "accidents.geojson"
BRITAIN = DATA / "crashes" / "great-britain.csv"
OUT = SCRATCH / "plans" / "main-job"
UNITS = range(1, 21)


def britain(count=None):
    """Great Britain's crashes, or `count` points scattered about them."""
    lonlat = np.column_stack(pyarrow.csv.read_csv(BRITAIN).drop_null().columns)
    if count is None:
        return lonlat
    random = np.random.default_rng(0)
    return (random.choice(lonlat, count) + random.normal(0, 0.01, (count, 2))).round(6)


@cache
def scattered_file(count):
    path = SCRATCH / f"scattered-{count}.csv"
    pyarrow.csv.write_csv(pa.table(list(britain(count).T), names=["lon", "lat"]), path)
    return path


def plan(path, repeats=3):
    return fastest([*SITING, "plan", path, "--quiet", "--out", OUT], repeats)


def report_mb():
    return f"{(OUT / 'report.html').stat().st_size / 1e6:.2f} MB"


def default_job():
    header("Default job", "siting", "Usual script", "Ratio", "Target", "Report")
    for name, path, target in ("Manchester", MANCHESTER, 2), ("Great Britain", BRITAIN, 10):
        ours = plan(path, 5)
        script = [sys.executable, "-m", "benchmarks.usual_script", path, SCRATCH / "usual.html"]
        usual = fastest(script, 3 if path == MANCHESTER else 1)
        ratio = f"{usual.seconds / ours.seconds:.1f}x"
        row(
            name,
            f"{ours.seconds:.2f} s",
            f"{usual.seconds:.2f} s",
            ratio,
            f"{target}x",
            report_mb(),
        )


def fit_all(who, xyz):
    if who == "siting":
        from siting.clustering.kmeans import KMeans
        from siting.compiled import in_threads

        return [run.centres for run in in_threads(KMeans(xyz, np.ones(len(xyz))).fit, UNITS)]
    if who == "faiss":
        import faiss

        points = xyz.astype(np.float32)
        models = [faiss.Kmeans(3, k, nredo=10, seed=0) for k in UNITS]
        for model in models:
            model.train(points)
        return [model.centroids for model in models]
    from sklearn.cluster import KMeans

    return [KMeans(k, n_init=10, random_state=0).fit(xyz).cluster_centers_ for k in UNITS]


def time_sweep(who, count):
    """Print the seconds, imports aside, and each K's WCSS. All get the same points in space."""
    from siting.geometry.surfaces import Sphere

    xyz = Sphere().embed(britain(int(count) or None))
    xyz -= xyz.mean(axis=0)
    fit_all(who, xyz[:1000])
    seconds = []
    for _ in range(1 if who == "scikit-learn" else 3):
        started = time.perf_counter()
        centres = fit_all(who, xyz)
        seconds.append(time.perf_counter() - started)
    print(min(seconds), *((vq(xyz, each.astype(float))[1] ** 2).sum() for each in centres))


def sweep():
    header(
        "K = 1..20 sweep",
        "Who",
        "Seconds",
        "Against siting",
        "WCSS against scikit-learn: mean",
        "Worst K",
    )
    for count in 0, 10**6:
        found = {}
        for who in "siting", "faiss", "scikit-learn":
            command = [sys.executable, "-m", "benchmarks.main_job", "--time", who, count]
            found[who] = np.array(fastest(command, 1, limit_s=600).out.split(), float)
        for who, figures in found.items():
            excess = figures[1:] / found["scikit-learn"][1:] - 1
            ratio = f"{figures[0] / found['siting'][0]:.1f}x"
            points = f"{count or len(britain()):,} points"
            row(
                points,
                who,
                f"{figures[0]:.2f}",
                ratio,
                f"{excess.mean():+.3%}",
                f"{excess.max():+.3%}",
            )


def scale():
    header("Default job", "Seconds", "Peak memory", "Report")
    for count in 10**6, 10**7:
        ours = plan(scattered_file(count), 2)
        row(f"{count:,} rows", f"{ours.seconds:.1f}", f"{ours.peak_gb:.2f} GB", report_mb())


CASES = {"default": default_job, "sweep": sweep, "scale": scale}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        time_sweep(*sys.argv[2:])
    else:
        SCRATCH.mkdir(exist_ok=True)
        for case in sys.argv[1:] or CASES:
            CASES[case]()
