"""Secrets in structured data, where a field's name is known for certain."""

from gatewright.detectors.secrets.assignments import is_generated
from gatewright.detectors.secrets.names import Role, role_of
from gatewright.detectors.secrets.values import is_placeholder

_SCHEMES = ("bearer", "basic", "token")


def is_secret_field(name: str, value: str) -> bool:
    """Whether the whole of `value` is a secret, given the field or header that holds it."""
    role = role_of(name)
    if role is None:
        return False
    scheme, _, rest = value.strip().partition(" ")
    credential = rest if scheme.lower() in _SCHEMES else value
    if role is Role.KEY and not is_generated(credential):
        return False
    return not is_placeholder(credential.strip())
