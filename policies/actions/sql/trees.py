"""The effects of a statement that sqlglot has parsed."""

from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.sql import functions
from gatewright.policies.actions.sql.conditions import takes_every_row
from gatewright.policies.actions.sql.parsing import ALTERED
from gatewright.policies.call import Effect, Kind

_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Alter, exp.Drop, exp.TruncateTable)
_ORDINARY_OBJECTS = functions.words("table view index schema sequence type")
_IMPURE = ("Read", "AI", "ML", "GenerateText", "NextValueFor", "Predict")  # of sqlglot's own functions


def is_supported(tree: exp.Expression) -> bool:
    """sqlglot also takes a bare expression, such as `SHUTDOWN NOW`, for a statement."""
    if isinstance(tree, exp.Create | exp.Alter):
        return str(tree.args.get("kind")).upper() in _ORDINARY_OBJECTS
    return isinstance(tree, (exp.Query, exp.Values, *_CHANGES))


def reduce_tree(tree: exp.Expression, grammar: str, effects: Effects) -> bool:
    """False if some part of it is not understood."""
    understood, changed = True, set[int]()
    for node in tree.walk():
        if isinstance(node, (*_CHANGES, exp.Into)):
            understood &= _change(node, changed, effects)
        elif isinstance(node, exp.Table) and id(node) not in changed:
            understood &= _read(node, grammar, effects)
        elif isinstance(node, exp.In) and (field := node.args.get("field")):  # SQLite's `x IN table`
            effects.add(Effect("read", table=_name(field)))
            understood &= isinstance(field, exp.Column)
        elif isinstance(node, exp.Func):
            understood &= _is_known(node)
        elif isinstance(node, exp.Column):
            understood &= not _is_misread(node.this)
        elif isinstance(node, exp.Property) and node.key in (
            "moduleproperty",
            "locationproperty",
            "property",
        ):
            understood = False  # it may point the table at a file or a server
    if isinstance(tree, exp.Query | exp.Values) and not tree.find(exp.Table):
        effects.add(Effect("read"))
    return understood


def lose_data(effects: Effects, verb: str) -> None:
    effects.lose(f"the data that its {verb} removes", "Back it up first, or narrow the statement with WHERE.")


def _change(node: Any, changed: set[int], effects: Effects) -> bool:
    if _is_destructive(node):
        lose_data(effects, node.key.upper().replace("TABLE", ""))
    if isinstance(node.parent, exp.When | exp.Alter):  # a clause, whose statement names the table
        return True
    kinds: list[Kind] = ["delete" if isinstance(node, exp.Delete | exp.Drop | exp.TruncateTable) else "write"]
    if isinstance(node, exp.Merge) and any(map(_deletes, node.find_all(exp.When))):
        kinds.append("delete")
    if isinstance(node, exp.Alter | exp.Create | exp.Insert) and _is_destructive(node):
        kinds.append("delete")
    if node.args.get("returning") or any(node.find_all(exp.AlterRename)):
        kinds.append("read")  # renaming would otherwise take a table out from under its rules
    if isinstance(node, exp.Drop) and str(node.args.get("kind")).upper() not in _ORDINARY_OBJECTS:
        kinds.append("admin")
    targets = list(_targets(node))
    changed.update(map(id, targets))
    names = [_name(table) for table in targets]
    for kind in kinds:
        for name in names or [None]:
            effects.add(Effect(kind, table=name))
    return bool(names) and all(name and ALTERED not in name for name in names)


def _is_destructive(node: Any) -> bool:
    if isinstance(node, exp.Update | exp.Delete):
        return not isinstance(node.parent, exp.When) and takes_every_row(node.args.get("where"))
    if isinstance(node, exp.Merge):
        return any(
            (_deletes(when) or isinstance(when.args.get("then"), exp.Update))
            and takes_every_row(when.args.get("condition"))
            and (when.args.get("source") or (node.args.get("on") and takes_every_row(node.args["on"])))
            for when in node.find_all(exp.When)
        )
    if isinstance(node, exp.Create):
        return bool(node.args.get("replace")) and node.kind in ("TABLE", "SCHEMA")
    if isinstance(node, exp.Alter):
        return bool(node.find(exp.Drop, exp.DropPartition))
    return isinstance(node, exp.Drop | exp.TruncateTable) or bool(node.args.get("overwrite"))


def _deletes(when: exp.When) -> bool:
    return bool(when.args["then"].name.upper() == "DELETE")


def _targets(node: Any) -> Iterator[exp.Table]:
    named = node.args.get("tables") or [node.this]
    if isinstance(node, exp.Drop | exp.TruncateTable):
        named = [*named, *node.expressions]
    elif isinstance(node, exp.Alter):
        named = [*named, *(rename.this for rename in node.find_all(exp.AlterRename))]
    elif isinstance(node, exp.Update) and node.this:  # MySQL may set the columns of any joined table
        named = [*named, *(join.this for join in node.this.args.get("joins") or ())]
    aliased = {}
    if isinstance(node, exp.Update | exp.Delete):
        aliased = {t.alias.lower(): t for t in node.find_all(exp.Table) if t.alias and not t.parent_select}
    for target in named:
        if isinstance(target, exp.Index):
            target = target.args.get("table")
        elif isinstance(target, exp.Schema):
            target = target.this
        if isinstance(target, exp.Table):
            if source := aliased.get(_name(target) or ""):
                yield source
            if not source or not node.args.get("tables"):
                yield target


def _read(table: exp.Table, grammar: str, effects: Effects) -> bool:
    if isinstance(table.this, exp.Func):
        effects.add(Effect("read"))
    elif grammar == "duckdb" and ("." in table.name or "/" in table.name):
        effects.target("read", table.name)
        return not any(character in table.name for character in f"*?[{ALTERED}")
    elif table.arg_key != "indexed" and not _names_subquery(table):
        effects.add(Effect("read", table=_name(table)))
        return isinstance(table.this, exp.Identifier) and not _is_misread(table.this)
    return True


def _is_misread(name: Any) -> bool:
    """sqlglot takes `(TABLE t)` and `(DELETE t)` for a name and its alias."""
    if not isinstance(name, exp.Identifier):
        return False
    return ALTERED in name.name or (not name.quoted and name.name.upper() in ("TABLE", "DELETE", "UPDATE"))


def _names_subquery(table: exp.Table) -> bool:
    """Whether a WITH in scope defines this name. In `WITH t AS (SELECT * FROM t)`, the inner is a table."""
    child: Any = table
    while not table.db and (parent := child.parent):
        if isinstance(parent, exp.With):
            visible = parent.expressions[: None if parent.args.get("recursive") else child.index or 0]
        else:
            clause = parent.args.get("with_") or parent.args.get("with")
            visible = clause.expressions if clause and clause is not child else []
        for defined in (subquery.args["alias"].this for subquery in visible):
            if defined and defined.name == table.name and defined == table.this:
                return True
        child = parent
    return False


def _name(table: Any) -> str | None:
    parts = table.parts if isinstance(table, exp.Table | exp.Column) else [table]
    return ".".join(part.name for part in parts).lower() or None


def _is_known(function: exp.Func) -> bool:
    parent = function.parent
    if isinstance(parent, exp.Dot) and function is parent.expression and parent.this.name != "pg_catalog":
        return False
    if isinstance(parent, exp.Table) and function is parent.this and parent.db not in ("", "pg_catalog"):
        return False
    if isinstance(function, exp.Anonymous | exp.AnonymousAggFunc):
        name = function.name.upper()
        return name in functions.HARMLESS or name in functions.ON_FILES or name in ("NEXTVAL", "SETVAL")
    return not type(function).__name__.startswith(_IMPURE)
