"""`gatewright proxy`: judge the HTTP and HTTPS requests of any program that is pointed at it."""

import argparse
import os
import re
import shlex
import socket
from pathlib import Path
from urllib.parse import quote

from gatewright.gateway.cli.parsing.options import add_policy, add_session, host_and_port, named_session
from gatewright.gateway.doors.egress.hosts import Hosts
from gatewright.gateway.doors.egress.orders import Orders, require_mitmproxy
from gatewright.gateway.doors.egress.password import proxy_password
from gatewright.gateway.system import diagnostics, identity, settings
from gatewright.gateway.system.listening import bound_to, listen
from gatewright.gateway.system.terminal import visible
from gatewright.policies import Session

_PROXIES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
_BUNDLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--listen",
        type=host_and_port,
        default="127.0.0.1:8486",
        metavar="HOST:PORT",
        help="where to listen (default: %(default)s)",
    )
    add_policy(parser)
    add_session(parser)
    add(
        "--allow",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="let requests reach this loopback or private address; may be repeated",
    )
    parser.set_defaults(handler=_proxy)


def _proxy(options: argparse.Namespace) -> int:
    from gatewright.gateway.doors.egress.authority import Authority  # slow to import

    require_mitmproxy()
    Hosts(options.allow)
    session = named_session(options.session) or identity.client_session()
    caller = Session(identity.principal())
    orders = Orders(options.policy, session, "proxy", caller, ("*", *options.allow), rules_list_hosts=True)
    # Made first, since a script may take the open port as its sign that the certificate can be read.
    certificate = Authority(settings.make_home() / "egress").certificate_file
    password = proxy_password(certificate.parent)
    with listen(*options.listen) as listener:
        _forget_own_address(listener.getsockname()[1])
        from gatewright.gateway.doors.egress.service import serve  # slow to import

        serve(
            orders, listener, lambda _: _announce(listener, session, certificate, password), password=password
        )
    return 0


def _forget_own_address(port: int) -> None:
    """In a shell that has the printed variables, the proxy would take itself for a company's proxy."""
    own = re.compile(rf"(?:.*[@/])?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):{port}/?")
    for name in _PROXIES:
        if own.fullmatch(os.environ.get(name, "")):
            del os.environ[name]


def _announce(listener: socket.socket, session: str, certificate: Path, password: str) -> None:
    url = f"http://{bound_to(listener)}"
    if diagnostics.is_json():  # such logs are collected, so they do without the password
        diagnostics.info("judging requests", url=url, session=session, certificate=certificate)
        return
    url = f"http://gatewright:{quote(password, safe='')}@{bound_to(listener)}"
    lines = [
        f"Judging requests at {url}, in session {session}. Set these for the program, in its own shell:",
        *(f"  export {name}={shlex.quote(url)}" for name in _PROXIES),
        *(f"  export {name}={shlex.quote(str(certificate))}" for name in _BUNDLES),
        "  export NODE_USE_ENV_PROXY=1 no_proxy= NO_PROXY=",
    ]
    print("\n".join(map(visible, lines)), flush=True)
