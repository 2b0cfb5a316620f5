"""nuScenes' map expansion: the vector map of one location, in its version 1.3."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.datasets.formats.nuscenes.arcs import arcs_along
from awsim_py.datasets.formats.nuscenes.streets import DrivenLane, Streets, between, united
from awsim_py.datasets.formats.nuscenes.tables import Row, token
from awsim_py.maps.network import SignalHead

_LAYERS = (
    *("polygon", "line", "node", "drivable_area", "road_segment", "road_block", "lane"),
    *("ped_crossing", "walkway", "stop_line", "carpark_area", "road_divider", "lane_divider"),
    *("traffic_light", "lane_connector"),
)
_STOP_LINE_M = 0.5
"""How wide one is, as nuScenes draws it as a polygon."""
_ARROWS = {"": "CIRCLE", "left": "LEFT", "right": "RIGHT", "up": "UP"}


class Expansion:
    def __init__(self, location: str) -> None:
        self._location, self._origin = location, np.zeros(2)
        self._layers: dict[str, list[Row]] = {name: [] for name in _LAYERS}
        self._nodes: dict[tuple[float, float], str] = {}
        self._paths: dict[str, list[Row]] = {}
        self._links: dict[str, dict[str, list[str]]] = {}
        self._segments: list[tuple[shapely.Polygon, str]] = []

    def add(self, streets: Streets, origin: Floats) -> None:
        """`origin` is (2,): where the location's own is, in these streets' map."""
        self._origin, self._segments = origin, []
        areas = list(map(self._polygon, united([*streets.roadway, *streets.car_parks])))
        drivable = self._record("drivable_area", polygon_tokens=areas)
        for is_junction in (True, False):
            for shape in united(
                lane.outline
                for index, lane in streets.lanes.items()
                if (index in streets.in_junctions) == is_junction
            ):
                fields = {"is_intersection": is_junction, "drivable_area_token": drivable}
                self._segments.append((shape, self._area("road_segment", shape, **fields)))
        self._add_lanes(streets)
        self._add_stop_lines(streets, self._add_blocks(streets))
        for shape in streets.crosswalks:
            self._area("ped_crossing", shape, road_segment_token=self._segment_at(shape))
        for shape in streets.walkways:
            self._area("walkway", shape)
        for shape in streets.car_parks:
            self._area("carpark_area", shape, orientation=0.0, road_block_token="")

    def save(self, path: Path, size_m: Sequence[int]) -> None:
        whole = {"version": "1.3", "canvas_edge": list(map(float, size_m)), **self._layers}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            json.dumps(whole | {"arcline_path_3": self._paths, "connectivity": self._links})
        )

    def _add_lanes(self, streets: Streets) -> None:
        tokens = {}
        for index, lane in streets.lanes.items():
            if index in streets.in_junctions:
                own = self._area("lane_connector", lane.outline)
            else:
                own = self._area(
                    "lane",
                    lane.outline,
                    lane_type="CAR",
                    left_lane_divider_segments=[],
                    right_lane_divider_segments=[],
                    **self._edges(lane.left, lane.right),
                )
            tokens[index], self._links[own] = own, {"incoming": [], "outgoing": []}
            self._paths[own] = list(arcs_along(lane.centre[:, :2] - self._origin))
        for index, lane in streets.lanes.items():
            for successor in filter(None, map(tokens.get, lane.successors)):
                self._links[tokens[index]]["outgoing"].append(successor)
                self._links[successor]["incoming"].append(tokens[index])

    def _add_blocks(self, streets: Streets) -> dict[int, str]:
        """Rows of lanes, and the lines between lanes. It returns each lane's block."""
        lanes = {
            index: lane
            for index, lane in streets.lanes.items()
            if index not in streets.in_junctions
        }
        blocks, outer_bounds = dict[int, str](), set()
        for row in _side_by_side(lanes):
            left, right = lanes[row[0]].left, lanes[row[-1]].right
            shape = between(left, right)
            segment = {"road_segment_token": self._segment_at(shape)}
            block = self._area("road_block", shape, **self._edges(left, right), **segment)
            blocks |= dict.fromkeys(row, block)
            for index in row[1:]:
                line = self._line(lanes[index].left)
                self._record("lane_divider", line_token=line, lane_divider_segments=[])
            for side, bound in enumerate((left, right)):
                # Oncoming traffic has the same line on the same side, the other way round.
                if (side, _ends(bound[::-1])) in outer_bounds:
                    self._record("road_divider", line_token=self._line(bound), **segment)
                outer_bounds.add((side, _ends(bound)))
        return blocks

    def _add_stop_lines(self, streets: Streets, blocks: dict[int, str]) -> None:
        network, kinds, lights = streets.network, dict[int, str](), dict[int, list[str]]()
        for sign in network.stop_signs:
            kinds |= {sign.stop_line.id: "STOP_SIGN"} if sign.stop_line else {}
        for light in (light for light in network.traffic_lights if light.lanes):
            block = blocks.get(light.lanes[0], "")
            heads = [self._light(head, block) for head in light.heads if streets.has(head.base)]
            if light.stop_line:
                kinds[light.stop_line.id] = "TRAFFIC_LIGHT"
                lights.setdefault(light.stop_line.id, []).extend(heads)
        for line in filter(streets.has, network.stop_lines):
            self._area(
                "stop_line",
                shapely.LineString(line.points).buffer(_STOP_LINE_M / 2, cap_style="square"),
                stop_line_type=kinds.get(line.id, "YIELD"),
                traffic_light_tokens=lights.get(line.id, []),
                ped_crossing_tokens=[],
                road_block_token="",
            )

    def _light(self, head: SignalHead, block: str) -> str:
        """Its line points the way that it shines."""
        first, last = head.base.points[[0, -1]]
        middle, facing = (first + last) / 2, math.atan2(first[0] - last[0], last[1] - first[1])
        line = middle + np.outer((0, 1), (math.cos(facing), math.sin(facing), 0))
        items = [
            {
                "color": bulb.colour.upper(),
                "shape": _ARROWS.get(bulb.arrow, bulb.arrow.upper()),
                "rel_pos": dict(zip(("tx", "ty", "tz"), bulb.position - middle, strict=True)),
                "to_road_block_tokens": [],
            }
            for bulb in head.bulbs
        ]
        x, y = middle[:2] - self._origin
        return self._record(
            "traffic_light",
            line_token=self._line(line),
            traffic_light_type="VERTICAL" if head.height > math.dist(first, last) else "HORIZONTAL",
            from_road_block_token=block,
            items=items,
            pose={"tx": x, "ty": y, "tz": middle[2], "rx": 0.0, "ry": 0.0, "rz": facing},
        )

    def _segment_at(self, shape: shapely.Polygon) -> str:
        inside = shape.representative_point()
        return next((own for segment, own in self._segments if segment.intersects(inside)), "")

    def _edges(self, left: Floats, right: Floats) -> Row:
        return {
            f"{name}_edge_line_token": self._line(np.array([left[end], right[end]]))
            for name, end in (("from", 0), ("to", -1))
        }

    def _area(self, layer: str, shape: shapely.Polygon, **fields: object) -> str:
        return self._record(layer, polygon_token=self._polygon(shape), **fields)

    def _polygon(self, shape: shapely.Polygon) -> str:
        outer, *holes = (
            self._node_tokens(shapely.get_coordinates(ring)[:-1])
            for ring in (shape.exterior, *shape.interiors)
        )
        holes_rows = [{"node_tokens": hole} for hole in holes]
        return self._record("polygon", exterior_node_tokens=outer, holes=holes_rows)

    def _line(self, points: Floats) -> str:
        return self._record("line", node_tokens=self._node_tokens(points))

    def _node_tokens(self, points: Floats) -> list[str]:
        """Shapes that meet share their nodes. They are not rounded, which could fold a polygon."""
        places = [(x, y) for x, y in (points[:, :2] - self._origin).tolist()]
        for x, y in places:
            if (x, y) not in self._nodes:
                self._nodes[x, y] = self._record("node", x=x, y=y)
        return [self._nodes[place] for place in places]

    def _record(self, layer: str, **fields: object) -> str:
        own = token(self._location, layer, len(self._layers[layer]))
        self._layers[layer].append({"token": own, **fields})
        return own


def _ends(bound: Floats) -> tuple[float, ...]:
    return tuple(bound[[0, -1]].round(1).ravel().tolist())


def _side_by_side(lanes: dict[int, DrivenLane]) -> Iterator[list[int]]:
    """Each row of lanes that run the same way and share their bounds, from left to right."""
    by_left = {_ends(lane.left): index for index, lane in lanes.items()}
    rights, left_over = {_ends(lane.right) for lane in lanes.values()}, dict(lanes)
    leftmost = (index for index, lane in lanes.items() if _ends(lane.left) not in rights)
    for first in itertools.chain(leftmost, lanes):
        row, index = [], first
        while index in left_over:
            row.append(index)
            index = by_left.get(_ends(left_over.pop(index).right), -1)
        yield from [row] if row else []
