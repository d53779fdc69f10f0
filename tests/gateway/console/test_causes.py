from audit import Query

POLICY = """default: allow
rules:
  - {id: either, deny: {tool: either, session: [private, untrusted]}}
  - {id: one, deny: {tool: one, session: private}}
  - {id: always, deny: {tool: always}}
tools:
  files/read: {effects: {read: $.path}, returns: [private, untrusted]}
"""


def test_a_label_is_blamed_only_if_the_verdict_rested_on_it(user, visitor):
    wire = user.wrap("--name", "files", policy=POLICY)
    for _ in range(2):
        assert wire.verdict("read", path="/a") == "allow"
    assert {wire.verdict(tool) for tool in ("either", "one", "always")} == {"deny"}
    wire.finish()
    assert [result.get("labels") for result in user.receipts("result")] == [["private", "untrusted"], None]
    refused = visitor.receipts.latest(Query(verdict="deny"), 3)
    assert {entry.text("tool"): visitor.receipts.causes([entry])[0][entry.seq] for entry in refused} == {
        "either": ["private", "untrusted"],
        "one": ["private"],
        "always": [],
    }
