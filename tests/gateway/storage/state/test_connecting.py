import os
import subprocess
from urllib.parse import quote

import psycopg
import pytest

from gatewright.errors import UsageError
from gatewright.gateway.storage.state.postgres.connection import connect, explain, parameters
from support.postgres import PASSWORD, ROLE
from support.programs import require
from support.wire import wait_until


@pytest.mark.parametrize(
    "rest",
    [
        "127.0.0.1?password=x@walrus",
        "127.0.0.1:1?user=a&password=x@walrus",
        "127.0.0.1/db&password=walrus",
        "127.0.0.1/db;Password=walrus",
        "127.0.0.1/db?user=a?password=walrus",
        "a%3Awalrus@127.0.0.1/db",
    ],
)
def test_a_password_that_slipped_into_another_part_is_not_shown(rest):
    with pytest.raises(UsageError, match="malformed") as refusal:
        parameters(f"postgresql://{rest}")
    assert "walrus" not in str(refusal.value)


def test_a_password_may_be_in_the_query():
    assert parameters("postgresql://127.0.0.1/db?password=x@y")["password"] == "x@y"


def test_a_name_that_cannot_be_looked_up_is_a_fault_like_any_other():
    with pytest.raises(psycopg.OperationalError, match="no host can"):
        connect("postgresql://../db")


def test_tls_checks_the_servers_certificate(postgres, database_url):
    def certificate(name):
        made, key = postgres.folder / f"{name}.crt", postgres.folder / f"{name}.key"
        words = [
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
            "/CN=127.0.0.1",
        ]
        subprocess.run([require("openssl"), *words, "-out", made, "-keyout", key], check=True)
        os.chown(key, postgres.folder.stat().st_uid, -1)
        return made, key

    (own, key), (other, _) = certificate("own"), certificate("other")
    url = f"{database_url.replace(f':{PASSWORD}', '')}?password={PASSWORD}&sslmode=verify-full&sslrootcert="
    with pytest.raises(psycopg.OperationalError, match="does not support SSL"):
        connect(url + quote(str(own)))
    try:
        for name, value in {"ssl_cert_file": own, "ssl_key_file": key, "ssl": "on"}.items():
            postgres.administer(f"ALTER SYSTEM SET {name} = '{value}'")
        postgres.administer("SELECT pg_reload_conf()")
        wait_until(lambda: postgres.administer("SHOW ssl") == [("on",)])
        with connect(url + quote(str(own))) as connection:
            assert (connection.pgconn.ssl_in_use, connection.info.user) == (True, ROLE)
        with pytest.raises(psycopg.OperationalError) as refusal:
            connect(url + quote(str(other)))
        assert "certificate verify failed" in explain(url, refusal.value)
    finally:
        postgres.administer("ALTER SYSTEM RESET ALL")
        postgres.administer("SELECT pg_reload_conf()")
