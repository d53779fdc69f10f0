"""The Compose files and the Kustomize bases, as their own tools render them."""

import json
import re
import subprocess
import tomllib

import pytest
import yaml

from gatewright.gateway.cli.parsing.parser import parse
from gatewright.gateway.system.settings.file import GENERAL
from support.programs import CHECKOUT, require

DOCKER = CHECKOUT / "docker"
OLDEST_KUBERNETES = "1.29"  # the first to have sidecar containers switched on
SETTINGS = {f"GATEWRIGHT_{name.upper()}" for name in GENERAL}


def output(program, *arguments):
    done = subprocess.run([require(program), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(
    scope="module",
    params=[["compose.yaml"], ["compose.yaml", "compose.replicas.yaml"]],
    ids=["one", "replicas"],
)
def compose(request):
    files = [f"--file={DOCKER / name}" for name in request.param]
    return json.loads(output("docker-compose", *files, "config", "--format=json"))


@pytest.fixture(scope="module")
def rendered():
    return {
        base: output("kustomize", "build", DOCKER / "kubernetes" / base) for base in ("sidecar", "replicated")
    }


@pytest.fixture(scope="module")
def pods(rendered):
    return {
        (base, each["metadata"]["name"]): each["spec"]["template"]
        for base, text in rendered.items()
        for each in yaml.safe_load_all(text)
        if "template" in each.get("spec", {})
    }


def containers(pod):
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]


def parsed(words):
    return parse(words)


def pins(name):
    lines = (CHECKOUT / "requirements" / name).read_text().splitlines()
    return {line.split()[0] for line in lines if "==" in line}


def test_both_bases_fit_the_schemas_strictly(rendered, tmp_path):
    (file := tmp_path / "all.yaml").write_text("---\n".join(rendered.values()))
    report = output("kubernetes-validate", "--strict", "-k", OLDEST_KUBERNETES, file)
    assert report.count("INFO") == len(list(yaml.safe_load_all(file.read_text()))), report


def test_every_flag_and_setting_of_a_pod_exists_and_its_files_are_mounted(pods):
    gateways = [
        (pod, each) for pod in pods.values() for each in containers(pod) if each["image"] == "gatewright"
    ]
    assert len(gateways) == 6
    for pod, container in gateways:
        if "command" in container:
            assert (DOCKER / "bin" / container["command"][0]).exists()
        else:
            drain = getattr(parsed(container["args"]), "drain_timeout", 0)
            assert pod["spec"]["terminationGracePeriodSeconds"] >= drain + 20
        settings = {each["name"]: each.get("value", "") for each in container.get("env", [])}
        assert settings.keys() - SETTINGS <= {"NAMESPACE"}
        secrets = {
            each["name"]: each["secret"]["items"] for each in pod["spec"]["volumes"] if "secret" in each
        }
        mounted = {
            f"{mount['mountPath']}/{item['path']}"
            for mount in container["volumeMounts"]
            for item in secrets.get(mount["name"], [])
        }
        files = [value for name, value in settings.items() if name.endswith("_FILE")]
        assert {*files, *container.get("command", [])[1:]} <= mounted


def test_every_flag_and_setting_of_a_service_exists_and_its_files_are_mounted(compose):
    gateways = [
        each for each in compose["services"].values() if each["image"] == "gatewright" and each["command"]
    ]
    assert len(gateways) >= 2
    for service in gateways:
        if drain := getattr(parsed(service["command"]), "drain_timeout", 0):
            assert int(service["stop_grace_period"].removesuffix("s")) >= drain + 20
        assert service["environment"].keys() <= SETTINGS
        files = {value for name, value in service["environment"].items() if name.endswith("_FILE")}
        assert files == {secret["target"] for secret in service["secrets"]}


def test_every_flag_and_setting_of_an_image_exists():
    text = (DOCKER / "Dockerfile").read_text().replace("\\\n", "")
    commands = [parsed(json.loads(words)) for words in re.findall(r"^CMD (.*)", text, re.MULTILINE)]
    assert [getattr(options, "device", None) for options in commands] == ["cuda", None]
    assert set(re.findall(r"GATEWRIGHT_\w+", text)) <= SETTINGS


def test_in_compose_the_agent_has_one_internal_network_and_only_the_certificate(compose):
    agent = compose["services"]["agent"]
    assert [compose["networks"][name].get("internal") for name in agent["networks"]] == [True]
    assert ([secret["source"] for secret in agent["secrets"]], agent.get("volumes")) == (["ca"], None)
    neighbours = [each for each in compose["services"].values() if "inside" in each.get("networks", {})]
    assert {each["image"] for each in neighbours if each is not agent} == {"gatewright"}


def test_in_compose_each_name_leads_to_one_service(compose):
    """Docker's resolver answers to a container's host name as well as to its service's."""
    services = compose["services"].items()
    names = [name for service, each in services for name in {service, each.get("hostname", service)}]
    assert sorted(names) == sorted(set(names))


def test_in_compose_each_replica_has_its_own_volume(compose):
    replicas = [each for name, each in compose["services"].items() if name.startswith("gateway")]
    volumes = [mount["source"] for each in replicas for mount in each["volumes"] if mount["type"] == "volume"]
    assert len(set(volumes)) == len(volumes) == len(replicas)


def test_in_a_pod_the_agent_has_only_the_certificate(pods):
    for pod in (pods["sidecar", "agent"], pods["replicated", "agent"]):
        assert [mount["name"] for mount in containers(pod)[-1]["volumeMounts"]] == ["certificate"]
        assert pod["spec"]["automountServiceAccountToken"] is False


def test_the_firewall_comes_first_and_lets_out_only_the_gateways_uid(pods):
    firewall, *others = containers(pods["sidecar", "agent"])
    let_out = {
        each["image"] for each in others if [str(each["securityContext"]["runAsUser"])] == firewall["args"]
    }
    assert (firewall["image"], let_out) == ("gatewright-firewall", {"gatewright"})


def test_the_network_policy_selects_the_agent_and_leads_only_to_the_gateway(rendered, pods):
    objects = {each["metadata"]["name"]: each for each in yaml.safe_load_all(rendered["replicated"])}
    policy = objects["gatewright-agents"]["spec"]
    assert (
        policy["podSelector"]["matchLabels"].items()
        <= pods["replicated", "agent"]["metadata"]["labels"].items()
    )
    gateway = {"podSelector": {"matchLabels": pods["replicated", "gatewright"]["metadata"]["labels"]}}
    assert [rule["to"] for rule in policy["egress"]] == [[gateway]]
    assert (policy["policyTypes"], policy.get("ingress")) == (["Ingress", "Egress"], None)


def test_all_but_the_firewall_is_restricted(pods):
    for pod in pods.values():
        assert not pod["spec"].keys() & {"hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace"}
        assert {key for each in pod["spec"]["volumes"] for key in each} <= {
            "name",
            "configMap",
            "secret",
            "emptyDir",
        }
        for container in (each for each in containers(pod) if each["name"] != "firewall"):
            context = pod["spec"]["securityContext"] | container["securityContext"]
            assert (context["runAsNonRoot"], context["allowPrivilegeEscalation"]) == (True, False)
            assert context["capabilities"] == {"drop": ["ALL"]}
            assert context["seccompProfile"] == {"type": "RuntimeDefault"}


def test_the_images_have_the_versions_that_are_tested():
    cpu, gpu, tested = pins("image.txt"), pins("image-gpu.txt"), pins("dev.txt")
    assert [pin.split("==")[0] for pin in cpu - tested] == ["dumb-init"]
    assert [pin.split("==")[0] for pin in cpu - gpu] == ["onnxruntime"]
    assert [pin.split("==")[0] for pin in gpu if pin.startswith("onnxruntime")] == ["onnxruntime-gpu"]


def test_the_images_lack_no_dependency():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    needed = {re.match(r"[\w-]+", requirement)[0] for requirement in project["dependencies"]}
    assert needed <= {pin.split("==")[0] for pin in pins("image.txt")}


def test_secrets_are_made_once_in_a_private_folder(tmp_path):
    def make():
        subprocess.run([DOCKER / "make-secrets", tmp_path / "secrets"], check=True, capture_output=True)
        return {path.name: path.read_text() for path in (tmp_path / "secrets").iterdir()}

    require("openssl")
    made = make()
    assert make() == made
    assert (tmp_path / "secrets").stat().st_mode & 0o077 == 0
    assert [name for name, text in made.items() if "PRIVATE KEY" in text] == ["ca-key.pem"]
