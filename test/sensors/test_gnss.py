import dataclasses

import numpy as np
import pytest
from harness import drive, simulate
from networks import roads
from pyproj import Geod, Transformer
from rigs import LEVEL_KIT, block, on_plain, read, sensor

from awsim_py import InputError
from awsim_py.maps.projector import Projector
from awsim_py.sensors.gnss import Fix

WGS84 = Geod(ellps="WGS84")


def readings(simulation, count):
    gnss, now = sensor(simulation, "gnss"), simulation.snapshot
    return [gnss.read([dataclasses.replace(now, tick=100 * second)]) for second in range(count)]


def placed(projector, x=0, y=0, **options):
    path = roads([(x - 50, y, 30), (x + 50, y, 30)], projector=Projector(**projector))
    path.with_name("map_projector_info.yaml").write_text(str(projector))
    return on_plain(path, ego__start=f"{x},{y},0", **options)


def utm(code):
    return Transformer.from_crs(4326, code).transform


def tangent_plane(origin, latitude, longitude, height):
    to_ecef = Transformer.from_crs(4979, 4978).transform
    north, east = np.radians(origin)
    up = np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    eastward = np.array([-np.sin(east), np.cos(east), 0])
    away = np.subtract(to_ecef(latitude, longitude, height), to_ecef(*origin, 0))
    return np.array([eastward, np.cross(up, eastward), up]) @ away


@pytest.mark.parametrize(
    "kind", ["MGRS", "LocalCartesianUTM", "LocalCartesian", "TransverseMercator"]
)
@pytest.mark.parametrize(
    ("origin", "code", "grid"),
    [((35.68, 139.65), 32654, "54SUE"), ((-33.87, 151.21), 32756, "56HLH")],
)
def test_a_fix_converts_back_to_the_antenna_6_km_out(kind, origin, code, grid):
    place = {"map_origin": {"latitude": origin[0], "longitude": origin[1]}}
    simulation = placed(
        {"projector_type": kind} | ({"mgrs_grid": grid} if kind == "MGRS" else place), 4800, 3600
    )
    *fix, altitude = read(simulation, "gnss").geodetic
    antenna = simulation.snapshot.ego.pose.position + np.array([0.8, 0, 1.8])
    mercator = utm(f"+proj=tmerc +lat_0={origin[0]} +lon_0={origin[1]} +k=0.9996 +ellps=WGS84")
    back = {
        "MGRS": lambda: [*np.mod(utm(code)(*fix), 100_000), altitude],
        "LocalCartesianUTM": lambda: [*np.subtract(utm(code)(*fix), utm(code)(*origin)), altitude],
        "LocalCartesian": lambda: tangent_plane(origin, *fix, altitude),
        "TransverseMercator": lambda: [*mercator(*fix), altitude],
    }[kind]()
    assert antenna[:2] == pytest.approx([4800.8, 3600])
    assert back == pytest.approx(antenna, abs=0.01)


def test_the_town_is_in_tokyo():
    simulation = simulate(None, autoware=True, ego__start="81460,50101.75,0", **LEVEL_KIT)
    reading = read(simulation, "gnss")
    assert reading.position == pytest.approx([81460.8, 50101.75, 41.8], abs=1e-3)
    assert utm(32654)(*reading.geodetic[:2]) == pytest.approx((381460.8, 3950101.75), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("latitude", [0, 35, 60])
def test_a_sigma_of_a_metre_measures_a_metre_east_and_north(latitude):
    gnss = {
        "origin": {"latitude": latitude, "longitude": 20},
        "horizontal_noise_m": 1,
        "wander_time_s": 3,
    }
    found = readings(on_plain(noise=True, sensors__gnss=gnss), 4000)
    latitudes, longitudes, _ = np.array([reading.geodetic for reading in found]).T
    bearing, _, distance = WGS84.inv(
        0 * longitudes + 20, 0 * latitudes + latitude, longitudes, latitudes
    )
    east, north = distance * np.sin(np.radians(bearing)), distance * np.cos(np.radians(bearing))
    assert (east.std(), north.std()) == pytest.approx((1, 1), rel=0.05)
    assert (east.mean(), north.mean()) == pytest.approx((0.8, 0), abs=0.12)
    assert found[0].variances[:2] == pytest.approx([1, 1])
    # Half of the variance wanders, and a second later exp(-1/3) of that is left.
    assert np.corrcoef(east[1:], east[:-1])[0, 1] == pytest.approx(0.5 * np.exp(-1 / 3), abs=0.05)


def test_latency_delays_the_message_and_not_the_measurement():
    simulation = simulate(None, sensors__gnss__latency_s=0.25)
    gnss, past = sensor(simulation, "gnss"), [simulation.snapshot, *drive(simulation, 3.25)]
    assert [tick for tick in range(326) if gnss.fires(tick)] == [125, 225, 325]
    assert gnss.read(past[-26:]).position == pytest.approx(
        gnss.site.pose(past[300]).position, abs=1e-9
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("walls", "grade", "fix", "sigma"),
    [
        ([], "rtk", Fix.RTK, (0.0199, 0.0201)),
        ([], "standalone", Fix.STANDALONE, (1.49, 1.51)),
        ([((-99, 6, 0), (99, 9, 12))], "rtk", Fix.RTK, (0.022, 0.04)),
        (
            [((-99, 6, 0), (99, 9, 25)), ((-99, -9, 0), (99, -6, 25))],
            "rtk",
            Fix.STANDALONE,
            (3, 10),
        ),
        ([((-30, -30, 5), (30, 30, 6))], "rtk", Fix.NONE, (0, 0)),
    ],
)
def test_a_hidden_sky_worsens_the_fix(walls, grade, fix, sigma):
    meshes = {f"wall{number}": block(*corners) for number, corners in enumerate(walls)}
    gnss = {"sky_blockage": True, "grade": grade}
    reading = read(on_plain(noise=True, world__meshes=meshes, sensors__gnss=gnss), "gnss")
    assert reading.fix == fix
    assert sigma[0] <= reading.variances[0] ** 0.5 <= sigma[1]
    assert np.isnan(reading.position).all() == (fix == Fix.NONE)


def test_an_egm2008_map_asks_for_the_geoids_height(caplog):
    projector = {"projector_type": "MGRS", "mgrs_grid": "54SUE", "vertical_datum": "EGM2008"}
    sensor(placed(projector, 500, 500, sensors__gnss__output="fix"), "gnss")
    assert "geoid_height_m" in caplog.text
    told = placed(projector, 500, 500, sensors__gnss__geoid_height_m=37)
    assert read(told, "gnss").geodetic[2] == pytest.approx(68.8, abs=1e-3)


@pytest.mark.slow
def test_a_fix_needs_a_georeference():
    assert read(on_plain(), "gnss").geodetic is None
    with pytest.raises(InputError, match=r"sensors.gnss.output.*no georeference.*origin"):
        read(on_plain(sensors__gnss__output="fix"), "gnss")
