"""The peer of `siting calibrate` on London: scikit-learn's boosted trees, one for each quantile."""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.neighbors import BallTree

SHARES = 0.1, 0.5, 0.9


def pinball(recorded, predicted, share):
    error = recorded - predicted
    return np.maximum(share * error, (share - 1) * error).mean()


def boosted(features, seconds, share):
    trees = HistGradientBoostingRegressor(loss="quantile", quantile=share, random_state=0)
    return trees.fit(features, seconds)


def losses(calls, stations):
    """On 2012, when fitted on the years before with the distance, the hour and the position."""
    places = [np.radians(table[["latitude", "longitude"]]) for table in (stations, calls)]
    distance = BallTree(places[0], metric="haversine").query(places[1])[0]
    features = np.column_stack([distance, calls.time, places[1]])
    later, seconds = (calls.date >= "2012").to_numpy(), calls.firstPumpTime.to_numpy()
    found = []
    for share in SHARES:
        trees = boosted(features[~later], seconds[~later], share)
        found.append(pinball(seconds[later], trees.predict(features[later]), share))
    return found


if __name__ == "__main__":
    print(losses(*map(pd.read_csv, sys.argv[1:])))
