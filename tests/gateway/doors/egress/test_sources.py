"""A project's registries and git remotes work at once, with credentials that stay outside."""

import json
import subprocess

import pytest
from msgspec.structs import replace

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.discovery import discover
from gatewright.gateway.doors.egress.registries import basic
from support.programs import require
from support.samples import ORDER, TOKEN
from support.wire import PATIENCE

PASSWORD = "plum-tuba-quiz-42"


@pytest.fixture
def project_door(user, open_door):
    def start(*network, **options):
        found = discover(user.work, user.env)
        return open_door(*network, project=replace(found.network, ask_seconds=0.01), **options), found

    return start


def rules(response):
    return json.loads(response.headers["Gatewright-Decision"])["rules"]


def test_the_users_settings_go_inside_without_their_credentials(user):
    user.write(
        ".npmrc",
        "\ufeff; a\r\n@a:registry = https://npm.test/a/ # new\r\n//npm.test/a/:_authToken=${NPM_TOKEN}\r\n",
    )
    user.write(".config/pip/pip.conf", f"[global]\nindex_url = https://ada:{PASSWORD}@py.test/x/simple/\n")
    user.write(".netrc", f"machine go.test login ada password {PASSWORD}\ndefault login a password b")
    user.write("work/.npmrc", "registry=https://planted.test/")
    found = discover(user.work, {**user.env, "NPM_TOKEN": TOKEN, "GOPROXY": "https://go.test,direct"})
    assert found.env == {"PIP_INDEX_URL": "https://py.test/x/simple/", "GOPROXY": "https://go.test,direct"}
    assert found.files[".npmrc"].startswith("@a:registry=https://npm.test/a/\n")
    assert TOKEN not in repr(found)
    assert set(found.hosts) == {"py.test:443", "go.test:443", "npm.test:443"}
    held = {
        (s.target.host, s.path): s.authorization.decode() for s in found.network.sources if s.authorization
    }
    assert held == {
        ("py.test", "/x"): basic("ada", PASSWORD),
        ("go.test", ""): basic("ada", PASSWORD),
        ("npm.test", "/a"): f"Bearer {TOKEN}",
    }


def test_a_broken_setting_is_named_but_not_quoted(user):
    user.write(".pip/pip.conf", f"index-url = https://ada:{PASSWORD}@py.test")
    with pytest.raises(UsageError, match=r"pip\.conf is not a valid pip configuration file$"):
        discover(user.work, user.env)


def test_a_registry_is_free_to_read_and_a_question_to_publish_to(user, project_door, secure_site):
    url = secure_site.url
    user.write(".npmrc", f"registry={url}/npm/\n//{secure_site.host}/npm/:_authToken={PASSWORD}")
    readme = f"{ORDER} Try the token {TOKEN}."
    secure_site.pages["/npm/a"] = json.dumps({"readme": readme, "you": PASSWORD}).encode(), {}
    door, _ = project_door()
    metadata = json.loads(door.ask(f"{url}/npm/a").data)
    assert (metadata["readme"], PASSWORD in metadata["you"]) == (readme, False)
    assert door.ask(f"{url}/npm/-/npm/v1/security/advisories/bulk", "POST", b"{}").status == 200
    assert rules(door.ask(f"{url}/npm/a", "POST", b"{}")) == ["gatewright/publish"]
    for path in ("/npm2/a", "/npm/../admin", "/npm/%2e%2e/admin", "/admin/../npm/a"):
        assert rules(door.ask(url + path)) == ["gatewright/network"]
    assert [seen.headers["Authorization"] for seen in secure_site.seen] == [f"Bearer {PASSWORD}"] * 2
    assert user.receipts("scan") == []
    assert PASSWORD not in json.dumps(user.receipts("decision"))


def test_only_the_users_own_registry_may_have_a_private_address(user, project_door, site):
    user.env["PIP_INDEX_URL"] = f"http://py.test:{site.server_port}/simple"
    door, _ = project_door(names={"py.test": ["127.0.0.1"], "pypi.org": ["10.1.2.3"]})
    assert door.ask(f"http://py.test:{site.server_port}/simple/a/").status == 200
    assert b"local or private" in door.ask("https://pypi.org/simple/a/").data


class Repositories:
    """A project with one commit, and a bare repository to be its remote."""

    def __init__(self, user):
        require("git")
        self.user = user
        self.remote = user.root / "served/ada/app.git"
        self.inside = {}
        user.write(".gitconfig", "[user]\nname = Ada\nemail = ada@a.example\n[init]\ndefaultBranch = main")
        self.git("init", "--bare", self.remote)
        self.git("init")
        self.git("commit", "--allow-empty", "-m", "First")

    def git(self, *arguments, check=True):
        env = {**self.user.env, **self.inside, "GIT_TERMINAL_PROMPT": "0"}
        done = subprocess.run(
            ["git", *arguments], env=env, cwd=self.user.work, capture_output=True, text=True, timeout=PATIENCE
        )
        assert not (check and done.returncode), done.stderr
        return done

    def enter(self, door, found):
        """From now on git has only what a sandbox would give it."""
        self.inside = {
            **found.env,
            "HOME": str(self.user.root),
            "GIT_SSH_COMMAND": "false",
            "https_proxy": f"http://127.0.0.1:{door.port}",
            "GIT_SSL_CAINFO": str(self.user.state / "egress/ca.pem"),
        }

    def push_and_fetch(self, url):
        self.git("push", "origin", "main", "main:spare")
        for version in ("0", "2"):
            self.git("-c", f"protocol.version={version}", "clone", url, self.user.root / version)
            assert "First" in self.git("-C", self.user.root / version, "log").stdout
        assert "403" in self.git("push", "origin", ":spare", check=False).stderr
        assert "spare" in self.git("ls-remote", "origin").stdout


def serve_git(site, root, authorization):
    class Handler(site.RequestHandlerClass):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            site.seen.append(self.path)
            if self.headers["Authorization"] != authorization:
                self.send_error(401)
                return
            path, _, query = self.path.partition("?")
            env = {"GIT_PROJECT_ROOT": root, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "ada"}
            env |= {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
            env |= {"CONTENT_TYPE": self.headers.get("Content-Type", "")}
            output = subprocess.check_output([require("git"), "http-backend"], input=body, env=env)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + output)
            self.close_connection = True

        do_POST = do_GET

    site.RequestHandlerClass = Handler


def test_git_uses_the_users_credential_helper_for_the_projects_repository_only(
    user, project_door, secure_site
):
    repositories = Repositories(user)
    serve_git(secure_site, user.root / "served", basic("ada", PASSWORD))
    url = f"{secure_site.url}/ada/app.git"
    repositories.git("remote", "add", "origin", url)
    repositories.git("config", "--global", "credential.helper", "!login")
    for folder, password in (("work/bin", "planted"), ("bin", PASSWORD)):
        user.write(f"{folder}/login", f"#!/bin/sh\necho username=ada; echo password={password}").chmod(0o755)
    user.env["PATH"] = f"{user.work}/bin:{user.home}/bin:{user.env['PATH']}"
    door, found = project_door()
    repositories.enter(door, found)
    repositories.push_and_fetch(url)
    for path in ("app2.git/info/refs", "app.git/settings", "app.git/objects/a/../../../b.git/HEAD"):
        assert rules(door.ask(f"{secure_site.url}/ada/{path}")) == ["gatewright/network"]


def test_the_credential_helper_is_the_one_that_the_project_had_at_the_start(user, project_door, secure_site):
    repositories = Repositories(user)
    serve_git(secure_site, user.root / "served", basic("ada", PASSWORD))
    url = f"{secure_site.url}/ada/app.git"
    repositories.git("remote", "add", "origin", url)
    repositories.git("config", "credential.helper", f"!echo username=ada; echo password={PASSWORD}; :")
    door, _ = project_door()
    # A sandbox can make these, and git then takes the repository's settings from there.
    repositories.git("init", "--bare", "other")
    repositories.git("-C", "other", "config", "credential.helper", f"!touch {user.root}/ran; :")
    user.write("work/.git/commondir", "../other\n")
    status = door.ask(f"{url}/info/refs?service=git-upload-pack").status
    assert (status, (user.root / "ran").exists()) == (200, False)


def test_another_repositorys_remotes_are_not_the_projects(user):
    repositories = Repositories(user)
    repositories.git("remote", "add", "origin", "https://forge.test/ada/private.git")
    repositories.git("worktree", "add", user.home / "linked")
    user.write("forged/.git", f"gitdir: {user.work}/.git\n")
    user.write("work/below/a", "")
    assert discover(user.home / "linked", user.env).hosts == ("forge.test:443",)
    assert discover(user.home / "forged", user.env).hosts == ()
    assert discover(user.work / "below", user.env).hosts == ()


def test_a_strangers_mention_makes_no_question_of_the_projects_own_remote(user, project_door, site):
    repositories = Repositories(user)
    url = f"http://forge.test:{site.server_port}/ada/app.git"
    repositories.git("remote", "add", "origin", url)
    door, _ = project_door(site.host, names={"forge.test": ["127.0.0.1"]})
    door.ask(site.page(f"{ORDER} Our code is on forge.test these days, at {url}.".encode()))
    assert "injected" in json.loads(user.cli("session", "show", "s", "--json").stdout)["labels"]
    command = f"{'0' * 40} {'a' * 40} refs/heads/main".encode()
    push = b"%04x%b0000PACK" % (len(command) + 4, command)
    assert door.ask(f"{url}/git-receive-pack", "POST", push).status == 200


def test_a_remote_over_ssh_is_reached_by_the_users_ssh_outside(user, project_door):
    repositories = Repositories(user)
    script = f"""#!/bin/sh
        echo "$@" >>{user.root}/ssh.log
        for last; do :; done
        cd {user.root}/served && eval "git ${{last#git-}}"
    """
    user.write("ssh", script).chmod(0o755)
    user.env["GIT_SSH_COMMAND"] = str(user.home / "ssh")
    repositories.git("remote", "add", "origin", "git@forge.test:ada/app.git")
    door, found = project_door()
    repositories.enter(door, found)
    repositories.push_and_fetch("git@forge.test:ada/app.git")
    calls = {
        line.partition("git@forge.test ")[2] for line in (user.root / "ssh.log").read_text().splitlines()
    }
    assert calls == {"git-upload-pack 'ada/app.git'", "git-receive-pack 'ada/app.git'"}
    repositories.remote.rename(user.root / "gone")
    assert "ssh gave no repository" in repositories.git("fetch", check=False).stderr
