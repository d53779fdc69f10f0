"""Finds the statements inside text that does not parse as a whole, such as a procedure's body."""

from collections.abc import Iterator

from gatewright.policies.actions.sql.functions import words
from gatewright.policies.actions.sql.tokens import Statement, Token

VERBS = words("select insert update delete merge drop truncate alter create")

# After these, a verb names an event, a privilege or a part of another statement.
_ONLY_MENTIONED = words(
    "on of or to set when where using cascade restrict no end as nowait skip current_timestamp"
)
_ENDS = words("select insert update delete merge drop truncate alter create print exec execute declare go")


def outermost(tokens: Statement) -> Iterator[int]:
    """The places of the tokens outside any bracket, up to a bracket that closes one opened earlier."""
    depth = 0
    for at, token in enumerate(tokens):
        if not depth:
            yield at
        depth += (token.key == "(") - (token.key == ")")
        if depth < 0:
            return


def starts(statement: Statement) -> Iterator[int]:
    keys = [token.key for token in statement] + ["", ""]
    for at in range(len(statement)):
        if keys[at] in VERBS and _is_act(keys[at - 2], keys[at - 1], keys[at], keys[at + 1], keys[at + 2]):
            yield at


def _is_act(*around: str) -> bool:
    match around:
        case _, ".", _, _, _:
            return False
        case _, _, "UPDATE", "OR", then:
            return then not in VERBS
        case _, column, "DROP", "NOT" | "DEFAULT", _ if column:  # a constraint, and none of the data
            return False
        case "ON", "COMMIT", "DROP" | "DELETE", "ROWS" | "AS", _:
            return False
        case _, _, "DELETE", "FROM", _:
            return True
    return around[3] not in _ONLY_MENTIONED and around[3] not in ("", ",", ")", "(", "=", "FROM")


def clause(tokens: Statement) -> Statement:
    """Up to where another statement begins: T-SQL needs no semicolon between two."""
    for at in outermost(tokens):
        if at and (tokens[at].key == ")" or (tokens[at].key in _ENDS and tokens[at - 1].key != ".")):
            return tokens[:at]
    return tokens


def condition(tokens: Statement) -> Statement | None:
    """What follows WHERE, from that word on."""
    places = [at for at in outermost(tokens) if tokens[at].key in ("WHERE", "RETURNING", "ORDER", "LIMIT")]
    if not places or tokens[places[0]].key != "WHERE":
        return None
    found = tokens[places[0] : places[1] if len(places) > 1 else None]
    return found[:-1] if found[-1].key == "END" and all(t.key != "CASE" for t in found) else found


def strings(statement: Statement) -> Iterator[str]:
    """Each run of strings, joined as `||`, `+` or CONCAT would, with a name for each computed part."""
    pieces: list[str] = []
    previous = ""
    for token in statement:
        if token.kind == "string":
            pieces.append(token.value if previous != "," else f"\0{token.value}")
        elif pieces and previous in ("|", "+") and token.kind != "symbol":
            pieces.append("x")
        previous = token.key
    text = "".join(pieces)
    yield from dict.fromkeys([text.replace("\0", ""), *text.split("\0")])


def keywords(text: str) -> Statement:
    return tuple(Token("word", word, word, word, True) for word in text.split())
