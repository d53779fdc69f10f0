import base64
import gzip
import json
import time

from hypothesis import given
from hypothesis import strategies as st

from gatewright.gateway.doors.egress.secrets import Secret, Secrets, placeholder
from support.samples import TOKEN
from support.sites import Site

MARK = placeholder("KEY")


def held(*hosts):
    return (Secret("KEY", TOKEN.encode(), hosts),)


def test_the_named_host_gets_the_value_where_a_credential_belongs(user, open_door, site, secure_site):
    door = open_door("127.0.0.1", secrets=held(secure_site.host))
    body, basic = json.dumps({"client_secret": MARK, "title": MARK}), base64.b64encode(f"a:{MARK}".encode())
    for each in (site, secure_site):
        headers = {"Authorization": b"Basic " + basic, "X_Key": MARK, "Content_Type": "application/json"}
        assert door.ask(f"{each.url}/?key={MARK}", "POST", body, **headers).status == 200
    for (seen,), value in [(site.seen, MARK), (secure_site.seen, TOKEN)]:
        assert (seen.path, seen.headers["X-Key"]) == (f"/?key={value}", value)
        assert base64.b64decode(seen.headers["Authorization"][6:]).decode() == f"a:{value}"
        assert json.loads(seen.body) == {"client_secret": value, "title": MARK}
    assert TOKEN not in str(user.receipts())


def test_a_name_gets_the_value_only_over_tls(user, open_door, site, secure_site):
    door = open_door("a.example", "127.0.0.1", secrets=held("a.example"), names={"a.example": ["127.0.0.1"]})
    with Site(user.root / "site", "a.example") as named:
        for each in (site, named):
            door.ask(each.url.replace("127.0.0.1", "a.example"), X_Key=MARK)
    assert [each.seen[0].headers["X-Key"] for each in (site, named)] == [MARK, TOKEN]


def test_an_echo_comes_back_as_the_placeholder_which_still_works(open_door, site):
    def halves():
        yield TOKEN[:20].encode()
        time.sleep(0.1)
        yield TOKEN[20:].encode()

    door, echo = open_door(site.host, secrets=held(site.host)), json.dumps({"token": TOKEN}).encode()
    response = door.ask(site.page(gzip.compress(echo), Content_Encoding="gzip", X_Echo=TOKEN))
    assert (json.loads(response.data), response.headers["X-Echo"]) == ({"token": MARK}, MARK)
    assert door.ask(site.page(halves)).data == MARK.encode()
    assert door.ask(site.page(bytes(1 << 20) + TOKEN.encode())).data == bytes(1 << 20) + MARK.encode()
    assert door.ask(site.page(f"Authorization: Bearer {TOKEN}\nAPI_KEY={TOKEN}".encode())).status == 200
    assert door.ask(site.url, Authorization=f"Bearer {MARK}").status == 200


@given(st.lists(st.sampled_from([TOKEN, TOKEN[:9], "g", " "]), max_size=8), st.integers(1, 60))
def test_no_way_of_cutting_a_stream_shows_the_value_or_loses_a_byte(parts, step):
    data, scrubber = "".join(parts).encode(), Secrets(held()).scrubber()
    pieces = [scrubber.feed(data[at : at + step], last=False) for at in range(0, len(data), step)]
    assert b"".join(pieces) + scrubber.feed(b"", last=True) == data.replace(TOKEN.encode(), MARK.encode())


@given(st.binary(max_size=7), st.binary(max_size=7))
def test_the_value_is_taken_out_of_base64(before, after):
    scrubbed = Secrets(held()).scrubber().whole(base64.b64encode(before + TOKEN.encode() + after))
    assert TOKEN[2:10].encode() not in base64.b64decode(scrubbed)
