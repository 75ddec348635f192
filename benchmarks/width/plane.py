"""The peers' map: the plane that touches the globe amid the accidents, quicker than pyproj."""

import numpy as np

EARTH_RADIUS_M = 6_371_008.8


def _unit_vectors(lonlat):
    lon, lat = np.radians(lonlat).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


class Plane:
    def __init__(self, lonlat):
        up = _unit_vectors(lonlat[:1000]).mean(axis=0)
        east = np.cross([0, 0, 1], up)
        axes = np.array([east, np.cross(up, east), up])
        self.axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)

    def metres(self, lonlat):
        return _unit_vectors(lonlat) @ self.axes[:2].T * EARTH_RADIUS_M

    def lonlat(self, metres):
        flat = metres / EARTH_RADIUS_M
        x, y, z = (np.column_stack([flat, np.sqrt(1 - (flat**2).sum(axis=1))]) @ self.axes).T
        return np.degrees(np.column_stack([np.arctan2(y, x), np.arcsin(z)]))
