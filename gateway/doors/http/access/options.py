"""The flags of `serve` for authentication, allowed hosts and origins, the rate limit and TLS."""

import argparse
import ssl
from typing import Any

from gatewright.errors import UsageError

DEFAULT_RATE = 10_000


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("access").add_argument
    add("--no-auth", action="store_true", help="ask for no token; for a loopback address only")
    add("--public-url", metavar="URL", help="where clients reach it, such as https://mcp.example.com")
    add("--allow-host", action="append", default=[], metavar="NAME", help="answer to this name too")
    add("--allow-origin", action="append", default=[], metavar="ORIGIN", help="let this site's pages call")
    add("--jwt-issuer", metavar="URL", help="accept this issuer's JWTs too")
    add("--jwt-audience", metavar="AUDIENCE", help="the `aud` that they must have (default: our URL)")
    add("--jwt-keys", metavar="URL|FILE", help="the issuer's JWKS (default: found by discovery)")
    add(
        "--rate",
        type=_rate,
        default=DEFAULT_RATE,
        metavar="N",
        help="requests a second for each principal (default: %(default)s)",
    )
    add("--tls-cert", metavar="FILE", help="serve HTTPS with this PEM certificate chain")
    add("--tls-key", metavar="FILE", help="its private key, if that is in another file")


def tls_options(options: argparse.Namespace) -> dict[str, Any]:
    """uvicorn's TLS options.

    The files are tried here, since uvicorn would fail with a traceback or ask for a passphrase.
    """
    if not options.tls_cert:
        if options.tls_key:
            raise UsageError("--tls-key needs --tls-cert")
        return {}
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.tls_cert, options.tls_key, password="")
    except OSError as error:
        files = " and ".join(filter(None, (options.tls_cert, options.tls_key)))
        wanted = "a PEM certificate and its unencrypted key are needed, saved as ASCII or UTF-8"
        cause = wanted if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"cannot serve TLS from {files}: {cause}") from None
    return {"ssl_certfile": options.tls_cert, "ssl_keyfile": options.tls_key}


def _rate(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10**9:
        raise argparse.ArgumentTypeError(f"needs a whole number above zero, not {text!r}")
    return int(text)
