"""The types of a loaded policy: rules, limits, contracts, and the rulebook that holds them."""

from decimal import Decimal
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.actions.selectors import Selector
from gatewright.policies.call import FindingKind, Treatment, Verdict
from gatewright.policies.language.document import Node
from gatewright.policies.matching.comparisons import Comparison
from gatewright.policies.matching.match import Match

FalseClaims = Literal["pass", "warn", "block"]
ChangedTools = Literal["repin", "hold"]
LayerName = Literal["organisation", "team", "user", "project"]


class Rule(Struct, frozen=True):
    id: str
    verdict: Verdict
    when: tuple[Match, ...]
    unless: tuple[Match, ...] = ()  # its own, and the exceptions made to it
    reason: str = ""
    fixed: bool = False  # guards the gateway itself: no policy narrows it
    where: str = ""  # its file and line
    locked: bool = False  # no later file narrows it, or only observes it
    layer: LayerName = "user"
    contact: str = ""  # whom to ask about it
    approvers: tuple[str, ...] = ()  # the only principals who may answer its question


class NamedMatch(Struct, frozen=True):
    """An entry of `matches`, read both ways: a pattern reaches further where it refuses."""

    permitting: tuple[Match, ...]
    restricting: tuple[Match, ...]


class FindingRule(Struct, frozen=True):
    """An entry of `findings`."""

    when: NamedMatch
    treatments: dict[FindingKind, Treatment]
    exempt: frozenset[str]  # fingerprints


class Limit(Struct, frozen=True):
    id: str
    when: tuple[Match, ...]
    sum: Selector | None  # with none, it counts calls
    max: Decimal
    per: str  # as it was written
    window: int | None  # milliseconds; None is the session
    reason: str = ""
    where: str = ""
    locked: bool = False
    layer: LayerName = "user"
    contact: str = ""


class Contract(Struct, frozen=True):
    validate: bool | None = None  # None leaves it to a vaguer declaration
    done_when: tuple[Comparison, ...] = ()


class Signers(Struct, frozen=True):
    """An entry of `signed_tools`."""

    servers: tuple[str, ...]  # globs
    keys: tuple[str, ...]  # Ed25519 public keys, in hex
    required: bool
    manifest: Path | None  # a file, or a folder of them


class AspFile(Struct, frozen=True):
    path: Path
    text: str


class RegoFile(Struct, frozen=True):
    remote: ClassVar[bool] = False
    identity: str  # a digest of the text
    path: Path
    text: str


class RegoBundle(Struct, frozen=True):
    """What `opa build -t wasm` makes."""

    remote: ClassVar[bool] = False
    identity: str  # a digest of the archive
    path: Path
    archive: bytes


class RegoServer(Struct, frozen=True):
    remote: ClassVar[bool] = True
    url: str
    timeout: float  # seconds
    token_env: str | None = None

    @property
    def identity(self) -> str:
        return self.url


Rego = RegoFile | RegoBundle | RegoServer


class Rulebook(Struct, frozen=True):
    """A policy file together with all that it extends."""

    default: Verdict = "deny"
    rules: dict[str, Rule] = {}
    matches: dict[str, NamedMatch] = {}
    tools: tuple[tuple[str, Declaration], ...] = ()  # by pattern; the first that matches applies
    asp: tuple[AspFile, ...] = ()
    rego: tuple[Rego, ...] = ()  # the inherited ones first
    findings: tuple[FindingRule, ...] = ()
    limits: dict[str, Limit] = {}
    contracts: tuple[tuple[str, Contract], ...] = ()  # by pattern, like `tools`
    validate: bool = False  # for the tools whose contracts do not say
    changed_tools: ChangedTools = "repin"
    signed_tools: tuple[Signers, ...] = ()  # the inherited ones first
    false_claims: FalseClaims | None = None  # None where no file says
    holds_tools: bool = True  # false where changes are only observed
    invariants: dict[str, Rule] = {}  # each as the rule that would deny what must never be allowed
    observes: bool = False  # findings and loops are only recorded, unless an entry says otherwise
    added_findings: tuple[FindingRule, ...] = ()  # a project's, which count only where they are stricter

    def every_match(self) -> list[Match]:
        named = [match for m in self.matches.values() for match in (*m.permitting, *m.restricting)]
        ruled = [match for rule in self.rules.values() for match in (*rule.when, *rule.unless)]
        return list({match.name: match for match in (*(named if self.asp else ()), *ruled)}.values())


class Lock(Struct, frozen=True):
    """The matches of a file's locked rules and limits, with the declarations that held in that file."""

    when: tuple[Match, ...]
    reads_history: bool  # a match tests a label or a flag, which earlier results may have brought
    tools: tuple[tuple[str, Declaration], ...]
    contracts: tuple[tuple[str, Contract], ...]
    findings: tuple[FindingRule, ...]

    def over(self, lower: Rulebook) -> "Lock":
        """The same, once its file lies on another layer."""
        return replace(
            self,
            tools=(*self.tools, *lower.tools),
            contracts=(*self.contracts, *lower.contracts),
            findings=(*lower.findings, *self.findings),
        )


class Ignored(NamedTuple):
    """Something that a file says, and is not allowed to."""

    where: str
    message: str


class LayerException(NamedTuple):
    """An exception to a rule or an invariant of a layer beneath."""

    what: str  # `rule` or `invariant`
    id: str
    when: tuple[Match, ...]


class Loaded(NamedTuple):
    enforced: Rulebook
    whole: Rulebook  # the same, unless a file in the chain only observes
    tests: tuple[Node, ...] = ()  # the file's own, as yet unread: a slip in one must not stop a gateway
    locks: tuple[Lock, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    exceptions: tuple[LayerException, ...] = ()
    default_from: Literal["file", "pack"] | None = None  # None if nothing states the default
