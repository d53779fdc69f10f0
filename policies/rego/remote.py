"""Evaluates Rego on an OPA server."""

import io
import json
import os
import queue
import re
import threading
from typing import Any

import requests
from opa_client.opa import OpaClient

from gatewright.policies.call import UndecidableError
from gatewright.policies.language.rules import RegoServer
from gatewright.policies.rego.bundle import SETS

MAX_ANSWER_LENGTH = 1 << 20
MAX_PENDING_REQUESTS = 16

_ASIDES = {"decision_id", "metrics", "provenance"}
_STRICT = {"strict-builtin-errors": "true"}  # or a builtin's error would just empty the set


class _Client(OpaClient):  # type: ignore[misc]
    def _init_session(self) -> requests.Session:
        session: requests.Session = super()._init_session()
        session.trust_env = False  # arguments go to no proxy, and ~/.netrc adds no password
        session.verify = os.environ.get("SSL_CERT_FILE") or True
        session.stream = True
        session.hooks["response"].append(_bounded)
        return session


class Remote:
    def __init__(self, server: RegoServer) -> None:
        self.name, self._server = server.url, server
        self._room = threading.BoundedSemaphore(MAX_PENDING_REQUESTS)
        self._token = os.environ.get(server.token_env, "").strip() if server.token_env else None
        self._client = _Client(token=self._token, retries=0, timeout=server.timeout)
        self._client.root_url = f"{server.url}/v1"

    def evaluate(self, document: bytes) -> dict[str, object]:
        """The client's timeout is for each read, so a server that drips could hold it for ever."""
        if self._token is not None and not re.fullmatch(r"[!-~]+", self._token):
            raise UndecidableError(f"the variable {self._server.token_env} holds no token")
        if not self._room.acquire(blocking=False):
            raise UndecidableError(f"the server has left {MAX_PENDING_REQUESTS} queries unanswered")
        answers: queue.SimpleQueue[dict[str, object] | str] = queue.SimpleQueue()
        threading.Thread(target=self._ask, args=(json.loads(document), answers), daemon=True).start()
        try:
            answer = answers.get(timeout=self._server.timeout)
        except queue.Empty:
            answer = self._late()
        if isinstance(answer, str):
            raise UndecidableError(answer)
        return answer

    def _ask(self, document: object, answers: queue.SimpleQueue[dict[str, object] | str]) -> None:
        try:
            replies = {name: self._client.query_rule(document, "gatewright", name, _STRICT) for name in SETS}
            answers.put({name: reply["result"] for name, reply in replies.items() if _is_defined(reply)})
        except requests.Timeout:
            answers.put(self._late())
        except Exception as error:
            answers.put(_cause(error))
        finally:
            self._room.release()

    def _late(self) -> str:
        return f"the server did not answer within {self._server.timeout:g} s"


def _is_defined(reply: object) -> bool:
    """A proxy's error page, sent with status 200, must not read as a set that is undefined."""
    if not isinstance(reply, dict) or not ("result" in reply or reply.keys() <= _ASIDES):
        raise ValueError
    return "result" in reply


def _bounded(response: requests.Response, **_: Any) -> None:
    body = response.raw.read(MAX_ANSWER_LENGTH + 1, decode_content=True)
    if len(body) > MAX_ANSWER_LENGTH or 300 <= response.status_code < 400:
        response.close()
        raise UndecidableError(f"the server redirected, or sent more than {MAX_ANSWER_LENGTH >> 20} MiB")
    response.raw.release_conn()
    response.raw = io.BytesIO(body)


def _cause(error: Exception) -> str:
    """The server's own words may quote the arguments, so only names are taken from them."""
    if isinstance(error, UndecidableError):
        return str(error)
    if isinstance(error, requests.exceptions.SSLError):
        return "no TLS connection could be made. For a private authority, set SSL_CERT_FILE"
    if isinstance(error, requests.ConnectionError):
        return "the server cannot be reached"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        named = re.search(
            r'"(eval_[a-z_]{1,30})",\s*"message":\s*"(?:([a-z0-9_.]{1,40}):)?', error.response.text
        )
        detail = f" ({' in '.join(filter(None, named.groups()))})" if named else ""
        return f"the server answered with status {error.response.status_code}{detail}"
    return "the server's answer cannot be understood"
