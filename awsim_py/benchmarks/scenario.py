"""How fast a sweep's variants run on one core, without sensors. The peer is real time."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from awsim_py.core.errors import SetupError
from awsim_py.settings.scenario_files import EgoChoice
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.running import Job, run_job
from awsim_py.sweeps.values import Param
from awsim_py.sweeps.variants import expand

_ROAD = """<OpenDRIVE><header revMajor="1" revMinor="6"/>
<road id="0" length="1000" junction="-1">
  <planView><geometry s="0" x="0" y="0" hdg="0" length="1000"><line/></geometry></planView>
  <lanes><laneSection s="0">
    <center><lane id="0" type="none"/></center>
    <right>
      <lane id="-1" type="driving"><width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane>
    </right>
  </laneSection></lanes>
</road></OpenDRIVE>
"""
_CAR = """<Vehicle name="car" vehicleCategory="car">
  <BoundingBox>
    <Center x="1.5" y="0" z="0.75"/><Dimensions length="4.5" width="1.8" height="1.5"/>
  </BoundingBox>
  <Performance maxSpeed="60" maxAcceleration="10" maxDeceleration="10"/>
  <Axles>
    <FrontAxle maxSteering="0.6" wheelDiameter="0.6" trackWidth="1.6" positionX="2.8"
      positionZ="0.3"/>
    <RearAxle maxSteering="0" wheelDiameter="0.6" trackWidth="1.6" positionX="0" positionZ="0.3"/>
  </Axles>
</Vehicle>"""
_PARAMETERS = {"EgoSpeed": 10, "LeadSpeed": 10, "Gap": 100, "BrakeAt": 20, "Seconds": 30}
"""In m/s, in m between the bumpers, and in s."""


@dataclass(frozen=True)
class Figure:
    simulated_s: float
    variant_s: float
    """Of CPU, from reading the file to the metrics."""


def measure(ego: EgoChoice) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        variants = expand([write_two_cars(Path(folder))], [Param.parse("Gap=100:120:1")]).variants
        first, *jobs = (Job(1, variant, Setup(ego=ego)) for variant in variants)
        if (result := run_job(first)).verdict != "pass":  # It loads the map and the kernels.
            raise SetupError(f"The benchmark's scenario did not pass: {result.reason}")
        started = time.process_time()
        simulated_s = sum(run_job(job).metrics["duration_s"] for job in jobs)
        return Figure(simulated_s / len(jobs), (time.process_time() - started) / len(jobs))


def write_two_cars(folder: Path) -> Path:
    """On a straight road, the ego follows a car that later brakes to a stop at 2 m/s²."""
    declared = "".join(
        f'<ParameterDeclaration name="{name}" parameterType="double" value="{value}"/>\n'
        for name, value in _PARAMETERS.items()
    )
    (folder / "straight.xodr").write_text(_ROAD, "utf-8")
    (path := folder / "two_cars.xosc").write_text(
        f"""<OpenSCENARIO>
<FileHeader revMajor="1" revMinor="2" date="2025-01-01T00:00:00" description="" author=""/>
<ParameterDeclarations>{declared}</ParameterDeclarations>
<CatalogLocations/>
<RoadNetwork><LogicFile filepath="straight.xodr"/></RoadNetwork>
<Entities>
  <ScenarioObject name="Ego">{_CAR}</ScenarioObject>
  <ScenarioObject name="Lead">{_CAR}</ScenarioObject>
</Entities>
<Storyboard>
  <Init><Actions>
    {_start("Ego", "20", "$EgoSpeed")}
    {_start("Lead", "${24.5 + $Gap}", "$LeadSpeed")}
  </Actions></Init>
  <Story name="story"><Act name="act">
    <ManeuverGroup name="group" maximumExecutionCount="1">
      <Actors selectTriggeringEntities="false"><EntityRef entityRef="Lead"/></Actors>
      <Maneuver name="maneuver"><Event name="braking" priority="override">
        <Action name="brake">{_speed("0", "linear")}</Action>
        <StartTrigger>{_at("$BrakeAt")}</StartTrigger>
      </Event></Maneuver>
    </ManeuverGroup>
    <StartTrigger>{_at("0")}</StartTrigger>
  </Act></Story>
  <StopTrigger>{_at("$Seconds")}</StopTrigger>
</Storyboard>
</OpenSCENARIO>
""",
        "utf-8",
    )
    return path


def _start(name: str, station: str, speed: str) -> str:
    return f"""<Private entityRef="{name}"><PrivateAction><TeleportAction><Position>
      <LanePosition roadId="0" laneId="-1" s="{station}"/>
    </Position></TeleportAction></PrivateAction>{_speed(speed, "step")}</Private>"""


def _speed(target: str, shape: str) -> str:
    return f"""<PrivateAction><LongitudinalAction><SpeedAction>
      <SpeedActionDynamics dynamicsShape="{shape}" dynamicsDimension="rate" value="2"/>
      <SpeedActionTarget><AbsoluteTargetSpeed value="{target}"/></SpeedActionTarget>
    </SpeedAction></LongitudinalAction></PrivateAction>"""


def _at(seconds: str) -> str:
    return f"""<ConditionGroup><Condition name="time" delay="0" conditionEdge="none">
      <ByValueCondition><SimulationTimeCondition value="{seconds}" rule="greaterOrEqual"/>
    </ByValueCondition></Condition></ConditionGroup>"""
