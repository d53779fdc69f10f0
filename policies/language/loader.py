"""Reads a policy file, and the files that it extends, into rulebooks."""

import os
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.call import VERDICTS
from gatewright.policies.language import limits
from gatewright.policies.language.approvers import read_approvers
from gatewright.policies.language.contracts import read_validate
from gatewright.policies.language.document import Node, did_you_mean, parse_yaml
from gatewright.policies.language.findings import read_finding_rule
from gatewright.policies.language.locks import asks_for_lock, new_locks, with_locks
from gatewright.policies.language.matches import blaming, read_alternatives, read_named_match
from gatewright.policies.language.rego import read_rego
from gatewright.policies.language.rules import (
    AspFile,
    ChangedTools,
    Contract,
    FalseClaims,
    FindingRule,
    Ignored,
    LayerException,
    Limit,
    Loaded,
    NamedMatch,
    Rule,
    Rulebook,
)
from gatewright.policies.language.signers import read_signers
from gatewright.policies.language.sources import PACKS, SHIPPED, PolicyError, Sources, locate_policy
from gatewright.policies.language.tools import read_tool
from gatewright.policies.matching.globs import tool_glob

MAX_CHAIN_LENGTH = 16
RESERVED = "gatewright/"

KEYS = (
    "version",
    "extends",
    "contact",
    "mode",
    "default",
    "tools",
    "matches",
    "rules",
    "exceptions",
    "findings",
    "limits",
    "locked",
    "validate",
    "changed_tools",
    "signed_tools",
    "false_claims",
    "asp",
    "rego",
    "invariants",
    "tests",
)
RULE_KEYS = ("id", *VERDICTS, "unless", "locked", "approvers", "reason")
EXCEPTION_KEYS = ("rule", "invariant", "when", "reason")
INVARIANT_KEYS = ("id", "never", "unless", "reason")
MODES = ("enforce", "observe")


def load_rulebook(reference: str, sources: Sources, beneath: Loaded | None = None) -> Loaded:
    """The file's exceptions may also name the rules of the layers `beneath` it."""
    path = locate_policy(reference, Path()).absolute()
    try:
        text = sources.text(path)
    except PolicyError as error:
        raise PolicyError(f"{error}{_pack_hint(reference, path)}") from None
    return PolicyFile(parse_yaml(text, path), sources, beneath).load()


class PolicyFile:
    def __init__(
        self, root: Node, sources: Sources, beneath: Loaded | None = None, heirs: tuple[Path, ...] = ()
    ) -> None:
        self._root = root
        self._path = root.path
        self._sources = sources
        self._beneath = beneath
        self._heirs = heirs
        self._root.check_version("policies")
        self._fields = self._root.mapping("the policy", KEYS)
        self._contact = _prose(self._fields, "contact")
        self._to_lock = {node.text("an id"): node for node in self._list("locked")}
        self._ignored: list[Ignored] = []
        self._exceptions: list[LayerException] = []

    def load(self) -> Loaded:
        if "version" not in self._fields:
            raise self._root.error("the policy has no version. Start the file with `version: 1`.")
        base = self._base()
        whole = self._whole(base.whole)
        enforced = self._enforced(whole, base)
        default_from = base.default_from
        if "default" in self._fields:
            default_from = "pack" if self._path.is_relative_to(SHIPPED / "packs") else "file"
        return Loaded(
            enforced,
            whole,
            tests=tuple(self._list("tests")),
            locks=(*base.locks, *new_locks(enforced, base.enforced)),
            ignored=(*base.ignored, *self._ignored),
            exceptions=(*base.exceptions, *self._exceptions),
            default_from=default_from,
        )

    def _whole(self, base: Rulebook) -> Rulebook:
        matches = self._matches(base)
        declarations, contracts = self._tools()
        whole = Rulebook(
            default=self._fields["default"].choice("default", VERDICTS)
            if "default" in self._fields
            else base.default,
            rules=self._narrowed("rule", self._rules(base, matches), matches),
            matches=matches,
            tools=(*declarations, *base.tools),
            asp=(*base.asp, *self._asp()),
            rego=(*base.rego, *(read_rego(node, self._sources) for node in self._list("rego"))),
            findings=(*base.findings, *self._findings(matches)),
            limits=self._limits(base, matches),
            contracts=(*contracts, *base.contracts),
            validate=self._validate(base),
            changed_tools=self._changed_tools(base),
            signed_tools=(*base.signed_tools, *map(read_signers, self._list("signed_tools"))),
            false_claims=self._false_claims(base),
            invariants=self._narrowed("invariant", self._invariants(base, matches), matches),
        )
        return with_locks(whole, self._to_lock, self._contact)

    def _enforced(self, whole: Rulebook, base: Loaded) -> Rulebook:
        if "mode" in self._fields and self._fields["mode"].choice("mode", MODES) == "observe":
            own = {id: rule for id, rule in whole.invariants.items() if id not in base.whole.invariants}
            return replace(_disarmed(whole, base.enforced), invariants=own)
        if base.enforced is base.whole:
            return whole
        # What this file adds or locks is enforced. What it inherits from an observing file stays observed.
        observed = base.whole.rules.keys() - base.enforced.rules.keys() - self._to_lock.keys()
        uncounted = base.whole.limits.keys() - base.enforced.limits.keys() - self._to_lock.keys()
        unpromised = base.whole.invariants.keys() - base.enforced.invariants.keys()
        own_signers = whole.signed_tools[len(base.whole.signed_tools) :]
        own_contracts = whole.contracts[: len(whole.contracts) - len(base.whole.contracts)]
        return replace(
            whole,
            default=whole.default if "default" in self._fields else base.enforced.default,
            rules={id: rule for id, rule in whole.rules.items() if id not in observed},
            asp=(*base.enforced.asp, *whole.asp[len(base.whole.asp) :]),
            rego=(*base.enforced.rego, *whole.rego[len(base.whole.rego) :]),
            findings=(*base.enforced.findings, *whole.findings[len(base.whole.findings) :]),
            limits={id: limit for id, limit in whole.limits.items() if id not in uncounted},
            contracts=(*own_contracts, *base.enforced.contracts),
            validate=self._validate(base.enforced),
            false_claims=self._false_claims(base.enforced),
            signed_tools=(*base.enforced.signed_tools, *own_signers),
            holds_tools="changed_tools" in self._fields or bool(own_signers) or base.enforced.holds_tools,
            invariants={id: rule for id, rule in whole.invariants.items() if id not in unpromised},
            observes=True,
        )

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
        return PolicyFile(parse_yaml(text, path), self._sources, self._beneath, heirs).load()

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
            when = read_alternatives(match, f"{id}#limit", matches, restricts=True)
            found[id] = replace(limits.read_limit(id, when, node), contact=self._contact)
            if asks_for_lock(fields):
                self._to_lock[id] = node
        return found

    def _validate(self, base: Rulebook) -> bool:
        return read_validate(self._fields["validate"]) if "validate" in self._fields else base.validate

    def _changed_tools(self, base: Rulebook) -> ChangedTools:
        if (node := self._fields.get("changed_tools")) is None:
            return base.changed_tools
        choices: tuple[ChangedTools, ...] = get_args(ChangedTools)
        return node.choice("value of changed_tools", choices)

    def _false_claims(self, base: Rulebook) -> FalseClaims | None:
        if (node := self._fields.get("false_claims")) is None:
            return base.false_claims
        choices: tuple[FalseClaims, ...] = get_args(FalseClaims)
        return node.choice("value of false_claims", choices)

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
            rule = replace(_rule(node, matches), contact=self._contact)
            if rule.id in base.rules and base.rules[rule.id].locked:
                raise node.error(f"the rule {rule.id!r} is inherited, and locked. Choose another id.")
            if rule.id in base.rules:
                raise node.error(
                    f"the rule {rule.id!r} is inherited. Choose another id, or narrow it under `exceptions`."
                )
            if rules.setdefault(rule.id, rule) is not rule:
                raise node.error(f"the rule id {rule.id!r} is used twice")
            if rule.approvers or asks_for_lock(node.mapping("a rule", RULE_KEYS)):
                self._to_lock[rule.id] = node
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
        lower = self._beneath.whole if self._beneath else Rulebook()
        beneath = lower.rules if what == "rule" else lower.invariants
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
                if id not in rules and id not in beneath:
                    self._pass_over(what, named, {**beneath, **rules})
                if id in rules and self._takes_exception(rules[id], named):
                    rule = rules[id]
                    name = f"{id}#exception{len(rule.unless) + 1}"
                    when = read_alternatives(fields["when"], name, matches, restricts=rule.verdict == "allow")
                    rules[id] = replace(rule, unless=(*rule.unless, *when))
                if id in beneath and self._takes_exception(beneath[id], named):
                    name = f"{id}#exception{len(self._heirs)}.{len(self._exceptions) + 1}"
                    restricts = beneath[id].verdict == "allow"
                    when = read_alternatives(fields["when"], name, matches, restricts=restricts)
                    self._exceptions.append(LayerException(what, id, when))
        return rules

    def _pass_over(self, what: str, node: Node, known: dict[str, Rule]) -> None:
        """A layer's owner may drop a rule at any time, which must not stop those who made exceptions to it.

        A misspelt exception to an `allow` rule still fails the load: without it, more would be allowed.
        """
        import difflib

        id = node.text(what)
        problem = f"there is no {what} {id!r}. {did_you_mean(id, known)}"
        allows = [rule.id for rule in known.values() if rule.verdict == "allow"]
        if self._beneath is None or difflib.get_close_matches(id.lower(), allows):
            raise node.error(problem)
        self._ignored.append(Ignored(node.where, f"this exception is ignored: {problem}"))

    def _takes_exception(self, rule: Rule, node: Node) -> bool:
        """It is no error: a rule may be locked long after its exception was written."""
        if rule.locked:
            self._ignored.append(Ignored(node.where, f"this exception is ignored: {rule.id} is locked."))
        return not rule.locked

    def _list(self, key: str) -> list[Node]:
        return self._fields[key].items() if key in self._fields else []

    def _mapping(self, key: str) -> dict[str, Node]:
        return self._fields[key].mapping(key) if key in self._fields else {}


def _disarmed(rulebook: Rulebook, inherited: Rulebook) -> Rulebook:
    """Only the words that give calls their meaning are left, and what earlier files have locked."""
    return Rulebook(
        default="allow",
        rules={id: rule for id, rule in inherited.rules.items() if rule.locked},
        limits={id: limit for id, limit in inherited.limits.items() if limit.locked},
        matches=rulebook.matches,
        tools=rulebook.tools,
        holds_tools=False,
        observes=True,
    )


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
    approvers = read_approvers(fields)
    return Rule(id, verdict, when, unless, _prose(fields, "reason"), where=node.where, approvers=approvers)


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
    return Rule(id, "deny", when, unless, _prose(fields, "reason"), fixed=True, where=node.where)


def _prose(fields: dict[str, Node], key: str) -> str:
    if key not in fields or fields[key].is_blank():
        return ""
    return " ".join(fields[key].prose(key).split())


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
