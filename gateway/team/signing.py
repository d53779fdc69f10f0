"""Signs and checks the server's statements. Each purpose has its own context, so none passes for another."""

import msgspec
from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from gatewright.gateway.team import TeamError
from gatewright.gateway.team.messages import Signed

POLICY = b"gatewright team policy v1\n"


def answer_to(call: str, nonce: str) -> bytes:
    """The context of one answer. Its nonce keeps an earlier "not halted" from being replayed."""
    return f"gatewright team answer v1\n{call}\n{nonce}\n".encode()


def sign(key: SigningKey, context: bytes, statement: object) -> Signed:
    payload = msgspec.json.encode(statement)
    return Signed(payload, key.sign(context + payload).signature)


def verified(key: bytes, context: bytes, signed: Signed, what: str) -> bytes:
    """Returns the payload, or raises `TeamError`."""
    try:
        VerifyKey(key).verify(context + signed.payload, signed.signature)
    except CryptoError:
        raise TeamError(f"{what} is not signed by the team's key, so it was refused.") from None
    return signed.payload
