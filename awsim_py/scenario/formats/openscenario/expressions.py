"""The expressions within `${...}`. Python parses them, and we work out only what is listed."""

import ast
import functools
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.scenario.runtime.values import Value

_REFERENCE = re.compile(r"\$((?:::)?\w+(?:::\w+)*)")
_CONSTANTS: dict[str, Value] = {"pi": math.pi, "true": True, "false": False}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: math.remainder,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.And: all,
    ast.Or: any,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "round": lambda x: int(math.copysign(math.floor(abs(x) + 0.5), x)),
    "sign": lambda x: (x > 0) - (x < 0),
    "abs": abs,
    "min": min,
    "max": max,
    **{
        name: getattr(math, name)
        for name in ("floor", "ceil", "sqrt", "pow", "sin", "cos", "tan", "asin", "acos", "atan")
    },
}


def evaluate(expression: str, value_of: Callable[[str], Value]) -> Value:
    """`value_of` gives a parameter's value by its name."""
    try:
        tree, names = _parsed(expression)
        known = {f"_{at}": _operand(name, value_of(name)) for at, name in enumerate(names)}
        result: Value = _value(tree, _CONSTANTS | known)
        return result
    except InputError:
        raise
    except (SyntaxError, LookupError, TypeError, RecursionError, MemoryError):
        raise InputError(f"${{{expression}}} is no expression of OpenSCENARIO's.") from None
    except (ArithmeticError, ValueError) as error:
        raise InputError(f"${{{expression}}} has no value: {error}.") from None


@functools.lru_cache(maxsize=4096)
def _parsed(expression: str) -> tuple[ast.expr, list[str]]:
    names: list[str] = []

    def placeholder(match: re.Match[str]) -> str:
        names.append(match[1])
        return f" _{len(names) - 1} "

    text = _REFERENCE.sub(placeholder, " ".join(expression.split()))
    return ast.parse(text.strip().replace("#", "?"), mode="eval").body, names


def _operand(name: str, value: Value) -> Value:
    if not isinstance(value, str):
        return value
    try:
        return _CONSTANTS[value] if value in ("true", "false") else float(value)
    except ValueError:
        raise InputError(f"${name} is '{value}', which is no number.") from None


def _value(node: ast.expr, known: dict[str, Value]) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name):
            return known[name]
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](_value(operand, known))
        case ast.BinOp(left=left, op=sign, right=right):
            return _OPERATORS[type(sign)](_value(left, known), _value(right, known))
        case ast.BoolOp(op=sign, values=operands):
            return _OPERATORS[type(sign)]([_value(one, known) for one in operands])
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
            return _FUNCTIONS[name](*(_value(one, known) for one in operands))
    raise SyntaxError
