"""Reads and writes just enough of the Wasm binary format to wrap a function."""

from collections.abc import Callable

_HEADER = b"\0asm\1\0\0\0"
_CUSTOM, _TYPES, _IMPORTS, _FUNCTIONS, _CODE = 0, 1, 2, 3, 10
_FUNCTION_NAMES = 1


def unsigned(number: int) -> bytes:
    """LEB128."""
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + unsigned(number >> 7)


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def __bool__(self) -> bool:
        return self._at < len(self._data)

    def take(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise ValueError("it is cut short")
        return self._data[start : self._at]

    def number(self) -> int:
        number = 0
        for shift in range(0, 35, 7):
            [byte] = self.take(1)
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError("a number in it is too long")

    def sized(self) -> bytes:
        return self.take(self.number())

    def sections(self) -> list[tuple[int, bytes]]:
        found = []
        while self:
            found.append((self.number(), self.sized()))
        return found


class Binary:
    """Raises `ValueError` for what is not a module with named functions."""

    def __init__(self, wasm: bytes) -> None:
        if not wasm.startswith(_HEADER):
            raise ValueError("it is not Wasm")
        self._sections = _Reader(wasm[len(_HEADER) :]).sections()
        types, functions, code = map(self._section, (_TYPES, _FUNCTIONS, _CODE))
        self._arities = [_arity(types) for _ in range(types.number())]
        self._types = [functions.number() for _ in range(functions.number())]
        self._bodies = [code.sized() for _ in range(code.number())]
        self.functions = self._names()
        imports = self._section(_IMPORTS)
        self._imported = sum(_imports_function(imports) for _ in range(imports.number()))
        if len(self._types) != len(self._bodies):
            raise ValueError("its functions do not add up")

    def wrap(self, name: str, wrapper: Callable[[int, int], bytes]) -> None:
        """Callers of `name` get the body that `wrapper` makes from the original's new index and its arity."""
        own = self.functions[name] - self._imported
        moved = self._imported + len(self._bodies)
        self._types.append(self._types[own])
        self._bodies.append(self._bodies[own])
        self._bodies[own] = wrapper(moved, self._arities[self._types[own]])

    def encode(self) -> bytes:
        count = unsigned(len(self._bodies))
        changed = {
            _FUNCTIONS: count + b"".join(map(unsigned, self._types)),
            _CODE: count + b"".join(map(_sized, self._bodies)),
        }
        return _HEADER + b"".join(bytes([id]) + _sized(changed.get(id, data)) for id, data in self._sections)

    def _section(self, id: int) -> _Reader:
        return _Reader(dict(self._sections).get(id, b""))

    def _names(self) -> dict[str, int]:
        for id, data in self._sections:
            if id == _CUSTOM and (section := _Reader(data)).sized() == b"name":
                names = _Reader(dict(section.sections()).get(_FUNCTION_NAMES, b"\0"))
                if pairs := [(names.number(), names.sized()) for _ in range(names.number())]:
                    return {name.decode(errors="replace"): index for index, name in pairs}
        raise ValueError("its functions have been stripped of their names")


def _arity(types: _Reader) -> int:
    types.take(1)
    parameters, _results = types.sized(), types.sized()
    return len(parameters)


def _imports_function(imports: _Reader) -> bool:
    _module, _name, kind = imports.sized(), imports.sized(), imports.number()
    if kind not in (0, 2):
        raise ValueError("it imports what is neither a function nor a memory")
    # A function has a type. A memory has a flag, a least size and, if flagged, a greatest.
    for _ in range(1 + imports.number() % 2 if kind else 1):
        imports.number()
    return kind == 0


def _sized(data: bytes) -> bytes:
    return unsigned(len(data)) + data
