import os
import pty
import subprocess

import httpx2
import pytest

from gatewright.errors import UsageError
from gatewright.gateway.cli.parsing.parser import parse
from gatewright.gateway.console.access_tokens import MAX_CODES
from gatewright.gateway.doors.egress.reach import OWN_PORTS
from support import console
from support.wire import PATIENCE


def every_route(visitor):
    routes = visitor.app._app.routes
    return [("POST" if "POST" in r.methods else "GET", r.path.replace("{seq}", "1")) for r in routes]


def test_every_route_needs_the_token_in_its_header(visitor):
    code, token = visitor.passes.code(60), visitor.token
    for method, path in [*every_route(visitor), ("GET", "/static/../app.py"), ("POST", "/sign-in")]:
        for offered in (None, "Bearer", f"Bearer {token[:-1]}", f"Basic {token}", b"Bearer \xff"):
            response = visitor.ask(
                method, f"{path}?token={token}", authorization=offered, cookie=f"token={token}"
            )
            assert response.status_code == 401, (path, offered)
    assert visitor.ask("GET", "/feed", authorization=f"Bearer {code}").status_code == 401
    assert visitor.store.halts() == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "rebound.example:8485", "origin": "http://rebound.example:8485"}, 421),
        ({"host": "127.0.0.1:3000", "origin": "http://127.0.0.1:3000"}, 421),
        ({"origin": "http://127.0.0.1:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec_fetch_site": "same-site"}, 403),
    ],
)
def test_even_the_token_is_refused_from_elsewhere(visitor, headers, status):
    assert {visitor.ask(*route, **headers).status_code for route in every_route(visitor)} == {status}
    assert visitor.store.halts() == []


def test_a_change_needs_a_post_with_an_origin(visitor):
    assert visitor.ask("POST", "/halt", origin=None).status_code == 403
    assert visitor.ask("GET", "/halt").status_code == 405
    assert visitor.store.halts() == []


def test_navigating_gives_the_same_empty_shell_everywhere(visitor):
    pages = {visitor.ask("GET", p, sec_fetch_dest="document").text for _, p in every_route(visitor)}
    assert pages == {visitor.ask("GET", "/static/shell.html", authorization=None).text}


def test_a_code_works_once_and_not_for_long(visitor):
    def sign_in(code):
        return visitor.ask("POST", "/sign-in", authorization=f"Bearer {code}")

    used, late = visitor.post("/code").text, visitor.post("/code").text
    assert sign_in(used).text == visitor.token
    assert sign_in(used).status_code == 401
    visitor.now += 91
    assert sign_in(late).status_code == 401
    oldest, *_ = (visitor.passes.code(60) for _ in range(MAX_CODES + 1))
    assert sign_in(oldest).status_code == 401


def test_every_answer_forbids_framing_caching_and_inline_code(visitor):
    answers = [visitor.ask("GET", path) for path in ("/", "/nowhere", "/static/console.js")]
    for response in [
        *answers,
        visitor.ask("GET", "/", authorization=None),
        visitor.ask("GET", "/", host="x"),
    ]:
        policy = response.headers["content-security-policy"]
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(
            policy.split("; ")
        )
        assert "unsafe" not in policy
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["referrer-policy"] == "no-referrer"
        assert not {"set-cookie", "access-control-allow-origin"} & set(response.headers)


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "192.0.2.1:0", "localhost.example:0"])
def test_only_loopback_is_accepted(address):
    with pytest.raises(UsageError, match="loopback only"):
        parse(["console", "--listen", address])
    assert parse(["console"]).listen[1] in OWN_PORTS


def test_the_link_is_not_written_to_a_file(user):
    with (user.root / "out").open("wb") as file:
        assert user.start("console", "--listen", "127.0.0.1:0", stdout=file).wait(PATIENCE) == 2
    assert (user.root / "out").read_bytes() == b""
    assert "Run it in a terminal" in user.stderr()


def test_it_does_not_start_with_nowhere_to_print_the_link(user):
    process = user.start("console", "--listen", "127.0.0.1:0", preexec_fn=lambda: os.close(1))
    assert process.wait(PATIENCE) == 2
    assert "which is closed" in user.stderr()


def test_a_script_signs_in_through_a_pipe_with_its_input_at_an_end(user):
    process, link = console.start(user, stdin=subprocess.PIPE)
    process.stdin.close()
    origin, code = link.split("/#")
    with httpx2.Client(base_url=origin, trust_env=False) as client:
        assert "POST to /sign-in" in client.get(link).text
        token = client.post("/sign-in", headers={"origin": origin, "authorization": f"Bearer {code}"}).text
        assert "Kill switch" in client.get("/halts", headers={"authorization": f"Bearer {token}"}).text


def test_enter_prints_another_link_and_no_secret_is_left_behind(user):
    keyboard, terminal = pty.openpty()
    process, first = console.start(user, stdin=terminal)
    os.write(keyboard, b"\n")
    second = process.stdout.readline().decode().strip()
    origin, code = second.split("/#")
    assert first != second
    with httpx2.Client(base_url=origin, headers={"origin": origin}, trust_env=False) as client:
        token = client.post("/sign-in", headers={"authorization": f"Bearer {code}"}).text
        assert client.post("/halt", headers={"authorization": f"Bearer {token}"}).status_code == 200
    process.terminate()
    assert process.wait(PATIENCE) == 0
    os.close(keyboard)
    os.close(terminal)
    kept = b"".join(path.read_bytes() for path in user.root.rglob("*") if path.is_file())
    assert token.encode() not in kept + process.stdout.read()
    assert code.encode() not in kept
