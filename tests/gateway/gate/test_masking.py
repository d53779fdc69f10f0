"""No secret reaches a receipt, the state, a diagnostic or a refusal."""

import json

from support import rpc
from support.samples import TOKEN

PASSWORD = "plum-Tart-91"
CALLS = [
    ("get_note", {"text": f"use {TOKEN}"}),
    ("get_note", {"nested": [{TOKEN: 1}]}),
    ("log_in", {"password": PASSWORD, "note": f"it is {PASSWORD}"}),
    ("fetch", {"url": f"https://ada:{PASSWORD}@{TOKEN}.example/?key={TOKEN}"}),
    ("fetch", {"url": f"https://a.example/{'x/' * 2028}{TOKEN}"}),
    ("read_file", {"path": f"/{'x/' * 138}{TOKEN}"}),
    ("send_email", {"to": f"{TOKEN}@mail.example"}),
    ("run_command", {"command": f"login --token {TOKEN}"}),
    (TOKEN, {}),
]


def leaks(user, *texts):
    stored = [path.read_bytes().decode("latin-1") for path in user.state.rglob("*") if path.is_file()]
    everything = "".join([*stored, user.stderr(), *texts]).lower()
    return [secret for secret in (TOKEN[:16], PASSWORD) if secret.lower() in everything]


def test_no_part_of_a_call_carries_a_secret_into_a_receipt_the_state_or_a_refusal(user):
    allowing, refusing = user.wrap(policy="default: allow"), user.wrap(policy="default: deny")
    assert {allowing.verdict(tool, **arguments) for tool, arguments in CALLS} == {"allow"}
    refusals = [refusing.call(tool, **arguments) for tool, arguments in CALLS]
    assert all(map(rpc.decision, refusals))
    allowing.finish()
    assert leaks(user, json.dumps(refusals)) == []
    assert user.receipts("decision")[0]["action"]["arguments"]["text"].startswith("use [secret")


def test_a_servers_chatter_is_echoed_without_its_secrets(user):
    wire, body = user.wrap(), b"MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2
    key = [b"-----BEGIN PRIVATE KEY-----", body, b"-----END PRIVATE KEY-----"]
    wire.server.send(b"word " * 96 + TOKEN.encode(), *key, b"Listening", rpc.notification("x/done"))
    wire.client.receive()
    assert "Listening" in user.stderr()
    assert leaks(user) == []
    assert body.decode() not in user.stderr()
