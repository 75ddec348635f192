"""Peers that place sites anywhere. Each gives their positions on the plane.

One that chooses the number of units does that work, then answers with siting's number, so that
the two figures can be compared.
"""

from itertools import count

import numpy as np

from benchmarks.width.peers.case import number

SWEEP = range(1, 21)


def _faiss(xy, units):
    import faiss

    model = faiss.Kmeans(2, units, nredo=10, min_points_per_centroid=1)
    model.train(xy)
    return model.centroids


def nearest(xy, sites):
    """Each point's site, and the metres to it."""
    from scipy.cluster.vq import vq

    return vq(xy, sites.astype(float), check_finite=False)


def faiss_kmeans(case):
    return _faiss(case.xy, case.units)


def faiss_sweep(case):
    xy = case.xy.astype("float32")
    return {units: _faiss(xy, units) for units in SWEEP}[case.units]


def faiss_until_covered(case):
    for units in count(1):
        sites = _faiss(case.xy, units)
        if np.mean(nearest(case.xy, sites)[1] <= case.radius_m) >= case.share:
            return sites
    return None


def silhouette_sweep(case):
    from sklearn.metrics import silhouette_score

    fits = {units: _faiss(case.xy, units) for units in SWEEP}
    sample = np.random.default_rng(0).permutation(case.xy)[:5000]
    for units in SWEEP[1:]:
        silhouette_score(sample, nearest(sample, fits[units])[0])
    return fits[case.units]


def _mixture(xy, units):
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(units, reg_covar=1, random_state=0).fit(xy)


def gaussian_mixture(case):
    model = _mixture(case.xy, case.units)
    case.likelihood = model.lower_bound_
    return model.means_


def bic_sweep(case):
    for units in SWEEP[: len(case.xy) // 6]:
        _mixture(case.xy, units).bic(case.xy)
    return faiss_kmeans(case)


def _linkage(xy, method):
    import fastcluster

    needs_table = method in ("complete", "average")
    return (fastcluster.linkage if needs_table else fastcluster.linkage_vector)(xy, method)


def fastcluster_cut(case):
    from scipy.cluster.hierarchy import fcluster

    tree = _linkage(case.xy, case.options["method"])
    if "cut" in case.options:
        labels = fcluster(tree, number(case.options["cut"]), "distance") - 1
    else:
        labels = fcluster(tree, case.units, "maxclust") - 1
    sums = np.column_stack([np.bincount(labels, axis) for axis in case.xy.T])
    return sums / np.bincount(labels)[:, None]


def ward_then_faiss(case):
    _linkage(case.xy, "ward")
    return faiss_kmeans(case)


def bisecting_kmeans(case):
    from sklearn.cluster import BisectingKMeans

    return BisectingKMeans(case.units, random_state=0).fit(case.xy).cluster_centers_


def fasterpam(case):
    import kmedoids
    from scipy.spatial.distance import cdist

    return case.xy[kmedoids.fasterpam(cdist(case.xy, case.xy), case.units, random_state=0).medoids]


def given_sites(case):
    return case.place(case.listed)
