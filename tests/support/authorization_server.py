"""An MCP server on loopback that is its own OAuth authorization server, and approves every login."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from support import rpc


class AuthorizationServer(ThreadingHTTPServer):
    """`clients` maps the ids that are registered to their secrets. `grants` lists what it issued."""

    def __init__(self, *, documents=False, dynamic=False, clients=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.issuer}/mcp"
        self.documents = documents
        self.dynamic = dynamic
        self.clients = clients or {}
        self.logins = []
        self.grants = []
        self.bodies = []
        self.token = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def metadata(self):
        found = {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
            "authorization_response_iss_parameter_supported": True,
            "client_id_metadata_document_supported": self.documents,
        }
        if self.dynamic:
            found["registration_endpoint"] = f"{self.issuer}/register"
        return found

    def accepts(self, form):
        client = form.get("client_id", "")
        is_document = self.documents and client.startswith("https://")
        if not is_document and self.clients.get(client, "unknown") != form.get("client_secret"):
            return False
        if form["grant_type"] == "refresh_token":
            return form["refresh_token"] == f"refresh-{len(self.grants)}"
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        return base64.urlsafe_b64encode(digest).decode().rstrip("=") == self.logins[-1]["code_challenge"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        url = urlsplit(self.path)
        if url.path.startswith("/.well-known/oauth-protected-resource"):
            self.reply(200, {"resource": server.url, "authorization_servers": [server.issuer]})
        elif url.path == "/.well-known/oauth-authorization-server":
            self.reply(200, server.metadata())
        elif url.path == "/authorize":
            login = dict(parse_qsl(url.query))
            server.logins.append(login)
            answer = urlencode({"code": "code", "state": login["state"], "iss": server.issuer})
            self.reply(302, {}, Location=f"{login['redirect_uri']}?{answer}")
        else:
            self.reply(404, {})

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        server.bodies.append(body)
        if self.path == "/register":
            server.clients["dynamic"] = None
            self.reply(201, json.loads(body) | {"client_id": "dynamic"})
        elif self.path == "/token":
            self.grant(dict(parse_qsl(body)))
        elif server.token and self.headers.get("authorization") == f"Bearer {server.token}":
            self.reply(200, rpc.result(json.loads(body).get("id")))
        else:
            self.reply(401, {}, **{"WWW-Authenticate": "Bearer"})

    def grant(self, form):
        server = self.server
        if not server.accepts(form):
            self.reply(
                401, {"error": "invalid_client", "error_description": f"Not {form.get('client_secret')}"}
            )
            return
        server.grants.append((form["grant_type"], form["client_id"]))
        number = len(server.grants)
        server.token = f"access-{number}"
        self.reply(
            200, {"access_token": server.token, "token_type": "Bearer", "refresh_token": f"refresh-{number}"}
        )

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
