"""The sensor kinds that settings can name: the entry points of the group `awsim_py.sensors`."""

from typing import Any

from pydantic import model_serializer

from awsim_py.core.errors import SetupError
from awsim_py.core.registry import Registry
from awsim_py.sensors.base import Sensor, SensorSettings, Site


class _Kinds(Registry[SensorSettings]):
    def fault(self, name: str, member: type[SensorSettings]) -> str | None:
        if member.model_fields["kind"].default == name:
            return None
        return (
            f'should have the field kind: Literal["{name}"] = "{name}", as its entry point is named'
        )


SENSOR_KINDS = _Kinds("awsim_py.sensors", SensorSettings)


class UnavailableSettings(SensorSettings):
    """Of a sensor that is switched off, and whose plugin is missing or broken."""

    given: dict[str, Any]

    @model_serializer
    def _as_given(self) -> dict[str, Any]:
        return self.given

    def build(self, site: Site) -> Sensor[Any, Any]:
        raise SetupError(f"sensors.{site.name}: install a working plugin for '{self.kind}'.")
