"""The errors and fixes that are given when bubblewrap cannot start."""

from pathlib import Path

import pytest

from gatewright.sandbox import (
    Placement,
    Profile,
    SandboxError,
    backends_here,
    try_out,
)
from gatewright.sandbox.backends import bubblewrap
from gatewright.sandbox.backends.bubblewrap import user_namespaces
from support.sandboxed import job, run, shell


def test_a_trial_finds_a_mount_that_fails(user):
    with pytest.raises(SandboxError, match=r"does not start: .*absent"):
        try_out(job(user, "sh", placed=(Placement(user.root / "absent", Path("/etc/a")),)))


@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [
        ("user/max_user_namespaces", "0", "sysctl -w user.max_user_namespaces="),
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "apparmor_parser"),
        ("user/max_user_namespaces", "9", "Docker"),
    ],
)
def test_the_fix_for_forbidden_user_namespaces_fits_the_cause(user, monkeypatch, name, value, fix):
    user.write(name, f"{value}\n")
    monkeypatch.setattr(user_namespaces, "_SETTINGS", user.home)
    assert fix in user_namespaces.fix("/usr/bin/bwrap")


def test_what_cannot_be_set_up_is_an_error_that_names_the_cause(user, monkeypatch):
    with pytest.raises(SandboxError, match=r"typo, which does not exist"):
        shell(user, "true", profile=Profile(read=(user.home / "typo",)))
    with pytest.raises(SandboxError, match="cannot find a program named no-such-program"):
        run(job(user, "no-such-program"))
    with pytest.raises(SandboxError, match="cannot run an `image`"):
        shell(user, "true", profile=Profile(backend="bubblewrap", image="x"))
    monkeypatch.setattr(bubblewrap, "_bwrap", lambda: None)
    assert "install" in backends_here()["bubblewrap"]
    with pytest.raises(SandboxError, match="bwrap is not installed"):
        shell(user, "true", profile=Profile(backend="bubblewrap"))
