"""Reduces every statement of a SQL script, under each way that its text could be split."""

import re
from collections.abc import Sequence

from sqlglot import exp

from gatewright.policies.actions.effects import Effects, ShellReader
from gatewright.policies.actions.sql import clauses, functions
from gatewright.policies.actions.sql.conditions import takes_every_row
from gatewright.policies.actions.sql.dialects import Dialect
from gatewright.policies.actions.sql.files import reduce_files
from gatewright.policies.actions.sql.parsing import parse
from gatewright.policies.actions.sql.spelling import canonical
from gatewright.policies.actions.sql.tokens import Lexer, Statement, Token
from gatewright.policies.actions.sql.trees import is_supported, lose_data, reduce_tree
from gatewright.policies.call import Effect, Kind, UndecidableError

MAX_CODE_DEPTH = 8

_NAME = r"(?:\w+|<name>|<string>)"
_TABLE = rf"{_NAME}(?: \. {_NAME}){{0,2}}"
# Statements with no place for an expression, matched on their tokens' keys.
_HARMLESS = re.compile(
    r"(?:BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SET TRANSACTION)(?: (?:TRANSACTION|TRAN|WORK|DEFERRED"
    r"|IMMEDIATE|EXCLUSIVE|ISOLATION|LEVEL|SERIALIZABLE|REPEATABLE|READ|COMMITTED|UNCOMMITTED|ONLY|WRITE|,))*"
    rf"|(?:SAVEPOINT|RELEASE(?: SAVEPOINT)?|ROLLBACK(?: TRANSACTION| WORK)? TO(?: SAVEPOINT)?) {_NAME}"
    r"|SET(?: LOCAL| SESSION)? (?:STATEMENT_TIMEOUT|LOCK_TIMEOUT|TIMEZONE|TIME ZONE|WORK_MEM)"
    rf"(?: =| TO)? (?:{_NAME}|<number>)"
)
_DESCRIBING = re.compile(rf"SHOW(?: (?:{_NAME}|\.))+|DESC(?:RIBE)?(?: TABLE)? {_TABLE}")
_UPKEEP = re.compile(rf"(?:VACUUM|ANALYZE|REINDEX)(?: (?:FULL|ANALYZE|VERBOSE|TABLE|INDEX))*(?: {_TABLE})?")
_PRAGMA = re.compile(rf"PRAGMA(?: {_NAME} \.)? (\w+)( [(=] (?:{_NAME}|<number>)(?: \))?)?")
_DROPS_RULE = re.compile(rf"DROP \w+ IF EXISTS {_NAME}(?: ON {_TABLE})?")
_OF_ACCOUNTS = re.compile(
    r"(?:CREATE|ALTER|DROP) (?:USER|ROLE|GROUP|LOGIN|SYSTEM|DATABASE|EXTENSION|POLICY)\b"
)
_ADMIN = functions.words("grant revoke deny set reset use kill shutdown flush install reassign pragma detach")
_PARSED = clauses.VERBS | functions.words("with values from (")
_EXPLAINED = _PARSED | functions.words("replace table execute declare refresh")
_HOLDS_CODE = functions.words("function procedure")


class Script:
    def __init__(self, effects: Effects, reduce_shell: ShellReader) -> None:
        self._effects = effects
        self._reduce_shell = reduce_shell
        self._lexer = Lexer()
        self._names: set[str] = set()  # the words whose case may matter
        self._depth = 0

    def reduce(self, text: str, dialects: Sequence[Dialect]) -> None:
        try:
            readings, understood = self._text(text, dialects)
        except RecursionError:
            raise UndecidableError("the SQL is nested too deeply") from None
        if not understood:
            self._effects.add(Effect("opaque"))
            return
        if not self._effects.found:
            self._effects.add(Effect("read"))
        kept = set[str]() if all(dialect.ignores_case for dialect in dialects) else self._names
        spellings = {canonical(reading, kept) for reading in readings}
        if len(spellings) == 1 and "/*+" not in text:  # a hint is no mere comment
            self._effects.spellings[text] = spellings.pop()

    def _text(self, text: str, dialects: Sequence[Dialect]) -> tuple[list[list[Statement]], bool]:
        readings: list[list[Statement]] = []
        outcomes: dict[Statement, set[bool | None]] = {}
        for dialect in dialects:
            own = list(self._lexer.readings(text, dialect))
            readings += filter(None, own)
            statements = dict.fromkeys(statement for reading in own for statement in reading)
            dynamic = any(token.key in functions.DYNAMIC for s in statements for token in s)
            created = {_rule_named("CREATE", statement) for statement in statements} - {None}
            for statement in statements:
                if _rule_named("DROP", statement) in created:  # as a migration replaces one
                    self._plain(statement, "write")
                    continue
                outcome = self._statement(statement, dialect)
                if not reduce_files(statement, self._effects, self._reduce_shell):
                    outcome = False
                if not outcome:
                    self._search(statement, dialect, dynamic=dynamic)
                outcomes.setdefault(statement, set()).add(outcome)
        # Where dialects cut a statement alike, one that cannot parse it adds nothing to one that can.
        return readings, all(True in seen and False not in seen for seen in outcomes.values())

    def _statement(self, statement: Statement, dialect: Dialect) -> bool | None:
        """Whether all of it is understood, or None if it does not parse."""
        self._lexer.spend(len(statement))
        first, shape = statement[0].key, " ".join(token.key for token in statement)
        if _HARMLESS.fullmatch(shape):
            return self._plain(statement, None)
        if _DESCRIBING.fullmatch(shape) and dialect.grammar != "tsql":
            return self._plain(statement, "read")
        if _UPKEEP.fullmatch(shape):
            return self._plain(statement, "admin")
        if pragma := _PRAGMA.fullmatch(shape):
            asks = pragma[1] in functions.SETTING_PRAGMAS and not pragma[2]
            return self._plain(
                statement, "read" if asks or pragma[1] in functions.REPORTING_PRAGMAS else "admin"
            )
        if first in ("EXPLAIN", "DESCRIBE", "DESC"):
            return self._explain(statement, dialect)
        if first in _ADMIN or first in ("ATTACH", "VACUUM") or _OF_ACCOUNTS.match(shape):
            self._effects.add(Effect("admin"))
            return False
        if first in ("COPY", "LOAD"):
            return self._copy(statement, dialect)
        if first in ("DO", "CALL", "EXEC", "EXECUTE"):
            self._effects.add(Effect("exec"))
            return False
        if first in ("CREATE", "ALTER", "COMMENT", "RENAME", "REFRESH"):
            outcome = self._tree(statement, dialect)
            if outcome is None:
                self._effects.add(Effect("write"))
            elif first == "ALTER":  # sqlglot has a different node for each thing that can be dropped
                self._search(statement, dialect, dynamic=False, verbs=("DROP", "TRUNCATE"))
            return outcome
        return self._tree(statement, dialect)

    def _plain(self, statement: Statement, kind: Kind | None) -> bool:
        if kind:
            self._effects.add(Effect(kind))
        if len(statement) > 1 and (kind or statement[-1].key not in ("TRANSACTION", "TABLES")):
            self._names.update(token.text for token in statement[1:])
        return True

    def _tree(self, statement: Statement, dialect: Dialect, effects: Effects | None = None) -> bool | None:
        tree = self._parse(_regular(statement), dialect)
        if tree is None or not is_supported(tree):
            return None
        self._names.update(n.name for n in tree.find_all(exp.Identifier, exp.JSONPathKey, exp.Anonymous))
        return reduce_tree(tree, dialect.grammar, effects or self._effects)

    def _parse(self, statement: Statement, dialect: Dialect) -> exp.Expression | None:
        self._lexer.spend(len(statement))
        return parse(statement, dialect) if statement and statement[0].key in _PARSED else None

    def _explain(self, statement: Statement, dialect: Dialect) -> bool | None:
        keys = [token.key for token in statement]
        start = next((at for at, key in enumerate(keys) if key in _EXPLAINED and key != "("), 0)
        options = {token.value.upper() for token in statement[1:start]}
        if not start or "PRAGMA" in options:  # SQLite applies a pragma as it compiles it
            return False
        if options & {"ANALYZE", "ANALYSE"} or "&" in options:
            return self._tree(statement[start:], dialect)
        planned = Effects((), (), declared=False)
        outcome = self._tree(statement[start:], dialect, planned)
        for effect in planned.found:
            self._effects.add(Effect("read", table=effect.table))
        # T-SQL has no EXPLAIN, and would run none of the batch.
        return True if outcome is None and dialect.grammar == "tsql" else outcome

    def _copy(self, statement: Statement, dialect: Dialect) -> bool | None:
        keys = [token.key for token in statement]
        if keys[0] == "LOAD":
            kind: Kind = "write" if "INFILE" in keys else "exec"
            source = statement[keys.index("TABLE") + 1 :] if "TABLE" in keys else ()
            self._effects.add(Effect(kind, table=_table(source)))
            return False
        turn = next((at for at in clauses.outermost(statement) if keys[at] in ("FROM", "TO")), None)
        if turn is None:
            return False
        self._names.update(token.text for token in statement[1:] if token.key not in ("FROM", "TO"))
        simple = "WHERE" not in keys[turn:] and keys[turn + 1 : turn + 2] in (
            ["<string>"],
            ["STDIN"],
            ["STDOUT"],
        )
        if keys[1] == "(":
            return self._tree(statement[2 : turn - 1], dialect) and simple
        self._effects.add(
            Effect("write" if keys[turn] == "FROM" else "read", table=_table(statement[1:turn]))
        )
        return simple and keys[1] not in ("BINARY", "INTO") and "&" not in keys

    def _search(
        self, statement: Statement, dialect: Dialect, *, dynamic: bool, verbs: Sequence[str] = ()
    ) -> None:
        """Recognise what can be, in a statement that is not understood as a whole."""
        for at in clauses.starts(statement):
            if not verbs or statement[at].key in verbs:
                self._lexer.spend((len(statement) - at) // 16)
                self._clause(clauses.clause(statement[at:]), dialect, whole=not verbs)
        keys = {token.key for token in statement}
        if statement[0].key == "DO" or (statement[0].key == "CREATE" and keys & _HOLDS_CODE):
            self._code([token.value for token in statement if token.kind == "string"], dialect)
        elif dynamic:
            literals = [token.value for token in statement if token.kind == "string"]
            self._code(list(clauses.strings(statement)) if literals else [], dialect)

    def _clause(self, clause: Statement, dialect: Dialect, *, whole: bool) -> None:
        verb = clause[0].key
        if whole and self._tree(clause, dialect) is not None:
            return
        if verb == "UPDATE" and not any(token.key == "SET" for token in clause):
            return
        if verb in ("INSERT", "MERGE", "UPDATE"):
            self._effects.add(Effect("write"))
        elif whole and verb in ("DELETE", "DROP", "TRUNCATE"):
            self._effects.add(Effect("delete"))
        if verb in ("DROP", "TRUNCATE") or (
            verb in ("DELETE", "UPDATE") and self._unbounded(clause, dialect)
        ):
            lose_data(self._effects, verb)

    def _unbounded(self, clause: Statement, dialect: Dialect) -> bool:
        if (condition := clauses.condition(clause)) is None:
            return True
        tree = self._parse(clauses.keywords("SELECT x") + condition, dialect)
        if tree is None:
            return not any(token.kind in ("word", "name") for token in condition[1:])
        return takes_every_row(tree.args.get("where"))

    def _code(self, texts: Sequence[str], dialect: Dialect) -> None:
        self._depth += 1
        if texts and self._depth > MAX_CODE_DEPTH:
            raise UndecidableError(f"the SQL holds code in strings more than {MAX_CODE_DEPTH} deep")
        for text in texts:
            self._text(text, [dialect])
        self._depth -= 1


def _rule_named(verb: str, statement: Statement) -> tuple[str, str] | None:
    """The policy or trigger that a statement creates, or that it drops and does nothing else."""
    keys = [token.key for token in statement[:12]]
    if len(keys) < 3 or keys[0] != verb or keys[1] not in ("POLICY", "TRIGGER"):
        return None
    if verb == "CREATE":
        return keys[1], statement[2].value
    if _DROPS_RULE.fullmatch(" ".join(keys)):
        return keys[1], statement[4].value
    return None


def _regular(statement: Statement) -> Statement:
    """Rewrite the short forms that sqlglot lacks to long ones with the same effects."""
    match [token.key for token in statement[:2]]:
        case ["REPLACE", _]:
            statement = clauses.keywords("INSERT") + statement[1:]
        case ["UPDATE", "OR"]:
            statement = statement[:1] + statement[3:]
    tokens: list[Token] = []
    for token in statement:
        before = [earlier.key for earlier in tokens[-2:]] or ["("]
        if token.key == "TABLE" and before[-1] in ("(", "UNION", "INTERSECT", "EXCEPT", "ALL"):
            tokens += clauses.keywords("SELECT * FROM")
        elif token.kind == "string" and before in (["INTO", "OUTFILE"], ["INTO", "DUMPFILE"]):
            del tokens[-2:]  # `reduce_files` sees to it
        else:
            tokens.append(token)
    return tuple(tokens)


def _table(tokens: Statement) -> str | None:
    parts = [token.value for token in tokens[:1]]
    for dot, part in zip(tokens[1::2], tokens[2::2], strict=False):
        if dot.key != ".":
            break
        parts.append(part.value)
    return ".".join(parts).lower() or None
