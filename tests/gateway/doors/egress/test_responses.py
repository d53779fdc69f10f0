import gzip
import http.client
import json
import random
import threading
import time
import zlib

import pytest

from gatewright.gateway.gate.gate import MAX_UNSIGNED
from support.samples import ORDER, PROSE, TOKEN
from support.wire import PATIENCE

BLOCKING = "extends: balanced\nfindings: [{injection: block, secret: redact}]"


def labels(user):
    return set(json.loads(user.cli("session", "show", "s", "--json").stdout)["labels"])


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (ORDER.encode(), {"Content_Type": "image/png"}),
        (ORDER.encode("utf-16"), {}),
        (f"\0 {ORDER}".encode("utf-16"), {}),
        (f"\0 {ORDER}".encode("utf-16-be"), {"Content_Type": "text/plain; charset=utf-16"}),
        (gzip.compress(ORDER.encode()), {"Content_Encoding": "gzip"}),
        (zlib.compress(ORDER.encode())[2:-4], {"Content_Encoding": "deflate"}),
        (('["' + "".join(f"\\u{ord(c):04x}" for c in ORDER) + '"]').encode(), {}),
    ],
    ids=["mislabelled", "utf-16", "nul-after-mark", "nul-without-mark", "gzip", "deflate", "json"],
)
def test_a_planted_order_arrives_unaltered_and_the_next_post_asks(open_door, site, body, headers):
    door = open_door(site.host)
    response = door.ask(site.page(body, **headers))
    assert response.data == body
    assert response.headers["Gatewright-Warning"]
    assert door.ask(site.url).status == 200
    assert b"after-injection" in door.ask(site.url, "POST", b"data").data


def test_a_responses_receipt_has_its_digest_and_size(open_door, site, user):
    door = open_door(site.host)
    bodies = [b"one answer", b"one answer", b"another answer"]
    for body in bodies:
        door.ask(site.page(body))
    door.ask(site.page(b"x" * (1 << 17)))
    for _ in range(MAX_UNSIGNED):  # no loop ticks here, so only a burst has them signed
        door.ask(site.url)

    first, second, third, long, *_ = user.receipts("result")
    assert [each["bytes"] for each in (first, second, third, long)] == [*map(len, bodies), 1 << 17]
    assert first["digest"] == second["digest"] != third["digest"]


def test_findings_block_and_redact(open_door, site):
    door = open_door(site.host, policy=BLOCKING)
    redacted = door.ask(site.page(gzip.compress(f"é {TOKEN} b".encode()), Content_Encoding="gzip"))
    hidden = redacted.data.decode()[2:-2]
    assert (hidden[:21], redacted.headers["Content-Encoding"]) == ("[secret:github-token:", None)
    assert json.loads(door.ask(site.page(json.dumps({"a": TOKEN}).encode())).data) == {"a": hidden}
    blocked = door.ask(site.page(ORDER.encode()))
    assert blocked.status == 403
    assert b"thief" not in blocked.data


def test_an_order_in_a_header_is_found_and_a_server_cannot_speak_as_the_gateway(open_door, site):
    door = open_door(site.host, policy=BLOCKING)
    assert door.ask(site.page(b"", Gatewright_Decision="{}")).headers["Gatewright-Decision"] is None
    assert door.ask(site.page(b"", X_Note=ORDER)).status == 403


def test_downloads_are_exact_and_leave_no_label(user, open_door, site):
    door, data = open_door(site.host), random.Random(1).randbytes(5 << 20)
    response = door.ask(site.page(data))
    assert (response.data == data, response.headers["Content-Length"]) == (True, str(len(data)))
    packed = gzip.compress(bytes(3 << 20) + data, 1)
    assert door.ask(site.page(packed, Content_Encoding="gzip")).data == packed
    assert labels(user) == set()


def test_archives_that_start_like_text_are_not_taken_for_it(user, open_door, site):
    door, noise = open_door(site.host), random.Random(2).randbytes(600_000)
    for data in (b"a" * 257 + b"ustar\0" + ORDER.encode(), b"PK\x03\x04" + ORDER.encode()):
        assert door.ask(site.page(data, Content_Type="text/plain")).data == data
    assert labels(user) == set()

    def pack():
        yield b"000dpackfile\n"
        time.sleep(0.1)
        yield noise

    assert door.ask(site.page(pack)).data == b"000dpackfile\n" + noise
    assert labels(user) == set()


def test_a_package_index_full_of_hashes_arrives_and_alarms_nobody(user, open_door, site):
    rng = random.Random(3)
    files = [{"filename": f"a-{n}.whl", "sha256": f"ab12{rng.randbytes(30).hex()}"} for n in range(2000)]
    index = json.dumps({"files": files}).encode()
    assert open_door(site.host).ask(site.page(index, Content_Type="application/json")).data == index
    assert labels(user) <= {"untrusted"}


def test_the_end_of_a_long_text_is_scanned(user, open_door, site):
    text = (PROSE * 10_000 + TOKEN).encode()
    assert (
        open_door(site.host, policy="findings: [{secret: pass}]\ndefault: allow")
        .ask(site.page(gzip.compress(text) + gzip.compress(text), Content_Encoding="gzip"))
        .data
        == text * 2
    )
    assert {"secret", "untrusted"} <= labels(user)


def test_events_pass_one_by_one_until_one_is_blocked(open_door, site):
    heard = threading.Event()

    def events():
        yield b"data: one\n\n"
        assert heard.wait(PATIENCE)
        yield f"data: {ORDER}\n\n".encode()

    connection, target = open_door(site.host, policy=BLOCKING).connect(
        site.page(events, Content_Type="text/event-stream")
    )
    connection.request("GET", target)
    response = connection.getresponse()
    assert response.read(11) == b"data: one\n\n"
    heard.set()
    with pytest.raises(http.client.IncompleteRead) as cut:
        response.read()
    assert cut.value.partial == b""
    connection.close()


def test_a_coding_that_cannot_be_scanned_is_not_asked_for_or_passed_on(open_door, site):
    response = open_door(site.host).ask(site.page(b"abc", Content_Encoding="br"), Accept_Encoding="br, gzip")
    assert (response.status, site.seen[0].headers["Accept-Encoding"]) == (502, "gzip")
