"""A server made with the official SDK. Run as: sdk_server.py LISTENING_FD http|sse [TOKEN_SECONDS]

With a token lifetime it is its own authorization server, which approves at once, rotates refresh
tokens, and counts what it does at /counts.
"""

import secrets
import socket
import sys
import time
from collections import Counter
from typing import Annotated

import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.auth import OAuthToken
from pydantic import Field
from starlette.responses import JSONResponse

counts = Counter()


class Issuer:
    def __init__(self, lifetime):
        self.lifetime, self.clients, self.codes, self.access, self.refresh = lifetime, {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        counts["logins"] += 1
        code = secrets.token_hex(16)
        details = params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 60, client_id=client.client_id, **details
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue(client)

    async def load_refresh_token(self, client, token):
        counts["refreshes" if token in self.refresh else "reused"] += 1
        return self.refresh.pop(token, None)

    async def exchange_refresh_token(self, client, token, scopes):
        return self._issue(client)

    async def load_access_token(self, token):
        return self.access.get(token)

    def _issue(self, client):
        access, refresh, owner = secrets.token_hex(16), secrets.token_hex(16), client.client_id
        self.access[access] = AccessToken(token=access, client_id=owner, scopes=[])
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=owner, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=self.lifetime)


def main(fd, transport, lifetime=None):
    listener = socket.socket(fileno=int(fd))
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    options, issuer = {}, Issuer(int(lifetime or 0))
    if lifetime:
        options["auth_server_provider"] = issuer
        options["auth"] = AuthSettings(
            issuer_url=origin,
            resource_server_url=f"{origin}/mcp",
            validate_token_resource=False,
            client_registration_options=ClientRegistrationOptions(enabled=True),
        )
    server = MCPServer("sample", log_level="CRITICAL", **options)

    @server.tool()
    async def echo(text: str, context: Context) -> str:
        await context.report_progress(1, 2)
        return text

    @server.tool()
    def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @server.custom_route("/counts", ["GET"])
    async def show_counts(request):
        return JSONResponse(counts)

    @server.custom_route("/expire", ["GET"])
    async def expire(request):
        issuer.access.clear()
        return JSONResponse({})

    app = server.sse_app(sse_path="/mcp") if transport == "sse" else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
