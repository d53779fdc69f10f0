"""A lead rolls Gatewright out to three laptops. The steps share one team, which is slow to set up."""

import json
import os

import pytest

from gatewright.audit import log_id
from gatewright.gateway.team import outcomes, waking
from gatewright.policies import is_locked
from support import console
from support.hooks import Hook, verdict
from support.team import Team, sync
from support.terminal import Terminal
from support.user import GATEWRIGHT
from support.wire import wait_until

LOCKED = """
contact: "#security"
rules: [{id: no-prod, locked: true, deny: {command: "deploy prod"}}]
"""
DEPLOY, LIST = {"command": "deploy prod"}, {"command": "ls"}


@pytest.fixture
def team(database_url):
    with Team(database_url) as team:
        yield team


def test_from_nothing_to_three_laptops(team):
    published = team.publish(LOCKED)
    assert (published.returncode, "Published policy 1" in published.stdout) == (0, True), published
    alice, bob, carol = team.enrol("alice", "bob", "carol")

    the_leads_home_is_no_laptop(team)
    a_locked_rule_holds(alice)
    an_edited_copy_is_put_back(alice)
    work_goes_on_through_an_outage(team, bob)
    a_halt_arrives_with_nothing_started(team, carol)
    loosening_needs_a_person(team, bob)
    an_older_or_altered_policy_is_refused(team, bob)
    the_lead_reads_and_verifies_every_log(team, alice)
    a_revoked_laptop_is_shut_out(team, alice)
    a_laptop_leaves(team, carol)
    the_console_shows_coverage(team)


def the_leads_home_is_no_laptop(team):
    invitation = f"gwt_{'a' * 43}.{'0' * 64}"
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(team.lead.env, "GATEWRIGHT_DATABASE_URL")
        done = team.lead.cli("team", "join", team.url, invitation, "--ca", team.ca)
    assert (done.returncode, "The invitation was not used" in done.stderr) == (2, True), done.stderr


def a_locked_rule_holds(laptop):
    refusal = Hook(laptop).before("Bash", DEPLOY)
    assert (verdict(refusal), "#security" in str(refusal)) == ("deny", True)
    assert Hook(laptop).verdict("Bash", LIST) is None

    assert Hook(laptop, policy="extends: observe").verdict("Bash", DEPLOY) == "deny"
    assert Hook(laptop, policy="exceptions: [{rule: no-prod, when: {}}]").verdict("Bash", DEPLOY) == "deny"
    laptop.env["GATEWRIGHT_POLICY"] = "observe"
    assert Hook(laptop).verdict("Bash", DEPLOY) == "deny"
    for command in ("gatewright team leave --force", f"rm {laptop.state}/team/policy.yaml"):
        assert Hook(laptop).verdict("Bash", {"command": command}) == "deny"
    del laptop.env["GATEWRIGHT_POLICY"]


def an_edited_copy_is_put_back(laptop):
    (laptop.state / "team" / "policy.yaml").write_text("version: 1\n")
    sync(laptop)
    assert laptop.receipts("team")[-1]["event"] == "restored"
    assert Hook(laptop).verdict("Bash", DEPLOY) == "deny"


def work_goes_on_through_an_outage(team, laptop):
    team.stop()
    assert [Hook(laptop).verdict("Bash", call) for call in (LIST, DEPLOY)] == [None, "deny"]
    standing = sync(laptop)
    assert ("cannot be reached" in standing["problem"], standing["unsent"] >= 2) == (True, True)

    team.start()
    standing = sync(laptop)
    assert (standing["problem"], standing["unsent"]) == (None, 0)
    assert team.stored(log_id(laptop.state)) == laptop.receipts()


def a_halt_arrives_with_nothing_started(team, laptop):
    assert team.lead.cli("session", "halt", "carol").returncode == 0
    laptop.reporter_lock.close()
    os.utime(waking.reporter_file(laptop.state), (0, 0))
    Hook(laptop).verdict("Bash", LIST)  # which starts the reporter
    wait_until(lambda: outcomes.read(laptop.state).halted)

    assert laptop.cli("session", "resume", "--all").returncode == 2
    assert "lead has halted" in str(Hook(laptop).before("Bash", LIST))
    assert {name: row["halted"] for name, row in team.coverage().items()} == {
        "alice": False,
        "bob": False,
        "carol": True,
    }
    team.lead.cli("session", "resume", "carol")
    sync(laptop)
    assert Hook(laptop).verdict("Bash", LIST) is None


def loosening_needs_a_person(team, laptop):
    unlocked = team.lead.policy(LOCKED.replace("locked: true, ", ""))
    done = team.lead.cli("team", "publish", unlocked)
    assert (done.returncode, "no longer locked" in done.stdout, "needs a person" in done.stderr) == (
        2,
        True,
        True,
    ), done

    terminal = Terminal([*GATEWRIGHT, "team", "publish", str(unlocked)], team.lead.env)
    terminal.wait_until(lambda: terminal.shows("[y/N]"))
    terminal.type("y\n")
    terminal.close()
    assert terminal.shows("Published policy 2")
    assert sync(laptop)["policy"] == 2


def an_older_or_altered_policy_is_refused(team, laptop):
    table = "gatewright.team_policies"
    _, (published, payload, signature) = team.sql(f"SELECT * FROM {table} ORDER BY published")
    team.sql(f"DELETE FROM {table} WHERE published = %s", published)
    standing = sync(laptop)
    assert (standing["policy"], "older than policy 2" in standing["problem"]) == (2, True)

    team.sql(
        f"INSERT INTO {table} VALUES (%s, %s, %s)", published + 1, payload.replace(b"deny", b"ask"), signature
    )
    standing = sync(laptop)
    assert (standing["policy"], "not signed by the team's key" in standing["problem"]) == (2, True)
    assert Hook(laptop).verdict("Bash", DEPLOY) == "deny"
    assert any("not signed" in problem for problem in team.coverage()["bob"]["problems"])


def the_lead_reads_and_verifies_every_log(team, laptop):
    rows = map(json.loads, team.lead.cli("audit", "log", "--json").stdout.splitlines())
    assert {row["replica"] for row in rows} >= {"laptop alice/mac", "laptop bob/mac", "laptop carol/mac"}
    key = team.lead.write("fleet.pub", team.lead.cli("audit", "key").stdout)
    done = team.lead.cli("audit", "verify", "--key", key, "--replay")
    assert done.returncode == 0, done.stdout

    [segment] = laptop.state.glob("receipts/*.jsonl")
    segment.write_bytes(b"".join(segment.read_bytes().splitlines(keepends=True)[:2]))
    sync(laptop)
    done = team.lead.cli("audit", "verify", "--key", key)
    assert (done.returncode, "was cut or rewritten" in done.stdout) == (1, True), done.stdout


def a_revoked_laptop_is_shut_out(team, laptop):
    assert team.lead.cli("team", "revoke", "alice").returncode == 0
    chain = f"{log_id(laptop.state)}.1"  # since it was cut
    stored = team.stored(chain)
    assert Hook(laptop).verdict("Bash", DEPLOY) == "deny"
    assert "revoked" in sync(laptop)["problem"]
    assert team.stored(chain) == stored != laptop.receipts()


def a_laptop_leaves(team, laptop):
    with waking.reporter_file(laptop.state).open() as reporter:
        assert is_locked(reporter.fileno())
        done = laptop.cli("team", "leave")
        assert done.returncode == 0, done.stderr
        wait_until(lambda: not is_locked(reporter.fileno()))
    assert team.stored(log_id(laptop.state)) == laptop.receipts()
    assert Hook(laptop).verdict("Bash", DEPLOY) is None


def the_console_shows_coverage(team):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in team.lead.env.items():
            patch.setenv(name, value)
        with console.visiting(team.lead.state) as visitor:
            page = visitor.get("/laptops")
    for words in ("alice/mac", "revoked", "was cut back to 2", "bob/mac", "enrolled", "carol/mac", "left"):
        assert words in page
