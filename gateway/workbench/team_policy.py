"""Checks a policy that is to become a team's, and finds what it would newly allow on the laptops."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.workbench import counterexamples
from gatewright.policies import (
    SHIPPED,
    Call,
    Difference,
    Layer,
    Policy,
    PolicyError,
    Sources,
    compare_policies,
)


def read(file: Path, home: Path) -> str:
    """Returns the file's text. Raises `UsageError` unless it is a whole policy in one file."""
    sources = Sources()
    try:
        Policy("balanced", home, sources, [Layer("team", file.absolute())])
        text = sources.text(file.absolute())
    except PolicyError as error:
        raise UsageError(str(error)) from None
    for path in sources.paths:
        if path != file.absolute() and not path.is_relative_to(SHIPPED):
            raise UsageError(f"{file} needs {path}, but a team's policy is one file. It may extend a pack.")
    return text


def compare(old: str | None, new: str, home: Path, known: Sequence[Call]) -> Difference:
    """Compares the two as a laptop with the default policy has them. `old` is None before the first."""
    with tempfile.TemporaryDirectory() as folder:
        before = _on_laptop(old, Path(folder, "published.yaml"), home)
        after = _on_laptop(new, Path(folder, "new.yaml"), home)
        return compare_policies(before, after, known, counterexamples.stage)


def _on_laptop(text: str | None, path: Path, home: Path) -> Policy:
    layers = []
    if text is not None:
        path.write_bytes(text.encode())
        layers.append(Layer("team", path))
    try:
        return Policy("balanced", home, layers=layers)
    except PolicyError as error:
        raise UsageError(str(error)) from None
