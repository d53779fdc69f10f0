"""Commands on a home that belongs to a fleet."""

import asyncio
import threading
from contextlib import closing

import httpx2
import psycopg
import pytest

from gatewright.gateway import storage
from gatewright.gateway.cli import main
from gatewright.gateway.storage.fleet.ship_now import ship
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.pins import Definition, Pin
from gatewright.gateway.storage.state.postgres.connection import beginning, lock_for
from support import console
from support.hooks import Hook
from support.wire import wait_until


@pytest.fixture
def home(fleet, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(fleet.home("desk")))
    return fleet.home("desk")


def test_policy_commands_know_the_shared_pins(fleet, home, user, postgres, capsys):
    policy = str(user.policy("default: allow\nrules: [{id: no, deny: {tool: deplyo}}]"))
    with closing(storage.open_store()) as store, store.pins.board("ci") as board:
        board.put(Pin("ci", "deploy", "deploy", Definition("1", '{"name": "deploy"}'), 0))
    main(["policy", "check", policy])
    assert "deplyo matches no pinned tool" in "".join(capsys.readouterr())
    main(["policy", "explain", "--policy", policy, "deploy"])
    assert "ci/deploy" in capsys.readouterr().out
    assert not any(home.iterdir())
    with postgres.stopped():
        assert main(["policy", "check", policy]) == 2
    assert "unset the database's URL" in capsys.readouterr().err


@pytest.mark.parametrize("key", [b"2" * 44, b"short", None])
def test_a_halt_with_the_wrong_key_has_a_receipt_that_is_shipped_later(fleet, user, key):
    fleet.use_key(b"1" * 44)
    fleet.join("a").close()
    fleet.use_key(key)
    user.env["GATEWRIGHT_DATABASE_URL"] = fleet.url
    user.env["GATEWRIGHT_KEY_FILE"] = str(fleet.root / "key") if key else ""
    done = user.cli("session", "halt", "--all")
    assert (done.returncode, "wait on this disk" in done.stderr) == (0, True)
    assert (len(user.receipts("halt")), fleet.stored()) == (1, b"")
    assert user.cli("session", "resume", "--all").returncode == 2
    assert fleet.sql("SELECT count(*) FROM halts") == [(1,)]
    assert ship(fleet.url, user.state) == 1


def test_a_home_that_joins_is_told_once_what_it_leaves(fleet, user):
    assert user.cli("session", "halt", "--all").returncode == 0
    user.env["GATEWRIGHT_DATABASE_URL"] = fleet.url
    assert ["state.db" in user.cli("session", "list").stderr for _ in range(2)] == [True, False]


def test_a_hook_answers_while_its_receipt_is_still_being_shipped(fleet, user):
    user.env["GATEWRIGHT_DATABASE_URL"] = fleet.url
    hook = Hook(user, policy="default: allow")
    hook.before("Bash", {"command": "ls"})
    wait_until(lambda: fleet.stored().count(b"\n") == 1)
    with psycopg.connect(fleet.url, autocommit=True) as other:
        other.execute(beginning(lock_for(f"chain {user.receipts()[0]['key']}")))
        other.execute("SET idle_in_transaction_session_timeout = 0")
        assert hook.verdict("Bash", {"command": "ls"}) is None
        assert fleet.stored().count(b"\n") == 1
    wait_until(lambda: fleet.stored().count(b"\n") == 2)


@pytest.mark.parametrize("fault", ["stopped", "frozen"])
def test_a_hook_blocks_without_its_database(fleet, user, postgres, fault):
    user.env["GATEWRIGHT_DATABASE_URL"] = f"{fleet.url}?connect_timeout=2"
    with getattr(postgres, fault)():
        assert Hook(user, policy="default: allow").verdict("Bash", {"command": "ls"}) == "deny"


def test_the_console_answers_while_a_page_waits_for_the_state(tmp_path):
    asked, released = threading.Event(), threading.Event()

    class Hanging(Store):
        def halts(self):
            asked.set()
            released.wait(5)
            return []

    async def browse(visitor):
        headers = {"authorization": f"Bearer {visitor.token}", "origin": console.ORIGIN}
        transport = httpx2.ASGITransport(visitor.app)
        async with httpx2.AsyncClient(
            transport=transport, base_url=console.ORIGIN, headers=headers
        ) as client:
            page = asyncio.create_task(client.get("/halts"))
            await asyncio.to_thread(asked.wait)
            assert ((await client.post("/code")).status_code, page.done()) == (200, False)
            released.set()
            assert (await page).status_code == 200

    with closing(Hanging(tmp_path)) as store:
        asyncio.run(browse(console.Visitor(tmp_path, store)))
