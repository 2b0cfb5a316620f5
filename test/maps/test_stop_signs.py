"""Stop signs, whichever regulatory element refers to them."""

import numpy as np
import pytest
from networks import LOCAL, lanelet, saved
from scenes import Scene

from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.reader import load_map


class Junction:
    """A major road runs east. Minor ones run north along x = 0 and south along x = 4."""

    def __init__(self, **minor_tags):
        self.writer = writer = MapWriter(LOCAL)
        self.major = lanelet(writer, [(-50, 0), (50, 0)])
        self.routes = [
            [lanelet(writer, [(x, way * a), (x, way * b)], **minor_tags) for a, b in pieces]
            for x, way in ((0, 1), (4, -1))
            for pieces in [[(-60, -5), (-5, 5), (5, 50)]]
        ]
        self.north, self.south = (route[0] for route in self.routes)

    def sign(self, code, x, y):
        points = np.array([(x - 0.3, y, 2.0), (x + 0.3, y, 2.0)])
        return "refers", self.writer.way(points, type="traffic_sign", subtype=code)

    def line(self, x, y):
        points = np.array([(x - 1.75, y, 0.0), (x + 1.75, y, 0.0)])
        return "ref_line", self.writer.way(points, type="stop_line")

    def right_of_way(self, *members):
        minor = [self.north, self.south]
        roles = [("right_of_way", self.major), *(("yield", lane) for lane in minor)]
        self.writer.regulation("right_of_way", [*roles, *members], [self.major, *minor])
        return saved(self.writer.to_xml())


def stops(path):
    """The lanelet, whether it is its second direction, and the y of the line, for each stop."""
    network = load_map(path)
    return sorted(
        (network.lanes[i].id, network.lanes[i].reverse, s.stop_line and s.stop_line.points[0, 1])
        for s in network.stop_signs
        for i in s.lanes
    )


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "give_way"), [("stop_sign", "yield_sign"), ("de206", "de205")])
def test_cars_stop_at_a_right_of_ways_stop_sign_but_not_at_its_give_way_sign(stop, give_way):
    at = Junction()
    signs = at.sign(give_way, 7, 9), at.sign(stop, -3, -9)
    path = at.right_of_way(at.line(4, 9), at.line(0, -9), *signs)
    scene = Scene(path, [{"lanelets": route, "interval_s": 99} for route in at.routes], 25)
    stopping, rolling = scene.of(1), scene.of(2)
    standing = stopping[50:][stopping["speed"][50:] < 1e-6]
    assert len(standing) >= 8
    assert standing["position"][:, 1] + 4.5 / 2 == pytest.approx(-9.8, abs=0.7)
    assert stopping["position"][-1, 1] > 10
    assert rolling["speed"][50:].min() > 5


def test_an_arm_without_a_line_does_not_take_that_of_another():
    at = Junction()
    path = at.right_of_way(at.line(4, 6), at.sign("usR1-1", 7, 6), at.sign("usR1-1", -3, -6))
    assert stops(path) == [(at.north, False, None), (at.south, False, 6)]


def test_a_two_way_lanelet_stops_only_on_its_way_to_the_sign():
    at = Junction(one_way="no")
    path = at.right_of_way(at.sign("de206", -3, -8), at.sign("de205", 7, 8))
    assert stops(path) == [(at.north, False, None)]


def test_a_traffic_light_overrules_the_stop_sign_of_a_right_of_way():
    at = Junction()
    head = at.writer.way(np.array([(-1, 7, 5.0), (1, 7, 5.0)]), type="traffic_light")
    at.writer.regulation("traffic_light", [("refers", head), at.line(0, -6)], [at.north])
    path = at.right_of_way(at.sign("de206", -3, -6), at.sign("de206", 7, 6))
    assert stops(path) == [(at.south, False, None)]


def test_a_sign_that_two_elements_refer_to_stops_once():
    at = Junction()
    sign = at.sign("stop_sign", -3, -20)
    at.writer.regulation("traffic_sign", [sign, at.line(0, -20)], [at.north])
    assert stops(at.right_of_way(sign, at.line(0, -6))) == [(at.north, False, -20)]


def test_each_arm_of_one_traffic_sign_element_has_its_own_line():
    at = Junction()
    members = [at.sign("stop_sign", -3, -6), at.line(4, 7), at.line(0, -6)]
    at.writer.regulation("traffic_sign", members, [at.north, at.south])
    assert stops(saved(at.writer.to_xml())) == [(at.north, False, -6), (at.south, False, 7)]


def test_a_stop_sign_that_nothing_refers_to_gets_a_warning():
    at = Junction()
    _, sign = at.sign("stop_sign", -3, -6)
    assert f"stop nobody: {sign}." in " ".join(load_map(saved(at.writer.to_xml())).warnings)
