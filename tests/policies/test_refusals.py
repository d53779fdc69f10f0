"""Which tools a policy refuses whatever their arguments and the session's state."""

import pytest

from gatewright.policies import Call, Session

TOOLS = ["delete_note", "get_note", "manage"]


def allowing(*rules):
    return f"default: allow\nrules: [{', '.join(rules)}]"


def denying(*rules):
    return f"default: deny\nrules: [{', '.join(rules)}]"


@pytest.mark.parametrize(
    ("policy", "refused"),
    [
        (allowing("{id: a, deny: {tool: 'delete_*'}}"), ["delete_note"]),
        (allowing("{id: a, deny: {server: notes}, unless: {tool: get_note}}"), ["delete_note", "manage"]),
        (allowing("{id: a, deny: {server: other}}"), []),
        (allowing("{id: a, deny: {principal: ada, tool: manage}}"), ["manage"]),
        (allowing("{id: a, deny: {principal: bob}}"), []),
        (allowing("{id: a, deny: {effect: [delete, opaque]}}"), ["delete_note"]),
        (allowing("{id: a, deny: {effect: delete, path: /srv}}"), []),
        (allowing("{id: a, deny: {method: prompts/get}}"), []),
        (allowing("{id: a, deny: {args: {id: 1}}}", "{id: b, deny: {session: untrusted}}"), []),
        (allowing("{id: a, deny: {did: get_note}}", "{id: b, ask: {}}"), []),
        (allowing("{id: a, deny: {}, unless: {did: get_note}}"), []),
        (allowing("{id: a, deny: {}, unless: {args: {id: 1}}}"), []),
        (allowing("{id: a, deny: {}}") + "\nmode: observe", []),
        (denying("{id: a, allow: {tool: get_note, args: {id: 1}}}"), ["delete_note", "manage"]),
        (denying("{id: a, allow: {effect: read}}"), ["delete_note"]),
        (denying("{id: a, ask: {tool: manage}}"), ["delete_note", "get_note"]),
        ("extends: balanced", []),
    ],
)
def test_only_what_no_call_could_get_past_counts(home, policy, refused):
    loaded = home.policy(policy)
    caller = Session("ada", labels=frozenset({"untrusted"}), did=frozenset({"notes/get_note"}))

    assert [
        tool for tool in TOOLS if loaded.always_refuses(Call("tools/call", "notes", tool), caller)
    ] == refused
