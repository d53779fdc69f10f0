"""The abstract values and states with which a script is followed."""

from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.call import DataSource

MIN_CARRIED_LENGTH = 8  # a shorter text holds no secret


class Value(Struct, frozen=True):
    """A word after expansion, or what flows through a pipe or into a file."""

    text: str = ""  # if it is not `known`, the best guess
    known: bool = True
    downloaded: bool = False
    beneath: bool = False  # stands for files somewhere beneath `text`
    holds: "Value | None" = None  # what reading it gives, if it is a process substitution
    lines: "tuple[Value, ...]" = ()  # the files that it lists, if `find` wrote it
    names: tuple[str, ...] = ()  # that those files match, if `find` was given any
    sources: tuple[DataSource, ...] = ()  # that it was read or made from, besides its own text
    raw: str = ""  # what it is instead if the `echo` that wrote it kept its backslashes, as bash's does
    typed: bool = False  # it will be typed later, where no hook sees it

    def saying(self, text: str, raw: str = "") -> "Value":
        return replace(self, text=text, raw=raw)


UNKNOWN = Value("$…", known=False)


class State(Struct, frozen=True):
    """One of the states that the shell may be in."""

    folders: tuple[str, ...]  # several if it is not known which of the server's it started in
    lost: bool = False  # it has since changed to an unknown folder
    variables: tuple[tuple[str, Value], ...] = ()

    def get(self, name: str) -> Value | None:
        return next((value for key, value in self.variables if key == name), None)

    def set(self, name: str, value: Value) -> "State":
        return replace(self, variables=tuple(sorted({**dict(self.variables), name: value}.items())))


# Follows text as a script, given a state and standard input. Returns the states after it, and its output.
Evaluate = Callable[[Value, State, Value], tuple[list[State], Value]]


def joined(values: list[Value], separator: str = "") -> Value:
    if len(values) == 1:
        return values[0]
    known, downloaded = all(v.known for v in values), any(v.downloaded for v in values)
    beneath = any(v.beneath for v in values)
    raw = separator.join(v.raw or v.text for v in values) if any(v.raw for v in values) else ""
    text = separator.join(v.text for v in values)
    typed = any(v.typed for v in values)
    return Value(text, known, downloaded, beneath, sources=sources_of(values), raw=raw, typed=typed)


def sources_of(values: Iterable[Value]) -> tuple[DataSource, ...]:
    return tuple(dict.fromkeys(source for value in values for source in value.sources))


def carried(values: Iterable[Value]) -> tuple[DataSource, ...]:
    """All that the values hold: what the script spells out, and what it takes from elsewhere."""
    sources: list[DataSource] = []
    for value in values:
        if len(value.text) >= MIN_CARRIED_LENGTH:
            sources.append(DataSource("text", value.text))
        sources += value.sources
    return tuple(dict.fromkeys(sources))
