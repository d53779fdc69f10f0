"""The register of laptops: invitations, enrolments and their ends. A laptop is in while its token is."""

import secrets
import time
from typing import NamedTuple

from gatewright.gateway.storage.state.tokens import Token, digest_of, new_secret
from gatewright.gateway.system import identity
from gatewright.gateway.team import RevokedError, receipts
from gatewright.gateway.team.invitation import Invitation
from gatewright.gateway.team.messages import Welcome
from gatewright.gateway.team.server import roles
from gatewright.gateway.team.server.office import Office

INVITATION_SECONDS = 7 * 86_400
MAX_FAULTS = 20  # for each laptop


class Laptop(NamedTuple):
    id: str
    principal: str
    name: str

    @property
    def title(self) -> str:
        return f"{self.principal}/{self.name}"


def invite(office: Office, principal: str) -> Invitation:
    id = secrets.token_hex(6)
    now = int(time.time())
    claims = frozenset({roles.INVITATION, f"invitation={id}"})
    secret = new_secret()
    office.store.tokens.add(
        Token(id, principal, claims, now, now + INVITATION_SECONDS),
        digest_of(secret.encode()),
        sign=lambda: receipts.record("invited", token=id, principal=principal, by=identity.principal()),
    )
    return Invitation(secret, bytes(office.key.verify_key))


def enrol(office: Office, principal: str, claims: frozenset[str], name: str) -> Welcome:
    """Exchanges the invitation that has these claims for a laptop's own token."""
    [invitation] = (claim.removeprefix("invitation=") for claim in claims - {roles.INVITATION})
    if not office.store.tokens.remove(invitation):
        raise RevokedError("the invitation has been used.")
    id = secrets.token_hex(6)
    secret = new_secret()
    office.connection.execute(
        "INSERT INTO gatewright.team_laptops (id, principal, name) VALUES (%s, %s, %s)", [id, principal, name]
    )
    office.store.tokens.add(
        Token(id, principal, frozenset({roles.laptop_claim(id)}), int(time.time()), None),
        digest_of(secret.encode()),
        sign=lambda: receipts.record("enrolled", laptop=id, principal=principal, name=name, token=invitation),
    )
    return Welcome(id, principal, secret)


def find(office: Office, id: str) -> Laptop:
    query = "SELECT id, principal, name FROM gatewright.team_laptops WHERE id = %s"
    row = office.connection.execute(query, [id]).fetchone()
    if row is None:
        raise RevokedError("this laptop is not in the register.")
    return Laptop(*row)


def revoke(office: Office, tokens: list[Token]) -> None:
    """Ends laptops' tokens or invitations: first, so that a log that cannot be written keeps none alive."""
    for token in tokens:
        office.store.tokens.remove(token.id)
    for token in tokens:
        receipts.record("revoked", token=token.id, principal=token.principal, by=identity.principal())


def release(office: Office, laptop: Laptop) -> None:
    """Ends a laptop's enrolment at its own wish."""
    office.connection.execute("UPDATE gatewright.team_laptops SET has_left = true WHERE id = %s", [laptop.id])
    office.store.tokens.remove(laptop.id)


def note_fault(office: Office, laptop: Laptop, fault: str) -> None:
    """Notes what is wrong with a laptop's receipts. Only the latest faults are kept."""
    office.connection.execute(
        """INSERT INTO gatewright.team_faults VALUES (%s, %s)
        ON CONFLICT (laptop, fault) DO UPDATE SET found = now()""",
        [laptop.id, fault],
    )
    office.connection.execute(
        """DELETE FROM gatewright.team_faults WHERE laptop = %(id)s AND fault IN (
            SELECT fault FROM gatewright.team_faults WHERE laptop = %(id)s
            ORDER BY found DESC OFFSET %(kept)s)""",
        {"id": laptop.id, "kept": MAX_FAULTS},
    )
