"""The register of published policies. Each is signed once, by the command that publishes it."""

import time

import msgspec

from gatewright.gateway.system import identity
from gatewright.gateway.team import TeamError, cached_policy, receipts, signing
from gatewright.gateway.team.messages import Signed, TeamPolicy
from gatewright.gateway.team.server.office import Office


def latest_unless(office: Office, held: int) -> Signed | None:
    """The latest policy, unless it is the one that was published at `held`. The laptop checks it."""
    query = """SELECT payload, signature FROM gatewright.team_policies
        WHERE published = (SELECT max(published) FROM gatewright.team_policies) AND published <> %s"""
    row = office.connection.execute(query, [held]).fetchone()
    return Signed(*row) if row else None


def latest(office: Office) -> TeamPolicy | None:
    """The latest policy that the team's key has signed. Rows that someone else wrote are passed over."""
    return next(iter(history(office)), None)


def history(office: Office, count: int = 100) -> list[TeamPolicy]:
    """The last policies that the team's key has signed, the latest first."""
    query = "SELECT payload, signature FROM gatewright.team_policies ORDER BY published DESC LIMIT %s"
    policies = []
    for row in office.connection.execute(query, [count]).fetchall():
        try:
            payload = signing.verified(bytes(office.key.verify_key), signing.POLICY, Signed(*row), "it")
        except TeamError:
            continue
        policies.append(msgspec.json.decode(payload, type=TeamPolicy))
    return sorted(policies, key=lambda policy: -policy.published)


def publish(office: Office, text: str, replaced: TeamPolicy | None, *, loosens: bool) -> TeamPolicy:
    """Raises `TeamError` if `replaced`, with which the lead compared it, is no longer the latest."""
    with office.transaction("policy"):
        if latest(office) != replaced:
            raise TeamError("someone has published another policy meanwhile. Nothing was changed: try again.")
        query = "SELECT coalesce(max(published), 0) FROM gatewright.team_policies"
        [(last,)] = office.connection.execute(query)
        number = replaced.number + 1 if replaced else 1
        policy = TeamPolicy(number, max(time.time_ns() // 10**6, last + 1), identity.principal(), text)
        signed = signing.sign(office.key, signing.POLICY, policy)
        office.connection.execute(
            "INSERT INTO gatewright.team_policies VALUES (%s, %b, %b)",
            [policy.published, signed.payload, signed.signature],
        )
    receipts.record("published", **cached_policy.describe(policy), loosens=loosens)
    return policy
