"""The base classes of settings, and their errors in plain words."""

import difflib
import functools
import re
import reprlib
from collections.abc import Mapping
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

from awsim_py.core.errors import InputError
from awsim_py.core.schema import commas
from awsim_py.core.schema.keys import hint, refuse_misspelling, respelt

Model = TypeVar("Model", bound=BaseModel)

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 200


class _Section(BaseModel):
    # Building every validator on import would slow each start.
    model_config = ConfigDict(defer_build=True)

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
        if choices and isinstance(value, Mapping):
            return respelt(cls.model_fields[str(info.field_name)].annotation, value)
        return choices.get(str(value).lower(), value) if choices else value

    @model_validator(mode="before")
    @classmethod
    def _refuse_decimal_commas(cls, values: Any) -> Any:
        """For the model, since a field's plain validator would replace one for the field."""
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if key not in _keys_with_fractions(cls):
                continue
            for pair in value.items() if isinstance(value, Mapping) else ():
                _refuse_decimals(*pair, within=f"{key}.")
            if written := commas.doubtful_number(value):
                raise PydanticCustomError(
                    "about_key",
                    f"'{written}' could be one number or two. {commas.REMEDY}, and put a space "
                    "after each comma between numbers.",
                    {"key": key},
                )
        return values


class Frozen(_Section):
    """Immutable settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, values: Any) -> Any:
        known = list(cls.model_fields)
        for key in values if isinstance(values, Mapping) else ():
            if key not in known:
                _refuse_decimals(key, values[key])
                raise PydanticCustomError(
                    "about_key", "unknown setting. {hint}", {"key": key, "hint": hint(key, known)}
                )
        return values


class Foreign(_Section):
    """Part of another program's file. Keys that we do not need are ignored, unless misspelt."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_spelling(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key, value in values.items():
                _refuse_decimals(key, value)
            values = respelt(cls, values)
            refuse_misspelling(map(str, values), cls.model_fields)
        return values


@functools.cache
def _keys_with_fractions(model: type[BaseModel]) -> set[str]:
    def has_float(annotation: Any) -> bool:
        return annotation is float or any(map(has_float, get_args(annotation)))

    return {name for name, field in model.model_fields.items() if has_float(field.annotation)}


def _refuse_decimals(key: Any, value: Any, within: str = "") -> None:
    """YAML reads `{x: 1,5}` as x: 1, and a key 5 without a value."""
    if isinstance(key, int) and value is None:
        raise PydanticCustomError(
            "about_key", f"this number stands alone. {commas.REMEDY}.", {"key": f"{within}{key}"}
        )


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
    if error["type"] == "about_key":
        return f"{'.'.join([*path, str(error['ctx']['key'])])}: {cause}"
    if error["type"] == "missing":
        keys = map(str, error["input"]) if isinstance(error["input"], Mapping) else ()
        like = difflib.get_close_matches(path[-1], list(keys), 1, 0.65)
        remedy = f"Add it, or correct '{like[0]}' if that is meant" if like else "Add it"
        return f"{'.'.join(path)}: this key is missing. {remedy}."
    if error["type"] == "too_long":
        return (
            f"{'.'.join(path)}: it may have at most {error['ctx']['max_length']:,} items. "
            "Remove the others."
        )
    if error["type"] in ("model_type", "dict_type"):
        cause = "it is a section, so give it 'key: value' lines"
    if not path:
        return cause
    if error["type"] == "value_error" and isinstance(error["input"], Mapping):
        return f"{'.'.join(path)}: {cause}."
    cause = cause.replace("Input should", "it should")
    is_number = error["type"] in ("float_parsing", "int_parsing", "value_error")
    if is_number and re.fullmatch(r"[-+]?[\d.]+,[\d.]+", str(error["input"])):
        cause += f". {commas.REMEDY}, and leave thousands unmarked"
    return f"{'.'.join(path)}: {_BRIEF.repr(error['input'])} is not accepted: {cause}."
