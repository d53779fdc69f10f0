"""In a project's door, a host that is not listed is a question, and the request waits for the answer."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatewright.gateway.doors.egress.sources import ProjectNetwork
from support import console
from support.samples import TOKEN
from support.wire import PATIENCE, wait_until

NAMES = {"docs.test": ["127.0.0.1"], "other.test": ["127.0.0.1"], "inside.test": ["10.1.2.3"]}


@pytest.fixture
def door_of(open_door, site):
    def start(folder="/project", seconds=PATIENCE, policy=None):
        project = ProjectNetwork(folder, ask_seconds=seconds)
        return open_door(site.host, names=NAMES, project=project, policy=policy)

    return start


@pytest.fixture
def url(site):
    return f"http://docs.test:{site.server_port}"


def asked(user):
    return [each["approval"] for each in user.receipts("decision") if each["verdict"] == "ask"]


def answered(user, door, urls, verb, *flags):
    """Asks for all the URLs at once, answers the first question, and returns the responses."""
    before = len(asked(user))
    with ThreadPoolExecutor() as pool:
        responses = pool.map(door.ask, urls)
        wait_until(lambda: len(asked(user)) > before)
        assert user.cli("approvals", verb, asked(user)[before], *flags).returncode == 0
        return list(responses)


def test_a_burst_is_one_question_and_its_answer_holds_for_that_host_only(user, door_of, site, url):
    door = door_of()
    responses = answered(user, door, [f"{url}/{n}" for n in range(4)], "allow", "--for", "session")
    assert ([each.data for each in responses], len(asked(user))) == ([b"hello"] * 4, 1)
    other = url.replace("docs", "other")
    responses = answered(user, door, [f"{other}/{n}" for n in range(3)], "deny")
    assert [each.status for each in responses] == [403] * 3
    assert (len(site.seen), "other.test" in door.lookups) == (4, False)


def test_an_unanswered_request_is_refused_and_can_be_allowed_later(user, door_of, site, url):
    door = door_of(seconds=0.01)
    assert b"Nobody answered in time" in door.ask(url).data
    question = user.cli("approvals", "list").stdout
    assert "has not been allowed to reach docs.test" in question
    assert (site.seen, door.lookups) == ([], [])
    user.cli("approvals", "allow", asked(user)[0])
    assert [door.ask(url).status, door.ask(url).status] == [200, 403]


def test_a_host_is_remembered_for_one_project_until_that_is_taken_back(user, door_of, url):
    answered(user, door_of(), [url], "allow", "--for", "project")
    later = door_of(seconds=0.01, policy="default: allow")
    assert later.ask(f"{url}/more").status == 200
    assert door_of("/another", seconds=0.01).ask(url).status == 403
    listed = json.loads(user.cli("approvals", "list", "--remembered", "--json").stdout)
    assert (f"http://{listed['host']}", listed["project"]) == (url, "/project")
    user.cli("approvals", "deny", listed["id"])
    assert later.ask(url).status == 403
    replayed = user.cli("audit", "verify", "--replay")
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_a_remembered_host_answers_none_of_the_policys_questions(user, door_of, url):
    door = door_of(seconds=0.01, policy="default: allow\nrules: [{id: posts, ask: {tool: 'http:send'}}]")
    door.ask(url, "POST", b"a")
    assert user.cli("approvals", "allow", asked(user)[0], "--for", "project").returncode == 2
    door.ask(url)
    user.cli("approvals", "allow", asked(user)[1], "--for", "project")
    assert [door.ask(url).status, door.ask(url, "POST", b"a").status] == [200, 403]


def test_private_addresses_and_secrets_are_refused_and_not_asked_about(user, door_of, url):
    door = door_of()
    for refused in ("http://10.1.2.3/", "http://localhost:9/", f"{url}/?key={TOKEN}"):
        assert door.ask(refused).status == 403
    assert asked(user) == []
    (response,) = answered(user, door, ["http://inside.test/"], "allow")
    assert b"local or private" in response.data


def test_the_console_answers_a_waiting_request_and_revokes_its_host(user, door_of, url, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))
    door = door_of()
    with console.visiting(user.state) as visitor, ThreadPoolExecutor() as pool:
        for answer, status in [("project", 200), ("deny", 403)]:
            response = pool.submit(door.ask, f"{url}/{answer}")
            wait_until(lambda: "Allow for the project" in visitor.get("/approvals"))
            [id] = (approval.id for approval in visitor.store.approvals.pending())
            assert visitor.post(f"/answer?id={id}&answer={answer}").status_code == 200
            assert response.result().status == status
            is_granted = answer == "project"
            assert ("docs.test" in visitor.get("/grants")) == is_granted
            assert visitor.post(f"/revoke?id={id}").status_code == (200 if is_granted else 409)
