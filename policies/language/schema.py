"""The JSON Schema of a policy file, for editors. Its keys and words come from the loader's own tables.

It checks shapes. What needs the whole policy, such as whether a name is defined, is left to the loader.
"""

from collections.abc import Iterable
from typing import Any, get_args

from gatewright.policies.actions.sql import DIALECTS
from gatewright.policies.call import FINDING_KINDS, FLAGS, KINDS, LABELS, TREATMENTS, VERDICTS
from gatewright.policies.language import cases, contracts, limits, loader, matches, rego, signers, tools
from gatewright.policies.language.rules import ChangedTools, FalseClaims
from gatewright.policies.language.sources import PACKS

Schema = dict[str, Any]
_Fields = dict[str, tuple[Schema, str]]  # the shape and the description of each key

_TEXT: Schema = {"type": ["string", "number", "boolean"], "minLength": 1}  # the loader reads `404` as text
_SCALAR: Schema = {"type": ["string", "number", "boolean", "null"]}
_NUMBER: Schema = {"type": "number"}
_SWITCH: Schema = {"type": "boolean"}
_OBJECT: Schema = {"type": ["object", "null"]}
_SELECTOR: Schema = {"type": "string", "pattern": r"^\$[.\[]"}
_MATCHES: Schema = {"$ref": "#/definitions/matches"}
_COMPARISONS: Schema = {"$ref": "#/definitions/comparisons"}
_ID = ({**_TEXT, "pattern": "^[^#]*$", "maxLength": 128}, "The name that refusals and receipts use.")
_LOCKED = (_SWITCH, "No later file or layer can except, replace or merely observe it.")
_REASON = (_SCALAR, "Why, in words for whoever is refused, or reads this file.")


def policy_schema() -> Schema:
    pack = {"anyOf": [_words(PACKS), _TEXT]}
    fields: _Fields = {
        "version": ({"enum": [1, "1", "1.0"]}, "The version of the policy language."),
        "extends": (pack, "A pack, or another policy file, to build on."),
        "contact": (_SCALAR, "Whom a refusal by one of this file's locked rules says to ask."),
        "mode": (_words(loader.MODES), "`observe` records what the rules would say, and refuses nothing."),
        "default": (
            _words(VERDICTS),
            "The verdict when no rule speaks. Left out: the inherited one, or deny.",
        ),
        "tools": (_named(_tool()), "What tools do, by `name` or `server/name`. Globs are allowed."),
        "matches": (_named(_MATCHES), "Matches with names, for rules and ASP files to use."),
        "rules": (_list(_rule()), "Deny beats ask, and ask beats allow, in whatever order."),
        "exceptions": (_list(_exception()), "Each narrows a rule or an invariant, even an inherited one."),
        "findings": (_list(_finding_rule()), "What is done about what the detectors find."),
        "limits": (_list(_limit()), "Caps on the number of calls, or on the sum of an argument."),
        "locked": (_list(_TEXT), "The ids of rules and limits to lock, such as those of a pack."),
        "validate": (_SWITCH, "Refuse arguments that do not fit their tool's `inputSchema`."),
        "false_claims": (_words(get_args(FalseClaims)), "What becomes of a claim that receipts contradict."),
        "changed_tools": (_words(get_args(ChangedTools)), "What becomes of a tool whose definition changed."),
        "signed_tools": (_list(_signers()), "Whose signed manifests count for which servers."),
        "asp": (_list(_TEXT), "ASP files, relative to this one."),
        "rego": (_list({"anyOf": [_TEXT, _opa_server()]}), "Rego files, Wasm bundles and OPA servers."),
        "invariants": (_list(_invariant()), "What `gatewright policy prove` checks."),
        "tests": (_list(_test()), "What `gatewright policy test` runs."),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the draft that editors know best
        "title": "Gatewright policy",
        **_object(loader.KEYS, fields, required=["version"]),
        "definitions": {"matches": _some({"anyOf": [_match(), _TEXT]}), "comparisons": _comparisons()},
    }


def _signers() -> Schema:
    fields: _Fields = {
        "server": (_some(_TEXT), "The server's name. Globs are allowed."),
        "keys": (_some(_TEXT), "The public keys to trust, as `gatewright manifest key` prints them."),
        "required": (_SWITCH, "Hold every tool that is not signed, whoever accepts it."),
        "manifest": (_TEXT, "The manifest's file, or a folder with SERVER.manifest.json, from this file."),
    }
    return _object(signers.KEYS, fields, required=["server", "keys"])


def _match() -> Schema:
    globs = _some(_TEXT)
    fields: _Fields = {
        "tool": (globs, "The tool, as `name` or `server/name`."),
        "did": (globs, "A tool that has already succeeded in this session."),
        "server": (globs, "The server's name."),
        "method": (globs, "The MCP method. Left out: tool calls, resource reads and prompts."),
        "principal": (globs, "Who is calling."),
        "claim": (globs, "A claim of the caller's token, as `name=value`."),
        "task": (globs, "The task that the session was started for."),
        "host": (globs, "A host, such as `*.example.com` or `example.com:8080`."),
        "to": (globs, "A recipient or an account."),
        "command": (globs, "A program and its leading words, such as `git push`."),
        "table": (globs, "A database table."),
        "path": (globs, "A file or folder. Start it with `/`, `~/` or `**/`."),
        "effect": (_some(_words(KINDS)), "What the call does."),
        "session": (_some(_words(LABELS)), "A label that the session carries."),
        "flag": (_some(_words(FLAGS)), "Something that the gateway noticed about the call."),
        "args": (_COMPARISONS, "Tests on arguments, by name or by a selector such as `$.items[*].price`."),
    }
    return _object(matches._KEYS, fields)


def _comparisons() -> Schema:
    fields: _Fields = {
        "eq": (_some(_SCALAR), "Equals this value."),
        "in": (_some(_SCALAR), "Equals one of these values."),
        "glob": (_some(_TEXT), "Is text that this glob matches whole."),
        "regex": (_some(_TEXT), "Is text in which this RE2 expression occurs."),
        "gt": (_NUMBER, "Is a number above this."),
        "lt": (_NUMBER, "Is a number below this."),
    }
    test = {"anyOf": [_object(matches._OPERATORS, fields, minProperties=1), _some(_SCALAR)]}
    return {"type": "object", "minProperties": 1, "additionalProperties": test}


def _rule() -> Schema:
    fields: _Fields = {
        "id": _ID,
        "allow": (_MATCHES, "The calls to allow. `{}` is every call."),
        "ask": (_MATCHES, "The calls that a person must approve. `{}` is every call."),
        "deny": (_MATCHES, "The calls to refuse. `{}` is every call."),
        "unless": (_MATCHES, "Where the rule does not apply."),
        "locked": _LOCKED,
        "approvers": (_some(_TEXT), "The only people who may approve, never the caller. It locks the rule."),
        "reason": _REASON,
    }
    return _object(loader.RULE_KEYS, fields, required=["id"], oneOf=_each_required(VERDICTS))


def _exception() -> Schema:
    fields: _Fields = {
        "rule": (_some(_TEXT), "The id of the rule to narrow."),
        "invariant": (_some(_TEXT), "The id of the invariant to narrow."),
        "when": (_MATCHES, "Where it no longer applies. `{}` lifts it wholly."),
        "reason": _REASON,
    }
    either = _each_required(["rule", "invariant"])
    return _object(loader.EXCEPTION_KEYS, fields, required=["when"], anyOf=either)


def _invariant() -> Schema:
    fields: _Fields = {
        "id": _ID,
        "never": (_MATCHES, "The calls that must never be allowed."),
        "unless": (_MATCHES, "Those of them that may be."),
        "reason": _REASON,
    }
    return _object(loader.INVARIANT_KEYS, fields, required=["id", "never"])


def _limit() -> Schema:
    per = {"type": "string", "pattern": f"^(session|{limits._DURATION.pattern})$"}
    fields: _Fields = {
        "id": _ID,
        "match": (_MATCHES, "The calls that count. Left out: all."),
        "sum": (_SELECTOR, "The argument to add up, such as `$.amount`. Left out: calls are counted."),
        "max": ({**_NUMBER, "minimum": 0}, "The most that may be used."),
        "per": (per, "`session`, or a rolling window such as `30s`, `5m`, `1h`, `1d` or `1w`."),
        "locked": _LOCKED,
        "reason": _REASON,
    }
    return _object(limits.KEYS, fields, required=["id", "max", "per"])


def _finding_rule() -> Schema:
    fields: _Fields = {
        "when": (_MATCHES, "The calls whose results this is about. Left out: all."),
        **{
            kind: (_words(TREATMENTS), f"What a finding of the kind `{kind}` does.") for kind in FINDING_KINDS
        },
        "exempt": (_some(_TEXT), "The fingerprints of false alarms, from their receipts."),
        "reason": _REASON,
    }
    says = _each_required([*FINDING_KINDS, "exempt"])
    return _object(fields, fields, anyOf=says, dependencies={"exempt": ["when"]})


def _tool() -> Schema:
    targets: _Fields = {
        kind: (_list(_TEXT), "Selectors such as `$.path`, or fixed targets.") for kind in KINDS
    }
    ends: _Fields = {"from": (_SELECTOR, "Where the file is."), "to": (_SELECTOR, "Where it goes.")}
    effects = {"anyOf": [_object(KINDS, targets), _list(_words(KINDS))]}
    fields: _Fields = {
        "effects": (effects, "What the tool does, and to what, as in `{send: $.recipients}`."),
        "move": (_object(ends, ends, required=[*ends]), "The arguments of a tool that moves a file."),
        "shell": (_SELECTOR, "The argument that holds a shell command."),
        "sql": (_SELECTOR, "The argument that holds SQL."),
        "dialect": (_words(DIALECTS), "The dialect of that SQL."),
        "folder": (_SELECTOR, "The argument that relative paths start from."),
        "content": (_list(_SELECTOR), "Arguments that are only contents, and name no target."),
        "returns": (_list(_words(LABELS)), "The labels that its results give the session."),
        "validate": (_SWITCH, "Refuse arguments that do not fit its `inputSchema`."),
        "done_when": (_COMPARISONS, "Tests that its result must pass to count for `did`."),
    }
    return _object(
        (*tools._KEYS, *contracts.KEYS), fields, minProperties=1, dependencies={"dialect": ["sql"]}
    )


def _opa_server() -> Schema:
    fields: _Fields = {
        "url": ({"type": "string", "pattern": "^https?://"}, "The address of an OPA server."),
        "timeout": (_TEXT, "How long to wait for it, such as `250ms` or `2s`."),
        "token_env": (_TEXT, "The environment variable that holds its token."),
    }
    return _object(rego.KEYS, fields, required=["url"])


def _test() -> Schema:
    expectation: _Fields = {
        "expect": (_words(VERDICTS), "The verdict that is due. In a test, that of its last call."),
        "rules": (_list(_TEXT), "All the ids behind that verdict."),
    }
    call: _Fields = {
        "tool": (_TEXT, "The tool, as `name` or `server/name`."),
        "server": (_TEXT, "The server's name."),
        "method": (_TEXT, "The MCP method, for a call that is not to a tool."),
        "args": (_OBJECT, "The arguments."),
        "definition": (_OBJECT, "The tool as its server lists it."),
        "result": ({}, "What the call brings back."),
        "error": (_SWITCH, "The call fails."),
        "approve": (_SWITCH, "A person approves the call if asked."),
        "repeat": ({"type": "integer", "minimum": 1, "maximum": cases.MAX_REPEATS}, "How often it is made."),
    }
    step = _object(cases.CALL_KEYS, call | expectation, anyOf=_each_required(["tool", "method"]))
    fields: _Fields = {
        "name": (_TEXT, "What the test shows."),
        "calls": (_some(step), "The calls of one session, in order."),
        "session": (_list(_words(LABELS)), "The labels that the session starts with."),
        "principal": (_TEXT, "Who is calling."),
        "claims": (_list(_TEXT), "The claims of the caller's token, each as `name=value`."),
        "task": (_TEXT, "The session's task."),
    }
    return _object(cases.TEST_KEYS, fields | expectation, required=["calls"])


def _object(keys: Iterable[str], fields: _Fields, **more: object) -> Schema:
    properties = {key: _described(*fields[key]) for key in keys}
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _described(shape: Schema, description: str) -> Schema:
    """In this draft, whatever stands beside a `$ref` is ignored."""
    return {"description": description, **({"allOf": [shape]} if "$ref" in shape else shape)}


def _words(words: Iterable[str]) -> Schema:
    return {"enum": list(words)}


def _some(item: Schema) -> Schema:
    """One item may stand without its brackets."""
    return {"if": {"type": "array"}, "then": {"items": item, "minItems": 1}, "else": item}


def _list(item: Schema) -> Schema:
    return {"if": {"type": ["array", "null"]}, "then": {"items": item}, "else": item}


def _named(value: Schema) -> Schema:
    return {**_OBJECT, "additionalProperties": value}


def _each_required(keys: Iterable[str]) -> list[Schema]:
    return [{"required": [key]} for key in keys]
