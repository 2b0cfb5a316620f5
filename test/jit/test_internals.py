"""import-linter keeps numba within jit/, but cannot tell its private parts from the others."""

import ast
from pathlib import Path

from awsim_py import jit

PUBLIC = {"numba", "numba.types", "numba.extending", "llvmlite", "llvmlite.ir", "llvmlite.binding"}


def private_uses(source):
    """Private modules of numba, and the options and attributes that start with an underscore."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names if is_private_module(alias.name)}
        elif isinstance(node, ast.ImportFrom) and node.module in ("numba", "llvmlite"):
            found |= {f"{node.module}.{alias.name}" for alias in node.names} - PUBLIC
        elif isinstance(node, ast.ImportFrom) and is_private_module(node.module):
            found.add(node.module)
        elif isinstance(node, ast.Attribute) and ast.unparse(node) == "numba.core":
            found.add("numba.core")
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            found |= underscored(node.attr)
        elif isinstance(node, ast.keyword | ast.Constant):
            found |= underscored(node.arg if isinstance(node, ast.keyword) else node.value)
    return found


def is_private_module(name):
    return name.split(".")[0] in ("numba", "llvmlite") and name not in PUBLIC


def underscored(name):
    is_private = isinstance(name, str) and name.startswith("_") and name[1:2].isalpha()
    return {name} if is_private else set()


def test_only_one_module_uses_the_private_api_of_numba():
    uses = {
        file.name: private_uses(file.read_text("utf-8"))
        for file in Path(jit.__file__).parent.glob("*.py")
    }
    assert {"numba.core", "_cache", "_nrt"} <= uses.pop("internals.py")
    assert {name: found for name, found in uses.items() if found} == {}
