"""Finds the nodes that make up one signalised crossroads.

Divided roads cross at several nodes. netconvert joins only simple such clusters by itself, and
leaves the others with lights in their middle, where nobody can wait.
"""

import itertools
from collections import Counter

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from awsim_py.maps.osm.extract import Extract

_LINK_M, _WIDEST_M = 22.0, 60.0


def signalled_clusters(extract: Extract) -> list[list[int]]:
    points = extract.points
    arms = Counter(
        n for way in extract.roads for pair in itertools.pairwise(way.nodes) for n in pair
    )
    ends = {node for way in extract.roads for node in (way.nodes[0], way.nodes[-1])}
    stops = {node for node, count in arms.items() if count > 2} | ends
    links = []
    for way in extract.roads:
        is_ring = way.tags.get("junction") in ("roundabout", "circular")
        if not is_ring and way.tags["highway"] != "service":
            pairs = itertools.pairwise(node for node in way.nodes if node in stops)
            links += [(abs(points[one] - points[other]), one, other) for one, other in pairs]
    clusters = DisjointSet(sorted(stops))
    for length, one, other in sorted(links):
        places = np.array([points[n] for n in clusters.subset(one) | clusters.subset(other)])
        is_compact = np.abs(places - places[:, None]).max() < _WIDEST_M
        if length < _LINK_M and min(arms[one], arms[other]) > 2 and is_compact:
            clusters.merge(one, other)
    return [
        sorted(nodes)
        for nodes in clusters.subsets()
        if len(nodes) > 1
        and any(extract.tags_of(node).get("highway") == "traffic_signals" for node in nodes)
    ]
