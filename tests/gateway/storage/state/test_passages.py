"""Passages and conversations, on either database."""

from gatewright.gateway.storage.state import passages
from gatewright.gateway.storage.state.conversations import Conversation
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.gateway.storage.state.traces import Trace


def passage(id, role="request", keys="k"):
    return Remembered(id.ljust(12, "0"), role, "site.example", "Do it.", keys)


def conversation(name, *, process="p", place="here", is_sole=True, is_continuation=False):
    return Conversation(name, process, place, is_sole, is_continuation)


def test_passages_begin_their_session_and_keep_their_order(open_store):
    store = open_store()
    store.passages.add(["new"], [passage("b"), passage("a")])
    store.passages.add(["new"], [passage("a"), passage("c", "field")])

    assert store.passages.recall(["new"]) == [passage("b"), passage("a"), passage("c", "field")]
    assert store.passages.recall(["new"], ["field"]) == [passage("c", "field")]
    assert store.passages.recall(["other"]) == []


def test_traces_begin_their_session(open_store):
    traces = open_store().traces
    traces.add("new", [Trace(1, 20, 3)])

    assert traces.recall("new") == [Trace(1, 20, 3)]


def test_a_flood_pushes_out_neither_a_prompt_nor_a_finding(open_store, monkeypatch):
    monkeypatch.setattr(passages, "MAX_REMEMBERED", 4000)
    store = open_store().passages
    kept = [passage("a", "prompt"), passage("b", "finding")]
    store.add(["s"], kept)
    for number in range(40):
        store.add(["s"], [passage(f"c{number}x", keys="k" * 200)])

    remembered = store.recall(["s"])
    assert remembered[:2] == kept
    assert remembered[-1].id.startswith("c39x")
    assert len(remembered) < 20


def test_a_dismissal_lifts_the_label_only_with_the_last_finding(open_store):
    store = open_store()
    one, two = passage("a", "finding"), passage("b", "finding")
    store.passages.add(["s", "t"], [one, two, one._replace(id=f"{one.id}:key", role="carrier")])
    store.note("s", ["injected"], "web/fetch", done=False)

    store.passages.dismiss(one.id)
    store.passages.add(["u"], [one])
    assert store.passages.recall(["s", "t", "u"]) == [two, two]
    assert store.view("s", "web").labels == {"injected"}

    store.passages.dismiss(two.id)
    assert store.view("s", "web").labels == set()


def test_a_process_shares_the_state_of_its_live_conversations(open_store):
    store = open_store()
    store.note("p", ["private"], "early/read", done=True)
    store.conversations.hear_from(conversation("one"))
    store.note("one", ["injected"], "web/fetch", done=False)
    assert store.view("p", "s").labels == store.view("one", "s").labels == {"private", "injected"}

    store.conversations.hear_from(conversation("two"))
    assert (store.view("p", "s").conversations, store.view("p", "s").labels) == (("two",), set())


def test_a_continuation_inherits_what_was_read_and_a_new_conversation_a_halt(open_store):
    store = open_store()
    store.conversations.hear_from(conversation("one"))
    store.conversations.hear_from(conversation("before", process="q"))
    store.conversations.hear_from(conversation("one", process="r"))
    store.passages.add(["one"], [passage("a")])
    store.halt("one")

    store.conversations.hear_from(conversation("fork", process="s", is_continuation=True))
    store.conversations.hear_from(conversation("far", process="t", place="elsewhere"))

    assert store.passages.recall(["fork"]) == [passage("a")]
    assert [store.view(name, "").halted_as for name in ("fork", "s", "before", "far")] == [
        "one",
        "one",
        None,
        None,
    ]
    store.resume("one")
    assert store.view("fork", "").halted_as is None
