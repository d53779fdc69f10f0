"""The files and programs that a statement names. Found in its tokens, as few such statements parse."""

from gatewright.policies.actions.effects import Effects, ShellReader
from gatewright.policies.actions.sql import functions
from gatewright.policies.actions.sql.clauses import outermost
from gatewright.policies.actions.sql.tokens import Statement
from gatewright.policies.call import Effect, Kind

_AFTER_WORD: dict[str, Kind] = {"OUTFILE": "write", "DUMPFILE": "write", "INFILE": "read", "BULK": "read"}


def reduce_files(statement: Statement, effects: Effects, reduce_shell: ShellReader) -> bool:
    """False if a file's name is computed, or a program is run."""
    understood = True
    keys = [token.key for token in statement] + ["", ""]
    for at, token in enumerate(statement):
        name = token.value.upper() if token.kind in ("word", "name") else ""
        if name in functions.ACTS and (keys[at + 1] == "(" or name == "XP_CMDSHELL"):
            effects.add(Effect(functions.ACTS[name]))
            understood &= functions.ACTS[name] == "write"
            if functions.ACTS[name] == "exec" and name != "LOAD_EXTENSION":
                _program(statement[at + 1 + (keys[at + 1] == "(") :][:1], effects, reduce_shell)
        if name in functions.ON_FILES and keys[at + 1] == "(":
            kind, position = functions.ON_FILES[name]
            understood &= _file(kind, _argument(statement, at + 2, position), effects)
        elif token.key in _AFTER_WORD and keys[at + 1] == "<string>":
            understood &= _file(_AFTER_WORD[token.key], _literal(statement, at + 1), effects)
        elif token.key == "PROGRAM" and keys[at + 1] == "<string>":
            effects.add(Effect("exec"))
            _program(statement[at + 1 : at + 2], effects, reduce_shell)
            understood = False
    if keys[0] == "ATTACH":
        name_at = 1 + (keys[1] == "DATABASE")
        path = statement[name_at : name_at + 1] if keys[name_at + 1] in ("AS", "(", "") else ()
        if not path or path[0].value not in ("", ":memory:"):
            understood &= _file("read", path, effects) & _file("write", path, effects)
    elif keys[0] == "VACUUM" and "INTO" in keys:
        effects.add(Effect("read"))
        understood &= _file("write", statement[keys.index("INTO") + 1 :], effects)
    elif "COPY" in keys or keys[0] in ("BULK", "EXPORT", "IMPORT", "LOAD"):
        for at in outermost(statement):
            if keys[at] in ("FROM", "TO", "DATABASE", "LOAD") and keys[at + 1] == "<string>":
                writes = keys[at] == "TO" or keys[0] == "EXPORT"
                understood &= _file("write" if writes else "read", _literal(statement, at + 1), effects)
    return understood


def _literal(statement: Statement, at: int) -> Statement:
    """Strings that stand side by side are one."""
    end = next((i for i in range(at, len(statement)) if statement[i].kind != "string"), len(statement))
    return statement[at:end]


def _argument(statement: Statement, start: int, position: int) -> Statement:
    window = statement[start : start + 64]
    commas = [at for at in outermost(window) if window[at].key in (",", ")")]
    edges = [-1, *commas]
    return window[edges[position] + 1 : edges[position + 1]] if position < len(commas) else ()


def _file(kind: Kind, expression: Statement, effects: Effects) -> bool:
    pieces = [token for token in expression if token.key not in ("|", "(", ")")]
    if pieces and all(token.kind == "string" and token.text[0] not in "XxBbUu" for token in pieces):
        path = "".join(token.value for token in pieces)
        if effects.target(kind, path) and not any(wildcard in path for wildcard in "*[\\'"):
            return True
    elif len(pieces) == 1 and pieces[0].kind == "name":  # SQLite takes it for a string
        effects.target(kind, pieces[0].value)
    effects.add(Effect(kind, unknown="the file that the SQL names"))
    return False


def _program(command: Statement, effects: Effects, reduce_shell: ShellReader) -> None:
    if command and command[0].kind == "string":
        reduce_shell(command[0].value, effects)
