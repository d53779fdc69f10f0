"""Revision 2026-07-28 has a client repeat its request, under a new id, to hand in what it was asked for.

Either the server asked, and the retry continues an allowed call, or the gateway did, and the retry
carries a person's answer. Each kind is good for one retry of the same request.
"""

import hmac
import json
import secrets
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.gate import Ruling
from gatewright.gateway.mcp.elicitation import KEY
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.mcp.table import Table
from gatewright.gateway.storage.state.approvals import PENDING_SECONDS, Approval

METHODS = frozenset({"tools/call", "resources/read", "prompts/get"})
MEMBERS = ("requestState", "inputResponses")
MAX_EXPECTED = 1024
MAX_EXPECTED_BYTES = 64 << 20

_PREFIX = "gatewright/"
_UNHEARD = (
    "\nThe answer in this request was not counted: it is not to an open question of this gateway process. "
    "Among replicas, only the one that asked can take the answer."
)


class Asked(Struct, frozen=True):
    """A question of the gateway's that a retry may answer."""

    ruling: Ruling
    approval: Approval
    at: float
    carried: Object  # what the request held for the server, and the retry will have replaced


class Retries:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._key = clock, secrets.token_bytes(32)
        self._asked: Table[str, Asked] = Table(MAX_EXPECTED, MAX_EXPECTED_BYTES)
        self._allowed: Table[str, list[tuple[Ruling, float]]] = Table(MAX_EXPECTED, MAX_EXPECTED_BYTES)

    def expect(self, method: str, params: Object, state: object, ruling: Ruling, size: int) -> None:
        """The server has answered this allowed request with `input_required` and `state`."""
        key = self._mac("server", state, method, params)
        alike = [*(self._allowed.pop(key) or []), (ruling, self._clock())][-MAX_EXPECTED:]
        self._allowed.put(key, alike, size * len(alike))

    def continued(self, request: Request) -> Ruling | None:
        key = self._mac("server", request.params.get("requestState"), request.method, request.params)
        if not (alike := self._allowed.get(key)):
            return None
        ruling, at = alike.pop()
        if not alike:
            self._allowed.pop(key)
        return ruling if self._clock() < at + PENDING_SECONDS else None

    def issue(self, request: Request, ruling: Ruling, approval: Approval) -> str:
        """The `requestState` for a question about this request."""
        nonce, params = secrets.token_hex(16), request.params
        carried = {member: params[member] for member in MEMBERS if member in params}
        self._asked.put(nonce, Asked(ruling, approval, self._clock(), carried), len(request.data))
        return f"{_PREFIX}{nonce}.{self._mac('gateway', nonce, request.method, params)}"

    def redeem(self, request: Request) -> tuple[Request, Asked | None, object]:
        """The request as the server may see it; the question, if the state is sound; and the answer."""
        nonce, _, mac = request.params["requestState"].removeprefix(_PREFIX).partition(".")
        expected = self._mac("gateway", nonce, request.method, request.params)
        asked = self._asked.pop(nonce) if mac.isascii() and hmac.compare_digest(mac, expected) else None
        answers = request.params.get("inputResponses")
        params = {key: value for key, value in request.params.items() if key not in MEMBERS}
        params |= asked.carried if asked else {}
        members = {**request.members, "params": params}
        bare = replace(request, params=params, members=members, data=encode(members))
        return bare, asked, answers.get(KEY) if type(answers) is dict else None

    def unanswered(self, seconds: float) -> list[Approval]:
        """What the gateway has asked about within that time."""
        since = self._clock() - seconds
        return [asked.approval for asked in self._asked.values() if asked.at > since]

    def awaited(self, seconds: float) -> int:
        """How many retries have been asked for within that time, by the server or the gateway."""
        since = self._clock() - seconds
        by_server = sum(at > since for alike in self._allowed.values() for _, at in alike)
        return by_server + len(self.unanswered(seconds))

    def _mac(self, asker: str, state: object, method: str, params: Object) -> str:
        bound = [asker, state, method, params.get("name"), params.get("arguments") or {}, params.get("uri")]
        return hmac.digest(self._key, json.dumps(bound, sort_keys=True).encode(), "sha256").hex()


def unheard(ruling: Ruling | None) -> Ruling | None:
    """For a retry whose state is not sound. If it still needs approval, says what became of its answer."""
    if ruling is None or ruling.verdict != "ask":
        return ruling
    return replace(ruling, explanation=ruling.explanation + _UNHEARD)


def has_gateway_state(request: Request) -> bool:
    return type(state := request.params.get("requestState")) is str and state.startswith(_PREFIX)
