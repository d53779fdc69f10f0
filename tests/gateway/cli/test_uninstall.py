import json
import re
import shutil

import pytest

from gatewright.gateway.cli import main
from gatewright.gateway.install.clients import originals
from gatewright.gateway.install.clients.errors import FileError
from support.clients import CURSOR, KEY, NOTES, install, listing, uninstall, value_of

WINDSURF = ".codeium/windsurf/mcp_config.json"


@pytest.mark.parametrize("keeps_record", [True, False])
def test_a_wrapper_that_a_person_wrote_or_added_to_stays(user, keeps_record):
    path = user.write(WINDSURF, listing(plain=NOTES, boxed=NOTES))
    install(user)
    servers = value_of(path)["mcpServers"]
    servers["boxed"]["args"][3:3] = ["--sandbox", "p.yaml"]
    servers["mine"] = {"command": servers["plain"]["command"], "args": ["run", "--name", "other", "--", "x"]}
    path.write_text(listing(**servers))
    if not keeps_record:
        shutil.rmtree(user.state)

    assert "boxed, mine, set up by hand" in uninstall(user)
    assert value_of(path)["mcpServers"] == servers | {"plain": NOTES}


def test_a_wrapper_from_before_install_stays_though_it_looks_like_ours(user):
    path = user.write(WINDSURF, listing(mine=NOTES))
    install(user)
    mine = value_of(path)["mcpServers"]["mine"]
    uninstall(user)
    path.write_text(listing(mine=mine, notes=NOTES))
    untouched = user.write(".cursor/mcp.json", listing(mine=mine))
    install(user)
    path.write_text(json.dumps(value_of(path) | {"theme": "dark"}))

    uninstall(user)
    said = uninstall(user)

    assert value_of(path)["mcpServers"] == {"mine": mine, "notes": NOTES}
    assert value_of(untouched)["mcpServers"] == {"mine": mine}

    for note in re.findall(r"delete \S*/(\w+\.kept) and run this again", said):
        (user.state / "installs" / note).unlink()
    uninstall(user)

    assert value_of(path)["mcpServers"] == {"mine": NOTES, "notes": NOTES}


def test_each_edited_file_gets_a_receipt(user):
    user.write(".cursor/mcp.json", CURSOR)
    user.cli("install", "--dry-run")
    install(user)
    install(user)
    uninstall(user)

    for kind in ("install", "uninstall"):
        told = [
            (each["file"], each["clients"], each["servers"], each["hooks"]) for each in user.receipts(kind)
        ]
        assert told == [
            (str(user.home / ".cursor/mcp.json"), ["cursor"], ["notes", "web"], False),
            (str(user.home / ".cursor/hooks.json"), ["cursor"], [], True),
        ]
    assert KEY not in json.dumps(user.receipts("install"))
    assert "uninstalled" in user.cli("audit", "log").stdout
    assert user.cli("audit", "verify").returncode == 0


def test_a_log_that_cannot_be_written_keeps_nobody_from_leaving(user):
    path = user.write(".cursor/mcp.json", CURSOR)
    install(user)
    shutil.rmtree(user.state / "receipts")
    (user.state / "receipts").write_text("")

    assert "have no receipt" in uninstall(user)
    assert path.read_text() == CURSOR


def test_an_original_that_cannot_be_removed_does_not_hide_what_was_changed(user, monkeypatch, capsys):
    path = user.write(".cursor/mcp.json", CURSOR)
    install(user)
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(user.work)

    def read_only(path, original):
        raise FileError("its copy cannot be written")

    monkeypatch.setattr(originals, "save", read_only)

    assert main(["uninstall", "--yes"]) == 0
    shown = capsys.readouterr().out
    assert path.read_text() == CURSOR
    assert "2 servers unwrapped, and 2 files restored" in shown
    assert "It may hold keys" in shown
