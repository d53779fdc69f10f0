"""A laptop's copy of the team's policy. The layer's file is made from the signed copy."""

import tempfile
from hashlib import sha256
from pathlib import Path

import msgspec

from gatewright.audit import publish
from gatewright.gateway.team import TeamError, receipts, signing
from gatewright.gateway.team.messages import Signed, TeamPolicy
from gatewright.policies import team_file


def current(home: Path, key: bytes) -> TeamPolicy | None:
    """The cached policy, or None if there is none. Raises `TeamError` if it was altered."""
    path = _signed_file(home)
    try:
        return _opened(msgspec.json.decode(path.read_bytes(), type=Signed), key, str(path))
    except FileNotFoundError:
        return None
    except ValueError:
        raise TeamError(f"{path} is damaged.") from None


def accept(home: Path, key: bytes, offered: Signed, held: TeamPolicy | None) -> None:
    """Puts a policy in force. Raises `TeamError` if it is altered, older than `held`, or cannot be loaded."""
    policy = _opened(offered, key, "the policy that the server sent")
    if held and policy.published <= held.published:
        raise TeamError(
            f"the server sent policy {policy.number}, which is older than policy {held.number} here, "
            "so it was refused. To go back to it, the lead must publish it again."
        )
    _check_loads(home, policy)
    publish(_signed_file(home), msgspec.json.encode(offered))
    publish(team_file(home), policy.text.encode())
    receipts.record("accepted", **describe(policy))


def restore(home: Path, policy: TeamPolicy) -> None:
    """Writes the layer's file again if it was edited or deleted, and puts that on record."""
    path = team_file(home)
    if not path.is_file() or path.read_bytes() != policy.text.encode():
        publish(path, policy.text.encode())
        receipts.record("restored", **describe(policy))


def describe(policy: TeamPolicy) -> dict[str, object]:
    """What a receipt says of a policy."""
    return {"number": policy.number, "sha256": sha256(policy.text.encode()).hexdigest(), "by": policy.by}


def _opened(signed: Signed, key: bytes, what: str) -> TeamPolicy:
    return msgspec.json.decode(signing.verified(key, signing.POLICY, signed, what), type=TeamPolicy)


def _check_loads(home: Path, policy: TeamPolicy) -> None:
    """One that was written for a later release would otherwise refuse every call."""
    from gatewright.policies import Layer, Policy, PolicyError, find_layers

    beneath = [layer for layer in find_layers(home) if layer.name == "organisation"]
    with tempfile.TemporaryDirectory(dir=team_file(home).parent) as folder:
        draft = Path(folder, "policy.yaml")
        draft.write_bytes(policy.text.encode())
        try:
            Policy("balanced", home, layers=[*beneath, Layer("team", draft)])
        except PolicyError as error:
            cause = str(error).replace(f"{folder}/", "")
            raise TeamError(f"policy {policy.number} cannot be loaded here: {cause}") from None


def _signed_file(home: Path) -> Path:
    return team_file(home).with_name("signed-policy.json")
