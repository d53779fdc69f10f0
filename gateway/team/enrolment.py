"""What makes a home a team's laptop. It lies in the home, which is out of the agent's reach."""

from pathlib import Path
from typing import Literal

import msgspec

from gatewright.audit import make_folder, publish
from gatewright.gateway.team import TeamError
from gatewright.gateway.team.waking import enrolment_file


class Enrolment(msgspec.Struct, frozen=True, kw_only=True):
    v: Literal[1] = 1
    url: str
    key: bytes  # the server's, pinned
    token: str
    laptop: str = ""
    principal: str = ""
    # Both are fixed on joining, since a project's settings can choose a hook's environment.
    proxy: str = ""
    authorities: str = ""  # PEM certificates to trust instead of the system's


def read(home: Path) -> Enrolment | None:
    """Returns None if the home is not enrolled. Raises `TeamError`."""
    path = enrolment_file(home)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Enrolment)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise TeamError(
            f"{path} cannot be read: {error}. Run `gatewright team leave --force`, and join again."
        ) from None


def write(home: Path, enrolment: Enrolment) -> None:
    path = enrolment_file(home)
    make_folder(path.parent)
    publish(path, msgspec.json.encode(enrolment))
