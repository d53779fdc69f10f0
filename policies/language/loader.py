"""Reads a policy file, and the files that it extends, into rulebooks."""

import os
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec.structs import replace

from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.call import VERDICTS
from gatewright.policies.language import limits
from gatewright.policies.language.contracts import read_validate
from gatewright.policies.language.document import Node, did_you_mean, parse_yaml
from gatewright.policies.language.findings import read_finding_rule
from gatewright.policies.language.matches import blaming, read_alternatives, read_named_match
from gatewright.policies.language.rego import read_rego
from gatewright.policies.language.rules import (
    AspFile,
    ChangedTools,
    Contract,
    FindingRule,
    Limit,
    NamedMatch,
    Rule,
    Rulebook,
)
from gatewright.policies.language.sources import PACKS, PolicyError, Sources, locate_policy
from gatewright.policies.language.tools import read_tool
from gatewright.policies.matching.globs import tool_glob

MAX_CHAIN_LENGTH = 16
RESERVED = "gatewright/"

_KEYS = (
    "version",
    "extends",
    "mode",
    "default",
    "tools",
    "matches",
    "rules",
    "exceptions",
    "findings",
    "limits",
    "validate",
    "changed_tools",
    "asp",
    "rego",
    "invariants",
    "tests",
)
RULE_KEYS = ("id", *VERDICTS, "unless", "reason")
EXCEPTION_KEYS = ("rule", "invariant", "when", "reason")
INVARIANT_KEYS = ("id", "never", "unless", "reason")
MODES = ("enforce", "observe")


class Loaded(NamedTuple):
    enforced: Rulebook
    whole: Rulebook  # the same, unless a file in the chain only observes
    tests: tuple[Node, ...] = ()  # the file's own, as yet unread: a slip in one must not stop a gateway


def load_rulebook(reference: str, sources: Sources) -> Loaded:
    path = locate_policy(reference, Path()).absolute()
    try:
        text = sources.text(path)
    except PolicyError as error:
        raise PolicyError(f"{error}{_pack_hint(reference, path)}") from None
    return _PolicyFile(path, text, sources, ()).load()


class _PolicyFile:
    def __init__(self, path: Path, text: str, sources: Sources, heirs: tuple[Path, ...]) -> None:
        self._path, self._sources, self._heirs = path, sources, heirs
        self._root = parse_yaml(text, path)
        self._root.check_version("policies")
        self._fields = self._root.mapping("the policy", _KEYS)

    def load(self) -> Loaded:
        if "version" not in self._fields:
            raise self._root.error("the policy has no version. Start the file with `version: 1`.")
        return self._rulebooks()._replace(tests=tuple(self._list("tests")))

    def _rulebooks(self) -> Loaded:
        base = self._base()
        matches = self._matches(base.whole)
        declarations, contracts = self._tools()
        whole = Rulebook(
            default=self._fields["default"].choice("default", VERDICTS)
            if "default" in self._fields
            else base.whole.default,
            rules=self._narrowed("rule", self._rules(base.whole, matches), matches),
            matches=matches,
            tools=(*declarations, *base.whole.tools),
            asp=(*base.whole.asp, *self._asp()),
            rego=(*base.whole.rego, *(read_rego(node, self._sources) for node in self._list("rego"))),
            findings=(*base.whole.findings, *self._findings(matches)),
            limits=self._limits(base.whole, matches),
            contracts=(*contracts, *base.whole.contracts),
            validate=self._validate(base.whole),
            changed_tools=self._changed_tools(base.whole),
            invariants=self._narrowed("invariant", self._invariants(base.whole, matches), matches),
        )
        if "mode" in self._fields and self._fields["mode"].choice("mode", MODES) == "observe":
            own = {id: rule for id, rule in whole.invariants.items() if id not in base.whole.invariants}
            return Loaded(replace(_disarmed(whole), invariants=own), whole)
        if base.enforced is base.whole:
            return Loaded(whole, whole)
        # What this file adds is enforced. What it inherits from an observing file stays observed.
        observed = base.whole.rules.keys() - base.enforced.rules.keys()
        unpromised = base.whole.invariants.keys() - base.enforced.invariants.keys()
        enforced = replace(
            whole,
            default=whole.default if "default" in self._fields else base.enforced.default,
            rules={id: rule for id, rule in whole.rules.items() if id not in observed},
            asp=(*base.enforced.asp, *whole.asp[len(base.whole.asp) :]),
            rego=(*base.enforced.rego, *whole.rego[len(base.whole.rego) :]),
            findings=(*base.enforced.findings, *whole.findings[len(base.whole.findings) :]),
            limits=base.enforced.limits
            | {id: whole.limits[id] for id in whole.limits.keys() - base.whole.limits},
            contracts=(*contracts, *base.enforced.contracts),
            validate=self._validate(base.enforced),
            holds_tools="changed_tools" in self._fields or base.enforced.holds_tools,
            invariants={id: rule for id, rule in whole.invariants.items() if id not in unpromised},
        )
        return Loaded(enforced, whole)

    def _base(self) -> Loaded:
        if (node := self._fields.get("extends")) is None:
            empty = Rulebook()
            return Loaded(empty, empty)
        path, text = self._read(node, "extends")
        heirs = (*self._heirs, self._path.resolve())
        if path.resolve() in heirs:
            raise node.error(f"{path} ends up extending itself")
        if len(heirs) >= MAX_CHAIN_LENGTH:
            raise node.error(f"more than {MAX_CHAIN_LENGTH} files extend one another")
        return _PolicyFile(path, text, self._sources, heirs).load()

    def _read(self, node: Node, key: str) -> tuple[Path, str]:
        path = locate_policy(reference := node.text(key), self._path.parent)
        try:
            return path, self._sources.text(path)
        except PolicyError as error:
            raise node.error(f"{error}{_pack_hint(reference, path) if key == 'extends' else ''}") from None

    def _asp(self) -> list[AspFile]:
        return [AspFile(*self._read(node, "asp")) for node in self._list("asp")]

    def _findings(self, matches: dict[str, NamedMatch]) -> list[FindingRule]:
        return [
            read_finding_rule(node, lambda when: read_named_match(when, "#findings", matches))
            for node in self._list("findings")
        ]

    def _tools(self) -> tuple[list[tuple[str, Declaration]], list[tuple[str, Contract]]]:
        declarations, contracts = [], []
        for name, node in sorted(self._mapping("tools").items(), key=lambda entry: _vagueness(entry[0])):
            with blaming(node):
                pattern, (declaration, contract) = tool_glob(name), read_tool(node, name)
            if declaration is not None:
                declarations.append((pattern, declaration))
            if contract is not None:
                contracts.append((pattern, contract))
        return declarations, contracts

    def _limits(self, base: Rulebook, matches: dict[str, NamedMatch]) -> dict[str, Limit]:
        found = dict(base.limits)
        for node in self._list("limits"):
            fields = node.mapping("a limit", limits.KEYS)
            if "id" not in fields:
                raise node.error(
                    "this limit has no id. Refusals name it by that, and its usage is kept under it."
                )
            if (id := _identifier(fields["id"].text("id"), fields["id"])) in found:
                clash = "inherited" if id in base.limits else "used twice"
                raise node.error(f"the limit id {id!r} is {clash}. Choose another: both limits will apply.")
            match = fields.get("match", Node({}, node.path, node.line))
            found[id] = limits.read_limit(
                id, read_alternatives(match, f"{id}#limit", matches, restricts=True), node
            )
        return found

    def _validate(self, base: Rulebook) -> bool:
        return read_validate(self._fields["validate"]) if "validate" in self._fields else base.validate

    def _changed_tools(self, base: Rulebook) -> ChangedTools:
        if (node := self._fields.get("changed_tools")) is None:
            return base.changed_tools
        choices: tuple[ChangedTools, ...] = get_args(ChangedTools)
        return node.choice("value of changed_tools", choices)

    def _matches(self, base: Rulebook) -> dict[str, NamedMatch]:
        matches = dict(base.matches)
        for name, node in self._mapping("matches").items():
            if _identifier(name, node) in matches:
                raise node.error(f"the match {name!r} is already defined in a file that this one extends")
            matches[name] = read_named_match(node, name, base.matches)
        return matches

    def _rules(self, base: Rulebook, matches: dict[str, NamedMatch]) -> dict[str, Rule]:
        rules = dict(base.rules)
        for node in self._list("rules"):
            rule = _rule(node, matches)
            if rule.id in base.rules:
                raise node.error(
                    f"the rule {rule.id!r} is inherited. Choose another id, or narrow it under `exceptions`."
                )
            if rules.setdefault(rule.id, rule) is not rule:
                raise node.error(f"the rule id {rule.id!r} is used twice")
        return rules

    def _invariants(self, base: Rulebook, matches: dict[str, NamedMatch]) -> dict[str, Rule]:
        invariants = dict(base.invariants)
        for node in self._list("invariants"):
            invariant = _invariant(node, matches)
            if invariants.setdefault(invariant.id, invariant) is not invariant:
                clash = "inherited" if invariant.id in base.invariants else "used twice"
                raise node.error(f"the invariant id {invariant.id!r} is {clash}. Choose another.")
        return invariants

    def _narrowed(self, what: str, rules: dict[str, Rule], matches: dict[str, NamedMatch]) -> dict[str, Rule]:
        """`what` is `rule` or `invariant`. One exception may name both."""
        for node in self._list("exceptions"):
            fields = node.mapping("an exception", EXCEPTION_KEYS)
            if not fields.keys() & {"rule", "invariant"} or "when" not in fields:
                raise node.error(
                    "an exception needs `rule` and `when`. To lift a rule wholly, write `when: {}`."
                )
            for named in fields[what].some(what) if what in fields else ():
                id = named.text(what)
                if id.startswith(RESERVED):
                    raise named.error(f"{id} guards the gateway itself, and takes no exception")
                if (rule := rules.get(id)) is None:
                    raise named.error(f"there is no {what} {id!r}. {did_you_mean(id, rules)}")
                name = f"{id}#exception{len(rule.unless) + 1}"
                when = read_alternatives(fields["when"], name, matches, restricts=rule.verdict == "allow")
                rules[id] = replace(rule, unless=(*rule.unless, *when))
        return rules

    def _list(self, key: str) -> list[Node]:
        return self._fields[key].items() if key in self._fields else []

    def _mapping(self, key: str) -> dict[str, Node]:
        return self._fields[key].mapping(key) if key in self._fields else {}


def _disarmed(rulebook: Rulebook) -> Rulebook:
    """Only the words that give calls their meaning are left."""
    return Rulebook(default="allow", matches=rulebook.matches, tools=rulebook.tools, holds_tools=False)


def _rule(node: Node, matches: dict[str, NamedMatch]) -> Rule:
    fields = node.mapping("a rule", RULE_KEYS)
    if "id" not in fields:
        raise node.error("this rule has no id. Refusals and receipts name rules by it.")
    id = _identifier(fields["id"].text("id"), fields["id"])
    verdicts = [verdict for verdict in VERDICTS if verdict in fields]
    if len(verdicts) != 1:
        raise node.error(f"the rule {id!r} needs exactly one of `allow`, `ask` and `deny`")
    [verdict] = verdicts
    allows = verdict == "allow"
    when = read_alternatives(fields[verdict], id, matches, restricts=not allows)
    unless = (
        read_alternatives(fields["unless"], f"{id}#unless", matches, restricts=allows)
        if "unless" in fields
        else ()
    )
    return Rule(id, verdict, when, unless, _reason(fields), where=node.where)


def _invariant(node: Node, matches: dict[str, NamedMatch]) -> Rule:
    fields = node.mapping("an invariant", INVARIANT_KEYS)
    if "id" not in fields or "never" not in fields:
        raise node.error("an invariant needs `id` and `never`, as in {id: no-pay, never: {effect: pay}}")
    id = _identifier(fields["id"].text("id"), fields["id"])
    when = read_alternatives(fields["never"], id, matches, restricts=True)
    unless = (
        read_alternatives(fields["unless"], f"{id}#unless", matches, restricts=False)
        if "unless" in fields
        else ()
    )
    return Rule(id, "deny", when, unless, _reason(fields), fixed=True, where=node.where)


def _reason(fields: dict[str, Node]) -> str:
    has_reason = "reason" in fields and not fields["reason"].is_blank()
    return " ".join(fields["reason"].prose("reason").split()) if has_reason else ""


def _identifier(text: str, node: Node) -> str:
    if text.startswith(RESERVED):
        raise node.error(f"ids that start with {RESERVED} are the gateway's own")
    if "#" in text or not text.isprintable() or len(text) > 128:
        raise node.error(f"{text!r} cannot be an id: use up to 128 printable characters, and no #")
    return text


def _vagueness(name: str) -> tuple[bool, bool, int, str]:
    """Sorts the more specific of two tool patterns first, so that their order in the file never matters."""
    return any(c in name for c in "*?[{"), "/" not in name, -len(name), name


def _pack_hint(reference: str, path: Path) -> str:
    looks_like_a_pack = reference.rstrip(".").isidentifier() and not os.path.exists(path)
    return f". It is not a pack either. {did_you_mean(reference, PACKS)}" if looks_like_a_pack else ""
