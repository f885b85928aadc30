"""Public names imported on first use, so that `--help` needs neither torch nor rasterio."""

from collections.abc import Callable
from importlib import import_module


def finder(package: str, homes: dict[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`. `homes` gives each name's module, or "" for a subpackage."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name] or name}")
        return getattr(module, name) if homes[name] else module

    return find
