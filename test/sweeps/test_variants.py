"""From files and `--param` to variants."""

import math
import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import ROOT

from awsim_py import InputError
from awsim_py.benchmarks.scenario import write_two_cars
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.values import Param, as_param, parse_params
from awsim_py.sweeps.variants import expand

CUT_IN = ROOT / "config/scenarios/cut_in.yaml"


@pytest.fixture
def scenario(tmp_path):
    """`Gap` must be above 5, and `BrakeAt` is an integer."""
    path = write_two_cars(tmp_path)
    limit = '<ConstraintGroup><ValueConstraint rule="greaterThan" value="5"/></ConstraintGroup>'
    text = path.read_text().replace('value="100"/>', f'value="100">{limit}</ParameterDeclaration>')
    path.write_text(
        text.replace('"BrakeAt" parameterType="double"', '"BrakeAt" parameterType="int"')
    )
    return path


def distribution(scenario, body):
    path = scenario.with_name("varied.xosc")
    path.write_text(
        f'<OpenSCENARIO><ParameterValueDistribution><ScenarioFile filepath="{scenario.name}"/>\n'
        f"{body}</ParameterValueDistribution></OpenSCENARIO>"
    )
    return path


def single(name, low, high, step):
    return (
        f'<DeterministicSingleParameterDistribution parameterName="{name}">'
        f'<DistributionRange stepWidth="{step}">{limits(low, high)}</DistributionRange>'
        "</DeterministicSingleParameterDistribution>"
    )


def limits(low, high):
    return f'<Range lowerLimit="{low}" upperLimit="{high}"/>'


def stochastic(law, name="EgoSpeed", runs=2000, seed=7):
    return (
        f'<Stochastic numberOfTestRuns="{runs}" randomSeed="{seed}">'
        f'<StochasticDistribution parameterName="{name}">{law}</StochasticDistribution>'
        "</Stochastic>"
    )


def values(path, *params):
    return [each.parameters for each in expand([path], parse_params(params)).variants]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a=5", ["5"]),
        (" $a = car, van ", ["car", "van"]),
        ("a=0.1:0.4:0.1", ["0.1", "0.2", "0.3", "0.4"]),
        ("a=10.0:35:10", ["10", "20", "30"]),
        ("a=1:-1:-1", ["1", "0", "-1"]),
        ("a=0:2:0.66666667", ["0", "0.66666667", "1.33333334", "2"]),
        ('a="1,5","10:30"', ["1,5", "10:30"]),
        ("a=2025-01-01T10:00:00", ["2025-01-01T10:00:00"]),
    ],
)
def test_a_param_is_a_value_a_list_or_a_range(text, wanted):
    assert Param.parse(text) == Param("a", wanted)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["a"], "NAME=VALUE"),
        (["a=1:5"], "low:high:step"),
        (["a=1:5:0"], "never lead"),
        (["a=5:1:1"], "never lead"),
        (["a=1,,2"], "is empty"),
        (['a="1'], "quotes"),
        (["a=0:1e30:1e-30"], r"1.0e\+60 variants, beyond the limit"),
        (["a=1", "a=2"], "twice"),
    ],
)
def test_a_wrong_param_is_refused(texts, cause):
    with pytest.raises(InputError, match=cause):
        parse_params(texts)


@given(st.text(st.sampled_from(list(" \n\t,:\"'$=1a-")), max_size=8))
@settings(deadline=None, derandomize=True)
def test_any_value_can_be_given_again(value):
    assert Param.parse(as_param("a", value)).values == [value]


def test_a_deterministic_distribution_is_the_product_of_its_parts(scenario):
    sets = "".join(
        f'<ParameterValueSet><ParameterAssignment parameterRef="EgoSpeed" value="{ego}"/>'
        f'<ParameterAssignment parameterRef="LeadSpeed" value="{lead}"/></ParameterValueSet>'
        for ego, lead in ((1, 2), (3, 4))
    )
    path = distribution(
        scenario,
        "<Deterministic><DeterministicMultiParameterDistribution><ValueSetDistribution>"
        f"{sets}</ValueSetDistribution></DeterministicMultiParameterDistribution>"
        f"{single('Gap', '10.0', '20.0', '10.0')}</Deterministic>",
    )
    found = [" ".join(each.values()) for each in values(path)]
    assert found == ["1 2 10", "1 2 20", "3 4 10", "3 4 20"]
    assert [" ".join(each.values()) for each in values(path, "Gap=7")] == ["1 2 7", "3 4 7"]


def test_combinations_that_break_a_constraint_are_counted_and_typed_values_stay(scenario):
    path = distribution(scenario, f"<Deterministic>{single('Gap', 0, 15, 5)}</Deterministic>")
    expansion = expand([path], [])
    assert [each.parameters["Gap"] for each in expansion.variants] == ["10", "15"]
    assert "2 of 4 combinations" in expansion.notes[0]
    typed = values(scenario, "Gap=1,10", "EgoSpeed=5,6")
    assert [" ".join(each.values()) for each in typed] == ["1 5", "10 5", "10 6"]


HALF_NORMAL = 2 * math.sqrt(2 / math.pi)


@pytest.mark.parametrize(
    ("law", "mean", "variance"),
    [
        (f"<UniformDistribution>{limits(2, 8)}</UniformDistribution>", 5, 3),
        ('<NormalDistribution expectedValue="10" variance="4"/>', 10, 4),
        (
            f'<NormalDistribution expectedValue="0" variance="4">{limits(0, 99)}'
            "</NormalDistribution>",
            HALF_NORMAL,
            4 - HALF_NORMAL**2,
        ),
        ('<LogNormalDistribution expectedValue="10" variance="4"/>', 10, 4),
        ('<PoissonDistribution expectedValue="3"/>', 3, 3),
        (f'<PoissonDistribution expectedValue="2">{limits(1, 2)}</PoissonDistribution>', 1.5, 0.25),
        (
            '<ProbabilityDistributionSet><Element value="0" weight="3"/><Element value="9" '
            'weight="0"/><Element value="4" weight="1"/></ProbabilityDistributionSet>',
            1,
            3,
        ),
        (
            f'<Histogram><Bin weight="1">{limits(0, 1)}</Bin><Bin weight="3">{limits(4, 5)}</Bin>'
            "</Histogram>",
            3.5,
            3 + 1 / 12,
        ),
    ],
)
@pytest.mark.slow
def test_what_is_drawn_follows_its_law(scenario, law, mean, variance):
    drawn = np.array(
        [each["EgoSpeed"] for each in values(distribution(scenario, stochastic(law)))], float
    )
    assert drawn.mean() == pytest.approx(mean, abs=3 * math.sqrt(variance / 2000))
    assert drawn.var() == pytest.approx(variance, rel=0.1)


def test_a_folder_does_not_lose_a_scenario_whose_key_is_in_the_wrong_case(scenario):
    (wrong := scenario.with_name("wrong.yaml")).write_text("OpenScenario: {Storyboard: {}}")
    found = expand([scenario.parent], []).variants
    refusals = {variant.source.path: variant.source.refusal for variant in found}
    assert (refusals[scenario], "in the wrong case" in refusals[wrong]) == ("", True)


def test_draws_follow_the_seed_and_suit_an_integer(scenario):
    law = f"<UniformDistribution>{limits(0, 1000)}</UniformDistribution>"
    first, longer, other = (
        values(distribution(scenario, stochastic(law, "BrakeAt", runs, seed)))
        for runs, seed in ((5, 1), (8, "1.0"), (5, 2))
    )
    assert first == longer[:5] != other
    assert all(each["BrakeAt"].isdigit() for each in longer)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            stochastic(
                '<NormalDistribution expectedValue="1" variance="1"><range/></NormalDistribution>'
            ),
            "range: is not supported here",
        ),
        (stochastic(f"<UniformDistribution>{limits(1, 2)}</UniformDistribution>" * 2), "needs one"),
        (stochastic('<UserDefinedDistribution type="x"/>'), "line 2: UserDefinedDistribution"),
        (f"<Deterministic>{single('Gap', 1, 2, '0,5')}</Deterministic>", "'0,5' is not a number"),
        (f"<Deterministic>{single('gap', 1, 2, 1)}</Deterministic>", "Did you mean 'Gap'"),
        (f"<Deterministic>{single('Gap', 1, 2, 1) * 2}</Deterministic>", "already"),
        (
            f"<Deterministic>{single('Gap', 1, 9999, 1)}{single('Seconds', 1, 9999, 1)}"
            "</Deterministic>",
            "99,980,001 variants, beyond the limit",
        ),
    ],
)
def test_a_wrong_distribution_is_refused(scenario, body, cause):
    (variant,) = expand([distribution(scenario, body)], []).variants
    assert cause in variant.source.refusal


def test_modifiers_multiply_and_a_param_replaces_one(tmp_path):
    (path := tmp_path / "a.yaml").write_text(
        "ScenarioModifiers:\n  ScenarioModifier:\n    - {name: S, start: 1, step: 1, stop: 3}\n"
        "    - {name: KIND, list: [car, bus]}\nOpenSCENARIO:\n  FileHeader: {revMajor: 1}\n"
    )
    found = [(float(each["S"]), each["KIND"]) for each in values(path)]
    assert found == [(s, kind) for s in (1, 2, 3) for kind in ("car", "bus")]
    assert values(path, "S=9") == [{"KIND": "car", "S": "9"}, {"KIND": "bus", "S": "9"}]


def test_a_folder_gives_its_scenarios_and_names_the_broken_ones(scenario, tmp_path):
    files = {
        "cars.xosc": '<OpenSCENARIO><Catalog name="cars"/></OpenSCENARIO>',
        "cars.yaml": "OpenSCENARIO:\n  Catalog: {name: cars}\n",
        "package.xml": "<package><description>OpenSCENARIO files</description></package>",
        "map_projector_info.yaml": "projector_type: Local\n",
        "._two_cars.xosc": "\0",
        "deep/OWN.YML": CUT_IN.read_text(),
        "torn.xosc": "<OpenSCENARIO>",
        "torn.yaml": "scenario: {",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    variants = expand([tmp_path, scenario], parse_params(["Gap=10,20"])).variants
    assert [
        (each.source.path.name, each.words, bool(each.source.refusal)) for each in variants
    ] == [
        ("OWN.YML", [], False),
        ("torn.xosc", [], True),
        ("torn.yaml", [], True),
        ("two_cars.xosc", ["Gap=10"], False),
        ("two_cars.xosc", ["Gap=20"], False),
    ]
    with pytest.raises(InputError, match="Did you mean 'Gap'"):
        expand([tmp_path], parse_params(["Gapp=10"]))


def test_a_param_reaches_any_setting_of_our_own_language():
    event = "scenario.events.0"
    params = [f"{event}.when.near_ego.within_m=20", f"{event}.do.1.delay_s=3", "seed=4"]
    (variant,) = expand([CUT_IN], parse_params(params)).variants
    made = Setup().settings(variant)
    (changed,) = made.scenario.events
    assert (changed.when.near_ego.within_m, changed.do[1].delay_s, made.seed) == (20, 3, 4)
    assert changed.do[0].change_lane.duration_s == 2.5


def test_the_command_that_repeats_a_variant_has_its_options(scenario):
    named = {"duration": "5", "map": None}
    setup = Setup.parse(["weather={rain_mm_h: 2}"], named, [f"a={scenario.parent}"], "autopilot")
    (variant,) = expand([scenario], parse_params(['Gap="${max(6, 7)}"'])).variants
    words = shlex.split(setup.command(variant))
    assert words[:5] == ["awsim_py", "scenario", str(scenario), "--param", 'Gap="${max(6, 7)}"']
    given = dict(zip(words[5::2], words[6::2], strict=True))
    named["duration"] = given["--duration"]
    assert Setup.parse([given["--set"]], named, [given["--package"]], given["--ego"]) == setup
