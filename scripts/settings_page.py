"""Prints docs/settings.md from the settings classes. A test keeps the two equal."""

import ast
import inspect
import itertools
import json
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from awsim_py.core.schema import Frozen
from awsim_py.sensors.base import SensorSettings
from awsim_py.sensors.kinds import SENSOR_KINDS
from awsim_py.settings.root import Settings

INTRODUCTION = """# Settings

Options win over the `--config` file, the file over the kit, and the kit over the defaults below.
`--set KEY=VALUE` sets one key, with the value as YAML. Paths in a file are relative to that file.
Sections and mappings merge key by key, and lists replace one another.
An unknown or duplicate key is an error. [config/settings.yaml](../config/settings.yaml) is an
example, and every bag holds its run's resolved settings as `settings.yaml`.

`.venv/bin/python scripts/settings_page.py` writes this page. `[]` marks a list's items.
A [plugin](plugins.md) can add kinds of sensor, and describes their settings itself.
"""


def descriptions(model: type[Frozen]) -> dict[str, str]:
    """The string that follows each field in the source, base classes included."""
    found = {}
    for base in reversed(model.__mro__[: model.__mro__.index(Frozen)]):
        (definition,) = ast.parse(inspect.getsource(base)).body
        for field, after in itertools.pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[ast.unparse(field.target)] = ast.literal_eval(after.value)
    return found


def parts(annotation: Any, suffix: str = "") -> Iterator[tuple[Any, str]]:
    """Every type within an annotation, and how a key reaches it."""
    yield annotation, suffix
    suffix += {dict: ".NAME", tuple: "[]"}.get(get_origin(annotation), "")
    for argument in get_args(annotation):
        yield from parts(argument, suffix)


def rows(model: type[Frozen], prefix: str) -> Iterator[str]:
    texts = descriptions(model)
    for name, field in model.model_fields.items():
        inner = list(parts(field.annotation))
        sections = [
            (kind, suffix)
            for kind, suffix in inner
            if isinstance(kind, type) and get_origin(kind) is None and issubclass(kind, Frozen)
        ]
        choices = [
            f"`{choice}`"
            for kind, _ in inner
            if get_origin(kind) is Literal
            for choice in get_args(kind)
        ]
        text = texts.get(name, "") + (f" ({', '.join(choices)})" if len(choices) > 1 else "")
        if not sections or text:
            value = field.get_default(call_default_factory=True)
            default = (
                "required"
                if field.is_required()
                else f"`{json.dumps(value)}`"
                if not isinstance(value, Frozen)
                else ""
            )
            yield f"| `{prefix}{name}` | {default} | {text.strip()} |"
        for section, suffix in sections:
            if section is not SensorSettings:
                yield from rows(section, f"{prefix}{name}{suffix}.")


def page() -> str:
    tables = [("General", Settings)]
    tables += [
        (f"`sensors.NAME` of kind `{kind}`", SENSOR_KINDS[kind]) for kind in SENSOR_KINDS.built_in
    ]
    lines = [INTRODUCTION]
    for title, model in tables:
        lines += [
            f"## {title}\n",
            "| Key | Default | Meaning |",
            "|---|---|---|",
            *rows(model, ""),
            "",
        ]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
