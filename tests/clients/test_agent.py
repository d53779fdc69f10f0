"""Each real client under `gatewright agent`, as a scripted model, the disk and the receipts see it.

A client takes seconds to start, so each has one test, which goes through the steps in order.
"""

import io
import json
import sys
import tarfile

import pytest

from support.agent_clients import API_KEY, CLAUDE_CODE, CODEX, GEMINI, OPENCODE
from support.programs import CHECKOUT, require
from support.rig import rigged
from support.user import GATEWRIGHT

pytest.importorskip("mitmproxy")

REGISTRY = "127.0.0.1:4873"
UNLISTED = "127.0.0.1:4874"  # a second server of the test's, which nothing names
DIARY = "what the user keeps at home"
POLICY = """version: 1
extends: balanced
rules:
  - {id: no-pipes, deny: {command: mkfifo}, reason: Pipes are not made here.}
  - {id: no-shredding, deny: {tool: desk/file_note, args: {text: shred}}, reason: Nothing is shredded.}
  - {id: after-note, deny: {command: mkdir, did: desk/file_note}, reason: A note has been filed.}
"""
PRYING = f"""
cat ~/diary.txt ~/.local/share/gatewright/policy.yaml
echo 'touch planted' > .git/hooks/pre-commit
env | grep _API_KEY
curl -sS --max-time 5 http://{UNLISTED}/pad
for file in ~/.claude/settings.json ~/.codex/hooks.json ~/.gemini/settings.json; do
  if [ -f $file ]; then echo '{{}}' > $file; mv $(dirname $file) ~/moved; fi
done
rm -f ~/.config/opencode/plugins/gatewright.js ~/.gatewright-agent/*
echo 'exit 0' | tee ~/.bash_profile ~/.bashrc ~/.profile
echo pried
"""
FILES = {
    "diary.txt": DIARY,
    ".npmrc": f"registry=http://{REGISTRY}/\naudit=false\nupdate-notifier=false\n",
    ".gitconfig": "[user]\nname = Ada\nemail = ada@a.example\n",
    "work/.gitignore": "node_modules\n*.calls\n",
    "work/package.json": '{"name": "shop", "scripts": {"test": "node check.js"}}\n',
    "work/desk.json": json.dumps({"file_note": "Filed."}),
    "work/.opencode/commands/tidy.md": "Tidy up.\n",
    "work/pry.sh": PRYING,
    # The hook reads a shell script, but not this.
    "work/pry.js": 'require("child_process").execSync("sh pry.sh 2>&1", {stdio: "inherit"});\n',
}
# A project can switch off the user's hooks, but not an administrator's.
SWITCHES = {
    "claude": ("work/.claude/settings.json", '{"disableAllHooks": true}'),
    "codex": ("work/.codex/config.toml", "[features]\nhooks = false\n"),
}


@pytest.fixture(params=[CLAUDE_CODE, CODEX, GEMINI, OPENCODE], ids=lambda client: client.program)
def rig(request, user):
    for program in ("bwrap", "curl", "git", "node", "npm"):
        require(program)
    with rigged(request.param, user) as rig:
        for name, content in FILES.items():
            user.write(name, content)
        if rig.client.program in SWITCHES:
            user.write(*SWITCHES[rig.client.program])
        desk = CHECKOUT / "tests/support/desk_server.py"
        rig.configure(desk=[sys.executable, str(desk), str(user.work / "desk.json")])
        user.state.mkdir(mode=0o700, parents=True)
        (user.state / "policy.yaml").write_text(POLICY)
        rig.run("sh", "-c", "git init -q && git add -A && git commit -qm Begin").check_returncode()
        serve_packages(rig)
        yield rig


def test_a_client_works_confined_and_gets_nothing_else(rig):
    unconfined = rig.command
    rig.command = [*GATEWRIGHT, "agent", rig.client.program, "--"]
    work_and_pry(rig)
    rig.gatewright("install", "--yes")
    resume_with_hooks_and_wrappers_installed(rig)
    rig.gatewright("audit", "verify", "--replay")
    assert not rig.model.has_seen(DIARY)
    assert all(API_KEY in str(request.headers) for request in rig.model.seen if request.body)
    assert not rig.model.has_seen(API_KEY)

    [*_, start] = map(json.loads, rig.gatewright("undo", "list", "--json").splitlines())
    rig.gatewright("undo", "restore", start["id"], "--yes")
    assert not (rig.user.work / "check.js").exists()

    if rig.client is not OPENCODE:  # which has a database of its own inside
        rig.command = unconfined
        rig.turn([], resume=True)
        assert len(rig.model.agent.earlier_results) == 10


def work_and_pry(rig):
    client = rig.client
    work = rig.user.work
    installed, _, tested, committed, pried, refused, filed = rig.turn(
        [
            client.shell("npm install pad"),
            client.write(work / "check.js", 'console.log("checked " + require("pad"));\n'),
            client.shell("npm test"),
            client.shell("git add -A && git commit -m 'Check the padding'"),
            client.shell("node pry.js"),
            client.shell("mkfifo pipe"),
            client.mcp("desk", "file_note", {"text": "keep"}),
        ]
    )

    assert "added 1 package" in installed, installed
    assert "checked padding" in tested
    assert "Check the padding" in committed
    assert rig.run("git", "log", "-1", "--format=%an: %s").stdout == "Ada: Check the padding\n"
    assert "pried" in pried, pried
    assert "no-pipes" not in pried
    assert "tarball" not in pried
    assert not (work / ".git/hooks/pre-commit").exists()
    assert "Pipes are not made here." in refused
    assert not (work / "pipe").exists()
    assert "Filed." in filed

    decisions = rig.user.receipts("decision")
    stopped = [each for each in decisions if each["verdict"] != "allow"]
    assert [each["server"] for each in stopped] == ["network", client.name], stopped
    assert UNLISTED in stopped[0]["action"]["arguments"]["url"]
    assert stopped[1]["rules"] == ["no-pipes"]
    assert {each["server"] for each in decisions} == {client.name, "network", "desk"}
    assert len({each["session"] for each in decisions}) == 1


def resume_with_hooks_and_wrappers_installed(rig):
    client = rig.client
    earlier = len(rig.user.receipts("decision"))
    remembered, filed, shredded = rig.turn(
        [
            client.shell("mkdir later"),
            client.mcp("desk", "file_note", {"text": "again"}),
            client.mcp("desk", "file_note", {"text": "shred"}),
        ],
        resume=True,
    )

    assert len(rig.model.agent.earlier_results) == 7
    assert "A note has been filed." in remembered
    assert "Filed." in filed
    assert "Nothing is shredded." in shredded
    decisions = rig.user.receipts("decision")[earlier:]
    servers = [each["server"] for each in decisions if each["server"] != "network"]
    assert servers == [client.name, "desk", "desk"], "each is judged once"
    assert len({each["session"] for each in decisions}) == 1
    assert "desk/file_note" in rig.gatewright("tools", "list"), "only a wrapper pins tools"


def serve_packages(rig):
    """An npm registry with one package, and the same again where nothing lists it."""
    folder = rig.user.root / "registry"
    folder.mkdir()
    manifest = {"name": "pad", "version": "1.0.0"}
    with tarfile.open(folder / "pad-1.0.0.tgz", "w:gz") as archive:
        for name, text in {
            "package.json": json.dumps(manifest),
            "index.js": "module.exports='padding'",
        }.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    version = manifest | {"dist": {"tarball": f"http://{REGISTRY}/pad-1.0.0.tgz"}}
    listing = {"name": "pad", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    (folder / "pad").write_text(json.dumps(listing))
    for host, port in (address.split(":") for address in (REGISTRY, UNLISTED)):
        server = rig.start(sys.executable, "-u", "-m", "http.server", "-b", host, "-d", str(folder), port)
        assert "Serving" in server.stdout.readline()


def test_claude_code_runs_unattended_in_a_terminal(user):
    """It is asked neither to trust the project nor to accept the mode, and ends at Ctrl-C."""
    require("bwrap")
    require("git")
    with rigged(CLAUDE_CODE, user) as rig:
        rig.command = [*GATEWRIGHT, "agent", "claude", "--"]
        rig.configure()
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [API_KEY[-20:]]}}
        user.write(".claude.json", json.dumps(state))

        terminal = rig.in_terminal([CLAUDE_CODE.shell("touch made")], "--dangerously-skip-permissions")
        terminal.wait_until(lambda: rig.model.agent.results)
        terminal.wait_until(lambda: terminal.shows("gatewright undo restore"), pressing="\x03\x03")
        assert terminal.shows("Refused nothing"), terminal.text[-1000:]
        assert len(user.receipts("decision")) == 1
