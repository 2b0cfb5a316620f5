"""A program that builds one message package on the ROS wheels: `SOURCE BUILD INSTALL USED...`.

CMake would start a Python for each generator, each of which parses every definition again,
and a compiler for each file. This runs the five that rclpy needs in one process, and compiles each
library as one unit. It is a process of its own because the generators take over `sys.stdout`.
"""

import functools
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from compileall import compile_dir
from pathlib import Path

import numpy as np
import rosidl_generator_c
import rosidl_typesupport_c
import rosidl_typesupport_fastrtps_c
import rosidl_typesupport_introspection_c
from ament_index_python import get_package_prefix
from rosidl_adapter import convert_to_idl
from rosidl_cli.command.helpers import generate_visibility_control_file, generator_arguments_file
from rosidl_generator_py import generate_py
from rosidl_generator_type_description import generate_type_hash
from rosidl_parser import parser

_ROS = Path(sys.prefix)
_TYPE_SUPPORTS = ["rosidl_typesupport_fastrtps_c", "rosidl_typesupport_introspection_c"]
_GENERATORS: dict[str, Callable[[str], list[str]]] = {
    "rosidl_generator_c": rosidl_generator_c.generate_c,
    _TYPE_SUPPORTS[0]: rosidl_typesupport_fastrtps_c.generate_typesupport_fastrtps_c,
    _TYPE_SUPPORTS[1]: rosidl_typesupport_introspection_c.generate_c,
    "rosidl_typesupport_c": lambda file: rosidl_typesupport_c.generate_c(file, _TYPE_SUPPORTS),
    "rosidl_generator_py": lambda file: generate_py(file, ["rosidl_typesupport_c"]),
}
"""Each makes a library of its name, which may use those before it."""
_IMPLIED = ("action_msgs", "builtin_interfaces", "service_msgs", "unique_identifier_msgs")
"""The packages that services and actions use without naming them."""
_RUNTIME = ("rcutils", "rosidl_runtime_c", "rosidl_typesupport_c", *_TYPE_SUPPORTS, "fastcdr")


class _Build:
    def __init__(self, source: Path, build: Path, install: Path, used: Iterable[str]) -> None:
        self._package, self._build, self._install = source.name, build, install
        self._used = {name: Path(get_package_prefix(name)) for name in (*used, *_IMPLIED)}
        self._share = install / "share" / self._package
        self._definitions = sorted(file.relative_to(source) for file in source.glob("*/*.*"))
        shutil.copytree(source, self._share)

    def run(self) -> None:
        package = self._package
        for file in self._definitions:
            convert_to_idl(self._share, package, file, self._share)
        self._generate("rosidl_generator_type_description", generate_type_hash, self._share)
        python, libraries = self._install / "python" / package, list[Path]()
        for name, generator in _GENERATORS.items():
            folder = self._build / name / package
            self._generate(name, generator, folder)
            _move(folder, "*.h", self._install / "include" / package / package)
            _move(folder, "*.py", python)
            library = self._install / "lib" / f"lib{package}__{name}.so"
            self._compile(library, sorted(folder.glob("*/**/*.c*")), libraries)
            libraries.append(library)
        entry_point = [*self._build.glob("rosidl_generator_py/*/*.ep.*")]
        self._compile(python / f"{package}_s__rosidl_typesupport_c.so", entry_point, libraries)
        (python / "__init__.py").touch()
        compile_dir(python, quiet=1)
        index = self._install / "share/ament_index/resource_index/packages"
        index.mkdir(parents=True)
        (index / package).touch()

    def _generate(self, name: str, generator: Callable[[str], object], folder: Path) -> None:
        templates, share = _ROS / "share" / name / "resource", self._share
        for template in templates.glob("*__visibility_control.h.in"):
            generate_visibility_control_file(
                package_name=self._package,
                template_path=template,
                output_path=folder / "msg" / template.stem,
            )
        idl_files = [file.with_suffix(".idl") for file in self._definitions]
        with generator_arguments_file(
            package_name=self._package,
            output_dir=str(folder),
            template_dir=str(templates),
            idl_tuples=[f"{share}:{file}" for file in idl_files],
            ros_interface_files=[str(share / file) for file in self._definitions],
            type_description_tuples=[
                f"{file}:{share / file.with_suffix('.json')}"
                for file in idl_files
                if name == "rosidl_generator_c"
            ],
            include_paths=[f"{used}:{prefix}/share/{used}" for used, prefix in self._used.items()],
            target_dependencies=[],
        ) as arguments:
            generator(arguments)

    def _compile(self, library: Path, sources: list[Path], own_libraries: list[Path]) -> None:
        # Descriptions have private names in common, so they cannot share a unit.
        apart = [file for file in sources if file.name.endswith("__description.c")]
        unit = self._build / f"{library.stem}{sources[0].suffix}"
        unit.write_text("".join(f'#include "{file}"\n' for file in sources if file not in apart))
        prefixes = {self._package: self._install, **self._used}
        headers = [
            *(prefix / "include" / name for name, prefix in prefixes.items()),
            _ROS / "include",
            *sorted(_ROS.glob("include/r*")),  # rcutils, rmw and rosidl
            *sorted(_ROS.glob("include/*_msgs")),
            sysconfig.get_path("include"),
            np.get_include(),
        ]
        linked = [
            *own_libraries,
            *(
                prefix / f"lib/lib{name}__{kind}.so"
                for name, prefix in self._used.items()
                for kind in _GENERATORS
            ),
            *(
                _ROS / f"lib/lib{name}.so"
                for name in (*_RUNTIME, "rosidl_typesupport_fastrtps_cpp")
            ),
        ]
        is_cpp = unit.suffix == ".cpp"
        compiler = os.environ.get("CXX", "c++") if is_cpp else os.environ.get("CC", "cc")
        library.parent.mkdir(parents=True, exist_ok=True)
        command = [*compiler.split(), *["-std=c++17"] * is_cpp, "-shared", "-fPIC", "-pipe", "-w"]
        command += [f"-I{folder}" for folder in headers]
        command += [
            "-Wl,--as-needed,-rpath,$ORIGIN:$ORIGIN/../../lib",
            f"-Wl,-soname,{library.name}",
        ]
        subprocess.run([*command, "-o", library, unit, *apart, *linked], check=True)


def _move(folder: Path, pattern: str, to: Path) -> None:
    for file in sorted(folder.rglob(pattern)):
        moved = to / file.relative_to(folder)
        moved.parent.mkdir(parents=True, exist_ok=True)
        file.rename(moved)


if __name__ == "__main__":
    # Each generator asks for every definition, and the parser is slow.
    parser.parse_idl_string = functools.cache(parser.parse_idl_string)
    _Build(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]).run()
