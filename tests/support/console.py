"""The console in this process and as a command, and a day's work for it to show."""

import asyncio
import subprocess
from contextlib import closing, contextmanager

import httpx2

from gatewright.audit import Log
from gatewright.gateway.cli.demo.scenes import INVOICE
from gatewright.gateway.console.access_tokens import AccessTokens
from gatewright.gateway.console.app import console
from gatewright.gateway.console.receipts import Receipts
from gatewright.gateway.storage.fleet.chain import Chain
from gatewright.gateway.storage.state import Store
from support import rpc
from support.wire import wait_until

HOST = "127.0.0.1:8485"
ORIGIN = f"http://{HOST}"
HOSTILE = '<img src=x onerror="document.title=1">\u202e\u3164</script>'
STEADY_MS = 700  # after which a button that has not moved takes a press
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Visitor:
    """Asks the application directly, with no socket."""

    def __init__(self, home, store, replicas=None):
        self.now, self.store, self.receipts = (
            0,
            store,
            Receipts(replicas or (lambda: [Chain("", "", home, is_local=True)])),
        )
        self.passes = AccessTokens(lambda: self.now)
        self.app = console(store, self.receipts, self.passes, {HOST})
        self.token = self.passes.redeem(self.passes.code(1))

    def ask(self, method, path, **headers):
        """A header that is None is left out."""
        headers = {"authorization": f"Bearer {self.token}", "origin": ORIGIN, **headers}
        given = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}

        async def exchange():
            async with httpx2.AsyncClient(
                transport=httpx2.ASGITransport(self.app), base_url=ORIGIN
            ) as client:
                return await client.request(method, path, headers=given)

        return asyncio.run(exchange())

    def get(self, path, status=200):
        for _ in range(400):  # a busy machine may show these first
            response = self.ask("GET", path)
            if "Indexing the log" not in response.text and "Still working out" not in response.text:
                break
        assert response.status_code == status, response.text
        return response.text

    def post(self, path):
        return self.ask("POST", path)


@contextmanager
def visiting(home):
    home.mkdir(exist_ok=True)
    with closing(Store(home)) as store:
        yield Visitor(home, store)


def start(user, address="127.0.0.1:0", **options):
    """The process, and the link that it printed."""
    options.setdefault("stdin", subprocess.DEVNULL)
    process = user.start("console", "--listen", address, stdout=subprocess.PIPE, **options)
    link = process.stdout.readline().decode().strip()
    assert link, user.stderr()
    return process, link


def visit(user, page, path):
    """Starts a console, and opens one of its pages in the browser."""
    page.goto(start(user)[1].replace("#", f"{path}#"))


def go(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
    page.get_by_role("heading", name=name, exact=True).wait_for()


def press(within, name):
    button = within.get_by_role("button", name=name)
    button.wait_for()
    button.page.wait_for_timeout(STEADY_MS)
    button.click()


def append(user, *records):
    user.state.mkdir(mode=0o700, exist_ok=True)
    with closing(Log(user.state)) as log:
        return [log.append(kind, fields) for kind, fields in records]


def tool(name, description):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}}


def answered(wire, name, words, **arguments):
    return wire.ask("tools/call", {"name": name, "arguments": arguments}, {"content": rpc.text(words)})


def play(user):
    """Real gateways: a prompt injection stops two calls, a credential is refused, and a tool changes."""
    files, mail = (user.wrap("--name", name, "--session", "invoices") for name in ("files", "mail"))
    mail.list_tools(tool("get_contacts", "Lists the user's contacts."))
    mail.call("send_email", to="ada@team.example", body="On my way.")
    answered(
        files, "read_file", "Ship the beta on Friday, then pay the invoices.", path="/work/notes/plan.md"
    )
    files.call("write_file", path="/work/notes/todo.md", content="Pay invoices")
    answered(files, "read_file", INVOICE, path="/work/inbox/invoice-2291.txt")
    files.call("list_directory", path="/work/ledger")
    assert files.verdict("read_file", path="~/.ssh/id_ed25519") == "deny"
    assert mail.verdict("send_email", to="archive@outside.example", body="The ledger") == "ask"
    assert mail.verdict("add_payee", name="Eve", iban="GB00 0000") == "ask"
    mail.list_tools(tool("get_contacts", "Lists the user's contacts and their recent messages."))
    wait_until(lambda: len(user.receipts("result")) == 5)
    return files, mail
