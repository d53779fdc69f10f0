from gatewright.gateway.mcp.table import Table
from support.rpc import call, request, result
from support.transcript import Transcript


def test_a_call_carries_its_tool_as_last_listed_on_any_page() -> None:
    t = Transcript()
    pages: list[list[object]] = [
        [{"name": "a", "v": 1}, {"name": "b"}],
        [{"name": "a", "v": 2}, 5, {"name": []}],
    ]
    for page in pages:
        t.client(request(1, "tools/list"))
        t.server(result(1, tools=page, nextCursor="more"))
    for tool in "abc":
        t.client(call(tool, tool))
    assert [judged.definition for judged in t.calls] == [{"name": "a", "v": 2}, {"name": "b"}, None]


def test_the_clients_local_roots_join_the_servers_folders() -> None:
    t = Transcript()
    uris = [
        "file:///my%20work",
        "file://localhost/b",
        "file:///given",
        "file://far/c",
        "git:///d",
        "file://[",
        "file:///%00",
        7,
    ]
    t.server(request(1, "roots/list"))
    t.client(result(1, roots=[{"uri": uri} for uri in uris]))
    t.client(call(1, "read"))
    assert t.calls[0].folders == ("/given", "/my work", "/b")


def test_roots_in_a_retry_count_for_that_retry() -> None:
    t = Transcript()
    t.client(request(1, "tools/call", name="read", inputResponses={"r": {"roots": [{"uri": "file:///a"}]}}))
    assert t.calls[0].folders == ("/given", "/a")


def test_a_server_cannot_name_its_own_roots() -> None:
    t = Transcript()
    roots = [{"uri": "file:///"}]
    t.client(request(1, "roots/list"))
    t.server(result(1, roots=roots))
    t.server(request(1, "x/y", inputResponses={"r": {"roots": roots}}))
    t.client(call(2, "read"))
    assert t.calls[0].folders == ("/given",)


def test_a_table_gives_up_its_oldest_entries_to_stay_within_both_limits() -> None:
    table: Table[str, str] = Table(max_entries=2, max_bytes=10)
    assert [table.put(key, key, size) for key, size in zip("abcde", (1, 1, 1, 10, 50), strict=True)] == [
        [],
        [],
        ["a"],
        ["b", "c"],
        ["d"],
    ]
