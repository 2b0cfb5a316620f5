"""The nuScenes format. T4 is a dialect of it, and builds on the same modules."""

from awsim_py.datasets.formats.nuscenes.dataset import NuScenesExporter

__all__ = ["NuScenesExporter"]
