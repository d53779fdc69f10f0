"""Builds the CPU image and runs it as compose.yaml does. It is slow, so only `make image` runs it."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from support import base_image, containers
from support.programs import CHECKOUT, require
from support.wire import wait_until

DOCKER, BASE, IMAGE = CHECKOUT / "docker", "localhost/base", "localhost/gatewright"
SERVICES = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]
SOURCES = ("audit", "detectors", "docker", "gateway", "policies", "requirements", "sandbox", "src")
BYTECODE = shutil.ignore_patterns("__pycache__")
# With no subordinate ids, podman can start only its own root, which is our user outside. So `unshare` then
# becomes a uid that the image has never heard of, with no capabilities, and stays process 1.
STRANGER = ("unshare", "--map-user=54321", "--map-group=54321")
CONFINED = (
    "--user=0",
    "--read-only",
    "--cap-drop=all",
    "--cap-add=setfcap",
    "--security-opt=no-new-privileges",
)


@pytest.fixture(scope="module")
def podman():
    with tempfile.TemporaryDirectory(prefix="gw") as root:
        engine = containers.Podman(require("podman"), Path(root), "overlay")
        try:
            build(engine, Path(root))
            yield engine
        finally:
            engine("rm", "--force", "--ignore", "--time=0", "egress")  # which borrows the other's network
            engine("rm", "--force", "--ignore", "--time=0", "gateway")
            engine.close()


def build(podman, root):
    context = root / "context"  # podman's user may be unable to enter the checkout
    for name in SOURCES:
        shutil.copytree(CHECKOUT / name, context / name, symlinks=True, ignore=BYTECODE)
    for name in (".dockerignore", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, context)
    bundle = os.environ.get("PIP_CERT") or os.environ.get("SSL_CERT_FILE")
    (root / "index").write_text(os.environ.get("PIP_INDEX_URL", ""))
    (root / "index-ca").write_bytes(Path(bundle).read_bytes() if bundle else b"")
    base_image.pack(root / "base.tar")
    containers.hand_over(root)
    podman("import", "--change=ENV PATH=/usr/local/bin:/usr/bin:/bin", root / "base.tar", BASE)
    secrets = [f"--secret=id={name},src={root / name}" for name in ("index", "index-ca")]
    options = ["--format=docker", "--network=host", f"--build-arg=BASE={BASE}", f"--tag={IMAGE}", *secrets]
    podman(
        "build", "--pull-never", "--layers=false", *options, "--file", context / "docker/Dockerfile", context
    )


@pytest.fixture(scope="module")
def image(podman):
    return json.loads(podman("image", "inspect", IMAGE))[0]


class Stack:
    """The gateway and the egress door, on one volume and in a network that has only loopback."""

    def __init__(self, podman, image):
        self.podman, self.root, self.image = podman, podman.root / "stack", image
        shutil.copytree(DOCKER / "config", config := self.root / "config")
        shutil.copy(CHECKOUT / "tests/support/puppet.py", config)
        shutil.copy(Path(__file__).with_name("agent.py"), self.root)
        puppet = {"command": "python3", "args": ["/etc/gatewright/puppet.py"]}
        (config / "servers.json").write_text(json.dumps({"mcpServers": {"puppet": puppet}}))
        require("openssl")
        subprocess.run([DOCKER / "make-secrets", self.root / "secrets"], check=True, capture_output=True)
        containers.hand_over(self.root)

    def start(self):
        authority = ("--rm", "--network=none", *self._mounts("ca-key", "ca-key.pem"))
        self.run(authority, *SERVICES["authority"]["entrypoint"])
        self._start("gateway", "none")
        self._start("egress", "container:gateway", "--allow=localhost:9000")
        check = self.image.get("Healthcheck") or self.image["Config"]["Healthcheck"]  # by podman's version
        wait_until(lambda: self.is_healthy("gateway", *check["Test"][1:]))
        wait_until(lambda: self.is_healthy("egress", *SERVICES["egress"]["healthcheck"]["test"][1:]))

    def run(self, options, *command):
        return self.podman(
            "run", "--pull=never", *CONFINED, *options, "--entrypoint=", IMAGE, *STRANGER, *command
        )

    def exec(self, container, *command):
        return self.podman("exec", container, *STRANGER, *command)

    def gatewright(self, *arguments):
        return self.run(("--rm", "--network=none", *self._mounts("key", "key")), "gatewright", *arguments)

    def is_healthy(self, container, *check):
        assert self.state(container)["Running"], (self.root / f"{container}.log").read_text()
        return self.exec(container, "sh", "-c", '"$@" && echo healthy || :', "sh", *check) == "healthy\n"

    def state(self, container):
        return json.loads(self.podman("container", "inspect", container))[0]["State"]

    def _start(self, name, network, *more):
        options = ["--detach", f"--name={name}", f"--network={network}", *self._mounts("key", "key")]
        options += ["--log-driver=k8s-file", f"--log-opt=path={self.root / name}.log"]
        options.append("--no-healthcheck")  # podman would want systemd to time it
        self.run(options, *self.image["Config"]["Entrypoint"], *SERVICES[name]["command"], *more)

    def _mounts(self, secret, file):
        return [
            "--volume=state:/var/lib/gatewright",
            f"--volume={self.root}/config:/etc/gatewright:ro",
            f"--volume={self.root}/secrets/{file}:/run/secrets/{secret}:ro",
            *(f"--env={name}={value}" for name, value in SERVICES["gateway"]["environment"].items()),
            "--env=GATEWRIGHT_PROXY_PASSWORD=trial",
        ]


@pytest.fixture(scope="module")
def stack(podman, image):
    stack = Stack(podman, image)
    stack.start()
    return stack


@pytest.fixture(scope="module")
def seen(stack):
    token = stack.gatewright("tokens", "create", "agent").strip()
    options = ["--rm", "--network=container:gateway", f"--env=MCP_TOKEN={token}", "--env=no_proxy=127.0.0.1"]
    options += [f"--env={scheme}_proxy=http://agent:trial@127.0.0.1:8486" for scheme in ("http", "https")]
    options += [f"--volume={stack.root}/secrets/ca.pem:/ca.pem:ro", "--env=SSL_CERT_FILE=/ca.pem"]
    options += [f"--volume={stack.root}/agent.py:/agent.py:ro"]
    return json.loads(stack.run(options, "python3", "/agent.py"))


def test_the_image_is_for_a_numeric_user_who_is_not_root(image):
    assert image["Config"]["User"] == "10001:10001"


def test_any_uid_can_read_the_image_which_is_compiled_and_holds_nothing_of_the_build(stack):
    script = """if True:
        import importlib.util, json, os, pathlib, sys
        files = [*pathlib.Path(sys.prefix).rglob("*"), *pathlib.Path("/usr/local/bin").iterdir()]
        code = [f for f in files if f.suffix == ".py" and "site-packages" in f.parts]
        code.append(pathlib.Path(json.__file__))
        print(json.dumps({
            "closed": [str(f) for f in files if f.stat().st_mode & 5 != (5 if os.access(f, os.X_OK) else 4)],
            "uncompiled": [str(f) for f in code if not os.path.exists(importlib.util.cache_from_source(f))],
            "tools": list(filter(importlib.util.find_spec, ("pip", "uv", "hatchling", "pytest"))),
            "index": [name for name in os.environ if name.startswith(("PIP_", "UV_", "SSL_"))],
            "secrets": [str(f) for f in pathlib.Path("/run/secrets").glob("index*")],
        }))
    """
    faults = json.loads(stack.exec("gateway", "python3", "-c", script))
    assert {kind: found for kind, found in faults.items() if found} == {}


def test_it_runs_without_root_or_capabilities_on_a_read_only_root(stack):
    assert stack.exec("gateway", "cat", "/proc/self/uid_map").split()[0] == "54321"
    assert "CapEff:\t0000000000000000" in stack.podman("exec", "gateway", "cat", "/proc/1/status")
    mounts = [line.split() for line in stack.exec("gateway", "cat", "/proc/mounts").splitlines()]
    assert [options.split(",")[0] for _, place, _, options, *_ in mounts if place == "/"] == ["ro"]


def test_one_call_is_allowed_and_another_refused(seen):
    assert json.loads(seen["allowed"])["result"] == {"content": [{"type": "text", "text": "hello"}]}
    assert json.loads(seen["refused"])["result"]["isError"]
    assert "credential" in seen["refused"]


def test_the_service_name_is_a_known_host_and_a_token_is_needed(seen):
    assert (seen["no token"], seen["another host"]) == (401, 403)


def test_a_secret_read_through_the_gateway_is_stopped_inside_tls_at_the_egress_door(seen):
    assert seen["fetched"] == 200
    assert "secret-leaving" in seen["leak"]


def test_the_model_is_inside(stack, seen):
    assert "injected" in stack.gatewright("session", "show", "agent", "--json")
    assert "unscanned" not in stack.gatewright("session", "show", "agent", "--json")


def test_the_health_check_fails_where_nothing_is_ready(stack):
    assert not stack.is_healthy("gateway", "gatewright-health", "8484", "/metrics")
    assert not stack.is_healthy("gateway", "gatewright-health", "8485")


def test_orphans_are_reaped(stack):
    orphan = stack.exec("gateway", "sh", "-c", "sleep 0.1 & echo $!").strip()
    wait_until(lambda: stack.exec("gateway", "sh", "-c", f"[ -d /proc/{orphan} ] || echo gone"))


def test_sigterm_ends_it_cleanly_and_the_receipts_verify(stack, seen):
    for name in ("egress", "gateway"):
        stack.podman("stop", "--time=45", name)
        assert stack.state(name)["ExitCode"] == 0
    stack.gatewright("audit", "verify")
    log = stack.gatewright("audit", "log", "--json")
    assert {"allow", "deny"} <= {json.loads(line).get("verdict") for line in log.splitlines()}, log
