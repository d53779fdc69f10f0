"""The types on the path of a call: the call itself, its action and effects, and the decision about it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct

from gatewright.errors import GatewrightError

Verdict = Literal["allow", "ask", "deny"]
Kind = Literal["read", "write", "delete", "exec", "fetch", "send", "pay", "admin", "opaque"]
Act = Literal["send", "pay", "grant", "install", "persist", "change", "outside", "unknown"]
TargetKey = Literal["path", "host", "to", "command", "table"]
FindingKind = Literal["injection", "hidden", "secret", "personal", "unscanned"]
Treatment = Literal["pass", "warn", "redact", "block"]  # from the mildest to the strictest
Mark = tuple[FindingKind, str]  # a finding's kind, and the fingerprint of the text that it flags

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
KINDS: tuple[Kind, ...] = get_args(Kind)
TARGET_KEYS: tuple[TargetKey, ...] = get_args(TargetKey)
FINDING_KINDS: tuple[FindingKind, ...] = get_args(FindingKind)
TREATMENTS: tuple[Treatment, ...] = get_args(Treatment)
# Taint labels, which a session gains from what it has read.
LABELS = ("untrusted", "private", "secret", "injected", "unscanned", "suspicious")
# Properties of one call. docs/policies.md says what each means.
# A call has the first kind whatever went before it.
OWN_FLAGS = ("destructive", "consequential", "opens_access", "blind_spot")
TAINT_FLAGS = (
    "secret_leaving",
    "secret_at_risk",
    "chosen_by_prose",
    "unvouched",
    "from_request",
    "after_finding",
    "private_leaving",
)
FLAGS = (*OWN_FLAGS, *TAINT_FLAGS, "unscanned", "unvetted")

# `default` and the rules that name no method speak only for these.
GOVERNED_METHODS = frozenset({"tools/call", "resources/read", "prompts/get"})


class UndecidableError(GatewrightError):
    """No verdict can be reached for this call, so it must be refused."""


class Call(Struct, frozen=True):
    """One request, as the agent spelt it."""

    method: str
    server: str
    tool: str | None = None
    arguments: Mapping[str, Any] = {}
    definition: Mapping[str, Any] | None = None  # the tool as its server last listed it
    folders: tuple[str, ...] = ()  # what the server may take a relative path to be relative to
    unrecorded: str = ""  # leaves with the call, so it is searched for secrets, but is never written down
    secrets: tuple[str, ...] = ()  # pieces of its arguments that the gate knows to be secret, and must mask
    listing: frozenset[str] = frozenset()  # the names of its server's tools, if they have been listed
    is_projects: bool = False  # its door knows that it reads the project's registry, or uses its own remote


class Session(Struct, frozen=True):
    """As much of a session as a decision needs."""

    principal: str = ""
    task: str | None = None
    labels: frozenset[str] = frozenset()
    did: frozenset[str] = frozenset()  # server/tool
    claims: frozenset[str] = frozenset()  # name=value, from the caller's token


class Effect(Struct, frozen=True, omit_defaults=True):
    """One kind of act on at most one canonical target."""

    kind: Kind
    path: str | None = None  # absolute, with every link resolved
    aliases: tuple[str, ...] = ()  # the links by which `path` was reached
    tree: bool = False  # also reaches everything beneath `path`
    host: str | None = None
    port: int | None = None
    url: str | None = None
    to: str | None = None
    command: tuple[str, ...] = ()
    table: str | None = None  # in a database: lower case, with its schema if the statement names one
    unknown: str | None = None  # the selector that should have given the target, and did not
    guessed: bool = False  # an argument could name this target; nothing says that it does
    mere_word: bool = False  # the guess comes from a word like `utf-8`, with nothing of a path about it

    @property
    def target(self) -> str:
        return self.path or self.url or self.to or self.host or self.table or " ".join(self.command)


class Consequence(Struct, frozen=True):
    """Something that a call does beyond its project."""

    # `outside` writes an ordinary file outside the project; `unknown` is a tool whose name says nothing
    act: Act
    name: tuple[str, ...]  # the words of the tool's name, or the program and its subcommands
    targets: tuple[str, ...]  # the values that say what it acts on
    content: tuple[str, ...]  # the text that it sends or writes
    is_public: bool = False  # strangers can read the content
    is_own: bool = False  # it goes to the project's own remote, unless a target names another
    opens_access: bool = False


class Loss(NamedTuple):
    """Something that a call would destroy, and that exists nowhere else."""

    what: str
    instead: str = ""  # a safer way, for the agent
    paths: tuple[str, ...] = ()  # the local files, if it is nothing more than those
    is_overwrite: bool = False


class DataSource(NamedTuple):
    """Where some of a command's data comes from."""

    # `changes` is what git would stage in a folder, and `commits` what it would push from a repository.
    # A `credential` is printed by a command, and a `raw credential` has no shape by which to hide it.
    kind: Literal[
        "text", "file", "changes", "commits", "variable", "environment", "credential", "raw credential"
    ]
    name: str = ""  # the text itself, a path, a variable or a command
    words: tuple[str, ...] = ()  # the patterns that a folder is sent without, or the revisions of a push
    is_partial: bool = False  # only some of it passes, as through `grep`
    is_encoded: bool = False  # it has been through a program that may leave no trace of its shape
    matching: tuple[str, ...] = ()  # if any, only the lines that hold one of these lower-case words pass


class Outflow(NamedTuple):
    """What one program of a command sends to other machines."""

    hosts: tuple[str, ...]  # one that cannot be told is empty, or the `$VARIABLE` that holds it
    credentials: tuple[DataSource, ...]  # in its address, its headers and fields such as `token=`
    payload: tuple[DataSource, ...]


class Action(Struct, frozen=True):
    """What a call would do."""

    call: Call
    effects: tuple[Effect, ...]
    flags: frozenset[str] = frozenset()
    returns: frozenset[str] = frozenset()  # the labels that its result brings
    trusted: bool = False  # the policy says what it returns, and `untrusted` is not among that
    fixed: frozenset[str] = frozenset()  # the targets that its declaration gives, and no argument
    spellings: Mapping[str, str] = {}  # the canonical form of each argument that has one
    runs: frozenset[str] = frozenset()  # the files that it runs as code, and the folders that it builds in
    consequences: tuple[Consequence, ...] = ()
    losses: tuple[Loss, ...] = ()  # with any, it is `destructive`
    blind_spots: tuple[str, ...] = ()  # sentences that say how later acts could escape being judged
    moves: tuple[str, ...] = ()  # the paths to which it moves files that exist already
    outflows: tuple[Outflow, ...] = ()
    printed: tuple[DataSource, ...] = ()  # what a command's output comes from


class Hit(Struct, frozen=True):
    """An effect that a rule caught. With no rule, an effect that no allow covers."""

    rule: str | None
    effect: Effect


class Decision(Struct, frozen=True):
    """A verdict, with the rules and the facts that led to it."""

    verdict: Verdict
    rules: tuple[str, ...]  # empty when the default decided
    facts: tuple[str, ...] = ()
    hits: tuple[Hit, ...] = ()  # of all the `obstacles`
    observed: "Decision | None" = None  # what the policy would say if it enforced every rule
    obstacles: tuple[str | None, ...] = ()  # `rules`, and those that they outrank; None is the default


class Handling(Struct, frozen=True):
    """What becomes of a finding. The two differ only under a policy that observes."""

    done: Treatment | Literal["exempt"]
    intended: Treatment | Literal["exempt"]
