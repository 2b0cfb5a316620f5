import math

import numpy as np
import pytest
from autoware_perception_msgs.msg import TrafficLightGroupArray
from builtin_interfaces.msg import Time
from harness import drive, simulate
from judge import EGO_ID
from lxml import etree
from networks import crossroads, network_of, roads, saved
from rclpy.serialization import deserialize_message
from scenes import EAST, NORTH, SOUTH, WEST, Scene, both_sides, way

from awsim_py import InputError
from awsim_py.core.actors import ActorKind
from awsim_py.core.snapshot import Aspect
from awsim_py.ros.messages.ground_truth import SignalGroups

LINE = 20.5
"""How far the stop lines are from the junction's centre."""


def light_from(path, end):
    """The index and id of the vehicle light for those who come from this end."""
    network = network_of(path)
    lights = network.traffic_lights
    index = min(
        (index for index, light in enumerate(lights) if light.lanes),
        key=lambda index: math.dist(network.lanes[lights[index].lanes[0]].strip.centre[0, :2], end),
    )
    return index, lights[index].id


def durations(aspects):
    """Each whole run of one aspect, as (aspect, seconds)."""
    changes = np.flatnonzero(np.diff(aspects)) + 1
    return [
        (Aspect(int(aspects[at])), frames / 10)
        for at, frames in zip(changes, np.diff(changes), strict=False)
    ]


def sequence(light, *steps):
    return {
        "traffic__signals__sequences": [
            [{"duration_s": seconds, "lights": {light: shown}} for shown, seconds in steps]
        ]
    }


@pytest.mark.slow
@both_sides
def test_the_derived_plan_has_awsims_timings_and_never_crosses_greens(keep_left):
    path = crossroads(keep_left, "signals")
    scene = Scene(path, [], 125)
    aspects = np.array(scene.aspects)
    west, east, south = (aspects[:, light_from(path, end)[0]] for end in (WEST, EAST, SOUTH))
    assert set(durations(west)) == {(Aspect.GREEN, 21), (Aspect.AMBER, 5), (Aspect.RED, 32)}
    assert np.array_equal(west, east)
    assert ((west == Aspect.RED) | (south == Aspect.RED)).all()
    network = scene.simulation.world.network
    for index, light in enumerate(network.traffic_lights):
        if light.crosswalks:
            assert set(durations(aspects[:, index])) == {
                (Aspect.GREEN, 15),
                (Aspect.GREEN | Aspect.FLASHING, 5),
                (Aspect.RED, 38),
            }
            x, y, _ = network.crosswalks[light.crosswalks[0]].centre.mean(axis=0)
            crossed = west if abs(x) > abs(y) else south
            assert (crossed[aspects[:, index] != Aspect.RED] == Aspect.RED).all()


@pytest.mark.slow
@both_sides
@pytest.mark.parametrize("without", [None, "light_bulbs", "ref_line"])
def test_cars_and_the_autopilot_wait_at_red_and_go_at_green(keep_left, without):
    root = etree.parse(crossroads(keep_left, "signals")).getroot()
    for member in root.xpath(f"//member[@role='{without}']"):
        member.getparent().remove(member)
    path = saved(etree.tostring(root))
    plan = sequence(light_from(path, WEST)[1], ("red", 40), ("green", 99))
    route = way(path, WEST, EAST)
    for actor, scene, half_length in [
        (1, Scene(path, [route], 55, **plan), 2.25),
        (EGO_ID, Scene(path, [], 55, parked=route["lanelets"][0], autoware=False, **plan), 2.445),
    ]:
        line = -15 if without == "ref_line" else -LINE
        assert line - 2 < scene.of(actor)["position"][395, 0] + half_length < line
        assert 40 < scene.passes(actor) < 52


@pytest.mark.slow
@pytest.mark.parametrize(("distance", "stops"), [(10, False), (40, True)])
def test_at_amber_a_car_stops_only_if_it_can_do_so_gently(distance, stops):
    path = crossroads(True, "signals", arm=200.0)
    light, routes = light_from(path, WEST)[1], [way(path, (-200, 0), (200, 0))]
    free = Scene(path, routes, 30, **sequence(light, ("green", 99))).of(1)
    amber_at = np.argmax(free["position"][:, 0] + 2.25 > -LINE - distance) / 10
    scene = Scene(
        path, routes, 40, **sequence(light, ("green", amber_at), ("amber", 5), ("red", 99))
    )
    assert (scene.slowest(1) < 0.1) == stops


@pytest.mark.slow
@both_sides
def test_an_arrow_lets_only_its_own_turn_go(keep_left):
    path = crossroads(keep_left, "signals")
    forced = {"traffic__signals__forced": {light_from(path, WEST)[1]: "red+right_arrow"}}
    assert Scene(path, [way(path, WEST, SOUTH)], 30, **forced).passes(1) < 25
    assert Scene(path, [way(path, WEST, NORTH)], 30, **forced).of(1)["position"][-1, 0] < -LINE


@pytest.mark.slow
@both_sides
def test_a_head_with_an_arrow_gets_a_protected_turn(keep_left):
    root = etree.parse(crossroads(keep_left, "signals")).getroot()
    for bulbs in root.xpath("way[tag/@v='light_bulbs'][count(nd)=3]"):
        bulb = root.xpath(f"node[@id={bulbs[0].get('ref')}]")[0]
        arrow = etree.fromstring(etree.tostring(bulb))
        arrow.set("id", f"-{bulb.get('id')}")
        etree.SubElement(arrow, "tag", k="arrow", v="right" if keep_left else "left")
        root.append(arrow)
        etree.SubElement(bulbs, "nd", ref=arrow.get("id"))
    path = saved(etree.tostring(root))
    aspects = np.array(Scene(path, [], 180).aspects)
    protected = Aspect.RED | (Aspect.RIGHT_ARROW if keep_left else Aspect.LEFT_ARROW)
    west, east, south = (aspects[:, light_from(path, end)[0]] for end in (WEST, EAST, SOUTH))
    assert (protected, 8) in durations(west)
    assert (south[west == protected] == Aspect.RED).all()
    assert (east[west == protected] == protected).all()


@pytest.mark.slow
@pytest.mark.parametrize(("shown", "stops"), [("amber+flashing", False), ("red+flashing", True)])
def test_flashing_amber_means_go_and_flashing_red_means_stop_first(shown, stops):
    path = crossroads(True, "signals")
    scene = Scene(
        path,
        [way(path, WEST, EAST)],
        35,
        traffic__signals__forced={light_from(path, WEST)[1]: shown},
    )
    assert (scene.slowest(1) < 0.1) == stops
    assert scene.passes(1) < 32


def test_forcing_an_unknown_light_is_refused():
    with pytest.raises(InputError, match=r"traffic.signals.forced.*no traffic light 1\b"):
        simulate(crossroads(True, "signals"), traffic__signals__forced={1: "red"})


@pytest.mark.parametrize(("count", "message"), [(0, "names no light"), (2, "same junction")])
def test_sequences_that_would_be_ignored_are_refused(count, message):
    path = crossroads(True, "signals")
    lights = [{light_from(path, end)[1]: "green"} for end in (WEST, SOUTH)[:count]] or [{}]
    with pytest.raises(InputError, match=message):
        simulate(
            path,
            traffic__signals__sequences=[[{"duration_s": 5, "lights": shown}] for shown in lights],
        )


@pytest.mark.slow
def test_v2i_carries_the_lights_near_the_ego_by_regulatory_element_id():
    lights = network_of(None).traffic_lights
    forced = {light.id: "red+left_arrow" for light in lights}
    simulation = simulate(None, ego__start="81430,50101.75,0", traffic__signals__forced=forced)
    data = SignalGroups(simulation.world.network, 150)(simulation.snapshot, Time())
    groups = deserialize_message(data, TrafficLightGroupArray).traffic_light_groups
    near = [light.id for light in lights if light.heads[0].base.points[0, 0] < 81600]
    assert [group.traffic_light_group_id for group in groups] == near
    assert [(bulb.color, bulb.shape, bulb.status) for bulb in groups[0].elements] == [
        (1, 1, 2),
        (3, 2, 2),
    ]


@pytest.mark.slow
@both_sides
@pytest.mark.parametrize("control", ["signals", "none"])
def test_pedestrians_keep_to_pavements_and_cross_at_crosswalks_in_their_turn(keep_left, control):
    path = crossroads(keep_left, control, arm=60.0)
    scene = Scene(path, [], 240, traffic__pedestrians=25, traffic__npcs=5)
    aspects, crossings = np.array(scene.aspects), 0
    for actor in np.unique(scene.rows["id"][scene.rows["kind"] == ActorKind.PEDESTRIAN]):
        plan = np.abs(scene.of(actor)["position"][:, :2])
        on_road = (plan.min(axis=1) < 3.5) & (plan.max(axis=1) < 45)
        assert plan[on_road].max(axis=1) == pytest.approx(17, abs=1.5)
        for frame in np.flatnonzero(np.diff(on_road.astype(int)) == 1):
            crossings += 1
            if control == "signals":
                end = WEST if plan[frame, 0] > plan[frame, 1] else SOUTH
                assert aspects[frame, light_from(path, end)[0]] == Aspect.RED
    assert crossings > 10


@pytest.mark.slow
def test_cars_stop_for_a_scripted_pedestrian_who_walks_back_and_forth():
    path = roads([(0, 0), (200, 0)])
    walker = {"points": [(100, -8), (100, 8)], "speed": 1.0}
    scene = Scene(
        path,
        [way(path, (0, 0), (200, 0), interval_s=5, count=8)],
        70,
        traffic__scripted_pedestrians=[walker],
        allow=["hard braking"],
    )
    ys = scene.of(1)["position"][:, 1]
    assert (ys[0], ys[80], ys[160], ys[330]) == pytest.approx((-8, 0, 8, -8), abs=0.01)
    assert min(scene.slowest(actor, after_s=actor * 5) for actor in range(2, 9)) < 0.5


@pytest.mark.slow
def test_traffic_repeats_from_the_seed():
    first, again, other = (
        drive(simulate(None, traffic__npcs=9, traffic__pedestrians=9, seed=seed), 20)[-1].to_bytes()
        for seed in (1, 1, 2)
    )
    assert first == again != other
