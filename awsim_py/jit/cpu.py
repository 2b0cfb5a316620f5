"""The processor that kernels are compiled for. Asking about it does not load numba."""

from llvmlite import binding


def cpu_name() -> str:
    return str(binding.get_host_cpu_name())


def cpu_features() -> list[str]:
    return sorted(name for name, is_there in binding.get_host_cpu_features().items() if is_there)
