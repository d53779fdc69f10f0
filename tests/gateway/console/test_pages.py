import html
import re
import threading
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from gatewright.audit import Index, Receipt
from gatewright.gateway.console import timeline
from gatewright.gateway.console.entries import Entry
from gatewright.gateway.console.rendering import MAX_TEXT_LENGTH, link, shown
from gatewright.gateway.storage.state.pins import Change, Definition, Pin
from support import console
from support.console import HOSTILE, append
from support.hooks import Hook

PAGES = ["/", "/feed", "/feed?kind=*", "/sessions", "/approvals", "/tools", "/halts", "/grants", "/undo"]


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def buttons(page):
    return [html.unescape(url) for url in re.findall('data-post="([^"]*)"', page)]


def hold(visitor, text, tool="get"):
    with visitor.store.pins.board("clock") as board:
        board.put(
            Pin("clock", tool, tool, Definition("old", "{}"), 0, Change(Definition(text, text), "changed"))
        )


def test_a_real_session_is_explained_and_answered_with_the_commands_receipts(user, visitor):
    files, mail = console.play(user)
    steps = [
        words(step)
        for step in re.findall('<li class="step.*?</li>', visitor.get("/session?name=invoices"), re.S)
    ]
    notes = [re.search("(brought|because of).*|$", step)[0] for step in steps]
    assert notes == [
        "",
        "brought untrusted private",
        "",
        "brought injected",
        "",
        "",
        "because of after finding chosen by prose from request",
        "because of after finding",
    ]
    assert "Allowed 5 Asked 2 Denied 1 Waiting for you 2" in words(visitor.get("/"))
    assert visitor.get("/feed?text=TODO").count("data-item") == 1
    assert visitor.get("/feed?verdict=ask&server=mail").count("data-item") == 2
    [denied] = [r["seq"] for r in user.receipts("decision") if r["verdict"] == "deny"]
    receipt = words(visitor.get(f"/receipts/{denied}"))
    for expected in ("Credential files stay with people.", "Signature verified", "Verdict replayed"):
        assert expected in receipt

    once, *_, deny = (url for url in buttons(visitor.get("/approvals")) if url.startswith("/answer"))
    assert [visitor.post(url).status_code for url in (once, once, deny)] == [200, 409, 200]
    verdicts = [mail.verdict("send_email", to="archive@outside.example", body="The ledger") for _ in range(2)]
    assert verdicts == ["allow", "ask"]
    assert [(r["outcome"], r["via"]) for r in user.receipts("approval")] == [
        ("allowed", "console"),
        ("denied", "console"),
    ]
    assert visitor.post(*buttons(visitor.get("/tools"))).text == "Accepted mail/get_contacts"
    assert [r["event"] for r in user.receipts("pin")] == ["hold", "accept"]
    for page, pressed, verdict in [("/session?name=invoices", 0, "deny"), ("/halts", -1, "allow")]:
        assert visitor.post(buttons(visitor.get(page))[pressed]).status_code == 200
        assert files.verdict("list_directory", path="/work") == verdict
    assert [r["session"] for kind in ("halt", "resume") for r in user.receipts(kind)] == ["invoices"] * 2

    [segment] = user.state.glob("receipts/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b"id_ed25519", b"id_ed25520"))
    assert "Do not trust this receipt" in visitor.get(f"/receipts/{denied}")


def test_a_held_instruction_file_is_shown_and_accepted(user, visitor):
    for text in ("Be brief.", "Be <b>bold</b>."):
        user.write(".claude/plugins/cache/market/notes/1.0/agents/a.md", "One, two, three.\n" * 400 + text)
        Hook(user).send({"hook_event_name": "SessionStart", "cwd": str(user.work)})

    page = visitor.get("/tools")
    assert "bold" in page
    assert "<b>" not in page
    assert visitor.post(*buttons(page)).text.startswith("Accepted file:/")


def test_only_the_change_that_was_shown_is_accepted(visitor):
    hold(visitor, '"first"')
    [stale] = buttons(visitor.get("/tools"))
    hold(visitor, '"second"')
    assert visitor.post(stale).status_code == 409
    assert visitor.store.pins.find("clock", "get").held
    hold(visitor, f'"{"x" * MAX_TEXT_LENGTH}"')
    page = visitor.get("/tools")
    assert buttons(page) == []
    assert visitor.post("/accept?change=" + re.search('id="change-(\\w+)', page)[1]).status_code == 409


def test_a_stale_button_is_not_told_that_it_worked(user, visitor):
    Hook(user, policy="default: ask").before("Bash", {"command": "touch a"})
    [asked] = user.receipts("decision")
    assert "Nothing was denied" in visitor.post(f"/answer?id={asked['approval']}&answer=deny").text
    assert "Nothing was revoked" in visitor.post(f"/revoke?id={asked['approval']}").text
    hold(visitor, '"changed"')
    [accept] = buttons(visitor.get("/tools"))
    visitor.store.flag_tools("clock", {"get": (("injection", "f" * 24),)})
    assert "Nothing was accepted" in visitor.post(accept).text
    assert visitor.post(f"/restore?folder={user.work}&id=1").status_code == 409
    assert [receipt["outcome"] for receipt in user.receipts("approval")] == ["asked"]


def test_resuming_all_lifts_only_the_halts_that_were_shown(visitor):
    visitor.post("/halt")
    [stale] = buttons(visitor.get("/halts"))
    visitor.store.halt("meanwhile")
    assert visitor.post(stale).status_code == 409
    assert visitor.post(*buttons(visitor.get("/halts"))).status_code == 200
    assert visitor.store.halts() == []


class Inspector(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "style")
        for name, value in attributes:
            assert name != "style"
            assert not name.startswith("on")
            assert name not in ("href", "src", "data-post") or re.match("/(?![/\\\\])", value)


def test_hostile_and_mistyped_receipts_stay_text(user, visitor):
    names = "session server tool method verdict rules facts action observed policy approval decision"
    names += " outcome micros labels findings principal task error event by passages exemption via"
    texts = [HOSTILE, "javascript:alert(1)", "//a.example/../?x#y", "x" * 50_000]
    values = [*texts, 7, -1.5, None, True, [HOSTILE, {}, [1]], {"effects": [{"kind": [], "url": 1}, 2]}]
    values += [
        {"effects": [{"kind": HOSTILE, "url": text} for text in texts], "arguments": {HOSTILE: HOSTILE}}
    ]
    records = []
    for value in values:
        fields = dict.fromkeys(names.split(), value)
        records += [(kind, fields) for kind in ("decision", "scan", HOSTILE)]
        seq = len(records) + 1
        records += [
            ("decision", fields | {"session": HOSTILE, "verdict": "ask", "facts": ["session(secret)"]})
        ]
        records += [("result", fields | {"session": HOSTILE, "decision": seq})]
    paths = [f"/receipts/{seq}" for seq in append(user, *records)]
    paths += [link("/session", name=text) for text in texts[:3]] + [link("/feed", text=HOSTILE, kind=HOSTILE)]
    hold(visitor, '"<script>\u202e"', HOSTILE)
    visitor.store.halt(HOSTILE)
    for path in [*PAGES, *paths]:
        page = visitor.get(path)
        Inspector().feed(page)
        assert not {"\u202e", "\u3164"} & set(page)
        assert len(page) < 700_000
    assert "\\u202e\\u3164</script>" in html.unescape(visitor.get("/feed"))


@given(st.text() | st.lists(st.text() | st.integers()), st.integers(2, 50))
def test_whatever_is_shown_is_printable_and_bounded(value, longest):
    assert shown(value, longest).isprintable()
    assert len(shown(value, longest)) <= 10 * longest + 1


def test_a_long_session_is_paged_and_says_where_its_labels_came_from(user, visitor):
    call = ("decision", {"session": "long", "tool": "step", "verdict": "allow", "facts": ["session(secret)"]})
    result = ("result", {"session": "long", "tool": "vault", "labels": ["secret"]})
    append(user, result, *[call] * 130)
    page = visitor.get("/session?name=long")
    assert "secret came earlier, from vault" in words(page)
    earlier = visitor.get(html.unescape(re.search('href="([^"]*)">Earlier calls', page)[1]))
    assert (page.count("data-item"), earlier.count("data-item")) == (100, 30)
    assert "/feed?before=82" in visitor.get("/feed")
    assert 'href="/receipts/81"' in visitor.get("/feed?before=82")


def test_a_lane_outlasts_a_concurrent_call_and_ends_at_a_reset():
    def entry(seq, kind="decision", related=(), **fields):
        return Entry(Receipt(seq, "", kind, fields, b""), [*map(Entry, related)])

    result = Receipt(3, "", "result", {"labels": ["secret"]}, b"")
    entries = [entry(1, related=[result], facts=["governed"]), entry(2, facts=["governed"])]
    entries += [
        entry(4, facts=["session(secret)"]),
        entry(5, "reset"),
        entry(6, facts=["session(suspicious)"]),
    ]
    steps = timeline.steps(entries, {})
    assert [sorted(step.kept) for step in steps] == [["secret"]] * 3 + [[], ["suspicious"]]
    assert [step.appeared for step in steps] == [[]] * 4 + [["suspicious"]]


def test_a_name_with_spaces_at_its_ends_filters_the_feed(user, visitor):
    append(user, ("decision", {"session": " a ", "tool": "padded"}), ("decision", {"session": "a"}))
    page = visitor.get(link("/feed", session=" a "))
    assert (page.count("data-item"), ">padded</a>" in page) == (1, True)


def test_a_rotated_and_pruned_log_is_shown_and_verified(user, visitor):
    [old] = append(user, ("decision", {"tool": "old"}))
    user.cli("audit", "rotate")
    [new] = append(user, ("decision", {"tool": "new"}))
    assert "Signature verified" in words(visitor.get(f"/receipts/{old}"))
    user.cli("audit", "prune", "--before", "0s")
    assert visitor.get("/feed").count("data-item") == 1
    assert "It was pruned" in visitor.get(f"/receipts/{old}", 404)
    assert "pruned" not in visitor.get(f"/receipts/{new + 9}", 404)
    assert "Signature verified" in words(visitor.get(f"/receipts/{new}"))


def test_an_empty_home_and_bad_addresses_have_pages(visitor):
    for path in PAGES:
        assert re.search('class="empty"|None\\.', visitor.get(path))
    for path in ("/nowhere", "/receipts/1", "/session?name=x", "/session"):
        assert "Not found" in visitor.get(path, 404)
    for path in ("/receipts/x", "/feed?before=-1", f"/sessions?skip={'9' * 30}", "/?span=1y"):
        assert "cannot be used" in visitor.get(path, 400)


def test_the_log_is_shown_while_the_state_is_broken(user, visitor):
    append(user, ("decision", {"tool": "kept", "session": "one"}))
    (user.state / "state.db").write_bytes(b"not a database" * 100)
    assert "The state cannot be used" in visitor.get("/approvals", 503)
    assert re.search("Calls are being refused.*kept", words(visitor.get("/session?name=one")))
    assert visitor.post("/halt").status_code == 503
    (user.state / "state.db").unlink()
    assert "No call is waiting" in visitor.get("/approvals")


def test_the_kill_switch_works_while_the_log_is_broken(user, visitor):
    append(user, ("decision", {"tool": "kept"}))
    [segment] = user.state.glob("receipts/*.jsonl")
    segment.write_bytes(segment.read_bytes() + b"no receipt\n")
    assert re.search("The log is damaged.*kept", words(visitor.get("/feed")))
    assert re.match("Halted every session.*has no receipt", visitor.post("/halt").text)
    assert visitor.store.halts() == [""]
    segment.unlink()
    segment.mkdir()
    assert "The log cannot be read" in visitor.get("/feed", 503)


def test_a_loss_has_a_banner_until_a_person_signs_for_it(user, visitor):
    append(user, ("decision", {"tool": "kept"}), ("decision", {"tool": "cut"}))
    assert "Receipts are missing" not in visitor.get("/feed")
    [segment] = user.state.glob("receipts/*.jsonl")
    segment.write_bytes(segment.read_bytes().splitlines(keepends=True)[0])
    assert "cut back to seq 1" in visitor.get("/feed")
    append(user, ("decision", {"tool": "later"}))
    assert "Receipts are missing" in visitor.get("/")
    user.cli("audit", "recover", "--yes")
    assert "Receipts are missing" not in visitor.get("/feed")
    segment.unlink()
    assert "deleted or emptied" in visitor.get("/feed")


def test_the_kill_switch_works_while_the_log_is_indexed(visitor, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(Index, "refresh", lambda _, progress: (progress(2, 5), done.wait()))
    assert 'value="40"' in visitor.ask("GET", "/feed").text
    assert visitor.post("/halt").status_code == 200
    done.set()
    assert "Every session is halted" in visitor.get("/feed")
