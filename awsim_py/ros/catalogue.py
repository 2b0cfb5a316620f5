"""The streams of a run: the clock's, the environment's and the sensors'."""

from collections.abc import Iterable
from functools import partial

from autoware_perception_msgs.msg import TrackedObjects, TrafficLightGroupArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

from awsim_py.core.clock import Gate
from awsim_py.core.errors import InputError
from awsim_py.ros.messages import ground_truth, markers, transforms
from awsim_py.ros.messages.cdr_template import CdrTemplate
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.ros.streams import Outputs, Stream, Topic, every_tick, first_tick
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.simulation import Simulation

CLOCK = Topic("/clock", Clock, reliable=False)
_pack_time = CdrTemplate(Clock(), stamp_path="clock").packer()
CLOCK_STREAM = Stream("/clock", every_tick, {CLOCK: lambda _, stamp: _pack_time(stamp)})

_TRUTH = "/awsim/ground_truth"
_V2I = "/perception/traffic_light_recognition/external/traffic_signals"
_SCENE_HZ = 10.0


def environment_streams(simulation: Simulation) -> list[Stream]:
    settings, network = simulation.settings, simulation.world.network
    once: Outputs = {}
    each_tick: Outputs = {
        Topic(f"{_TRUTH}/localization/kinematic_state", Odometry): ground_truth.odometry,
        Topic(f"{_TRUTH}/on_collision", Bool, depth=10, is_event=True): lambda now, _: (
            Bool(data=True) if now.ego.collided else None
        ),
    }
    scene: Outputs = {
        Topic(f"{_TRUTH}/perception/tracked_objects", TrackedObjects): ground_truth.tracked_objects,
        Topic(f"{_TRUTH}/traffic_signals", TrafficLightGroupArray): ground_truth.SignalGroups(
            network
        ),
    }
    if v2i_range_m := settings.traffic.signals.v2i_range_m:
        scene[Topic(_V2I, TrafficLightGroupArray)] = ground_truth.SignalGroups(network, v2i_range_m)
    if not settings.autoware:
        once[transforms.TF_STATIC] = lambda _, stamp: transforms.kit_transforms(
            settings.frames, stamp
        )
        map_markers = markers.MapMarkers(network)
        once[Topic("/awsim/markers/map", MarkerArray, latched=True)] = lambda *_: (
            map_markers.around(simulation.vehicle)
        )
        each_tick[transforms.TF] = transforms.ego_transform
        scene[Topic("/awsim/markers/actors", MarkerArray)] = markers.actor_markers
        scene[Topic("/awsim/markers/signals", MarkerArray)] = markers.SignalMarkers(network)
    if simulation.evaluator and (goal := simulation.evaluator.goal):
        once[Topic("/awsim/scenario/goal", PoseStamped, latched=True)] = partial(
            ground_truth.goal_pose, goal
        )
    # No sensor's name has a slash in it.
    return [
        Stream("/static", first_tick, once),
        Stream("/ego", every_tick, each_tick),
        Stream("/scene", Gate.at_most(_SCENE_HZ, settings.clock).fires, scene),
    ]


def sensor_streams(settings: Settings, world: World) -> list[Stream]:
    return [sensor_stream(settings.build_sensor(name, world)) for name in settings.enabled_sensors]


def every_stream(simulation: Simulation) -> list[Stream]:
    sensors = sensor_streams(simulation.settings, simulation.world)
    return [CLOCK_STREAM, *environment_streams(simulation), *sensors]


def all_topics(streams: Iterable[Stream]) -> list[Topic]:
    """Each may have only one source."""
    topics: dict[str, Topic] = {}
    for stream in streams:
        for topic in stream.outputs:
            if topics.setdefault(topic.name, topic) is not topic:
                raise InputError(
                    f"sensors.{stream.name}: the topic {topic.name} is already in use. Give this "
                    "sensor its own topic or namespace."
                )
    return list(topics.values())
