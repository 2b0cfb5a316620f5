"""A run's state as bytes, which say what they belong to and show any damage."""

import hashlib
import json
import zlib
from typing import Any

from awsim_py.core.cache import digest_of, source_digest
from awsim_py.core.errors import InputError
from awsim_py.core.packing import pack, unpack
from awsim_py.core.schema import flattened
from awsim_py.core.state import State
from awsim_py.maps.network import RoadNetwork
from awsim_py.settings.root import Settings
from awsim_py.vehicle.drivers import DRIVERS

_MARK = b"awsim_py state\n"
_CHECKSUM_BYTES = 32
_FREE_KEYS = ("map", "kit", "seed", "duration", "viewer")
"""A state has its own seed, a map is known by its content, and a kit by what it sets."""


class StateFormat:
    """The mark, a SHA-256 of the rest, and then compressed: a line of JSON, and the packed state.

    The JSON says what the state belongs to. Every release must be able to read that far.
    """

    def __init__(self, settings: Settings, network: RoadNetwork, version: str) -> None:
        values = {key: part for key, part in settings.to_values().items() if key not in _FREE_KEYS}
        if settings.scenario and settings.scenario.file:
            values["scenario"]["file"] = f"content {digest_of(settings.scenario.file)[:12]}"
        owner = {
            "version": version,
            "code": source_digest("awsim_py.sim.simulation"),
            "map": {"name": network.name, "digest": network.digest},
            "settings": dict(flattened(values)),
        }
        self._owner = json.loads(json.dumps(owner))
        self._driver = settings.driver
        self._packages = "awsim_py", DRIVERS[settings.driver].__module__.partition(".")[0]

    def write(self, state: State) -> bytes:
        try:
            packed = pack(state, self._packages)
        except TypeError as error:
            raise InputError(
                f"The state cannot be saved: {error} Keep only plain data in the STATE of the "
                f"driver '{self._driver}'."
            ) from None
        owner = json.dumps(self._owner).encode()
        body = zlib.compress(owner + b"\n" + packed, 1)
        return _MARK + hashlib.sha256(body).digest() + body

    def read(self, data: bytes) -> State:
        if not isinstance(data, bytes | bytearray | memoryview):
            raise InputError(f"state: give the bytes from save(), not {type(data).__name__}.")
        data, start = bytes(data), len(_MARK) + _CHECKSUM_BYTES
        if not data.startswith(_MARK):
            raise InputError("state: this is no saved state. Give the bytes from save().")
        if hashlib.sha256(data[start:]).digest() != data[len(_MARK) : start]:
            raise damaged()
        try:
            owner, _, packed = zlib.decompress(data[start:]).partition(b"\n")
            self._check(json.loads(owner))
            return dict(unpack(packed, self._packages))
        except InputError:
            raise
        except Exception as error:  # Whoever changes the bytes can change their checksum too.
            raise damaged() from error

    def _check(self, theirs: dict[str, Any]) -> None:
        ours, version = self._owner, self._owner["version"]
        if theirs["version"] != version or theirs["code"] != ours["code"]:
            other = (
                theirs["version"] if theirs["version"] != version else f"{version} of other code"
            )
            raise InputError(
                f"state: it was saved by another version of awsim_py ({other}), and this is "
                f"{version}. Restore it with that one."
            )
        if theirs["map"]["digest"] != ours["map"]["digest"]:
            raise InputError(
                f"state: it was saved on another map ({theirs['map']['name']}), whose content "
                f"differs from this one's ({ours['map']['name']}). Restore it on that map."
            )
        for key in ours["settings"] | theirs["settings"]:
            then, now = (owner["settings"].get(key) for owner in (theirs, ours))
            if then != now:
                raise InputError(
                    f"state: it was saved with other settings: {key} was {_shown(then)}, and is "
                    f"{_shown(now)}. Make the Simulator with the same ones."
                )


def damaged() -> InputError:
    return InputError("state: it is damaged or cut short. Keep the bytes from save() as they are.")


def _shown(value: Any) -> str:
    return "unset" if value is None else json.dumps(value)[:200]
