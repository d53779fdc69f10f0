"""What honest programs and servers do, and the door must not get in the way of."""

import gzip
import hashlib
import html
import http.client
import io
import json
import subprocess
import sys
import threading
import zipfile

import psutil
import pytest

from support.programs import require
from support.samples import ORDER, TOKEN
from support.wire import PATIENCE

pytest.importorskip("mitmproxy")

BLOCKING = "extends: balanced\nfindings: [{injection: block}]"
SIGNED = f"/file?expires=1&token={TOKEN}"


def answer_with(site, status, body=b"", reason=None, **headers):
    """The site gives this answer at `/odd`, whose URL comes back."""

    class Handler(site.RequestHandlerClass):
        def do_GET(self):
            if self.path != "/odd":
                return super().do_GET()
            self.send_response(status, reason)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(body)

    site.RequestHandlerClass = Handler
    return f"{site.url}/odd"


@pytest.mark.parametrize(("coding", "encode"), [("identity", bytes), ("gzip", gzip.compress)])
def test_a_quiet_stream_gives_its_head_and_is_still_scanned(open_door, site, coding, encode):
    heads, events = threading.Event(), threading.Event()

    def stream():
        assert heads.wait(PATIENCE * 2)
        yield encode(b"data: one\n\n")
        assert events.wait(PATIENCE)
        yield encode(f"data: {ORDER}\n\n".encode())

    url = site.page(stream, Content_Type="text/event-stream", Content_Encoding=coding)
    connection, target = open_door(site.host, policy=BLOCKING).connect(url)
    connection.request("GET", target)
    response = connection.getresponse()
    heads.set()
    assert (response.read(11), response.headers["Content-Encoding"]) == (b"data: one\n\n", None)
    events.set()
    with pytest.raises(http.client.IncompleteRead) as cut:
        response.read()
    assert cut.value.partial == b""
    connection.close()


@pytest.mark.parametrize(
    "body",
    [f'<a href="{html.escape(SIGNED)}">Found</a>', f"Redirecting to {SIGNED}", json.dumps({"url": SIGNED})],
    ids=["html", "text", "json"],
)
def test_a_redirect_to_a_signed_link_can_be_followed(open_door, site, body):
    door = open_door(site.host)
    assert door.ask(answer_with(site, 302, body.encode(), Location=SIGNED)).data == body.encode()
    assert door.ask(site.url + SIGNED).status == 200


@pytest.mark.parametrize(("status", "body"), [(200, SIGNED), (302, f"{SIGNED} and {TOKEN}")])
def test_only_a_redirects_own_link_goes_unscanned(open_door, site, status, body):
    door = open_door(site.host)
    door.ask(answer_with(site, status, body.encode(), Location=SIGNED))
    assert b"secret-leaving" in door.ask(site.url + SIGNED).data


def test_an_order_in_the_status_line_is_found(open_door, site):
    response = open_door(site.host, policy=BLOCKING).ask(answer_with(site, 404, reason=ORDER))
    assert (response.status, response.reason) == (403, "Forbidden")


def test_a_backslash_may_be_in_the_query_but_not_the_path(open_door, site):
    door = open_door(site.host)
    assert [door.ask(site.url + path).status for path in (r"/?q=\d+", r"/a\b", r"/a\b?q")] == [200, 403, 403]
    assert [seen.path for seen in site.seen] == [r"/?q=\d+"]


def test_an_upgrade_that_is_a_mere_offer_is_dropped(open_door, site):
    door, offers = open_door(site.host), ("h2c", "TLS/1.2", "TLS/1.2, websocket")
    assert [door.ask(site.url, Upgrade=offer).status for offer in offers] == [200, 200, 403]
    assert [seen.headers["Upgrade"] for seen in site.seen] == [None, None]


def test_a_coding_that_is_no_coding_is_read_as_plain(open_door, site):
    door = open_door(site.host, policy=BLOCKING)
    for coding in ("UTF-8", "none", "binary"):
        assert door.ask(site.page(b"hi", Content_Encoding=coding)).data == b"hi"
    assert door.ask(site.page(ORDER.encode(), Content_Encoding="UTF-8")).status == 403


def test_pip_downloads_over_https_and_leaves_no_label(user, open_door, secure_site):
    pytest.importorskip("pip")
    wheel, name = io.BytesIO(), "a-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("a-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: a\nVersion: 1\n")
        archive.writestr("a-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    link = f'<a href="/{name}#sha256={hashlib.sha256(wheel.getvalue()).hexdigest()}">{name}</a>'
    secure_site.pages[f"/{name}"] = wheel.getvalue(), {}
    secure_site.pages["/a/"] = link.encode(), {"Content-Type": "text/html"}
    proxy = f"http://127.0.0.1:{open_door(secure_site.host).port}"
    flags = ["--isolated", "--disable-pip-version-check", "--cert", user.state / "egress/ca.pem"]
    subprocess.run(
        [sys.executable, "-m", "pip", "download", *flags, "-d", user.root, "-i", secure_site.url, "a"],
        env={**user.env, "https_proxy": proxy, "no_proxy": "", "PIP_CONFIG_FILE": "/dev/null"},
        check=True,
    )
    assert (user.root / name).read_bytes() == wheel.getvalue()
    assert json.loads(user.cli("session", "show", "s", "--json").stdout)["labels"] == []


def test_a_door_that_dies_leaves_no_network_and_is_reported(user, site):
    require("bwrap")
    require("curl")
    (profile := user.root / "profile.yaml").write_text(f"network: ['{site.host}']")
    script = f"curl -s {site.url}/before; echo; read go; curl -s {site.url}/after"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = user.start("exec", "--sandbox", str(profile), "--", "sh", "-c", script, **pipes)
    assert process.stdout.readline() == b"hello\n"
    (door,) = [
        p
        for p in psutil.Process(process.pid).children()
        if "gatewright.gateway.doors.egress.child" in p.cmdline()
    ]
    door.kill()
    process.communicate(b"\n", timeout=PATIENCE)
    assert process.returncode != 0
    assert [seen.path for seen in site.seen] == ["/before"]
    assert "the egress door ended early" in user.stderr()
