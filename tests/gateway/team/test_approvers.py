"""Named approvers answer from a phone, for a laptop's calls and for those through `serve`."""

import json
import os
import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from gatewright.gateway.team import waking
from support import rpc
from support.hooks import Hook, verdict
from support.samples import TOKEN
from support.serving import Reply, Serving, bearer
from support.team import Team, sync
from support.wire import PATIENCE, wait_until

POLICY = """
rules:
  - id: prod
    ask: [{command: "deploy prod"}, {tool: echo}]
    approvers: [alice, dana]
    reason: Production needs a second person.
"""
MARKUP = "<!channel> <img src=x>"
DEPLOY = {"command": f"deploy prod --note '{MARKUP}' --key {TOKEN}"}
PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}


class Chat(HTTPServer):
    """Takes the webhook's notices."""

    def __init__(self):
        self.notices = notices = queue.SimpleQueue()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                notices.put(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                self.send_response(200)
                self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        self.settings = {"GATEWRIGHT_APPROVAL_WEBHOOK": f"http://127.0.0.1:{self.server_port}/"}

    def next(self):
        return self.notices.get(timeout=PATIENCE)


@pytest.fixture
def chat():
    with Chat() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def approver(user, name):
    return user.cli("tokens", "create", name, "--approver").stdout.strip()


@contextmanager
def on_a_phone(browser, link, token):
    with browser.new_context(ignore_https_errors=True, **PHONE) as context:
        page = context.new_page()
        page.goto(link)
        assert "deploy" not in page.content()
        page.get_by_label("token").fill(token)
        page.get_by_role("button").tap()
        expect(page.locator("#status")).to_contain_text("Signed in")
        yield page


def test_a_laptops_call_is_approved_from_a_phone(database_url, chat, browser, tmp_path):
    with Team(database_url, **chat.settings) as team:
        assert team.publish(POLICY).returncode == 0
        [laptop] = team.enrol("Alice")
        hook = Hook(laptop)
        dana = approver(team.lead, "dana")

        refusal = hook.before("Bash", DEPLOY)
        assert (verdict(refusal), "dana" in str(refusal), "/approve" in str(refusal)) == ("deny", True, False)
        id = laptop.receipts("decision")[-1]["approval"]
        assert "cannot be allowed here" in laptop.cli("approvals", "allow", id).stderr

        assert sync(laptop)["problem"] is None
        notice = chat.next()
        shown = json.dumps(notice["blocks"])
        for words in (
            "Alice needs the approval of dana.",
            "deploy prod",
            "second person",
            "&lt;!channel&gt;",
        ):
            assert words in shown
        assert TOKEN not in json.dumps(notice)

        with on_a_phone(browser, notice["link"], approver(team.lead, "alice")) as page:
            expect(page.locator("#status")).to_contain_text("Nothing here waits for you")
        with on_a_phone(browser, notice["link"], dana) as page:
            expect(page.get_by_role("heading", level=2)).to_contain_text(MARKUP)
            assert TOKEN not in page.content()
            assert page.evaluate("document.documentElement.scrollWidth") == 375
            page.screenshot(path=tmp_path / "phone.png", full_page=True)
            sync(laptop)
            assert hook.verdict("Bash", DEPLOY) == "deny"
            page.get_by_role("button", name="Allow once").tap()
            expect(page.locator(".outcome")).to_contain_text("Allowed once")

        sync(laptop)
        assert chat.notices.empty()
        assert hook.verdict("Bash", {"command": "deploy prod --other"}) == "deny"
        assert [hook.verdict("Bash", DEPLOY) for _ in range(2)] == [None, "deny"]
        [here] = laptop.receipts("approval")
        [there] = team.lead.receipts("approval")
        assert (here["approval"], here["by"], here["via"], here["scope"]) == (id, "dana", "page", "once")
        assert (there["laptop_approval"], there["by"], there["digest"]) == (id, "dana", here["digest"])

        # From here on, the laptop's own reporter carries the questions and the answer.
        laptop.reporter_lock.close()
        os.utime(waking.reporter_file(laptop.state), (0, 0))
        assert hook.verdict("Bash", {"command": "ls"}) is None
        _, repeat = chat.next(), chat.next()
        with on_a_phone(browser, repeat["link"], dana) as page:
            page.get_by_role("button", name="Deny").tap()
            expect(page.locator(".outcome")).to_have_text("Denied.")
        wait_until(lambda: laptop.receipts("approval")[-1]["outcome"] == "denied")
        assert "approval was denied" in str(hook.before("Bash", DEPLOY))

        assert laptop.cli("team", "leave").returncode == 0
        key = team.lead.write("fleet.pub", team.lead.cli("audit", "key").stdout)
        done = team.lead.cli("audit", "verify", "--key", key, "--replay")
        assert done.returncode == 0, done.stdout


class Page:
    """The page's requests, with one token."""

    def __init__(self, serving, token):
        self._serving = serving
        self._headers = {"authorization": f"Bearer {token}"}

    def calls(self):
        return self._serving.client("/approve/v1/calls", **self._headers).send("GET").last()["calls"]

    def allow(self, call):
        body = {"id": call["id"], "digest": call["digest"], "answer": "allowed"}
        return self._serving.client("/approve/v1/answer", **self._headers).post(body).status


def test_a_call_through_serve_needs_another_named_person(user, chat):
    user.env |= chat.settings | {"GATEWRIGHT_SESSION": "shared"}
    serving = Serving(user, policy=f"default: allow{POLICY}", auth=True)
    tokens = {name: approver(user, name) for name in ("alice", "dana", "mallory")}
    alice, dana, mallory = (Page(serving, token) for token in tokens.values())
    agents_token = bearer(user, "dana")
    can_ask = {"capabilities": {"elicitation": {}}}
    client = serving.connect(hello=can_ask, **bearer(user, "alice"))

    refusal = client.call("echo", text="one")
    [call] = dana.calls()
    assert rpc.decision(refusal)["approval"] == call["id"]
    assert ("Only dana can" in str(refusal), "/approve" in str(refusal)) == (True, False)
    assert chat.next()["link"] == f"{serving.url}/approve?id={call['id']}"

    assert alice.calls() == mallory.calls() == []
    assert [alice.allow(call), mallory.allow(call), dana.allow(call | {"digest": "other"})] == [409] * 3
    assert Page(serving, agents_token["authorization"].removeprefix("Bearer ")).allow(call) == 403
    assert Page(serving, "gwt_unknown").allow(call) == 401
    assert serving.client(authorization=f"Bearer {tokens['dana']}").post(rpc.call(1, "echo")).status == 403
    assert user.cli("approvals", "allow", call["id"]).returncode == 2
    assert user.receipts("approval") == []

    assert [dana.allow(call), dana.allow(call)] == [200, 409]
    serving.connect(**agents_token).call("echo", text="one")  # her own call cannot use what she gave
    for text in ("two", "one", "one"):
        client.call("echo", text=text)
    verdicts = [each["verdict"] for each in user.receipts("decision") if each["tool"] == "echo"]
    assert verdicts == ["ask", "ask", "ask", "allow", "ask"]


def test_a_held_call_runs_once_it_is_approved(user):
    serving = Serving(user, None, "--ask-timeout", "60", policy=f"default: allow{POLICY}", auth=True)
    dana = Page(serving, approver(user, "dana"))
    client = serving.connect(hello={"capabilities": {"elicitation": {}}}, **bearer(user, "alice"))
    connection = client.begin("POST", rpc.call(1, "echo", text="one"))
    wait_until(dana.calls)
    assert dana.allow(dana.calls()[0]) == 200
    [reply] = Reply(connection)  # so the client was asked nothing
    assert reply["id"] == 1
    assert user.receipts("decision")[-1]["verdict"] == "allow"


def test_a_page_of_ones_own_approves_no_hooks_call(user):
    refusal = Hook(user, policy=POLICY).before("Bash", DEPLOY)
    assert (verdict(refusal), "cannot be asked from here" in str(refusal)) == ("deny", True)
    decision = user.receipts("decision")[-1]
    dana = Page(Serving(user, auth=True), approver(user, "dana"))
    assert dana.allow({"id": decision["approval"], "digest": decision["action"]["digest"]}) == 409
