"""The settings that an egress door starts with."""

from importlib.util import find_spec

from msgspec import Struct

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.model.apis import ModelApi
from gatewright.gateway.doors.egress.secrets import Secret
from gatewright.gateway.doors.egress.sources import ProjectNetwork
from gatewright.policies import Session

READY = b"ready\n"


class Orders(Struct, frozen=True):
    policy: str | None
    session: str
    server: str
    caller: Session
    network: tuple[str, ...]
    secrets: tuple[Secret, ...] = ()
    rules_list_hosts: bool = False  # with no profile, a rule that names a host exactly lists it
    models: tuple[ModelApi, ...] = ()
    project: ProjectNetwork | None = None


def require_mitmproxy() -> None:
    if find_spec("mitmproxy") is None:
        raise UsageError(
            "the egress door needs mitmproxy, which needs Python 3.12 or later. "
            "Install Gatewright with such a Python."
        )
