"""What a policy or the catalogue says that a tool does."""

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
    readers: tuple[
        tuple[str, ReaderInputs], ...
    ] = ()  # by their names in `built_ins.py` or `client_tools.py`
    hides_input: bool = False  # what is later typed into its command is shown to no hook

    @property
    def has_effects(self) -> bool:
        """False for one that only gives `returns` or `content`, and leaves the effects to be found."""
        return self.effects is not None or any((self.move, self.shell, self.sql, self.readers))

    def over(self, other: "Declaration") -> "Declaration":
        """This declaration, with `other` supplying the effects if it has none."""
        if self.has_effects:
            return self
        return replace(other, content=(*other.content, *self.content), returns=self.returns)

    def fits(self, arguments: Mapping[str, Any]) -> bool:
        """Whether these arguments have the declared shape. Another server may use the same tool name."""
        groups = [sources for _, sources in self.effects or () if sources]
        groups += [(selector,) for selector in (*(self.move or ()), self.shell, self.sql) if selector]
        return all(any(isinstance(s, str) or s.find(arguments) for s in group) for group in groups)
