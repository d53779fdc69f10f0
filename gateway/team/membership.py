"""Joins a home to a team, and takes it out again."""

import shutil
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from msgspec.structs import replace

from gatewright.audit import Bookmark
from gatewright.gateway.storage import fleet
from gatewright.gateway.storage.fleet import shipped
from gatewright.gateway.storage.state import TEAM_HALT, Store
from gatewright.gateway.system import identity
from gatewright.gateway.system.listening import is_loopback
from gatewright.gateway.team import RevokedError, TeamError, client, enrolment, receipts, rounds
from gatewright.gateway.team.enrolment import Enrolment
from gatewright.gateway.team.invitation import Invitation
from gatewright.gateway.team.messages import Client, Joining, Nothing, Welcome
from gatewright.gateway.team.waking import enrolment_file


def join(
    home: Path, url: str, invitation: Invitation, name: str, authorities: str, clients: list[Client]
) -> Enrolment:
    """A laptop that was revoked may join the same team again, and keeps its policy meanwhile."""
    earlier = enrolment.read(home)
    if earlier and earlier.key != invitation.key:
        raise TeamError(f"this home belongs to the team at {earlier.url}. Run `gatewright team leave` first.")
    if earlier and not rounds.run(home, clients).revoked:
        raise TeamError(f"this home has joined {earlier.url} already. See `gatewright team status`.")
    if not earlier and shipped.path_in(home).exists():
        raise TeamError(
            f"{home} has written its log to a database, as a lead's or a server's home does, so it cannot be "
            "a laptop's too. Move it, and name its new place in GATEWRIGHT_HOME for that work. "
            "The invitation was not used."
        )
    invited = Enrolment(
        url=url, key=invitation.key, token=invitation.token, proxy=_proxy(url), authorities=authorities
    )
    try:
        welcome = client.call(invited, "join", Joining(name), Welcome)
    except RevokedError:
        raise TeamError("the invitation was used, has expired or was revoked. Ask for another.") from None
    enrolled = replace(invited, token=welcome.token, laptop=welcome.laptop, principal=welcome.principal)
    enrolment.write(home, enrolled)
    shipped.write(home, Bookmark())  # it keeps `audit prune` off what is yet to be uploaded
    receipts.record("joined", url=url, laptop=welcome.laptop, principal=welcome.principal)
    return enrolled


def say_goodbye(home: Path, clients: list[Client]) -> None:
    """Sends the last receipts, and gives up the token. A laptop that was revoked has nothing to say."""
    receipts.record("leaving", by=identity.principal())
    outcome = rounds.run(home, clients)
    while outcome.has_more:
        outcome = rounds.run(home, clients)
    enrolled = enrolment.read(home)
    if outcome.revoked or enrolled is None:
        return
    if fleet.unshipped(home) and outcome.problem:
        raise TeamError(outcome.problem)
    client.call(enrolled, "leave", Nothing(), Nothing)


def forget(home: Path) -> None:
    """Removes the enrolment, and with it the team's policy and its halt."""
    with rounds.turn(home):
        with closing(Store(home)) as store:
            store.resume(TEAM_HALT)
        shipped.path_in(home).unlink(missing_ok=True)
        shutil.rmtree(enrolment_file(home).parent)


def _proxy(url: str) -> str:
    host = urlsplit(url).hostname or ""
    if is_loopback(host) or proxy_bypass(host):
        return ""
    proxy = getproxies().get("https", "")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy
