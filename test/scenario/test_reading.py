"""Parameters, expressions and catalogs, and all that a file is refused for."""

import math
import os
import shutil

import pytest
from xodr_files import element as e
from xosc_files import (
    STRAIGHT,
    Run,
    act,
    at_time,
    by_entity,
    by_value,
    command,
    event,
    in_state,
    on_lane,
    private,
    saved,
    scenario,
    settings_of,
    speed,
    start,
    vehicle,
    world_action,
)

from awsim_py.core.errors import InputError
from awsim_py.scenario.formats.errors import ConstraintError, Refusals
from awsim_py.scenario.formats.openscenario.expressions import evaluate
from awsim_py.settings.scenario_files import scenario_settings
from awsim_py.sim.scenario_runs import check_scenario

AT_MOST_FIVE_AND_A_HALF = e("ValueConstraint", rule="lessOrEqual", value="5,5")


def parameters(*inside, **values):
    declared = (
        e("ParameterDeclaration", *inside, name=name, parameterType="double", value=value)
        for name, value in values.items()
    )
    return e("ParameterDeclarations", *declared)


def environment(part):
    return world_action("Environment", e("Environment", part, name="outside"))


def ego_state(word):
    return by_value("UserDefinedValue", name="Ego.currentState", rule="equalTo", value=word)


def refusals(text, **options):
    with pytest.raises(Refusals) as raised:
        check_scenario(settings_of(text, **options))
    return raised.value.reasons


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("-$a * ($a - -1)", -12),
        ("pow(2, 8) - sqrt(9)", 253),
        ("round(2.5) + round(-2.5) + floor(-0.5) + ceil(0.5)", 0),
        ("sign(-$a) * max(abs(-2), min(5, 7))", -5),
        ("atan(tan(0.5)) + acos(cos(1)) + asin(sin(pi / 2))", 1.5 + math.pi / 2),
        ("7 % $a", 1),
        ("not $yes and false or true", True),
    ],
)
def test_expressions(expression, value):
    assert evaluate(expression, {"a": 3, "yes": True}.get) == pytest.approx(value)


@pytest.mark.parametrize(
    "expression",
    ["__import__('os')", "(1).real", "2 ** 3", "1 / 0", "sqrt(-1)", "1 +", "1 # 2", "[1]"],
)
def test_anything_else_is_no_expression(expression):
    with pytest.raises(InputError):
        evaluate(expression, {}.get)


def test_a_parameter_that_is_given_reaches_those_that_follow_from_it():
    text = scenario(head=parameters(kph=36, v="${$kph / 3.6}"), seconds=1, Ego=start(10, "$v"))
    assert Run(text).at(1).speed == pytest.approx(10)
    assert Run(text, None, {"kph": "72"}).at(1).speed == pytest.approx(20)
    assert Run(text, None, {"kph": "${3.6 * 3}"}).at(1).speed == pytest.approx(3)
    with pytest.raises(InputError, match="Did you mean 'kph'"):
        settings_of(text, parameters={"kmh": "1"})


@pytest.mark.parametrize(("value", "is_allowed"), [(0, False), (5, True), (10, False), (50, True)])
def test_constraints(value, is_allowed):
    groups = (
        e(
            "ConstraintGroup",
            *(e("ValueConstraint", rule=rule, value=bound) for rule, bound in group),
        )
        for group in ([("greaterThan", 0), ("lessThan", 10)], [("equalTo", 50)])
    )
    text = scenario(head=parameters(*groups, v=1), Ego=start(10, "$v"))
    if is_allowed:
        settings_of(text, parameters={"v": str(value)})
    else:
        with pytest.raises(ConstraintError, match=f"v is {value}. It must be greaterThan 0 and"):
            settings_of(text, parameters={"v": str(value)})


def with_catalog(entry, folder="cars"):
    slow = vehicle(parameters(most=1), name="slow", most="$most")
    given = e(
        "ParameterAssignments", e("ParameterAssignment", parameterRef="most", value="${2 * $v}")
    )
    body = e("CatalogReference", given, catalogName="Cars", entryName=entry)
    head = parameters(v=3) + e("CatalogLocations", e("VehicleCatalog", e("Directory", path=folder)))
    path = saved(scenario(head=head, bodies={"Ego": body}, seconds=0, Ego=start(10, 50)))
    (path.parent / "cars").mkdir()
    (path.parent / "cars" / "all.xosc").write_text(
        e("OpenSCENARIO", e("Catalog", slow, name="Cars"))
    )
    os.mkfifo(path.parent / "cars" / "pipe.xosc")
    return path


def test_a_catalogs_entry_takes_parameters():
    assert Run(with_catalog("slow")).at(0).speed == 6
    assert "Did you mean 'slow'" in refusals(with_catalog("slov"))[0]
    assert "vans does not exist" in refusals(with_catalog("slow", "vans"))[0]


def test_a_misspelt_assignment_does_not_leave_an_entry_with_its_default():
    path = with_catalog("slow")
    path.write_text(path.read_text().replace('parameterRef="most"', 'parameterRef="mosst"'))
    assert "has no parameter 'mosst'. Did you mean 'most'" in refusals(path)[0]


def test_references_lead_on_from_where_a_linked_folder_really_is(tmp_path):
    path = saved(scenario(roads=f"../{STRAIGHT.name}", seconds=0, Ego=start(10)))
    (tmp_path / "set" / "cases").mkdir(parents=True)
    shutil.copy(path, tmp_path / "set" / "cases")
    shutil.copy(STRAIGHT, tmp_path / "set")
    (tmp_path / "link").symlink_to(tmp_path / "set" / "cases")
    assert Run(tmp_path / "link" / path.name).at(0).x == pytest.approx(10)


def test_an_actor_is_not_lost_to_a_misspelt_element():
    text = scenario(act(event("stop", speed(0))), Ego=start(10), Other=start(50))
    text = text.replace("</Actors>", '<EntityRefs entityRef="Other"/></Actors>')
    assert "EntityRefs: it is not supported within Actors" in refusals(text)[0]


def test_a_name_may_be_joined_from_text_and_parameters():
    first = event("${at + $t + s}", when=at_time("$t"))
    then = event("then", when=in_state("${at2 + s}", "completeState"))
    run = Run(scenario(act(first, then), head=parameters(t=2), seconds=3, Ego=start(10)))
    assert (run.fired("at2s"), run.fired("then")) == ([2], [2])


@pytest.mark.parametrize(
    ("parts", "element", "words"),
    [
        (
            {"init": world_action("Traffic", e("TrafficSwarmAction"))},
            "TrafficAction",
            "not supported",
        ),
        ({"init": command("touch it")}, "CustomCommandAction", "none is run in a shell"),
        ({"init": command("echo $(whoami)")}, "CustomCommandAction", "nothing is run"),
        ({"Ego": private("Teleport", on_lane(1, ofset=2))}, "LanePosition", "attribute ofset"),
        ({"Ego": private("Teleport", on_lane(1, -1, "0", e("Tilt")))}, "Tilt", "not supported"),
        ({"Ego": start(10, lane_id=-9)}, "LanePosition", "no lane -9"),
        ({"Ego": start(1200)}, "LanePosition", "1000.0 m long"),
        ({"Ego": start(10, "1,5")}, "AbsoluteTargetSpeed", "decimals after a point"),
        ({"Ego": start(10, "nan")}, "AbsoluteTargetSpeed", "no number"),
        ({"Ego": start(10, "$v")}, "AbsoluteTargetSpeed", "no parameter is called 'v'"),
        ({"Ego": speed(1, "smooth")}, "SpeedActionDynamics", "'smooth' is not supported"),
        (
            {"stop": in_state("nothing", "completeState")},
            "StoryboardElementStateCondition",
            "no event",
        ),
        ({"stop": by_entity("StandStill", who=("Eggo",), duration=1)}, "EntityRef", "mean 'Ego'"),
        ({"Other": speed(5)}, "ScenarioObject", "no action puts 'Other' anywhere"),
        (
            {"Other": "", "stop": by_entity("Collision", e("EntityRef", entityRef="Other"))},
            "ScenarioObject",
            "no action puts 'Other' anywhere",
        ),
        ({"init": command("print")}, "CustomCommandAction", "none is run in a shell"),
        ({"init": environment(e("Weather", e("fog", visualRange=5)))}, "fog", "not supported"),
        (
            {"init": environment(e("RoadCondition", frictionScaleFactor=1, wet=1))},
            "RoadCondition",
            "attribute wet",
        ),
        (
            {"head": parameters(e("ConstraintGroup", AT_MOST_FIVE_AND_A_HALF), v=40)},
            "ValueConstraint",
            "decimals after a point",
        ),
        ({"stop": ego_state("ARRIVED_GAOL")}, "UserDefinedValueCondition", "mean 'ARRIVED_GOAL'"),
        ({"roads": "nowhere.xodr"}, "LogicFile", "there is no map"),
        ({"roads": "/dev/null"}, "LogicFile", "there is no map"),
        ({"roads": None}, "LanePosition", "names no map"),
    ],
)
def test_a_refusal_names_the_element_and_its_line(parts, element, words):
    text = scenario(**{"Ego": start(10)} | parts)
    (reason,) = refusals(text)
    line = int(reason.partition(", line ")[2].partition(":")[0])
    assert f"<{element}" in text.splitlines()[line - 1]
    assert f": {element}: " in reason
    assert words in reason


def test_all_refusals_are_listed_even_of_events_that_never_fire():
    never = by_entity("Speed", rule="greaterThan", value=99)
    events = (event(name, command(name), when=never) for name in ("one", "two"))
    assert len(refusals(scenario(act(*events), Ego=start(10)))) == 2


def test_only_the_egos_controller_may_be_activated():
    controlled = vehicle() + e("ObjectController", e("Controller", name="theirs"))
    first = start(10) + private("Controller", e("ActivateControllerAction", longitudinal="true"))
    assert Run(scenario(bodies={"Ego": controlled}, seconds=0, Ego=first)).outcome.passed
    text = scenario(bodies={"Other": controlled}, Ego=start(50), Other=first)
    assert "'Other' is left to a controller" in refusals(text)[0]
    text = scenario(bodies={"Other": controlled}, Ego=start(50), Other="")
    assert "ScenarioObject: it is left to a controller" in refusals(text)[0]


@pytest.mark.parametrize(("stops_s", "duration"), [(60, None), (3600, 3601), (1e6, None)])
def test_a_long_scenario_is_given_the_time_that_it_names(stops_s, duration):
    assert scenario_settings(saved(scenario(seconds=stops_s, Ego=start(10)))).duration == duration


def test_another_map_can_stand_in_for_one_that_is_missing():
    assert Run(scenario(roads="nowhere.xodr", seconds=0, Ego=start(10)), map=STRAIGHT).at(
        0
    ).x == pytest.approx(10)


def test_xml_entities_are_never_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("1")
    head = f'<!DOCTYPE OpenSCENARIO [<!ENTITY it SYSTEM "{secret.as_uri()}">]>'
    with pytest.raises(InputError, match="declares XML entities"):
        settings_of(head + scenario(head="&it;", Ego=start(10)))
    head = '<!DOCTYPE OpenSCENARIO SYSTEM "parts.dtd">'
    with pytest.raises(InputError, match="entity &it; is not read"):
        settings_of(head + scenario(head="&it;", Ego=start(10)))


def test_an_edited_file_is_read_again():
    path = saved(scenario(seconds=0, Ego=start(10)))
    assert Run(path).at(0).x == pytest.approx(10)
    path.write_text(scenario(seconds=0, Ego=start(200)))
    assert Run(path).at(0).x == pytest.approx(200)
