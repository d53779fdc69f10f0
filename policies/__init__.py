"""Works out what a call would do, and whether a policy allows it.

A call takes three steps, each in its own folder:

1. `actions/` reduces a *call* to an *action*: its *effects* (read, write, send, …) on canonical targets.
2. `matching/` compares the action and the session with the policy's patterns, and gives a set of *facts*.
3. `asp/` solves the rules over those facts, and gives a *verdict*: allow, ask or deny.

Only the first two look at strings and disks. The verdict is a pure function of the policy and the facts, so
it can be replayed (`archive/`) and proved (`analysis/`).

Around that path, `language/` loads policy files, `layers/` joins several owners' policies, `rego/` runs
users' Rego, `schemas/` validates arguments, and `explanation/` words a refusal.

Start with `call.py` for the types, then `Policy.reduce` and `Policy.decide` in `policy.py`.
"""

from typing import TYPE_CHECKING

from gatewright._exports import lazy_exports
from gatewright.policies.actions import places, view
from gatewright.policies.call import (
    GOVERNED_METHODS,
    KINDS,
    LABELS,
    TAINT_FLAGS,
    VERDICTS,
    Act,
    Action,
    Call,
    Consequence,
    DataSource,
    Decision,
    Effect,
    FindingKind,
    Handling,
    Hit,
    Kind,
    Loss,
    Mark,
    Outflow,
    Session,
    UndecidableError,
    Verdict,
)
from gatewright.policies.language.sources import PACKS, SHIPPED, PolicyError, Sources, locate_policy

# The rest is imported on first use, which keeps each process small.
if TYPE_CHECKING:
    from gatewright.policies.actions.arguments import name_words, schema_properties
    from gatewright.policies.actions.consequences import named_values, written_texts
    from gatewright.policies.actions.declaration import Declaration
    from gatewright.policies.actions.inference import argument_role
    from gatewright.policies.actions.loss.files import CACHES, is_disposable
    from gatewright.policies.actions.loss.repository import NoAnswerError, Repository
    from gatewright.policies.actions.reduction import MAX_NAME_LENGTH, reduce_call
    from gatewright.policies.actions.selectors import Place, Selector
    from gatewright.policies.actions.urls import canonical_host, is_loopback, url_addresses
    from gatewright.policies.actions.verbs import GROUPS, VERBS, verb_groups
    from gatewright.policies.amounts import AMOUNTS, EXACT
    from gatewright.policies.analysis.difference import Difference, VerdictChange, compare_policies
    from gatewright.policies.analysis.idle import IDLE_SEARCH_SECONDS, MAX_IDLE_RULES, Idle, idle_rules
    from gatewright.policies.analysis.proof import Proof, prove
    from gatewright.policies.analysis.scenario import NOTICE, Played, Scenario, ScenarioStep
    from gatewright.policies.analysis.tools import UNNAMED, assign_servers, blank_call, with_listings
    from gatewright.policies.analysis.unpinned import stray_names
    from gatewright.policies.archive.reading import (
        ArchivedPolicy,
        Derived,
        Document,
        NoVerdictError,
        UnusableArchiveError,
    )
    from gatewright.policies.archive.writing import MAX_ARCHIVE_BYTES
    from gatewright.policies.claims import PRINCIPAL, checked_claims, flatten_claims
    from gatewright.policies.client_settings import settings_globs
    from gatewright.policies.controls import (
        OPENCLAW_PLUGIN,
        PACKAGE,
        control_rules,
        private_files,
    )
    from gatewright.policies.explanation.near_misses import How, near_misses
    from gatewright.policies.explanation.ownership import of_layer, whom_to_ask
    from gatewright.policies.explanation.remedy import yaml_list, yaml_scalar
    from gatewright.policies.in_use import FileName, files_in_use, is_locked, mark_in_use, remove_if_possible
    from gatewright.policies.language.cases import Case, Step, read_tests
    from gatewright.policies.language.clients import CLIENTS, built_in_names, built_in_tool, catalogued_tool
    from gatewright.policies.language.document import Node, did_you_mean, parse_yaml
    from gatewright.policies.language.encoding import NotTextError, encoding_of, read_text
    from gatewright.policies.language.loader import RESERVED, load_rulebook
    from gatewright.policies.language.rules import AspFile, Limit, Rego, RegoFile, Rule, Rulebook, Signers
    from gatewright.policies.language.schema import policy_schema
    from gatewright.policies.layers.files import Layer, find_layers, is_project_file, team_file
    from gatewright.policies.layers.project import project_tests
    from gatewright.policies.layers.stack import load_stack
    from gatewright.policies.limits import Charge
    from gatewright.policies.matching.facts import asp_string
    from gatewright.policies.matching.globs import escape_glob, host_glob, name_glob
    from gatewright.policies.matching.match import Match
    from gatewright.policies.matching.patterns import Patterns, compile_regex, encode_for_regex
    from gatewright.policies.matching.targets import target_keys
    from gatewright.policies.policy import Policy
    from gatewright.policies.schemas.checker import SchemaChecker, SchemaFault
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "actions.arguments": "name_words schema_properties",
            "actions.consequences": "named_values written_texts",
            "actions.verbs": "GROUPS VERBS verb_groups",
            "actions.loss.repository": "NoAnswerError Repository",
            "actions.declaration": "Declaration",
            "actions.inference": "argument_role",
            "actions.loss.files": "CACHES is_disposable",
            "actions.reduction": "MAX_NAME_LENGTH reduce_call",
            "actions.selectors": "Place Selector",
            "actions.urls": "canonical_host is_loopback url_addresses",
            "amounts": "AMOUNTS EXACT",
            "analysis.difference": "Difference VerdictChange compare_policies",
            "analysis.idle": "IDLE_SEARCH_SECONDS Idle MAX_IDLE_RULES idle_rules",
            "analysis.proof": "Proof prove",
            "analysis.scenario": "NOTICE Played Scenario ScenarioStep",
            "analysis.tools": "UNNAMED assign_servers blank_call with_listings",
            "analysis.unpinned": "stray_names",
            "archive.reading": "ArchivedPolicy Derived Document NoVerdictError UnusableArchiveError",
            "archive.writing": "MAX_ARCHIVE_BYTES",
            "claims": "PRINCIPAL checked_claims flatten_claims",
            "client_settings": "settings_globs",
            "controls": "OPENCLAW_PLUGIN PACKAGE control_rules private_files",
            "explanation.near_misses": "How near_misses",
            "explanation.ownership": "of_layer whom_to_ask",
            "explanation.remedy": "yaml_list yaml_scalar",
            "in_use": "FileName files_in_use is_locked mark_in_use remove_if_possible",
            "language.cases": "Case Step read_tests",
            "language.clients": "CLIENTS built_in_names built_in_tool catalogued_tool",
            "language.document": "Node did_you_mean parse_yaml",
            "language.encoding": "NotTextError encoding_of read_text",
            "language.loader": "RESERVED load_rulebook",
            "language.rules": "AspFile Limit Rego RegoFile Rule Rulebook Signers",
            "language.schema": "policy_schema",
            "layers.files": "Layer find_layers is_project_file team_file",
            "layers.project": "project_tests",
            "layers.stack": "load_stack",
            "limits": "Charge",
            "matching.facts": "asp_string",
            "matching.globs": "escape_glob host_glob name_glob",
            "matching.match": "Match",
            "matching.patterns": "Patterns compile_regex encode_for_regex",
            "matching.targets": "target_keys",
            "policy": "Policy",
            "schemas.checker": "SchemaChecker SchemaFault",
        },
    )
