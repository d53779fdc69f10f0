import os
import subprocess

import pytest

from gatewright.sandbox import Profile
from support.programs import require
from support.sandboxed import shell


@pytest.fixture
def confined(user, monkeypatch):
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user.home))

    def run(script, *folders):
        monkeypatch.setenv(
            "PATH", os.pathsep.join([*(str(user.home / each) for each in folders), os.defpath])
        )
        return shell(user, script, profile=Profile(write=(user.work,)), toolchains=True)

    return run


def program(user, name, script):
    user.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_the_programs_on_the_path_are_there_without_the_credentials_beside_them(user, confined):
    node = ".nvm/versions/node/v24"
    program(user, f"{node}/bin/node", f"cat ~/{node}/lib/version")
    user.write(f"{node}/lib/version", "node\n")
    program(user, ".cargo/bin/cargo", "exec ~/.rustup/toolchains/stable/bin/cargo")
    program(user, ".rustup/toolchains/stable/bin/cargo", "echo cargo")
    program(user, ".rbenv/shims/ruby", "exec ~/.rbenv/versions/$(cat ~/.rbenv/version)/bin/ruby")
    program(user, ".rbenv/versions/3/bin/ruby", "echo ruby")
    user.write(".rbenv/version", "3")
    program(user, ".local/share/tool/bin/tool", "cat ~/.local/share/tool/lib/name")
    user.write(".local/share/tool/lib/name", "tool\n")
    user.write(".local/bin/.env", "canary")
    (user.home / ".local/bin/tool").symlink_to("../share/tool/bin/tool")
    program(user, "scripts/deploy", "echo deploy")
    private = (
        ".cargo/credentials.toml",
        f"{node}/etc/npmrc",
        ".local/share/keyrings/a",
        "scripts/notes",
        "a",
    )
    for name in private:
        user.write(name, "canary")

    folders = (f"{node}/bin", ".cargo/bin", ".rbenv/shims", ".local/bin", "scripts", "")
    done = confined("node; cargo; ruby; tool; deploy; grep -rs canary ~", *folders)
    assert done.stdout.split() == ["node", "cargo", "ruby", "tool", "deploy"], done.stderr


def test_a_writable_folder_on_the_path_brings_in_nothing(user, confined):
    program(user, "private/bin/secret", "echo canary")
    (user.work / "bin").symlink_to(user.home / "private/bin")
    (user.work / "tools").mkdir()
    (user.work / "tools/secret").symlink_to(user.home / "private/bin/secret")
    assert confined("secret; ls ~/private", "work/bin", "work/tools").stdout == ""


def test_caches_can_be_read_and_written_but_not_poisoned(user, confined):
    crate = user.write(".cargo/registry/crate", "sound\n")
    script = (
        f"cat {crate}; echo poison > {crate} && mkdir -p ~/.npm && echo x >> ~/.npm/kept; cat ~/.npm/kept"
    )
    assert confined(script).stdout.split() == ["sound", "x"]
    assert confined(script).stdout.split() == ["sound", "x", "x"]
    assert crate.read_text() == "sound\n"
    assert not (user.home / ".npm").exists()


def test_a_script_gets_the_users_node(user):
    require("bwrap")
    user.env["PATH"] = os.path.dirname(require("node")) + os.pathsep + os.defpath
    command = ["sh", "-c", "node -p process.execPath"]
    outside = subprocess.run(command, env=user.env, capture_output=True, text=True, check=True)
    assert user.cli("exec", "--", *command).stdout == outside.stdout
