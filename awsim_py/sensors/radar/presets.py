"""Three classes of 77 GHz radar. The figures are typical of each class, and of no one device."""

from typing import Literal, NamedTuple

ModelName = Literal["long_range", "corner", "imaging_4d"]


class Specification(NamedTuple):
    """`RadarSettings` has a key of each name, and describes it."""

    azimuth_fov_deg: float
    elevation_fov_deg: float
    min_range_m: float
    max_range_m: float
    reference_range_m: float
    range_resolution_m: float
    azimuth_resolution_deg: float
    elevation_resolution_deg: float
    range_rate_resolution_m_s: float
    max_detections: int
    rays: int


PRESETS: dict[ModelName, Specification] = {
    "long_range": Specification(
        azimuth_fov_deg=90.0,
        elevation_fov_deg=14.0,
        min_range_m=0.25,
        max_range_m=250.0,
        reference_range_m=250.0,
        range_resolution_m=0.5,
        azimuth_resolution_deg=2.5,
        elevation_resolution_deg=14.0,
        range_rate_resolution_m_s=0.12,
        max_detections=256,
        rays=640,
    ),
    "corner": Specification(
        azimuth_fov_deg=150.0,
        elevation_fov_deg=20.0,
        min_range_m=0.2,
        max_range_m=100.0,
        reference_range_m=130.0,
        range_resolution_m=0.3,
        azimuth_resolution_deg=6.0,
        elevation_resolution_deg=20.0,
        range_rate_resolution_m_s=0.25,
        max_detections=256,
        rays=640,
    ),
    "imaging_4d": Specification(
        azimuth_fov_deg=120.0,
        elevation_fov_deg=30.0,
        min_range_m=0.2,
        max_range_m=300.0,
        reference_range_m=350.0,
        range_resolution_m=0.22,
        azimuth_resolution_deg=1.2,
        elevation_resolution_deg=2.3,
        range_rate_resolution_m_s=0.1,
        max_detections=768,
        rays=960,
    ),
}
