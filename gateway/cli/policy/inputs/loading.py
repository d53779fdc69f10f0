"""Loads the policy that a command names, or the default one, with the layers that apply here."""

import os
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.gate.live_policy import default_reference, working_folders
from gatewright.gateway.system import settings
from gatewright.policies import Layer, Policy, PolicyError, Sources, find_layers, is_project_file

HELP = "a file, or a pack's name (default: your policy.yaml, else balanced)"


def load(reference: str | None) -> Policy:
    try:
        return load_from(reference, Sources())
    except PolicyError as error:
        raise UsageError(str(error)) from None


def load_from(reference: str | None, sources: Sources) -> Policy:
    """A project's file is taken for what it is: a layer on the default policy. Raises `PolicyError`."""
    home = settings.home_path()
    project = project_file(reference)
    if project is None:
        return Policy(
            reference or default_reference(home), home, sources, find_layers(home, working_folders())
        )
    policy = Policy(default_reference(home), home, sources, [*find_layers(home), Layer("project", project)])
    if policy.broken_layers:
        raise PolicyError(policy.broken_layers[0].message)
    return policy


def project_file(reference: str | None) -> Path | None:
    path = Path(os.path.abspath(reference or ""))
    return path if is_project_file(path, settings.home_path()) else None
