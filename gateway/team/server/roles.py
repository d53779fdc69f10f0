"""Tells a laptop's token, an invitation and an approver's token from every other token."""

from collections.abc import Collection

# Any other claim, a JWT's or a stored token's, has the form `name=value`. So none can pose as these.
INVITATION = "invitation"
APPROVER = "approver"
_LAPTOP = "laptop:"


def laptop_claim(id: str) -> str:
    return _LAPTOP + id


def laptop_of(claims: Collection[str]) -> str | None:
    for claim in claims:
        if claim.startswith(_LAPTOP) and "=" not in claim:
            return claim.removeprefix(_LAPTOP)
    return None


def is_for_team(claims: Collection[str]) -> bool:
    return INVITATION in claims or laptop_of(claims) is not None
