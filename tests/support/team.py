"""A team: a real `serve` on PostgreSQL over HTTPS, its lead, and laptops that join it."""

import fcntl
import json
import re
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import psycopg
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gatewright.gateway.team import enrolment, waking
from support.user import User
from support.wire import PATIENCE, wait_until


def certificate():
    """A self-signed certificate for 127.0.0.1, and its key, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "team")])
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return signed.public_bytes(pem).decode(), secret.decode()


class Team(ExitStack):
    """A context manager. `settings` are variables for the server and the lead's commands."""

    def __init__(self, database_url, **settings):
        super().__init__()
        self.database_url = database_url
        self.lead = self.enter_context(User())
        self.lead.env |= {
            "GATEWRIGHT_DATABASE_URL": database_url,
            "GATEWRIGHT_KEY_FILE": str(self.lead.write("fleet.key", "k" * 32)),
            **settings,
        }
        public, secret = certificate()
        self.ca = self.lead.write("team.crt", public)
        self._key = self.lead.write("team.key", secret)
        self.port = 0
        self.start()

    @property
    def url(self):
        return f"https://127.0.0.1:{self.port}"

    def start(self):
        flags = ["--listen", f"127.0.0.1:{self.port}", "--tls-cert", self.ca, "--tls-key", self._key]
        (self.lead.root / "stderr").write_text("")
        self.server = self.lead.start("serve", *flags, "--drain-timeout", "0", stdin=subprocess.DEVNULL)
        wait_until(lambda: "/mcp" in self.lead.stderr() or self.server.poll() is not None)
        found = re.search(r"serving https://127\.0\.0\.1:(\d+)", self.lead.stderr())
        assert found, self.lead.stderr()
        self.port = int(found[1])

    def stop(self):
        self.server.terminate()
        self.server.wait(PATIENCE)

    def invitations(self, *people):
        """For each, the words of the command that joins."""
        done = self.lead.cli("team", "invite", "--url", self.url, *people)
        assert done.returncode == 0, done.stderr
        return [[*line.split()[2:], "--ca", self.ca, "--name", "mac"] for line in done.stdout.splitlines()]

    def enrol(self, *people):
        """A laptop for each. It makes a round only on `team sync`, until `laptop.reporter_lock` is closed."""
        laptops = []
        for words in self.invitations(*people):
            laptop = self.enter_context(User())
            done = laptop.cli(*words)
            assert done.returncode == 0, done.stdout + done.stderr
            laptop.enrolled = enrolment.read(laptop.state)
            laptop.reporter_lock = self.enter_context(waking.reporter_file(laptop.state).open("ab"))
            fcntl.flock(laptop.reporter_lock, fcntl.LOCK_EX)
            laptops.append(laptop)
        return laptops

    def publish(self, body):
        return self.lead.cli("team", "publish", self.lead.policy(body))

    def coverage(self):
        """The lead's rows, by principal."""
        rows = map(json.loads, self.lead.cli("team", "laptops", "--json").stdout.splitlines())
        return {row["principal"]: row for row in rows}

    def sql(self, statement, *values):
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def stored(self, chain):
        """The receipts that the server has of a chain."""
        query = "SELECT line FROM gatewright.log_receipts WHERE chain = %s ORDER BY seq"
        return [json.loads(line) for (line,) in self.sql(query, chain)]


def sync(laptop):
    """Makes a round, and returns how the laptop then stands."""
    return json.loads(laptop.cli("team", "sync", "--json").stdout)
