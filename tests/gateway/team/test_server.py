"""What a laptop's token can and cannot do at the server, and what a laptop believes of its answers."""

import json
import os
import ssl
from contextlib import closing
from unittest.mock import patch

import httpx2
import msgspec
import pytest
from msgspec.structs import replace

from gatewright.audit import Log, log_id
from gatewright.errors import UsageError
from gatewright.gateway.storage import fleet
from gatewright.gateway.storage.fleet import batches
from gatewright.gateway.team import RevokedError, TeamError, client, invitation, membership, rounds
from gatewright.gateway.team.messages import (
    Batch,
    End,
    File,
    Fork,
    Joining,
    Nothing,
    Offer,
    Orders,
    Report,
    Welcome,
)
from gatewright.gateway.team.server import laptops
from gatewright.gateway.team.server.coverage import coverage
from gatewright.gateway.team.server.office import office_for_command
from support.team import Team

REPORT = Report("0", 0, False, None, 0, [])


@pytest.fixture(scope="module")
def team(postgres):
    postgres.start()
    with Team(postgres.new_database()) as team:
        yield team


class Laptop:
    """One in this process, which is quicker than its commands."""

    def __init__(self, team, home, person):
        self.team, self.home, self.person = team, home, person
        home.mkdir()
        self.join()

    def join(self):
        with patch.dict(os.environ, self.team.lead.env), office_for_command() as office:
            self.invitation = laptops.invite(office, self.person)
        with self.here():
            ca = self.team.ca.read_text()
            self.enrolled = membership.join(self.home, self.team.url, self.invitation, "mac", ca, [])
        self.log = log_id(self.home)

    def here(self):
        return patch.dict(os.environ, GATEWRIGHT_HOME=str(self.home))

    def write(self, count, **options):
        with closing(Log(self.home, **options)) as log:
            for _ in range(count):
                log.append("note", {})

    def round(self):
        with self.here():
            return rounds.run(self.home, [])

    def call(self, name, request, answer=End):
        return client.call(self.enrolled, name, request, answer)

    def receipts(self):
        segments = sorted(self.home.glob("receipts/*.jsonl"))
        return [json.loads(line) for path in segments for line in path.read_bytes().splitlines()]

    def problems(self):
        with patch.dict(os.environ, self.team.lead.env), office_for_command() as office:
            [row] = (row for row in coverage(office).rows if row.id == self.enrolled.laptop)
        return " ".join(row.problems)


@pytest.fixture
def alice(team, tmp_path):
    return Laptop(team, tmp_path / "alice", "alice")


@pytest.fixture
def bob(team, tmp_path):
    return Laptop(team, tmp_path / "bob", "bob")


def post(team, path, token):
    with httpx2.Client(verify=ssl.create_default_context(cafile=team.ca), trust_env=False) as http:
        return http.post(team.url + path, headers={"authorization": f"Bearer {token}"}, json={})


@pytest.mark.parametrize("path", ["/mcp", "/v1/check", "/metrics"])
def test_a_laptops_token_opens_no_other_route(team, alice, path):
    assert post(team, path, alice.enrolled.token).status_code == 403


def test_no_other_token_passes_for_a_laptops(team, alice):
    claims = ["--claim", f"laptop:{alice.enrolled.laptop}=x", "--claim", "invitation=x"]
    token = team.lead.cli("tokens", "create", "alice", *claims).stdout.strip()
    with pytest.raises(TeamError, match=r"403.*needs a laptop's token"):
        client.call(replace(alice.enrolled, token=token), "report", REPORT, Orders)


def test_an_invitation_works_once_and_a_laptop_cannot_enrol_another(alice):
    with pytest.raises(RevokedError):
        client.call(replace(alice.enrolled, token=alice.invitation.token), "join", Joining("x"), Welcome)
    with pytest.raises(TeamError, match="403"):
        alice.call("join", Joining("x"), Welcome)


def test_an_answer_under_another_key_is_refused(alice):
    with pytest.raises(TeamError, match="not signed by the team's key"):
        client.call(replace(alice.enrolled, key=bytes(range(32))), "report", REPORT, Orders)


def test_an_earlier_answer_is_refused(alice, monkeypatch):
    earlier = client._post(alice.enrolled, "report", msgspec.json.encode(REPORT), "0" * 32, 60)
    assert earlier[0] == 200
    monkeypatch.setattr(client, "_post", lambda *_: earlier)
    with pytest.raises(TeamError, match="not signed by the team's key"):
        alice.call("report", REPORT, Orders)


def test_a_certificate_that_nobody_vouches_for_gets_no_token(alice):
    with pytest.raises(TeamError, match="CERTIFICATE_VERIFY_FAILED"):
        client.call(replace(alice.enrolled, authorities=""), "report", REPORT, Orders)


def test_a_laptop_can_neither_read_nor_change_anothers_log(team, alice, bob):
    alice.round()
    before = team.stored(alice.log)
    end = alice.call("report", replace(REPORT, log=alice.log), Orders).end
    assert end.seq == len(before) > 0

    assert bob.call("report", replace(REPORT, log=alice.log), Orders).end == End()
    for name, request in {
        "receipts": Batch(alice.log, end, end.seq + 1, [b"{}"]),
        "fork": Fork(alice.log, end, 0),
        "offer": Offer(alice.log, []),
        "file": File(alice.log, f"keys/{'0' * 16}.pub", b""),
    }.items():
        with pytest.raises(TeamError, match="not this laptop's"):
            bob.call(name, request)
    assert team.stored(alice.log) == before
    assert "another laptop's" in bob.problems()


def test_a_laptop_cannot_change_what_it_has_sent(team, alice):
    alice.round()
    before = (
        team.stored(alice.log),
        team.sql("SELECT * FROM gatewright.log_files WHERE chain = %s", alice.log),
    )
    end = alice.call("receipts", Batch(alice.log, End(), 1, [b"{}"]))
    with pytest.raises(TeamError, match="only be appended"):
        alice.call("receipts", Batch(alice.log, end, 1, [b"{}"]))
    with pytest.raises(TeamError, match="not the key"):
        alice.call("file", File(alice.log, f"keys/{alice.log}.pub", b"another"), Nothing)
    for name in ("../keys/signing.key", f"keys/{alice.log}.{alice.log}.voucher"):
        with pytest.raises(TeamError, match="only public keys"):
            alice.call("file", File(alice.log, name, b""), Nothing)
    assert before == (
        team.stored(alice.log),
        team.sql("SELECT * FROM gatewright.log_files WHERE chain = %s", alice.log),
    )


def test_receipts_are_stored_once_though_answers_are_lost(team, alice, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 2000)
    alice.write(30, segment_bytes=3000)
    real = client.call

    def unanswered(enrolled, name, *arguments):
        answer = real(enrolled, name, *arguments)
        if name == "receipts":
            raise TeamError("the answer was lost")
        return answer

    monkeypatch.setattr(client, "call", unanswered)
    lost = [alice.round().problem for _ in range(10)]
    assert (lost[0], lost[-1]) == ("the answer was lost", "")
    assert team.stored(alice.log) == alice.receipts()
    assert fleet.unshipped(alice.home) == 0
    assert "lost" not in alice.problems()


@pytest.mark.parametrize(("added", "told"), [(0, "was cut back"), (9, "was rewritten")])
def test_a_log_that_was_cut_is_shown_and_goes_on_beside_what_it_had_sent(team, alice, added, told):
    alice.write(5)
    alice.round()
    sent = team.stored(alice.log)
    [segment] = alice.home.glob("receipts/*.jsonl")
    segment.write_bytes(b"".join(segment.read_bytes().splitlines(keepends=True)[:2]))
    if added:
        alice.write(added)

    assert alice.round().problem == ""
    assert told in alice.problems()
    assert team.stored(alice.log) == sent
    assert team.stored(f"{alice.log}.1") == alice.receipts()


def test_a_receipt_that_was_edited_before_it_was_sent_is_shown(alice):
    alice.write(3)
    [segment] = alice.home.glob("receipts/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b'"note"', b'"nope"', 1))
    alice.round()
    assert "receipt 3 of log" in alice.problems()


def test_a_deleted_log_is_shown(alice):
    alice.round()
    alice.call("report", REPORT, Orders)
    assert "its log was deleted" in alice.problems()
    alice.call("report", replace(REPORT, log="f" * 16), Orders)
    assert "a new log" in alice.problems()


def test_a_revoked_laptop_joins_again_and_goes_on_with_its_log(team, alice):
    alice.round()
    with pytest.raises(TeamError, match="already"):
        alice.join()
    team.sql("DELETE FROM gatewright.tokens WHERE id = %s", alice.enrolled.laptop.encode())
    alice.join()
    assert alice.round().problem == ""
    assert team.stored(alice.log) == alice.receipts()


@pytest.mark.parametrize("url", ["http://team.example", "https://team.example/path", "team.example"])
def test_a_server_is_reached_by_https_alone(url):
    with pytest.raises(UsageError):
        invitation.checked_url(url)
