"""Lets a package offer names without importing their modules until one is used (PEP 562)."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def lazy_exports(package: str, exports: dict[str, str]) -> Callable[[str], object]:
    """Builds a package's `__getattr__`. `exports` maps each submodule to its names, separated by spaces."""
    module_of = {name: module for module, names in exports.items() for name in names.split()}

    def load(name: str) -> object:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = __import__(f"{package}.{module_of[name]}", fromlist=[name])
        value = getattr(module, name)
        setattr(sys.modules[package], name, value)
        return value

    return load
