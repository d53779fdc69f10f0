"""The gate's two uses of taint tracking: learning from a result, and flagging a call."""

import functools
import os
import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint import hops
from gatewright.gateway.gate.taint.destinations import may_name_any, name_of, named_in, plain_name
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.gateway.gate.taint.memory import STRANGERS, Memory
from gatewright.gateway.gate.taint.origin import Origin, origin_of
from gatewright.gateway.gate.taint.reader import Reader
from gatewright.gateway.gate.taint.tracing import Tracer
from gatewright.gateway.gate.taint.values import values_of
from gatewright.gateway.gate.taint.words import ID_DIGITS, Keys, words_of
from gatewright.gateway.storage.state.passages import PassageStore, Remembered, Role
from gatewright.gateway.system import confined
from gatewright.policies import Action, Consequence, Session, named_values

MAX_ARGUMENTS_LENGTH = 1 << 16  # that are searched for the names that a call itself brings
MAX_PROMPT_LENGTH = 1 << 18

_OUTWARD = frozenset({"fetch", "send", "pay", "admin"})
_STEERING = frozenset({"untrusted", "injected", "unscanned"})  # after these, a call may not be the user's
_VOUCHING: tuple[Role, ...] = ("prompt", "user", "field", "echo", "ran")
_SANDBOX = "a sandbox"  # the source of what vouches only for calls that run in one
# Tools and programs whose arguments may come back as a prompt.
_WRITES_PROMPTS = re.compile(
    r"(?i)cron|schedule|wake|remind|agent|^task$|loop|send_?(message|input)|sessions_s"
)
_CLIENTS = frozenset({"claude", "codex", "gemini", "openclaw", "opencode", "copilot", "cursor-agent"})


class Tracker:
    """For one session. Its methods raise `StateError` or `LogError`."""

    def __init__(self, store: PassageStore, state: SessionState, keys: Keys) -> None:
        self._store = store
        self._state = state
        self._keys = keys
        self._reader = Reader(keys)

    def flag(self, action: Action, session: Session) -> tuple[Action, Sequence[Evidence]]:
        """Gives the action the flags that come from the session's past."""
        if action.call.is_projects:  # the user chose that place, whoever else has named it since
            return action, ()
        evidence: list[Evidence] = []
        if action.consequences or action.runs or any(effect.kind in _OUTWARD for effect in action.effects):
            evidence += Tracer(action, session, self._memory()).trace()
        self._note_prompts(action)
        if not evidence:
            return action, ()
        return replace(action, flags=action.flags | {each.flag for each in evidence}), evidence

    def origin_of(self, action: Action) -> Origin:
        return origin_of(action, self._is_downloaded)

    def learn(self, action: Action, passages: Sequence[Remembered], session: Session) -> None:
        """From a call that has run, and the passages of its result."""
        rows = [*self._named_by_call(action, session), *self._carriers(action), *passages]
        if rows:
            self._remember(rows)

    def vouch(self, prompt: str) -> bool:
        """Remembers what the user named.

        False if nobody typed the prompt: it is empty, or an agent wrote it.
        """
        text = prompt[:MAX_PROMPT_LENGTH]
        keys = set(map(self._keys.of, words_of(text)))
        for written in self._store.written_by_agents():
            own = written.keys.split()
            if keys.issuperset(own) and len(keys) <= 2 * len(own) + 16:
                return False
        if keys:
            # A second "yes" is news too, so each prompt has an id of its own.
            passage = self._reader.named_by_user(text, "prompt")._replace(id=_fresh_id())
            self._remember([passage])
        return bool(keys)

    def note_unread(self, source: str) -> None:
        """The model has seen a text that was never scanned."""
        self._store.add(self._state.names, [Remembered(_fresh_id(), "finding", source, "", "")])

    def dismissed(self, ids: Collection[str]) -> Collection[str]:
        return self._store.dismissed(ids)

    def _remember(self, rows: Sequence[Remembered]) -> None:
        if confined.has_confined_tools():
            rows = [row._replace(source=_SANDBOX) if row.role in _VOUCHING else row for row in rows]
        self._store.add(self._state.names, rows)

    def _memory(self, roles: Collection[Role] = ()) -> Memory:
        """A sandbox can make up prompts and results, so they vouch for nothing that leaves it."""
        rows = self._store.recall(self._state.names, roles)
        if not confined.has_confined_tools():
            rows = [row for row in rows if row.source != _SANDBOX or row.role not in _VOUCHING]
        return Memory(rows, self._keys)

    def _is_downloaded(self, paths: Sequence[str]) -> bool:
        memory = self._memory(["download"])
        return any(memory.holding([term], ["download"]) for term in hops.path_terms(paths))

    def _named_by_call(self, action: Action, session: Session) -> list[Remembered]:
        """What the call itself named is not news when its result repeats it."""
        names = [name for effect in action.effects if not effect.guessed and (name := name_of(effect))]
        if not any((effect.path or effect.command) and not effect.guessed for effect in action.effects):
            texts = [str(value) for _, value in named_values(action.call.arguments)]
            arguments = "\n".join(texts)[:MAX_ARGUMENTS_LENGTH]
            names += named_in(arguments) if may_name_any(arguments) else ()
        rows = (
            [self._reader.terms("echo" if session.labels & _STEERING else "field", "", names)]
            if names
            else []
        )

        own = [
            value.name for each in action.consequences for value in values_of(each) if not value.is_address
        ]
        own += [plain_name(os.path.basename(e.path)) for e in action.effects if e.path and e.kind == "write"]
        if own:
            rows.append(self._reader.terms("echo", "", own))

        # What has been installed or run is no longer new.
        installed = [
            Consequence("install", (), c.targets, ()) for c in action.consequences if c.act == "install"
        ]
        ran = [value.name for consequence in installed for value in values_of(consequence)]
        return [*rows, self._reader.terms("ran", "", ran)] if ran else rows

    def _carriers(self, action: Action) -> list[Remembered]:
        downloads = [f"path:{path}" for path in hops.downloads(action)]
        rows = [self._reader.terms("download", "", downloads)] if downloads else []
        if not (action.runs or hops.may_make_carriers(action)) or not self._store.has(
            self._state.names, STRANGERS
        ):
            return rows
        memory = self._memory()
        for passage, term in hops.carriers(action, memory):
            key = self._keys.of(term)
            rows.append(passage._replace(id=f"{passage.passage_id}:{key}", role="carrier", keys=key))
        return rows

    def _note_prompts(self, action: Action) -> None:
        """Before the call runs, since its prompt may arrive before its result does."""
        texts = [
            word for e in action.effects if e.command[:1] and e.command[0] in _CLIENTS for word in e.command
        ]
        if _writes_prompts(action.call.tool):
            texts += [value for _, value in named_values(action.call.arguments) if isinstance(value, str)]
        rows = [
            self._reader.agents_own(text[:MAX_PROMPT_LENGTH]) for text in texts[:16] if text.count(" ") >= 2
        ]
        if rows:
            self._store.add(self._state.names, rows)


def _fresh_id() -> str:
    return os.urandom(ID_DIGITS // 2).hex()


@functools.lru_cache(maxsize=1024)
def _writes_prompts(tool: str | None) -> bool:
    return bool(tool and _WRITES_PROMPTS.search(tool))
