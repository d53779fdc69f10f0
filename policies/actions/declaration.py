"""What a policy or the catalogue says that a tool does."""

import json
import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.actions.selectors import Selector
from gatewright.policies.call import Kind

Source = Selector | str  # where a target comes from: the arguments, or the declaration itself
ReaderInputs = tuple[tuple[Selector, ...], ...]  # for each parameter of a reader, where its texts are


class Declaration(Struct, frozen=True):
    """Where a tool's targets are among its arguments, and the labels that its result brings."""

    effects: tuple[tuple[Kind, tuple[Source, ...]], ...] | None = None
    move: tuple[Selector, Selector] | None = None
    shell: Selector | None = None
    sql: Selector | None = None
    dialect: str | None = None
    folder: Selector | None = None
    content: tuple[Selector, ...] = ()
    returns: frozenset[str] = frozenset()
    readers: tuple[tuple[str, ReaderInputs], ...] = ()  # named in `built_ins.py` or `client_tools.py`
    hides_input: bool = False  # what is later typed into its command is shown to no hook
    # Only the catalogue of servers has these. `language/catalogue.py` says what they mean.
    when: tuple[tuple[Selector, re.Pattern[str]], ...] = ()
    argv: tuple[tuple[str, Source], ...] = ()  # each word, after the option that it is the value of, if any
    loses: tuple[str, ...] | None = None  # None leaves it to the effects and the tool's name
    grants: bool = False

    @property
    def has_effects(self) -> bool:
        """False for one that only gives `returns` or `content`, and leaves the effects to be found."""
        return self.effects is not None or any((self.move, self.shell, self.sql, self.readers, self.argv))

    def over(self, other: "Declaration") -> "Declaration":
        """This declaration, with `other` supplying the effects if it has none."""
        if self.has_effects:
            return self
        return replace(other, content=(*other.content, *self.content), returns=self.returns)

    def fits(self, arguments: Mapping[str, Any]) -> bool:
        """Whether these arguments have the declared shape. Another server may use the same tool name."""
        for selector, regex in self.when:
            if not any(regex.search(_text(value)) for value in selector.find(arguments)):
                return False
        groups = [sources for _, sources in self.effects or () if sources]
        groups += [(selector,) for selector in (*(self.move or ()), self.shell, self.sql) if selector]
        return all(any(isinstance(s, str) or s.find(arguments) for s in group) for group in groups)

    def certain_kinds(self) -> set[Kind]:
        """The effects that every call has. A fetch of a `file:` URL is a read."""
        kinds = {kind for kind, sources in self.effects or () if kind != "fetch" or not sources}
        if self.move:
            kinds |= {"read", "write", "delete"}
        return kinds

    def command(self, arguments: Mapping[str, Any]) -> list[str]:
        """The words of `argv`, filled in from the arguments."""
        words: list[str] = []
        for option, source in self.argv:
            values = [source] if isinstance(source, str) else source.find(arguments)
            for value in values:
                if isinstance(value, str) and words[-1:] == ["--"]:  # a whole command in one string
                    words += ["sh", "-c", value]
                else:
                    words += _words(option, value)
        return words


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _words(option: str, value: object) -> list[str]:
    """An object gives options, and anything else gives operands."""
    if isinstance(value, dict):
        return [word for key, each in value.items() for word in _option(f"--{key}", each)]
    if option:
        return _option(option, value)
    if isinstance(value, str):
        return value.split()
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if item not in (None, "")]


def _option(option: str, value: object) -> list[str]:
    if value is None or value is False:
        return []
    if value is True:
        return [option]
    return [f"{option}={value}"]
