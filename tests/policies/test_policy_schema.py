"""The JSON Schema for editors agrees with the loader."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from gatewright.gateway.cli.policy.init import STARTER
from gatewright.policies import PolicyError
from gatewright.policies.language import tools
from gatewright.policies.language.cases import read_tests
from gatewright.policies.language.document import Node
from gatewright.policies.language.loader import load_rulebook
from gatewright.policies.language.schema import policy_schema
from gatewright.policies.language.sources import PACKS, Sources

ROOT = Path(__file__).parents[2]
FOLDERS = ["policies/packs", "tests/policies/golden", "tests/policies/cases", "cookbook"]
FILES = sorted(file for folder in FOLDERS for file in (ROOT / folder).rglob("*.yaml"))
VALIDATOR = Draft7Validator(policy_schema())
EVERY_PART = """
mode: enforce
default: ask
changed_tools: hold
signed_tools:
  - {server: a, keys: abababababababababababababababababababababababababababababababab, required: true}
false_claims: block
validate: true
tools:
  a: {effects: {read: $.x}, returns: private, done_when: {text: ok}}
  b: {move: {from: $.a, to: $.b}, sql: $.q, dialect: postgres}
rules: {id: 404, deny: {effect: read, session: secret, flag: destructive, args: {n: {gt: 1}}}}
exceptions: [{rule: 404, when: {}}]
findings: [{injection: block}]
limits: [{id: l, max: 1, per: 1h}]
rego: [{url: "http://127.0.0.1:1"}]
invariants: [{id: i, never: {}}]
tests: [{calls: [{tool: a}], expect: deny}]
"""


def read(home, body):
    read_tests(
        load_rulebook(str(home.write("policies/policy.yaml", f"version: 1\n{body}\n")), Sources()).tests
    )


def faults(text):
    document = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return [f"{error.json_path}: {error.message}" for error in VALIDATOR.iter_errors(document)]


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
    if isinstance(schema, dict | list):
        for child in schema.values() if isinstance(schema, dict) else schema:
            yield from subschemas(child)


def test_the_command_prints_a_valid_schema_with_every_key_described():
    command = [Path(sys.executable).with_name("gatewright"), "policy", "schema"]
    schema = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    Draft7Validator.check_schema(schema)
    assert schema == policy_schema()
    assert all(
        key["description"] for each in subschemas(schema) for key in each.get("properties", {}).values()
    )


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(ROOT)))
def test_every_policy_in_the_repository_fits(file):
    assert faults(file.read_bytes()) == []


@pytest.mark.parametrize("text", [STARTER, f"version: 1{EVERY_PART}"], ids=["starter", "every part"])
def test_blank_lists_and_lone_items_fit(text):
    assert faults(text) == []


@pytest.mark.parametrize(
    "slip",
    [
        "rule: []",
        "default: block",
        "rules: [{deny: {}}]",
        "rules: [{id: a}]",
        "rules: [{id: a, deny: }]",
        "rules: [{id: a, deny: {}, allow: {}}]",
        "rules: [{id: a, deny: {tools: x}}]",
        "rules: [{id: a, deny: {tool: []}}]",
        "rules: [{id: a, deny: {effect: [read, execute]}}]",
        "rules: [{id: a, deny: {args: {n: {gte: 1}}}}]",
        "rules: [{id: a, deny: {args: {n: {gt: '1'}}}}]",
        "exceptions: [{when: {}}]",
        "limits: [{id: a, max: 1, per: day}]",
        "limits: [{id: a, max: 1, per: 1d, sum: amount}]",
        "tools: {a: {shell: command}}",
        "tools: {a: {effects: read, dialect: postgres}}",
        "findings: [{injection: deny}]",
        "invariants: [{id: a, deny: {}}]",
        "rego: [{timeout: 1s}]",
        "tests: [{calls: [deploy], expect: deny}]",
        "tests: [{calls: [{tool: a, arguments: {}}], expect: deny}]",
    ],
)
def test_a_slip_fits_neither_the_schema_nor_the_loader(home, slip):
    assert faults(f"version: 1\n{slip}")
    with pytest.raises(PolicyError):
        read(home, slip)


def test_the_schema_has_exactly_the_keys_and_words_that_the_loader_asks_for(home, monkeypatch):
    asked = {"mapping": set(), "choice": set()}

    def watch(name, method):
        def watched(node, what, choices=None):
            if choices is not None:
                asked[name].add(frozenset(choices))
            return method(node, what, choices)

        monkeypatch.setattr(Node, name, watched)

    for name in asked:
        watch(name, getattr(Node, name))
    read(home, EVERY_PART)
    parts = list(subschemas(policy_schema()))
    keys = {frozenset(each["properties"]) for each in parts if "properties" in each}
    words = {frozenset(each["enum"]) for each in parts if "enum" in each and 1 not in each["enum"]}

    # A declaration is read a second time, without its contract.
    assert keys == asked["mapping"] - {frozenset(tools._KEYS)}
    assert words - {frozenset(PACKS)} == asked["choice"] - {frozenset({"true", "false"})}
