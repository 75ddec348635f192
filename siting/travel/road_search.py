"""Dijkstra's search on whole numbers.

A cost and the junction or spot that it belongs to are packed in one number, `cost << BITS | who`,
so that ordering the numbers orders by cost and breaks ties by `who`. Junction j's arcs are
`arcs[first[j]:first[j + 1]]`, each packed from its cost and the junction it leads to.

A spot is a row of `ports`: see the columns below. Each port, 2 * spot + end, is in a list at its
junction, which starts at `head[junction] - 1` and goes on through `after[port] - 1`. Work arrays
start as zeros, so that memory is touched only where a search goes.
"""

import numpy as np

from siting.compiled import kernel
from siting.model.arrays import Ints

BITS = 28
WHO = (1 << BITS) - 1
NEVER = 1 << 34  # the cost of a closed road; no route may cost this much
WORK = 4_000_000  # junctions settled before a kernel returns to Python

# Columns of `ports`. Those in pairs are for the first and the last end of the spot's edge.
EDGE = 0  # -1 off the network
JUNCTION = 1
LEG = 3  # the cost between the spot and that junction, the way that the search runs
MARK = 5  # rises, along the edge and against it, by the cost of driving there; -1 if closed
PLACE = 7  # orders spots along the edge
OFF_ROAD = 8
COLUMNS = 9


@kernel
def link_arcs(ends: Ints, cost: Ints, first: Ints, arcs: Ints) -> None:
    """Fill `arcs`, and `first`, which holds zeros, from each edge's cost in each direction."""
    for edge in range(len(ends)):
        for end in range(2):
            first[ends[edge, end]] += cost[edge, end] < NEVER
    for junction in range(1, len(first)):
        first[junction] += first[junction - 1]
    for edge in range(len(ends)):
        for end in range(2):
            if cost[edge, end] < NEVER:
                first[ends[edge, end]] -= 1
                arcs[first[ends[edge, end]]] = cost[edge, end] << BITS | ends[edge, 1 - end]


@kernel
def list_ports(ports: Ints, part: Ints, head: Ints, after: Ints, wanted: Ints) -> None:
    """List the ports at their junctions, and count those junctions in each part."""
    for port in range(2 * len(ports)):
        if ports[port >> 1, EDGE] >= 0:
            junction = ports[port >> 1, JUNCTION + (port & 1)]
            wanted[part[junction]] += head[junction] == 0
            after[port], head[junction] = head[junction], port + 1


@kernel
def _push(heap: Ints, size: int, key: int) -> int:
    at = size
    while at and heap[(at - 1) >> 2] > key:
        heap[at] = heap[(at - 1) >> 2]
        at = (at - 1) >> 2
    heap[at] = key
    return size + 1


@kernel
def _drop_least(heap: Ints, size: int) -> int:
    """The heap is four-way. `key` also fills the gap at its end, so children need no counting."""
    size -= 1
    key, at = heap[size], 0
    heap[size + 1] = heap[size + 2] = key
    while 4 * at + 1 < size:
        child = 4 * at + 1
        left = child + (heap[child + 1] < heap[child])
        right = child + 2 + (heap[child + 3] < heap[child + 2])
        child = left + (right - left) * (heap[right] < heap[left])
        if heap[child] >= key:
            break
        heap[at], at = heap[child], child
    heap[at] = key
    return size


@kernel
def _along_edge(sources: Ints, source: int, targets: Ints, target: int) -> int:
    """The cost between two spots that stays on one edge."""
    ahead = targets[target, PLACE] - sources[source, PLACE]
    mark = MARK + (ahead < 0)
    if sources[source, EDGE] != targets[target, EDGE] or (ahead and sources[source, mark] < 0):
        return NEVER
    off_road = sources[source, OFF_ROAD] + targets[target, OFF_ROAD]
    return targets[target, mark] - sources[source, mark] + off_road


@kernel
def search_each(
    first: Ints, arcs: Ints, part: Ints, sources: Ints, targets: Ints, head: Ints, after: Ints,
    wanted: Ints, limit: int, most: int, spare: Ints, seen: Ints, heap: Ints, counts: Ints,
    found: Ints,
) -> int:  # fmt: skip
    """Search from one source after another, and return how many were done.

    The targets within `limit` of each go to `found`, packed, and their number to `counts`. If
    `most` is not 0, only that many are found, nearest first. Junctions and then targets have a
    place in `spare`, which holds by how much the best route so far beats `limit + 1`.
    """
    junctions, stored, work = len(part), 0, 0
    for source in range(len(sources)):
        if work > WORK or stored + len(targets) > len(found):
            return source
        counts[source] = size = touched = np.int64(0)
        if sources[source, EDGE] < 0:
            continue
        for end in range(2):
            junction, cost = sources[source, JUNCTION + end], sources[source, LEG + end]
            if limit + 1 - cost > spare[junction]:
                seen[touched] = junction
                touched += spare[junction] == 0
                spare[junction] = limit + 1 - cost
                size = _push(heap, size, cost << BITS | junction)
        port = head[sources[source, JUNCTION]] - 1
        while port >= 0:
            who, cost = junctions + (port >> 1), _along_edge(sources, source, targets, port >> 1)
            if limit + 1 - cost > spare[who]:
                seen[touched] = who
                touched += spare[who] == 0
                spare[who] = limit + 1 - cost
                size = _push(heap, size, cost << BITS | who) if most else size
            port = after[port] - 1

        waiting, begun = wanted[part[sources[source, JUNCTION]]], stored
        while size and (stored - begun < most if most else waiting > 0):
            so_far, junction = heap[0] >> BITS, heap[0] & WHO
            size = _drop_least(heap, size)
            if limit + 1 - so_far < spare[junction]:
                continue
            if junction >= junctions:
                found[stored] = so_far << BITS | junction - junctions
                stored += 1
                continue
            port = head[junction] - 1
            for arc in range(first[junction], first[junction + 1] if waiting else 0):
                who, cost = arcs[arc] & WHO, so_far + (arcs[arc] >> BITS)
                if limit + 1 - cost > spare[who]:
                    seen[touched] = who
                    touched += spare[who] == 0
                    spare[who] = limit + 1 - cost
                    size = _push(heap, size, cost << BITS | who)
            waiting -= port >= 0
            while port >= 0:
                who, cost = junctions + (port >> 1), so_far + targets[port >> 1, LEG + (port & 1)]
                if limit + 1 - cost > spare[who]:
                    seen[touched] = who
                    touched += spare[who] == 0
                    spare[who] = limit + 1 - cost
                    size = _push(heap, size, cost << BITS | who) if most else size
                port = after[port] - 1

        for at in range(touched):
            who = seen[at]
            if who >= junctions and not most:
                found[stored] = (limit + 1 - spare[who]) << BITS | who - junctions
                stored += 1
            spare[who] = 0
        counts[source] = stored - begun
        work += touched
    return len(sources)


@kernel
def _offer(labels: Ints, held: Ints, row: int, label: int) -> bool:
    """Keep `label` if it is among the row's least, each from a different source."""
    at, room = held[row], labels.shape[1]
    if label >> BITS >= NEVER or (at == room and label >= labels[row, at - 1]):
        return False
    for rank in range(held[row]):
        if (labels[row, rank] ^ label) & WHO == 0:
            if labels[row, rank] <= label:
                return False
            at = rank
            break
    if at == room:
        at -= 1
    elif at == held[row]:
        held[row] += 1
    while at and labels[row, at - 1] > label:
        labels[row, at] = labels[row, at - 1]
        at -= 1
    labels[row, at] = label
    return True


@kernel
def start_all(sources: Ints, labels: Ints, held: Ints, heap: Ints) -> int:
    """Label the junctions at the sources' ports, and return the size of the heap."""
    size = np.int64(0)
    for source in range(len(sources)):
        for end in range(2 if sources[source, EDGE] >= 0 else 0):
            junction, cost = sources[source, JUNCTION + end], sources[source, LEG + end]
            if _offer(labels, held, junction, cost << BITS | source):
                size = _push(heap, size, cost << BITS | junction)
    return size


@kernel
def spread_all(
    first: Ints, arcs: Ints, head: Ints, labels: Ints, held: Ints, heap: Ints, size: int,
    waiting: int, limit: int,
) -> tuple[int, int]:  # fmt: skip
    """Spread each junction's nearest sources, until `waiting` labels have settled at targets.

    Returns `size` and `waiting`, to go on with. No arc costs 0, so a junction holds all its labels
    of one cost before that cost comes up.
    """
    for _ in range(WORK // (4 + labels.shape[1])):
        if not size or not waiting or heap[0] >> BITS > limit:
            return 0, 0
        key, junction = heap[0], heap[0] & WHO
        if size + (first[junction + 1] - first[junction]) * labels.shape[1] + 4 > len(heap):
            break
        while size and heap[0] == key:
            size = _drop_least(heap, size)
        for rank in range(held[junction]):
            label = labels[junction, rank]
            if label >> BITS == key >> BITS:
                waiting -= head[junction] > 0
                for arc in range(first[junction], first[junction + 1]):
                    who = arcs[arc] & WHO
                    if _offer(labels, held, who, label + arcs[arc] - who):
                        size = _push(heap, size, key - junction + arcs[arc])
    return size, waiting


@kernel
def collect_all(
    sources: Ints, head: Ints, after: Ints, labels: Ints, held: Ints, targets: Ints, best: Ints,
    counts: Ints,
) -> None:  # fmt: skip
    """Each target's nearest sources, through either end of its edge or along it."""
    for target in range(len(targets)):
        if targets[target, EDGE] < 0:
            continue
        for end in range(2):
            junction, cost = targets[target, JUNCTION + end], targets[target, LEG + end]
            for rank in range(held[junction] if cost < NEVER else 0):
                _offer(best, counts, target, labels[junction, rank] + (cost << BITS))
        port = head[targets[target, JUNCTION]] - 1
        while port >= 0:
            cost = _along_edge(sources, port >> 1, targets, target)
            _offer(best, counts, target, cost << BITS | port >> 1)
            port = after[port] - 1
