"""glTF files give the shapes and colours of its specification."""

import base64
import io
import json
import math
import sys

import numpy as np
import pytest
from PIL import Image
from rigs import on_plain, read

from awsim_py import InputError
from awsim_py.core.errors import SetupError
from awsim_py.scene.imported.mesh_files import MeshReader
from awsim_py.scene.settings import PlacedMesh

SQUARE = np.array([(0, 0, -2), (0, 0, 2), (0, 4, 2), (0, 4, -2)], "f4")
"""Seen along x with y up: bottom left, bottom right, top right and top left."""
WHOLE_IMAGE = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], "f4")
FACES = np.array([(0, 1, 2), (0, 2, 3)], "u2")
COLOURS = {"R": (255, 0, 0), "G": (0, 255, 0), "B": (0, 0, 255), "K": (0, 0, 0)}


def data_uri(content):
    return "data:application/octet-stream;base64," + base64.b64encode(content).decode()


class Gltf(dict):
    """One square, to be changed by each test."""

    def __init__(self):
        super().__init__(asset={"version": "2.0"}, buffers=[], bufferViews=[], accessors=[])
        self.attributes = {"POSITION": self.accessor(SQUARE)}
        self.primitive = {"attributes": self.attributes, "indices": self.accessor(FACES.ravel())}
        self.update(scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}])
        self.update(meshes=[{"primitives": [self.primitive]}])

    def view(self, content):
        self["buffers"].append({"byteLength": len(content), "uri": data_uri(content)})
        self["bufferViews"].append({"buffer": len(self["buffers"]) - 1, "byteLength": len(content)})
        return len(self["bufferViews"]) - 1

    def accessor(self, values, **more):
        kind = {"i2": 5122, "u1": 5121, "u2": 5123, "f4": 5126}[values.dtype.str[1:]]
        shape = f"VEC{values.shape[1]}" if values.ndim > 1 else "SCALAR"
        plain = {"bufferView": self.view(values.tobytes()), "count": len(values), "type": shape}
        self["accessors"].append(plain | {"componentType": kind} | more)
        return len(self["accessors"]) - 1

    def paint(self, transform=None, wrap=10497, **reference):
        """The image is red and green above, and blue and black below."""
        quarters = np.array([*COLOURS.values()], np.uint8).reshape(2, 2, 3)
        Image.fromarray(quarters.repeat(16, 0).repeat(16, 1)).save(png := io.BytesIO(), "PNG")
        reference |= {"index": 0, "extensions": {"KHR_texture_transform": transform or {}}}
        self.update(images=[{"uri": data_uri(png.getvalue())}])
        self.update(textures=[{"source": 0, "sampler": 0}], samplers=[{"wrapS": wrap}])
        self.update(materials=[{"pbrMetallicRoughness": {"baseColorTexture": reference}}])
        self.attributes["TEXCOORD_0"], self.primitive["material"] = self.accessor(WHOLE_IMAGE), 0
        return self

    def saved(self, folder):
        (folder / "a.gltf").write_text(json.dumps(self))
        return folder / "a.gltf"

    def mesh(self, folder):
        """In the file's own axes."""
        return MeshReader().placed(PlacedMesh(file=self.saved(folder), up="z"), lambda _: 0.0)

    def quarters(self, folder):
        """The colours that a camera sees in the square's quarters, row by row."""
        prop = {"file": self.saved(folder), "position": [8.95, 0]}
        camera = {"width": 320, "height": 180}
        rgb = read(on_plain(world__meshes__square=prop, sensors__camera=camera), "camera")["rgb"]
        seen = [rgb[row, column, ::-1].astype(int) for row in (70, 110) for column in (140, 180)]
        return "".join("RGB"[pixel.argmax()] if np.ptp(pixel) > 40 else "K" for pixel in seen)


def draco_square():
    draco, gltf = pytest.importorskip("DracoPy"), Gltf()
    packed = draco.encode(SQUARE, FACES.astype("u4"), quantization_bits=20, preserve_order=True)
    for accessor in gltf["accessors"]:
        del accessor["bufferView"]
    extension = {"bufferView": gltf.view(packed), "attributes": {"POSITION": 0}}
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": extension}
    gltf["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    return gltf


def test_draco_is_unpacked(tmp_path):
    assert draco_square().mesh(tmp_path).triangles == pytest.approx(SQUARE[FACES], abs=1e-4)


def test_draco_without_its_decoder_says_what_to_install(tmp_path, monkeypatch):
    gltf = draco_square()
    monkeypatch.setitem(sys.modules, "DracoPy", None)
    with pytest.raises(SetupError, match=r"a\.gltf is compressed with Draco.*pip install"):
        gltf.mesh(tmp_path)


def test_damaged_draco_is_refused(tmp_path):
    gltf = draco_square()
    gltf.primitive["extensions"]["KHR_draco_mesh_compression"]["bufferView"] = 0
    with pytest.raises(InputError, match="Draco data is damaged"):
        gltf.mesh(tmp_path)


@pytest.mark.parametrize("has_base", [True, False])
def test_a_sparse_accessor_replaces_some_corners(tmp_path, has_base):
    gltf, changed = Gltf(), np.array([(1, 2, 3), (4, 5, 7)], "f4")
    gltf["accessors"][0]["sparse"] = {
        "count": 2,
        "indices": {"bufferView": gltf.view(bytes([9, 1, 2])), "byteOffset": 1},
        "values": {"bufferView": gltf.view(changed.tobytes())},
    }
    gltf["accessors"][0]["sparse"]["indices"]["componentType"] = 5121
    if not has_base:
        del gltf["accessors"][0]["bufferView"]
    corners = np.array([SQUARE[0] * has_base, *changed, SQUARE[3] * has_base])
    assert gltf.mesh(tmp_path).triangles.tolist() == corners[FACES].tolist()


def test_quantised_corners_in_a_fan(tmp_path):
    gltf = Gltf()
    quantised = (SQUARE / 4 * 32767).round().astype("i2")
    gltf.attributes["POSITION"] = gltf.accessor(quantised, normalized=True)
    gltf["nodes"][0]["scale"], gltf.primitive["mode"] = [4, 4, 4], 6
    del gltf.primitive["indices"]
    assert gltf.mesh(tmp_path).triangles == pytest.approx(SQUARE[FACES], abs=1e-3)


def test_whole_numbers_may_have_a_point(tmp_path):
    gltf = Gltf()
    gltf["accessors"][0] |= {"count": 4.0, "bufferView": 0.0}
    assert gltf.mesh(tmp_path).triangles.tolist() == SQUARE[FACES].tolist()


def test_a_morph_target_has_its_default_weight(tmp_path):
    gltf = Gltf()
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(SQUARE)}]
    gltf["meshes"][0]["weights"] = [0.5]
    assert gltf.mesh(tmp_path).triangles == pytest.approx(1.5 * SQUARE[FACES])


def test_what_hangs_from_a_camera_and_from_lines_keeps_its_place(tmp_path):
    gltf = Gltf()
    gltf["meshes"].append({"primitives": [{"attributes": {"POSITION": 0}, "mode": 1}]})
    gltf["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}]
    gltf["nodes"] = [
        {"camera": 0, "translation": [1, 0, 0], "children": [1]},
        {"mesh": 1, "translation": [0, 2, 0], "children": [2]},
        {"mesh": 0},
    ]
    assert gltf.mesh(tmp_path).triangles == pytest.approx(SQUARE[FACES] + (1, 2, 0))


def test_vertex_colours_multiply_the_materials(tmp_path):
    gltf = Gltf()
    tints = np.array([(65535, 32768, 65535)] * 4, "u2")
    gltf.attributes["COLOR_0"] = gltf.accessor(tints, normalized=True)
    gltf["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 0, 1]}}]
    gltf.primitive["material"] = 0
    # Half of linear light is 188 in sRGB.
    assert gltf.mesh(tmp_path).faces["colour"][0] == pytest.approx((255, 188, 0), abs=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("transform", "wrap", "expected"),
    [
        ({}, 10497, "RGBK"),
        ({"offset": [0.5, 0]}, 10497, "GRKB"),
        ({"offset": [0.5, 0], "scale": [0.5, 0.5]}, 10497, "GGGG"),
        # (u, v) becomes (v, 1 - u).
        ({"offset": [0, 1], "rotation": math.pi / 2}, 10497, "BRKG"),
        ({"offset": [1, 0]}, 33071, "GGKK"),
        ({"offset": [1, 0]}, 33648, "GRKB"),
    ],
    ids=["plain", "offset", "scaled", "turned", "clamped", "mirrored"],
)
def test_a_texture_lies_as_its_transform_and_sampler_say(tmp_path, transform, wrap, expected):
    assert Gltf().paint(transform, wrap).quarters(tmp_path) == expected


def test_a_texture_takes_its_own_uv_set(tmp_path):
    gltf = Gltf().paint(texCoord=1)
    upside_down = (255 * WHOLE_IMAGE[::-1]).astype("u1")
    gltf.attributes["TEXCOORD_1"] = gltf.accessor(upside_down, normalized=True)
    assert gltf.quarters(tmp_path) == "BKRG"


def test_a_buffer_with_an_escaped_name_is_found_and_a_lost_texture_gets_a_warning(tmp_path, caplog):
    gltf = Gltf().paint()
    (tmp_path / "é a.bin").write_bytes(SQUARE.tobytes())
    gltf["buffers"][0]["uri"], gltf["images"][0]["uri"] = "%C3%A9%20a.bin", "lost.png"
    assert gltf.mesh(tmp_path).triangles.tolist() == SQUARE[FACES].tolist()
    assert "a.gltf: a texture is missing" in caplog.text


@pytest.mark.parametrize(
    ("count", "has_view", "message"),
    [
        (5, True, "accessor 0 claims 5 elements, but its buffer does not hold them"),
        (4 * 10**9, False, "accessor 0 claims 4,000,000,000 elements.*limit of 512 MB"),
        (4, False, "none of its triangles has an area"),
    ],
)
def test_an_accessor_is_checked_before_it_is_read(tmp_path, count, has_view, message):
    gltf = Gltf()
    gltf["accessors"][0]["count"] = count
    if not has_view:
        del gltf["accessors"][0]["bufferView"]
    with pytest.raises(InputError, match=message):
        gltf.mesh(tmp_path)


def test_an_extension_that_we_cannot_apply_is_named(tmp_path):
    gltf = Gltf()
    gltf["extensionsRequired"] = ["EXT_meshopt_compression"]
    with pytest.raises(InputError, match="needs the glTF extension EXT_meshopt_compression"):
        gltf.mesh(tmp_path)
