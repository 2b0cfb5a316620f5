import pytest
import xodr_files
from xodr_files import element as e
from xosc_files import (
    Run,
    act,
    at_time,
    by_entity,
    by_value,
    command,
    event,
    in_state,
    on_lane,
    play,
    position,
    private,
    scenario,
    speed,
    start,
    trigger,
    world_action,
)

SLOW_START = speed(10, "linear", "time", 2)


@pytest.mark.parametrize(
    ("rule", "edge", "delay", "times"),
    [
        ("greaterOrEqual", "none", 0, [1.0, 1.01, 1.02]),
        ("greaterThan", "none", 0, [1.01, 1.02, 1.03]),
        ("greaterOrEqual", "rising", 0, [1.0]),
        ("greaterOrEqual", "rising", 0.505, [1.51]),
        ("greaterOrEqual", "falling", 0, []),
        ("lessThan", "rising", 0, []),
        ("lessThan", "falling", 0.5, [1.5]),
        ("lessThan", "risingOrFalling", 0, [1.0]),
        ("equalTo", "none", 0.25, [1.25]),
    ],
)
def test_edges_and_delays(rule, edge, delay, times):
    when = at_time(1, rule, edge=edge, delay=delay)
    assert play(act(event("it", when=when, runs=3)), seconds=2, Ego=start(10)).fired("it") == times


def test_a_group_needs_all_of_its_conditions_and_a_trigger_any_group():
    both = at_time(1) + at_time(2)
    either = e(
        "Event", e("Action", command(":")), trigger("StartTrigger", both, at_time(1.5)), name="any"
    )
    run = play(act(event("all", when=both), either), seconds=3, Ego=start(10))
    assert (run.fired("all"), run.fired("any")) == ([2.0], [1.5])


@pytest.mark.parametrize(
    ("priority", "starts_s", "last_speed", "transition"),
    [
        ("parallel", 1, 10, "endTransition"),
        ("override", 1, 5, "stopTransition"),
        ("skip", 2, 10, "endTransition"),
    ],
)
def test_priorities(priority, starts_s, last_speed, transition):
    second = event("second", when=at_time(1), priority=priority)
    watching = act(event("over", when=in_state("first", transition)), name="watching")
    run = play(act(event("first", SLOW_START), second), watching, seconds=3, Ego=start(10))
    assert run.fired("second") == [starts_s]
    assert run.at(3).speed == pytest.approx(last_speed)
    assert run.fired("over") == [1 if priority == "override" else 2]


@pytest.mark.parametrize(
    ("kind", "name", "state", "seconds"),
    [
        ("event", "go", "standbyState", 0),
        ("event", "go", "startTransition", 1),
        ("action", "go 0", "runningState", 1),
        ("action", "go 0", "endTransition", 3),
        ("maneuver", "act maneuver", "completeState", 3),
        ("maneuverGroup", "act::act group", "endTransition", 3),
        ("act", "act", "completeState", 3),
        ("event", "late", "skipTransition", 2),
    ],
)
def test_an_element_goes_through_its_states(kind, name, state, seconds):
    late = [event("late", when=at_time(2), priority="skip")] * (name == "late")
    going = act(event("go", SLOW_START, when=at_time(1)), *late)
    watching = act(event("seen", when=in_state(name, state, kind)), name="watching")
    assert play(going, watching, seconds=4, Ego=start(10)).fired("seen") == [seconds]


def test_a_group_runs_again_with_its_events():
    faster = e(
        "RelativeTargetSpeed", entityRef="Ego", value=1, speedTargetValueType="delta", continuous=0
    )
    run = play(act(event("more", speed(faster, "linear", "time", 1)), runs=3), Ego=start(10))
    assert (run.fired("more"), run.at(5).speed) == ([0, 1, 2], pytest.approx(3))


def test_an_act_starts_and_stops_by_its_triggers():
    triggers = trigger("StartTrigger", at_time(1)) + trigger("StopTrigger", at_time(2))
    run = play(
        act(event("go", SLOW_START), event("never", when=at_time(3)), triggers=triggers),
        Ego=start(10),
    )
    assert (run.fired("go"), run.fired("never"), run.at(5).speed) == ([1], [], pytest.approx(5))


def test_a_new_speed_stops_the_action_that_had_it():
    events = event("first", SLOW_START), event("second", speed(1), when=at_time(1))
    stopped = event("stopped", when=in_state("first 0", "stopTransition", "action"))
    run = play(act(*events, stopped), seconds=3, Ego=start(10))
    assert (run.fired("stopped"), run.at(3).speed) == ([1], 1)


def test_the_entities_that_start_an_act_can_be_its_actors():
    fast = by_entity("Speed", who=("Ego", "Other"), rule="greaterThan", value=5)
    halting = act(
        event("halt", speed(0)),
        actors=(),
        triggering="true",
        triggers=trigger("StartTrigger", fast),
    )
    run = play(halting, seconds=1, Ego=start(10, 3), Other=start(50, 8))
    assert (run.at(1).speed, run.at(1, "Other").speed) == (3, 0)


@pytest.mark.parametrize("kind", ["Parameter", "Variable"])
def test_values_are_set_added_to_and_multiplied(kind):
    named, typed = {f"{kind.lower()}Ref": "n"}, {f"{kind.lower()}Type": "double"}
    head = e(f"{kind}Declarations", e(f"{kind}Declaration", name="n", value=0, **typed))
    changes = (
        e("SetAction", value=2),
        e("ModifyAction", e("Rule", e("AddValue", value=0.5))),
        e("ModifyAction", e("Rule", e("MultiplyByValue", value=4))),
    )
    events = [
        event("change", world_action(kind, change, **named), when=at_time(number))
        for number, change in enumerate(changes)
    ]
    ten = event("ten", when=by_value(kind, rule="equalTo", value=10, **named))
    assert play(act(*events, ten), seconds=3, head=head, Ego=start(10)).fired("ten") == [2]


def test_it_passes_at_its_stop_trigger_unless_the_ego_has_collided():
    """The gap of 35 m closes at 10 m/s. Others may run through one another."""
    assert play(seconds=3, Ego=start(10, 10), Other=start(50), Third=start(51)).outcome.passed
    run = play(seconds=4, Ego=start(10, 10), Other=start(50))
    assert not run.outcome.passed
    assert run.outcome.collisions == [(pytest.approx(3.5, abs=0.011), "the car 'Other'")]


@pytest.mark.parametrize(("road_z", "z"), [(10, 0), (-10, 0), (10, 0.3)])
def test_a_car_is_hit_though_its_height_was_written_for_a_flat_road(road_z, z):
    heights = e("elevationProfile", xodr_files.cubic("elevation", road_z, s=0))
    roads = xodr_files.saved(xodr_files.document(xodr_files.road("0", heights)))
    parked = private("Teleport", position("World", x=50, y=-1.75, z=z))
    run = play(seconds=4, roads=roads, Ego=start(10, 10), Other=parked)
    assert (run.at(0, "Other").z, run.outcome.passed) == (pytest.approx(road_z), False)


@pytest.mark.parametrize("ego", ["scenario", pytest.param("autopilot", marks=pytest.mark.slow)])
@pytest.mark.parametrize("seconds", [0, 0.1])
def test_a_collision_that_the_last_action_makes_counts(seconds, ego):
    jump = event("jump", private("Teleport", on_lane(11)), when=at_time(seconds))
    text = scenario(act(jump, actors=("Other",)), seconds=seconds, Ego=start(10), Other=start(50))
    outcome = Run(text, ego).outcome
    assert (outcome.passed, outcome.collisions) == (False, [(seconds, "the car 'Other'")])


def test_a_pass_tells_of_a_collision_and_of_events_that_never_fired():
    """What holds from the start has no rising edge."""
    run = play(act(event("brake", when=at_time(0, edge="rising"))), seconds=1, Ego=start(10))
    assert run.outcome.reason == "At 1.00 s it reached its stop trigger. Never fired: 'brake'."
    succeed = act(event("done", command("exitSuccess"), when=at_time(4)))
    outcome = play(succeed, Ego=start(10, 10), Other=start(50)).outcome
    assert outcome.passed
    assert outcome.reason.endswith("the ego collided with the car 'Other'.")


@pytest.mark.parametrize(
    ("verdicts", "passes", "words"),
    [
        ({"exitSuccess": 1, "exitFailure": 2}, True, "At 1.00 s it reached exitSuccess"),
        ({"exitSuccess": 2, "exitFailure": 1}, False, "At 1.00 s it reached exitFailure"),
        ({"exitFailure": 3}, False, "At 3.00 s it reached exitFailure"),
        ({"exitFailure": 9}, True, "stop trigger"),
        ({"exitSuccess": 9}, False, "stop trigger, but no exitSuccess"),
    ],
)
def test_its_own_verdict_stands(verdicts, passes, words):
    events = (event(name, command(name), when=at_time(at)) for name, at in verdicts.items())
    outcome = play(act(*events), seconds=3, Ego=start(10)).outcome
    assert outcome.passed == passes
    assert words in outcome.reason


def test_one_that_never_ends_stops_at_the_duration_and_fails():
    run = Run(scenario(stop="", Ego=start(10)), duration=2)
    assert (run.end_s, run.outcome.passed) == (2, False)
