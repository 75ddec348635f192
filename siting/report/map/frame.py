"""What a map takes in at first, and the coasts and borders around it."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate

from siting.model.arrays import Bools, Floats
from siting.report.map.dots import Dots, unwrap
from siting.report.map.shapes import pack_shapes

LAND_FILE = "land.npz"  # written by data/make_land.py
LAND_STEP_DEG = 0.01
NATIONAL_DEG = 2  # a smaller map would show how rough the coasts are
LINK_DEG = 3  # places in touching cells of this size belong together
MAINLAND_SHARE = 0.9  # of the accidents
MAINLAND_SHRINKS = 0.7  # to this share of the width or height, or it is not worth the loss
DETAIL = 2_500  # the finest bend of a coast is the map's width over this


def frame_data(dots: Dots, middle: int) -> dict[str, Any]:
    """The box around the dots; and the mainland's, where a few lie far from the rest."""
    if not len(dots):
        return {}
    lonlat = np.column_stack([unwrap(dots.lonlat[:, 0], middle), dots.lonlat[:, 1]])
    box, count = _box(lonlat), dots.total()
    if (box[2:] - box[:2]).max() <= LINK_DEG:
        return {"box": box.tolist()}
    near = _largest_cluster(lonlat, count)
    inner = _box(lonlat[near])
    shrinks = inner[2:] - inner[:2] < MAINLAND_SHRINKS * (box[2:] - box[:2])
    if count[near].sum() < MAINLAND_SHARE * count.sum() or not shrinks.any():
        return {"box": box.tolist()}
    mainland = {"box": inner.tolist(), "outside": int(count[~near].sum())}
    return {"box": box.tolist(), "mainland": mainland}


def land_data(box: list[float]) -> dict[str, Any] | None:
    """The countries' outlines in and around a national map's box."""
    span = max(box[2] - box[0], box[3] - box[1])
    if span < NATIONAL_DEG:
        return None
    west, south, east, north = np.add(box, np.array([-2, -1, 2, 1]) * span).round(2).tolist()
    south, north = max(south, -85), min(north, 85)
    if south >= north:
        return None
    parts = []
    for turn in -360, 0, 360:
        cut = shapely.clip_by_rect(_land(), west - turn, south, east - turn, north)
        shapes = shapely.simplify(cut, span / DETAIL, preserve_topology=False)
        parts += [translate(shape, turn) for shape in shapes[~shapely.is_empty(shapes)]]
    return (
        {"box": [west, south, east, north], "shapes": pack_shapes(parts, decimals=2)}
        if parts
        else None
    )


def _box(lonlat: Floats) -> Floats:
    return np.concatenate([lonlat.min(axis=0), lonlat.max(axis=0)])


def _largest_cluster(lonlat: Floats, count: Floats) -> Bools:
    """Grown from the fullest cell, through the cells that touch."""
    cell = (lonlat // LINK_DEG) @ [1, 1j]
    cells, of_dot = np.unique(cell, return_inverse=True)
    around = np.add.outer([-1, 0, 1], [-1j, 0, 1j]).ravel()
    joined = grown = np.arange(len(cells)) == np.bincount(of_dot, count).argmax()
    while grown.any():
        grown = np.isin(cells, np.add.outer(cells[grown], around)) & ~joined
        joined = joined | grown
    return joined[of_dot]


@cache
def _land() -> Any:
    with files("siting.report.map").joinpath(LAND_FILE).open("rb") as file, np.load(file) as stored:
        corners = stored["steps"].cumsum(axis=1).T * LAND_STEP_DEG
        ring = np.repeat(np.arange(len(stored["sizes"])), stored["sizes"])
    return shapely.polygons(shapely.linearrings(corners, indices=ring))
