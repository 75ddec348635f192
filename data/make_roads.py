"""Make the synthetic example's roads.osm.pbf, to match the towns and roads of make_accidents.py.

Run `python data/make_roads.py`.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import osmium
from make_accidents import ROADS, TOWNS, Town, lonlat, road_km

SEED = 1
BLOCK_KM = 0.35
SHARE_OF_GAPS, SHARE_ONE_WAY = 0.08, 0.1
STEPS_PER_ROAD = 100
GENERATOR = "siting example: synthetic roads, not OpenStreetMap data"


class Network:
    def __init__(self) -> None:
        self.km: list[np.ndarray] = []
        self.ways: list[tuple[list[int], dict[str, str]]] = []

    def add_node(self, km: np.ndarray) -> int:
        self.km.append(km)
        return len(self.km) - 1

    def add_town(self, town: Town, random: np.random.Generator) -> None:
        """A rough grid of streets, of which every fourth is a through road."""
        reach = round(3.5 * town.spread_km / BLOCK_KM)
        steps = range(-reach, reach + 1)
        nodes = {
            (x, y): self.add_node(town[:2] + random.normal((x, y), 0.1) * BLOCK_KM)
            for x in steps
            for y in steps
            if np.hypot(x, y) <= reach + 0.5
        }
        for (x, y), node in nodes.items():
            for onward, line in ((x + 1, y), y), ((x, y + 1), x):
                luck = random.random()
                if onward not in nodes or (line % 4 and luck < SHARE_OF_GAPS):
                    continue
                tags = {"highway": "residential" if line % 4 else "tertiary"}
                if line % 4 and luck > 1 - SHARE_ONE_WAY:
                    tags["oneway"] = "yes" if line % 2 else "-1"
                self.ways.append(([node, nodes[onward]], tags))

    def add_roads(self) -> None:
        """The roads between towns, which meet the streets that they pass and slow down there."""
        streets = np.array(self.km)
        for road in ROADS:
            nodes = []
            for km in road_km(road, np.linspace(0, 1, STEPS_PER_ROAD + 1)):
                gaps_km = np.linalg.norm(streets - km, axis=1)
                in_town = gaps_km.min() < 0.7 * BLOCK_KM
                nodes.append(int(gaps_km.argmin()) if in_town else self.add_node(km))
            kind = "primary" if road.speed_kmh >= 80 else "secondary"
            for pair in pairwise(dict.fromkeys(nodes)):
                kmh = 50 if max(pair) < len(streets) else road.speed_kmh
                self.ways.append((list(pair), {"highway": kind, "maxspeed": str(kmh)}))

    def write(self, path: Path) -> None:
        header = osmium.io.Header()
        header.set("generator", GENERATOR)
        file = osmium.io.File(path, "pbf,add_metadata=false")
        with osmium.SimpleWriter(file, header=header, overwrite=True) as writer:
            for number, position in enumerate(lonlat(self.km).round(5).tolist(), 1):
                writer.add_node(osmium.osm.mutable.Node(id=number, location=tuple(position)))
            for number, (nodes, tags) in enumerate(self.ways, 1):
                ids = [node + 1 for node in nodes]
                writer.add_way(osmium.osm.mutable.Way(id=number, nodes=ids, tags=tags))


def main(folder: Path = Path(__file__).parent) -> None:
    network, random = Network(), np.random.default_rng(SEED)
    for town in TOWNS.values():
        network.add_town(town, random)
    network.add_roads()
    network.write(folder / "roads.osm.pbf")


if __name__ == "__main__":
    main()
