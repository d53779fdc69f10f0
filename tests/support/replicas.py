"""Scratch users who share a database, each with a home of their own."""

import json
from contextlib import ExitStack

import pytest

from support.user import User


@pytest.fixture
def replica(database_url, tmp_path):
    """Makes one, by name. All have the same key file."""
    (key := tmp_path / "fleet.key").write_text("0123456789abcdefghijklmnopqrstuv")
    with ExitStack() as users:

        def make(name):
            user = users.enter_context(User())
            user.env |= {"GATEWRIGHT_DATABASE_URL": database_url, "GATEWRIGHT_KEY_FILE": str(key)}
            user.env["GATEWRIGHT_REPLICA"] = name
            return user

        yield make


def rows(done, status=0):
    assert done.returncode == status, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]
