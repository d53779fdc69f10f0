"""Real clients work from a placeholder login, while the door renews and uses the real one.

The client has only loopback. The door sends whatever is meant for a provider to this test's own servers.
"""

import asyncio
import json
import socket
import subprocess
from ipaddress import ip_address

import pytest
from msgspec.structs import replace

from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.hosts import Target
from gatewright.gateway.doors.egress.logins import model_access
from gatewright.gateway.doors.egress.orders import Orders
from gatewright.gateway.doors.egress.upstream import Upstream
from gatewright.gateway.gate.gates import Gates
from gatewright.policies import Session
from support import logins
from support.agent_clients import CLAUDE_CODE, CODEX, GEMINI, OPENCODE
from support.loopback import Loopback
from support.model import Model
from support.programs import require
from support.rig import PATIENCE
from support.sites import Site

pytest.importorskip("mitmproxy")

LOOPBACK = [ip_address("127.0.0.1")]
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "npm_config_offline": "true",
}
MODELS = {"opencode": ["--model=openai/gpt-5.5"], "gemini": ["--model=gemini-2.5-flash"]}


def serve_accounts(site):
    """What clients ask before they begin, and all of Google's Code Assist."""
    account = {
        "id": "account-1",
        "workspace_backend_origin": "https://chatgpt.com",
        "account_routing_override": "NO_CONSTRAINT",
    }
    candidate = {"content": {"role": "model", "parts": [{"text": "Done."}]}, "finishReason": "STOP"}
    answers = {
        "/backend-api/wham/accounts/check": {"accounts": [account]},
        "/tokeninfo": {"scope": "all", "expires_in": 3600},
        "/oauth2/v2/userinfo": {"email": "ada@example.com"},
        "/v1internal:loadCodeAssist": {"currentTier": {"id": "free-tier"}, "cloudaicompanionProject": "p"},
    }
    for path, answer in answers.items():
        site.pages[path] = json.dumps(answer).encode(), {"Content-Type": "application/json"}
    event = f"data: {json.dumps({'response': {'candidates': [candidate]}})}\n\n"
    site.pages["/v1internal:streamGenerateContent?alt=sse"] = event.encode(), {}


async def beside_a_door(user, access, listener, run):
    from gatewright.gateway.doors.egress.door import Door
    from gatewright.gateway.doors.egress.proxy import Proxy

    async def resolve(_):
        return LOOPBACK

    with Gates(None) as gates:
        orders = Orders(None, "s", "agent", Session("ada"), (), models=access.apis)
        proxy = Proxy(Door(gates, orders, resolve), Authority(user.state / "egress"))
        server = await asyncio.start_server(proxy.serve, sock=listener)
        done = await asyncio.to_thread(run)
        server.close()
        await proxy.close()
    return done


@pytest.mark.parametrize("client", [CLAUDE_CODE, CODEX, GEMINI, OPENCODE], ids=lambda client: client.name)
def test_an_expired_login_is_renewed_outside_and_serves_the_client(client, user, monkeypatch):
    name = client.program
    program = require(name)
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))
    with (
        Loopback(require("unshare"), require("nsenter"), require("ip")) as loopback,
        Model(socket.create_server(("127.0.0.1", 0))) as model,
        Site() as accounts,
        Site() as issuer,
    ):
        serve_accounts(accounts)
        send = Upstream.send

        async def send_here(self, request, *_):
            path = request.path.partition(b"?")[0]
            provider = model if path.endswith((b"/messages", b"/responses")) else accounts
            here = Target(*provider.socket.getsockname())
            return await send(self, replace(request, scheme="http"), here, LOOPBACK)

        monkeypatch.setattr(Upstream, "send", send_here)
        renewed = logins.issue_tokens(issuer, monkeypatch)
        logins.log_in(user, name, seconds=-1)
        access = model_access(name, {"PATH": user.env["PATH"]}, user.home, user.work)

        inside = user.root / "inside"
        for path, content in access.files.items():
            copy = inside / path.relative_to(user.home)
            copy.parent.mkdir(parents=True)
            copy.write_bytes(content)
        door = f"http://127.0.0.1:{loopback.listener.getsockname()[1]}"
        env = {"PATH": user.env["PATH"], "HOME": str(inside), "GOOGLE_GENAI_USE_GCA": "true", **QUIET}
        env |= dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), door) | {"NODE_USE_ENV_PROXY": "1"}
        env |= dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), str(user.state / "egress/ca.pem"))
        command = [*loopback.prefix(user.work), program, *access.arguments, *client.start, "Hello"]

        def run():
            return subprocess.run(
                [*command, *MODELS.get(name, ())],
                env=env | access.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=PATIENCE,
            )

        done = asyncio.run(beside_a_door(user, access, loopback.listener, run))
    assert done.returncode == 0, done.stdout + done.stderr
    requests = [*model.seen, *accounts.seen]
    assert any(b"Hello" in seen.body for seen in requests)
    assert {seen.headers["Authorization"] for seen in requests} == {f"Bearer {renewed}"}
    assert len(issuer.seen) == 1
    assert not [each for each in user.receipts("decision") if each["rules"] != ["gatewright/model"]]
    assert "next-refresh-token" in (user.home / logins.FILES[name]).read_text()
