"""The messages with which the gateway asks a client's user, and how their answers are read."""

from gatewright.gateway.gate.approvals import Answer
from gatewright.gateway.mcp.messages import Id, as_id
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.storage.state.approvals import Approval

KEY = "gatewright/approval"
"""The gateway's member of `inputRequests` and of `inputResponses`."""

_SCOPE = {
    "type": "string",
    "title": "Allow",
    "description": "once: only this call. session: also those like it, as listed in the question.",
    "enum": ["once", "session"],
    "default": "once",
}


def offers_forms(capabilities: object) -> bool:
    """A capability that names no mode means forms."""
    modes = capabilities.get("elicitation") if type(capabilities) is dict else None
    return type(modes) is dict and (type(modes.get("form")) is dict or "url" not in modes)


def request(id: Id, approval: Approval) -> bytes:
    return encode({"jsonrpc": "2.0", "id": id, **_form(approval)})


def input_required(id: Id, approval: Approval, state: str) -> bytes:
    result = {"resultType": "input_required", "inputRequests": {KEY: _form(approval)}, "requestState": state}
    return encode({"jsonrpc": "2.0", "id": id, "result": result})


def withdrawal(id: Id) -> bytes:
    params = {"requestId": id, "reason": "The call no longer waits for this answer."}
    return encode({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})


def progress_token(params: Object) -> Id | None:
    meta = params.get("_meta")
    return as_id(meta.get("progressToken")) if type(meta) is dict else None


def progress(token: Id, count: int, approval: Approval) -> bytes:
    """Progress must always rise. It stays below zero here, where the server's own may later begin."""
    message = f"Waiting for a person: gatewright approvals allow {approval.id}"
    params = {"progressToken": token, "progress": -1 / count, "message": message}
    return encode({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})


def read(result: object) -> Answer:
    match result:
        case {"action": "accept", **rest}:
            content = {} if rest.get("content") is None else rest["content"]
            scope = content.get("scope", "once") if type(content) is dict else None
            if scope in ("once", "session"):
                return Answer("allowed", "elicitation", "session" if scope == "session" else "once")
        case {"action": "decline"}:
            return Answer("denied", "elicitation")
        case {"action": "cancel"}:
            return Answer("dismissed", "elicitation")
    return Answer("failed", "elicitation")


def _form(approval: Approval) -> Object:
    subject = approval.subject
    schema = {"type": "object", "properties": {"scope": _SCOPE} if subject.grants else {}}
    params = {"mode": "form", "message": subject.question, "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}
