"""Asks a client's user for approval through MCP elicitation, and reads the answer."""

from gatewright.gateway.mcp.messages import Id, as_id
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.storage.answers import Answer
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
    """Whether a client can show a form. An `elicitation` capability that names no mode means forms."""
    if type(capabilities) is not dict:
        return False
    modes = capabilities.get("elicitation")
    return type(modes) is dict and (type(modes.get("form")) is dict or "url" not in modes)


def request(id: Id, approval: Approval) -> bytes:
    """The approval question as a request, for a client with a session."""
    return encode({"jsonrpc": "2.0", "id": id, **_form(approval)})


def input_required(id: Id, approval: Approval, state: str) -> bytes:
    """The approval question as a result, for a stateless client."""
    result = {"resultType": "input_required", "inputRequests": {KEY: _form(approval)}, "requestState": state}
    return encode({"jsonrpc": "2.0", "id": id, "result": result})


def withdrawal(id: Id) -> bytes:
    params = {"requestId": id, "reason": "The call no longer waits for this answer."}
    return encode({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})


def progress_token(params: Object) -> Id | None:
    meta = params.get("_meta")
    if type(meta) is dict:
        return as_id(meta.get("progressToken"))
    return None


def progress(token: Id, count: int, approval: Approval) -> bytes:
    """A progress notification that keeps a waiting call alive.

    Progress must always rise, so ours stays below zero, where the server's own may later begin.
    """
    message = f"Waiting for a person: gatewright approvals allow {approval.id}"
    if approval.subject.approvers is not None:
        message = f"Waiting for an approver to answer {approval.id}"
    params = {"progressToken": token, "progress": -1 / count, "message": message}
    return encode({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})


def read(result: object) -> Answer:
    """The answer in an elicitation result. Anything unexpected counts as failed, and so allows nothing."""
    match result:
        case {"action": "accept", **rest}:
            return _accepted(rest.get("content"))
        case {"action": "decline"}:
            return Answer("denied", "elicitation")
        case {"action": "cancel"}:
            return Answer("dismissed", "elicitation")
    return Answer("failed", "elicitation")


def _accepted(content: object) -> Answer:
    if content is None:
        content = {}
    if type(content) is dict:
        scope = content.get("scope", "once")
        if scope == "once":
            return Answer("allowed", "elicitation", "once")
        if scope == "session":
            return Answer("allowed", "elicitation", "session")
    return Answer("failed", "elicitation")


def _form(approval: Approval) -> Object:
    subject = approval.subject
    properties = {"scope": _SCOPE} if subject.grants else {}
    schema = {"type": "object", "properties": properties}
    params = {"mode": "form", "message": subject.question, "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}
