import math

import numpy as np
import pytest
from networks import roads
from pyproj import Transformer

from awsim_py import InputError
from awsim_py.maps.projector import Projector, mgrs_square, read_projector
from awsim_py.maps.reader import load_map

TOKYO = {"latitude": 35.6762, "longitude": 139.6503}


@pytest.mark.parametrize(
    ("latitude", "longitude", "square", "epsg"),
    [
        (35.6762, 139.6503, "54SUE", 32654),
        (-33.8568, 151.2153, "56HLH", 32756),
        (38.8895, -77.0352, "18SUJ", 32618),
        (60.39, 5.32, "32VKN", 32632),
        (-0.18, -78.47, "17MQV", 32717),
    ],
)
def test_mgrs_is_utm_within_the_square(latitude, longitude, square, epsg):
    assert mgrs_square(np.array([[latitude, longitude]])) == square
    utm = Transformer.from_crs(4326, epsg).transform(latitude, longitude)
    placed = Projector(projector_type="MGRS", mgrs_grid=square).to_map(
        np.array([[latitude, longitude, 7.0]])
    )
    assert placed[0] == pytest.approx([utm[0] % 1e5, utm[1] % 1e5, 7], abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "scale", "drop"), [("TransverseMercator", 0.9996, 0), ("LocalCartesian", 1, 0.0968)]
)
def test_origin_projectors_follow_the_meridian(kind, scale, drop):
    # A hundredth of a degree of latitude is 1109.53 m here; a tangent plane leaves d² / 2R.
    north = np.array([[TOKYO["latitude"] + 0.01, TOKYO["longitude"], 0]])
    placed = Projector(projector_type=kind, map_origin=TOKYO).to_map(north)
    assert placed[0] == pytest.approx([0, 1109.53 * scale, -drop], abs=0.01)


def test_local_cartesian_utm_is_turned_by_the_grid_convergence():
    north = np.array([[TOKYO["latitude"] + 0.01, TOKYO["longitude"], 0]])
    x, y, _ = Projector(projector_type="LocalCartesianUTM", map_origin=TOKYO).to_map(north)[0]
    convergence = (141 - TOKYO["longitude"]) * math.sin(math.radians(TOKYO["latitude"]))
    assert math.degrees(math.atan2(x, y)) == pytest.approx(convergence, abs=0.001)


@pytest.mark.parametrize("name", ["local_cartesian_utm", "mgrs", "transverse_mercator", "local"])
def test_a_map_lands_where_its_projector_file_says(shared, name):
    file = shared / "projector_info" / f"{name}.yaml"
    path = roads([(6000, 6000, 3), (6100, 6000, 4)], projector=read_projector(file))
    path.with_name("map_projector_info.yaml").write_bytes(file.read_bytes())
    centre = load_map(path.parent).lanes[0].strip.centre
    assert centre[[0, -1]] == pytest.approx(np.array([(6000, 6000, 3), (6100, 6000, 4)]), abs=1e-3)


@pytest.mark.parametrize(
    ("origin", "end"),
    [((0, 10), (0, 200)), ((48, 12), (200, 0)), ((35.6762, 139.6503), (24000, 0))],
)
def test_a_map_that_mgrs_would_tear_stays_whole(origin, end):
    drawn = Projector(
        projector_type="TransverseMercator", map_origin=dict(zip(TOKYO, origin, strict=True))
    )
    network = load_map(roads([np.negative(end), end], projector=drawn))
    assert network.projector.projector_type == "TransverseMercator"
    assert network.lanes[0].strip.length == pytest.approx(2 * math.hypot(*end), rel=1e-4)
    assert any("tear it apart" in warning for warning in network.warnings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("projector_type: mgsr", "Did you mean 'MGRS'"),
        ("projector_type: Local\nscale_factr: 1", "scale_factr: .*Did you mean 'scale_factor'"),
        ("projector_type: Local\nscale_factor: 1e-300", "scale_factor: .*0.5"),
        ("projector_type: Local\nProjector_Type: MGRS", "Projector_Type: .*duplicate"),
        ("projecter: Local", "projector_type: .*correct 'projecter'"),
        ("projector_type: Local\nmap_origin: {latitude: 35,6, longitude: 1}", "not a comma"),
        ("projector_type: Local\nscale_factor: 0,9996", "not a comma"),
        ("projector_type: MGRS", "mgrs_grid"),
        ("projector_type: LocalCartesian", "map_origin"),
        ("projector_type: MGRS\nmgrs_grid: 99XXX", "54SUE"),
        ("", "projector_type"),
    ],
)
def test_bad_projector_files_name_the_cause(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=f"p.yaml.*{message}"):
        read_projector(tmp_path / "p.yaml")


def test_a_projector_file_in_other_letter_case(tmp_path, caplog):
    drawn = Projector(projector_type="TransverseMercator", map_origin=TOKYO, scale_factor=1)
    folder = tmp_path / "ma carte é"
    folder.mkdir()
    roads([(0, 0), (100, 0)], projector=drawn).rename(folder / "Lanelet2_Map.OSM")
    (folder / "backup.osm").touch()
    (folder / "Map_Projector_Info.yaml").write_bytes(
        "\ufeff# é\r\nProjector_Type: transversemercator\r\n\r\nVERTICAL_DATUM: wgs84\r\n"
        "Map_Origin: {Latitude: 35.6762, Longitude: 1.396503e2}\r\nScale_Factor: 1\r\n".encode()
    )
    assert load_map(folder).projector == drawn
    assert "Autoware needs 'projector_type: TransverseMercator'" in caplog.text
