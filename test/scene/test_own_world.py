import numpy as np
import open3d
import pytest
import trimesh
from harness import drive, simulate
from networks import roads
from PIL import Image
from rigs import actor, among, block, on_plain, read, sensor, xyz_of
from scipy.spatial import cKDTree

from awsim_py import InputError
from awsim_py.core.actors import ActorKind
from awsim_py.core.labels import Label
from awsim_py.scene.point_cloud import read_cloud

CAMERA = {"outputs": ["rgb", "depth", "semantic"], "width": 320, "height": 180}


def poster(path):
    """4 m square, in the y-z plane: red at the top left as seen from -x, and otherwise blue."""
    corners = np.array([(0, 2, 0), (0, -2, 0), (0, -2, 4), (0, 2, 4)], float)
    pixels = np.full((30, 50, 3), (0, 0, 255), np.uint8)
    pixels[:15, :25] = (255, 0, 0)
    visual = trimesh.visual.TextureVisuals(
        [(0, 0), (1, 0), (1, 1), (0, 1)], image=Image.fromarray(pixels)
    )
    visual.material.diffuse = np.full(4, 255, np.uint8)
    if path.suffix.startswith(".gl"):
        corners = corners[:, [0, 2, 1]] * (1, 1, -1)
    trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=visual, process=False).export(path)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["glb", "gltf", "obj"])
def test_a_textured_prop_is_upright_and_in_place(tmp_path, suffix):
    prop = {"file": poster(tmp_path / f"é poster.{suffix}"), "position": [8.95, 0], "label": "sign"}
    picture = read(on_plain(world__meshes__poster=prop, sensors__camera=CAMERA), "camera")
    assert [picture["rgb"][row, column].argmax() for row in (70, 110) for column in (140, 180)] == [
        2,
        0,
        0,
        0,
    ]
    assert (picture["depth"][70, 140], picture["semantic"][70, 140]) == (
        pytest.approx(8),
        Label.SIGN,
    )


@pytest.mark.slow
def test_a_coloured_ply_serves_as_a_vehicle(tmp_path):
    model = trimesh.creation.box((7, 7, 7))
    model.visual.vertex_colors = (0, 255, 0)
    model.export(tmp_path / "cube.ply")
    simulation = on_plain(
        world__models__car={"file": tmp_path / "cube.ply"}, sensors__camera=CAMERA
    )
    past = [among(simulation.snapshot, actor(10.95, 0, ActorKind.CAR, (4, 2, 3)))]
    picture, scan = read(simulation, "camera", past), read(simulation, "lidar_top", past)
    assert (picture["rgb"][80, 160].argmax(), picture["semantic"][80, 160]) == (1, Label.CAR)
    assert picture["depth"][70:120, 145:175] == pytest.approx(8)
    assert scan.points["y"][scan.tags["instance_id"] == 3] == pytest.approx(-8.05, abs=0.01)


def test_meshes_can_replace_the_city_and_its_roads():
    floor = block((-50, -50, -1), (50, 50, 0), "terrain")
    simulation = on_plain(world__source="meshes", world__roads=False, world__meshes__floor=floor)
    assert len(simulation.world.scenery.mesh) == 12
    assert set(read(simulation, "lidar_top").tags["class_id"]) == {Label.TERRAIN}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.glb", b"nonsense", "not a readable mesh"),
        ("a.obj", b"v 0 0 0\n", "has 0 triangles"),
        ("a.fbx", b"", "Give glTF"),
        ("a.ply", None, "cannot be read"),
    ],
)
def test_a_bad_mesh_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        on_plain(world__meshes__prop={"file": tmp_path / name})


def save_cloud(path, points, **form):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    assert open3d.io.write_point_cloud(str(path), cloud, **form)
    return path


def scan_in_map(simulation, now):
    lidar = sensor(simulation, "lidar_top")
    scan, pose = lidar.read([now]), lidar.site.pose(now)
    return xyz_of(scan.points) @ pose.rotation.T + pose.position, scan.tags["class_id"]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["ascii", "binary", "compressed", "tiles"])
def test_a_wall_of_points_is_a_wall_and_a_ghost_car_is_gone(tmp_path, form):
    x, z = (axis.ravel() for axis in np.meshgrid(np.arange(-20, 20, 0.2), np.arange(0, 8, 0.2)))
    wall = np.column_stack([x, 0 * x + 8.1, z])
    ghost = np.random.default_rng(0).uniform((8, -0.9, 0.1), (12, 0.9, 1.5), (2000, 3))
    path = roads([(-50, 0), (50, 0)])
    cloud, points = path.with_name("pointcloud_map.pcd"), np.vstack([wall, ghost])
    if form == "tiles":
        cloud.mkdir()
        for number, part in enumerate(np.array_split(points, 3)):
            save_cloud(cloud / f"{number}.pcd", part)
    else:
        save_cloud(cloud, points, write_ascii=form == "ascii", compressed=form == "compressed")
    simulation = on_plain(
        path, world__source="pointcloud", sensors__lidar_top__model="VelodyneVLS128"
    )
    found, classes = scan_in_map(simulation, simulation.snapshot)
    standing = found[found[:, 2] > 0.05]
    assert len(standing) > 40_000
    assert standing[:, 1] == pytest.approx(8.1, abs=1e-3)
    behind = (found[:, 1] > 8.2) & (np.abs(found[:, 0]) < 2 * found[:, 1])
    assert not behind.any()
    assert (classes == Label.ROAD).sum() > 1000


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no PCD file"), (b"nonsense", "no point can be read"), ("far", "same coordinates")],
)
def test_a_bad_cloud_is_named(tmp_path, content, message):
    if content == "far":
        save_cloud(tmp_path / "a.pcd", np.full((5, 3), 9000.0))
    elif content:
        (tmp_path / "a.pcd").write_bytes(content)
    with pytest.raises(InputError, match=f"a.pcd: .*{message}"):
        read(
            on_plain(world__source="pointcloud", world__pointcloud=tmp_path / "a.pcd"), "lidar_top"
        )


def registration_error(scan, cloud):
    """Metres by which point-to-plane ICP, started 0.5 m off, misplaces a scan in the cloud."""
    middle = scan.mean(axis=0)
    source, target = (
        open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points - middle))
        for points in (scan, cloud)
    )
    target.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(12))
    guess, icp = np.eye(4), open3d.pipelines.registration
    guess[:3, 3] = (0.4, -0.3, 0)
    for reach in (1.0, 0.3):
        guess = icp.registration_icp(
            source, target, reach, guess, icp.TransformationEstimationPointToPlane()
        ).transformation
    return np.linalg.norm(guess[:2, 3])


@pytest.mark.slow
def test_scans_of_a_world_made_from_the_towns_cloud_localise_in_that_cloud(tmp_path):
    dense = {"sensors__lidar_top__model": "VelodyneVLS128", "ego__start": "81430,50101.75,0"}
    mapper = simulate(None, traffic__npcs=60, **dense)
    cloud = np.vstack([scan_in_map(mapper, now)[0] for now in drive(mapper, 10)[::125]])
    cloud = cloud[np.unique((cloud // 0.2).astype(int) @ (1, 10**6, 10**12), return_index=True)[1]]
    file = save_cloud(tmp_path / "town.pcd", cloud)
    simulation = simulate(
        None, world__source="pointcloud", world__pointcloud=file, ego__start="81450,50101.75,0"
    )
    found, classes = scan_in_map(simulation, simulation.snapshot)
    cloud, structure = read_cloud(file), found[classes == Label.STRUCTURE]
    assert len(structure) > 5000
    assert np.percentile(cKDTree(cloud).query(structure)[0], 95) < 0.25
    assert registration_error(found, cloud) < 0.05


@pytest.mark.slow
def test_scans_in_taipei_localise_in_its_real_cloud(shared):
    folder = shared / "maps" / "taipei_coss"
    # The cloud is a slice 0.6 m thick, just above the paths.
    ring = {"channels": 9, "elevations_deg": [-2, 2]}
    simulation = simulate(
        folder,
        world__source="pointcloud",
        frames__mast={"z": 0.4},
        sensors__lidar_top={"frame_id": "mast", "pattern": ring, "ego_body": "absent"},
    )
    cloud = read_cloud(folder / "pointcloud_map.pcd")
    assert len(cloud) == 108_764
    for now in drive(simulation, 15)[::500]:
        found, classes = scan_in_map(simulation, now)
        structure = found[classes == Label.STRUCTURE]
        assert len(structure) > 1000
        assert np.percentile(cKDTree(cloud).query(structure)[0], 95) < 0.25
        assert registration_error(structure, cloud) < 0.15
