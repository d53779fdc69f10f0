"""Loads the policy that a command names, or the default one."""

from gatewright.errors import UsageError
from gatewright.gateway.gate.live_policy import default_reference
from gatewright.gateway.system import settings
from gatewright.policies import Policy, PolicyError

HELP = "a file, or a pack's name (default: your policy.yaml, else balanced)"


def load(reference: str | None) -> Policy:
    home = settings.home_path()
    try:
        return Policy(reference or default_reference(home), home)
    except PolicyError as error:
        raise UsageError(str(error)) from None
