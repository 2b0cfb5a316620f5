"""Reads positions, routes and trajectories. Those that are fixed are checked against the map."""

import math
from collections.abc import Callable

from awsim_py.scenario.formats.openscenario.elements import Element
from awsim_py.scenario.formats.openscenario.entities import entity_in
from awsim_py.scenario.formats.openscenario.parameters import inline_or_entry
from awsim_py.scenario.runtime import positions, trajectories
from awsim_py.scenario.runtime.player import Player
from awsim_py.scenario.runtime.positions import Orientation, Position, Route
from awsim_py.scenario.runtime.trajectories import Segment, Trajectory, Vertex

_LONGEST_M = 100_000.0


def check(element: Element, test: Callable[[Player], object]) -> None:
    """Have it tried before the run."""
    element.reading.script.checks.append((element.node.where, test))


def needs_lanes(element: Element) -> None:
    check(element, lambda player: player.lanes)


def read_position(element: Element) -> Position:
    """`element` is a Position, or another of its type."""
    position = element.one_of(_POSITIONS)
    if position.is_fixed:
        check(element.child(*_POSITIONS), lambda player: player.place(position))
    return position


def read_route(owner: Element) -> Route:
    element = inline_or_entry(owner, "Route")
    waypoints = element.all("Waypoint")
    if not waypoints:
        raise element.fault("it needs a Waypoint.")
    for waypoint in waypoints:
        strategies = "shortest", "fastest", "leastIntersections", "random"
        if waypoint.choice("routeStrategy", strategies, "shortest") in strategies[2:]:
            waypoint.note("the shortest way is taken, whatever the strategy.")
    places = tuple(read_position(waypoint.child("Position")) for waypoint in waypoints)
    route = Route(places, element.flag("closed", False))
    check(element, route.spans if route.is_fixed else lambda player: player.lanes)
    return route


def read_trajectory(owner: Element) -> Trajectory:
    element = inline_or_entry(owner, "Trajectory")
    trajectory = element.child("Shape").one_of(_SHAPES, element.flag("closed", False))
    # TIER IV's times count from one vertex to the next, so they need not grow.
    if trajectory.is_fixed and not element.reading.script.is_tier4:
        check(element, lambda player: trajectory.path(player, None))
    return trajectory


def _orientation(owner: Element) -> Orientation:
    if (element := owner.optional("Orientation")) is None:
        return Orientation()
    reading = element.reading
    usual = "relative" if reading.minor_version >= 3 or reading.script.is_tier4 else "absolute"
    is_relative = element.choice("type", ("relative", "absolute"), usual) == "relative"
    return Orientation(element.maybe("h"), element.maybe("p"), element.maybe("r"), is_relative)


def _world(element: Element) -> Position:
    angles = Orientation(element.maybe("h"), element.maybe("p"), element.maybe("r"), False)
    return positions.WorldPosition(
        angles, element.number("x"), element.number("y"), element.maybe("z")
    )


def _geographic(element: Element) -> Position:
    latitude, longitude = (
        element.number(f"{name}Deg")
        if element.has(f"{name}Deg")
        else math.degrees(element.number(name))
        for name in ("latitude", "longitude")
    )
    height = element.number("altitude", element.number("height", 0.0))
    if element.integer("verticalRoadSelection", 0):
        raise element.fault("verticalRoadSelection: only 0 is supported.")
    return positions.GeoPosition(_orientation(element), latitude, longitude, height)


def _offset(element: Element) -> Position:
    offset = element.number("dx"), element.number("dy"), element.number("dz", 0.0)
    in_own_axes = element.tag == "RelativeObjectPosition"
    return positions.OffsetPosition(_orientation(element), entity_in(element), offset, in_own_axes)


def _road(element: Element) -> Position:
    road, s, t = element.text("roadId"), element.number("s"), element.number("t")
    return positions.RoadPosition(_orientation(element), road, s, t)


def _lane(element: Element) -> Position:
    road, lane, s = element.text("roadId", ""), element.text("laneId"), element.number("s")
    return positions.LanePosition(_orientation(element), road, lane, s, element.number("offset", 0))


def _relative_road(element: Element) -> Position:
    needs_lanes(element)
    ds, dt = element.number("ds"), element.number("dt")
    return positions.RelativeRoadPosition(_orientation(element), entity_in(element), ds, dt)


def _relative_lane(element: Element) -> Position:
    needs_lanes(element)
    is_along_lane = element.has("dsLane")
    if is_along_lane and element.has("ds"):
        raise element.fault("give it ds or dsLane, and not both.")
    return positions.RelativeLanePosition(
        _orientation(element),
        entity_in(element),
        element.integer("dLane"),
        element.number("dsLane" if is_along_lane else "ds", 0.0),
        element.number("offset", 0.0),
        is_along_lane,
    )


def _on_route(element: Element) -> Position:
    route, angles = read_route(element.child("RouteRef")), _orientation(element)
    ways = "FromLaneCoordinates", "FromRoadCoordinates", "FromCurrentEntity"
    within = element.child("InRoutePosition").child(*ways)
    if within.tag == "FromCurrentEntity":
        return positions.OffsetPosition(angles, entity_in(within), (0.0, 0.0, 0.0), True)
    by_lane, metres = within.tag == "FromLaneCoordinates", within.number("pathS", least=0)
    aside = within.number("laneOffset", 0.0) if by_lane else within.number("t")
    lane = within.text("laneId") if by_lane else None
    return positions.RoutePosition(angles, route, metres, lane, aside)


def _on_trajectory(element: Element) -> Position:
    trajectory, s = read_trajectory(element.child("TrajectoryRef")), element.number("s")
    return positions.TrajectoryPosition(
        _orientation(element), trajectory, s, element.number("t", 0)
    )


def _vertices(element: Element, tag: str) -> tuple[Vertex, ...]:
    vertices = tuple(
        Vertex(
            read_position(one.child("Position")),
            one.maybe("time"),
            one.number("weight", 1.0, least=1e-9) if tag == "ControlPoint" else 1.0,
        )
        for one in element.all(tag)
    )
    if not vertices:
        raise element.fault(f"it needs a {tag}.")
    return vertices


def _polyline(element: Element, is_closed: bool) -> Trajectory:
    return trajectories.Polyline(is_closed, _vertices(element, "Vertex"))


def _nurbs(element: Element, is_closed: bool) -> Trajectory:
    controls, order = _vertices(element, "ControlPoint"), element.integer("order")
    knots = tuple(knot.number("value") for knot in element.all("Knot"))
    if not 2 <= order <= len(controls) or len(knots) != len(controls) + order:
        raise element.fault("it needs at least `order` control points, and `order` more knots.")
    return trajectories.Nurbs(is_closed, controls, knots, order)


def _length(element: Element) -> float:
    if (length := element.number("length", least=1e-6)) > _LONGEST_M:
        raise element.fault(f"length: it is beyond the limit of {_LONGEST_M:g} m.")
    return length


def _clothoid(element: Element, is_closed: bool) -> Trajectory:
    length, first = _length(element), element.number("curvature")
    rate = element.number("curvaturePrime", element.number("curvatureDot", 0.0))
    start, curvatures = read_position(element.child("Position")), (first, first + rate * length)
    segment = Segment(start, length, curvatures, 0.0, element.maybe("startTime"))
    return trajectories.ClothoidSpline(is_closed, (segment,), element.maybe("stopTime"))


def _clothoid_spline(element: Element, is_closed: bool) -> Trajectory:
    segments = tuple(
        Segment(
            read_position(start) if (start := one.optional("PositionStart")) else None,
            _length(one),
            (one.number("curvatureStart"), one.number("curvatureEnd")),
            one.number("hOffset", 0.0),
            one.maybe("timeStart"),
        )
        for one in element.all("ClothoidSplineSegment")
    )
    if not segments:
        raise element.fault("it needs a ClothoidSplineSegment.")
    return trajectories.ClothoidSpline(is_closed, segments, element.maybe("timeEnd"))


_POSITIONS: dict[str, Callable[[Element], Position]] = {
    "WorldPosition": _world,
    "GeoPosition": _geographic,
    "RelativeWorldPosition": _offset,
    "RelativeObjectPosition": _offset,
    "RoadPosition": _road,
    "RelativeRoadPosition": _relative_road,
    "LanePosition": _lane,
    "RelativeLanePosition": _relative_lane,
    "RoutePosition": _on_route,
    "TrajectoryPosition": _on_trajectory,
}
_SHAPES: dict[str, Callable[[Element, bool], Trajectory]] = {
    "Polyline": _polyline,
    "Nurbs": _nurbs,
    "Clothoid": _clothoid,
    "ClothoidSpline": _clothoid_spline,
}
