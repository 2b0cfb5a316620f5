"""The base of all settings, and the way YAML text becomes validated settings."""

import difflib
import io
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from awsim_py.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


class Frozen(BaseModel):
    """Immutable settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, values: Any) -> Any:
        known = list(cls.model_fields)
        for key in values if isinstance(values, Mapping) else ():
            if key not in known:
                raise PydanticCustomError(
                    "unknown_key", "unknown setting. {hint}", {"key": key, "hint": hint(key, known)}
                )
        return values

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_values_as_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if isinstance(value, bool) and bool not in (field.annotation, *get_args(field.annotation)):
            raise ValueError("it is not an on/off setting, so give it a value")
        return value

    @field_validator("*", mode="before")
    @classmethod
    def _accept_choices_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        choices = _choices(cls.model_fields[str(info.field_name)].annotation)
        if choices and isinstance(value, list | tuple):
            return [choices.get(str(item).lower(), item) for item in value]
        return choices.get(str(value).lower(), value) if choices else value


def _choices(annotation: Any) -> dict[str, Any]:
    """The words that a type allows, by their lower case."""
    if get_origin(annotation) is Literal:
        return {str(choice).lower(): choice for choice in get_args(annotation)}
    return {
        word: choice for part in get_args(annotation) for word, choice in _choices(part).items()
    }


def _checked_topic(name: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", name):
        raise ValueError(
            "it should be a full ROS name such as /sensing/imu, in letters, digits and _"
        )
    return name


TopicName = Annotated[str, AfterValidator(_checked_topic)]


def hint(word: object, choices: list[str]) -> str:
    """A sentence that points from a wrong word to the right one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(word).lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Use one of: {', '.join(choices)}."


def validate(
    model: type[Model], values: Mapping[str, Any], source: str = "", prefix: str = ""
) -> Model:
    """Build `model`, or raise an InputError that names `source`, `prefix` and the first bad key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = prefix + _describe(error.errors()[0])
        raise InputError(f"{source}: {problem}" if source else problem) from None


def _describe(error: ErrorDetails) -> str:
    if isinstance(raised := error.get("ctx", {}).get("error"), InputError):
        return str(raised)
    path = [str(part) for part in error["loc"] if part != "[key]"]
    cause = error["msg"].removeprefix("Value error, ")
    if error["type"] == "unknown_key":
        return f"{'.'.join([*path, str(error['ctx']['key'])])}: {cause}"
    if error["type"] == "missing":
        return f"{'.'.join(path)}: this key is missing. Add it."
    if error["type"] in ("model_type", "dict_type"):
        cause = "it is a section, so give it 'key: value' lines"
    if not path:
        return cause
    if error["type"] == "value_error" and isinstance(error["input"], Mapping):
        return f"{'.'.join(path)}: {cause}."
    cause = cause.replace("Input should", "it should")
    return f"{'.'.join(path)}: {error['input']!r} is not accepted: {cause}."


def parse_yaml(text: bytes | str, source: str) -> Any:
    """Load YAML 1.2 safely. A duplicate key is an error."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: not valid YAML: {error.problem}. Correct it.") from None
    except (YAMLError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{source}: not YAML text: {cause}. Save it as UTF-8 YAML.") from None


def dump_yaml(values: Any) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.representer.sort_base_mapping_type_on_output = False, False
    yaml.width = sys.maxsize  # A path stays on one line, however long it is.
    yaml.dump(values, text)
    return text.getvalue()


def read_bytes(path: Path) -> bytes:
    """A user's file, or an InputError that says why not."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None


def read_yaml_mapping(path: Path) -> dict[str, Any]:
    """The `key: value` pairs of a user's YAML file."""
    content = parse_yaml(read_bytes(path), str(path))
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: holds no settings. Write them as 'key: value' lines.")
    return content or {}


def nested(dotted_key: str, value: Any) -> dict[str, Any]:
    """`a.b` and 1 as `{"a": {"b": 1}}`."""
    first, _, rest = dotted_key.partition(".")
    return {first: nested(rest, value) if rest else value}


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge sections key by key. Later layers win, and an empty section changes nothing."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(result.get(key), Mapping) and isinstance(value, Mapping | None):
                result[key] = merged(result[key], value or {})
            else:
                result[key] = value
    return result
