"""The ament_python package. Tool settings are in pyproject.toml."""

import os
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

NAME = "awsim_py"
NODES = (
    "environment", "sensor", "lidar", "laser_scan", "imu", "gnss", "camera", "pose", "radar",
    "vehicle_status",
)  # fmt: skip


def files(pattern: str) -> list[str]:
    return sorted(map(str, Path().glob(pattern)))


class BuildWithSourceNote(build_py):
    """Tells the copy that colcon installs where `.venv` is: see cli/interpreter.py."""

    def run(self) -> None:
        super().run()
        if "install" in self.distribution.commands:  # as colcon calls it, and pip does not
            note = Path(self.build_lib, NAME, "cli", "source_folder.txt")
            note.write_bytes(os.fsencode(Path(__file__).resolve().parent))


setup(
    cmdclass={"build_py": BuildWithSourceNote},
    name=NAME,
    version="0.1.0",
    description="A ROS 2 driving and sensor simulator that builds its world from a road map",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: ["py.typed"],
        f"{NAME}.ros": ["interfaces/*.cmake", "interfaces/*/*/*.*", "profiles/*.xml"],
        f"{NAME}.sensors.lidar": ["*.yaml"],
        f"{NAME}.settings": ["kits/*.yaml"],
        f"{NAME}.sweeps.report": ["*.html", "*.css", "*.js"],
        f"{NAME}.viewer": ["page/*.*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", files("launch/*.launch.py")),
        (f"share/{NAME}/config", files("config/*.*")),
        (f"share/{NAME}/config/scenarios", files("config/scenarios/*.yaml")),
    ],
    install_requires=[
        # numba imports it where it is installed, and fails on Ubuntu 22.04's, which colcon brings.
        "coverage>=7.6.1",
        "filelock>=3.12",
        "isal>=1.6",
        "lxml>=5",
        "mcap>=1.2",
        "mujoco>=3.13",
        "numba>=0.62,<0.69",
        "numpy>=1.24",
        "open3d-cpu>=0.19; platform_machine == 'x86_64'",
        "open3d>=0.18; platform_machine != 'x86_64'",
        "pillow>=10.1",
        "platformdirs>=3",
        "psutil>=5.9",
        "pycocotools>=2.0.8",
        "pydantic>=2.10.1",
        "pyproj>=3.6",
        "rich>=13",
        "rosbags>=0.11.6",
        "ruamel.yaml>=0.18",
        "scipy>=1.11",
        "shapely>=2.1",
        "trimesh>=5.2.5",
        "typer>=0.16",
        "zstandard>=0.20",
    ],
    extras_require={
        # ROS 2 Kilted as community wheels. Never install them beside a sourced ROS.
        "standalone": [
            "ros-rclpy[fastrtps]==9.1.2",
            "ros-diagnostic-msgs==5.5.1",
            "ros-geometry-msgs==5.5.1",
            "ros-nav-msgs==5.5.1",
            "ros-sensor-msgs==5.5.1",
            "ros-std-srvs==5.5.1",
            "ros-visualization-msgs==5.5.1",
            # The rest generate the message packages that have no wheels.
            "ros-rosidl-generator-py==0.24.2",
            "ros-rosidl-typesupport-c==3.3.3",
            "ros-rosidl-typesupport-fastrtps-c==3.8.1",
            "ros-rosidl-typesupport-introspection-c==4.9.5",
        ],
        "dev": [
            "cyclonedds",
            "DracoPy",
            "eclipse-sumo",
            "gymnasium",
            "hypothesis",
            "import-linter",
            "lanelet2; platform_machine == 'x86_64'",
            "mypy",
            "opencv-python-headless",
            "osmium",
            "playwright",
            "protobuf",
            "pytest",
            "pytest-xdist",
            "pyzmq",
            "ray",
            "ruff",
            "small-gicp",
            "tzdata",
            "tzfpy",
            "uv",
            "velodyne-decoder",
        ],
        "viewer": ["websockets>=15"],
        "draco": ["DracoPy>=2"],
        "osm": ["eclipse-sumo>=1.21", "osmium>=4", "tzdata", "tzfpy>=1"],
        "gym": ["gymnasium>=1"],
        "scenario-simulator": ["protobuf>=5", "pyzmq>=25"],
        "ray": ["ray>=2.30"],
        "perception": ["torch", "transformers>=5"],
        "bench": ["eclipse-sumo", "kiss-icp", "libsumo", "mitsuba"],
        # A sourced ROS has its own colcon, whose dependencies must not be replaced.
        "colcon": ["colcon-core", "colcon-ros"],
    },
    entry_points={
        "console_scripts": [
            f"{NAME} = {NAME}.cli.entry:main",
            *(f"{node}_node = {NAME}.cli.entry:{node}" for node in NODES),
        ],
        f"{NAME}.sensors": [
            f"camera = {NAME}.sensors.camera:CameraSettings",
            f"gnss = {NAME}.sensors.gnss:GnssSettings",
            f"imu = {NAME}.sensors.imu:ImuSettings",
            f"laser_scan = {NAME}.sensors.laser_scan:LaserScanSettings",
            f"lidar = {NAME}.sensors.lidar.sensor:LidarSettings",
            f"pose = {NAME}.sensors.pose:PoseSettings",
            f"radar = {NAME}.sensors.radar.sensor:RadarSettings",
            f"vehicle_status = {NAME}.sensors.vehicle_status:VehicleStatusSettings",
        ],
        f"{NAME}.exporters": [
            f"coco = {NAME}.datasets.formats.coco:CocoExporter",
            f"kitti = {NAME}.datasets.formats.kitti:KittiExporter",
            f"nuscenes = {NAME}.datasets.formats.nuscenes:NuScenesExporter",
            f"pcap = {NAME}.datasets.formats.pcap:PcapExporter",
            f"t4 = {NAME}.datasets.formats.t4:T4Exporter",
        ],
        f"{NAME}.drivers": [
            f"autopilot = {NAME}.vehicle.drivers:AutopilotDriver",
            f"commands = {NAME}.vehicle.drivers:CommandsDriver",
        ],
    },
)
