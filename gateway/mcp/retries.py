"""Matches a stateless client's retries to the requests that they repeat.

In protocol version 2026-07-28, a client hands in what it was asked for by repeating its request under a new
id. Either the server asked, and the retry continues an allowed call, or the gateway did, and the retry
carries a person's answer. Each is good for one retry of the same request.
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
_ANSWER_NOT_COUNTED = (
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
        self._clock = clock
        self._key = secrets.token_bytes(32)
        self._asked: Table[str, Asked] = Table(MAX_EXPECTED, MAX_EXPECTED_BYTES)
        self._allowed: Table[str, list[tuple[Ruling, float]]] = Table(MAX_EXPECTED, MAX_EXPECTED_BYTES)

    def expect(self, method: str, params: Object, state: object, ruling: Ruling, size: int) -> None:
        """Records that the server answered this allowed request with `input_required` and `state`."""
        key = self._mac("server", state, method, params)
        rulings = [*(self._allowed.pop(key) or []), (ruling, self._clock())][-MAX_EXPECTED:]
        self._allowed.put(key, rulings, size * len(rulings))

    def continued(self, request: Request) -> Ruling | None:
        """The ruling of the allowed call that `request` continues, or None. It can be used once."""
        key = self._mac("server", request.params.get("requestState"), request.method, request.params)
        rulings = self._allowed.get(key)
        if not rulings:
            return None
        ruling, at = rulings.pop()
        if not rulings:
            self._allowed.pop(key)
        if self._clock() < at + PENDING_SECONDS:
            return ruling
        return None

    def issue(self, request: Request, ruling: Ruling, approval: Approval) -> str:
        """Records an approval question about `request`, and returns its `requestState`."""
        nonce = secrets.token_hex(16)
        params = request.params
        carried = {member: params[member] for member in MEMBERS if member in params}
        self._asked.put(nonce, Asked(ruling, approval, self._clock(), carried), len(request.data))
        return f"{_PREFIX}{nonce}.{self._mac('gateway', nonce, request.method, params)}"

    def redeem(self, request: Request) -> tuple[Request, Asked | None, object]:
        """Reads a retry that has the gateway's `requestState`.

        Returns the request as the server may see it, the question if the state is authentic, and the answer.
        """
        nonce, _, mac = request.params["requestState"].removeprefix(_PREFIX).partition(".")
        expected = self._mac("gateway", nonce, request.method, request.params)
        asked = None
        if mac.isascii() and hmac.compare_digest(mac, expected):
            asked = self._asked.pop(nonce)
        answers = request.params.get("inputResponses")
        params = {key: value for key, value in request.params.items() if key not in MEMBERS}
        if asked:
            params |= asked.carried
        members = {**request.members, "params": params}
        for_server = replace(request, params=params, members=members, data=encode(members))
        answer = answers.get(KEY) if type(answers) is dict else None
        return for_server, asked, answer

    def unanswered(self, seconds: float) -> list[Approval]:
        """The approvals asked for in the last `seconds` that no retry has answered."""
        since = self._clock() - seconds
        return [asked.approval for asked in self._asked.values() if asked.at > since]

    def awaited(self, seconds: float) -> int:
        """How many retries have been asked for within that time, by the server or the gateway."""
        since = self._clock() - seconds
        by_server = sum(at > since for rulings in self._allowed.values() for _, at in rulings)
        return by_server + len(self.unanswered(seconds))

    def _mac(self, asker: str, state: object, method: str, params: Object) -> str:
        bound = [asker, state, method, params.get("name"), params.get("arguments") or {}, params.get("uri")]
        return hmac.digest(self._key, json.dumps(bound, sort_keys=True).encode(), "sha256").hex()


def unheard(ruling: Ruling | None) -> Ruling | None:
    """For a retry whose state was not accepted: if it still needs approval, adds why its answer did not
    count.
    """
    if ruling is None or ruling.verdict != "ask":
        return ruling
    return replace(ruling, explanation=ruling.explanation + _ANSWER_NOT_COUNTED)


def has_gateway_state(request: Request) -> bool:
    """Whether a request's `requestState` claims to be one that the gateway issued."""
    state = request.params.get("requestState")
    return type(state) is str and state.startswith(_PREFIX)
