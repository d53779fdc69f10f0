"""Reads an entry of `rego`: a file, a prebuilt bundle or a server."""

import hashlib
import os
import re
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

from gatewright.policies.language.document import Node
from gatewright.policies.language.rules import Rego, RegoBundle, RegoFile, RegoServer
from gatewright.policies.language.sources import PolicyError, Sources, locate_policy

KEYS = ("url", "timeout", "token_env")
DEFAULT_SECONDS = 1.0
MAX_SECONDS = 30

_DURATION = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?(ms|s|)")
_GZIP = b"\x1f\x8b"


def read_rego(node: Node, sources: Sources) -> Rego:
    if isinstance(node.value, dict):
        return _server(node)
    reference = node.text("an entry of rego")
    if re.match(r"(?i)https?://", reference):
        raise node.error("for an OPA server, write {url: ADDRESS}")
    try:
        return _file(locate_policy(reference, node.path.parent), sources)
    except PolicyError as error:
        raise node.error(str(error)) from None


def _file(path: Path, sources: Sources) -> RegoFile | RegoBundle:
    if os.path.isdir(path) or ("*" in path.name and not os.path.exists(path)):
        raise PolicyError(f"{path} is no file. List each .rego file, or give a bundle that `opa build` made.")
    if (data := sources.data(path)).startswith(_GZIP):
        return RegoBundle(_digest(data), path, data)
    if path.suffix.lower() in (".gz", ".tgz", ".tar", ".wasm"):
        raise PolicyError(f"{path} is not a bundle. Give the .tar.gz that `opa build -t wasm` makes.")
    text = sources.text(path)
    return RegoFile(_digest(text.encode()), path, text)


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _server(node: Node) -> RegoServer:
    fields = node.mapping("an OPA server", KEYS)
    if "url" not in fields:
        raise node.error("an OPA server needs a url, as in {url: 'http://127.0.0.1:8181'}")
    return RegoServer(
        _url(fields["url"]),
        _seconds(fields["timeout"]) if "timeout" in fields else DEFAULT_SECONDS,
        _variable(fields["token_env"]) if "token_env" in fields else None,
    )


def _url(node: Node) -> str:
    text = node.text("url")
    try:
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", text) or re.search(r"[?#\\]", text):
        raise node.error("url must be the server's address, such as http://127.0.0.1:8181")
    if "@" in url.netloc:
        raise node.error("url must hold no password. Name a variable that holds a token with `token_env`.")
    if re.search(r"/v1(/|$)", url.path):
        raise node.error("url must stop before /v1. The server is always asked for data.gatewright.")
    return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}"


def _seconds(node: Node) -> float:
    duration = _DURATION.fullmatch(node.text("timeout").lower())
    seconds = Decimal(duration[1]) / (1000 if duration[2] == "ms" else 1) if duration else 0
    if not 0 < seconds <= MAX_SECONDS:
        raise node.error(f"timeout needs a duration such as 250ms or 2s, of at most {MAX_SECONDS}s")
    return float(seconds)


def _variable(node: Node) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name := node.text("token_env")):
        raise node.error("token_env takes the name of an environment variable, such as OPA_TOKEN")
    return name
