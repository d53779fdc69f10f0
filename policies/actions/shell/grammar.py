"""Cross-checks our parse of a script against tree-sitter's, and against a list of supported syntax.

tree-sitter-bash builds wrong trees without flagging them: it joins lines, and hangs redirections on the
wrong command. So its tree can cast doubt on a script, but the words and operators come from `syntax.py`.
"""

import functools
import re
from collections.abc import Set
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language

MAX_CHECKED_LENGTH = 32_768  # its recovery from errors is not linear
MAX_HEREDOCS = 16  # its scanner keeps them in a buffer of fixed size

_UNDERSTOOD = re.compile(
    r"program|list|pipeline|subshell|comment|do_group|case_item|(elif|else)_clause|concatenation|number|word"
    r"|(compound|redirected|if|for|while|case)_statement|(negated_|declaration_|unset_|test_|)command"
    r"|command_name|variable_assignments?|(special_|)variable_name|file_(redirect|descriptor)"
    r"|here(doc|string)_redirect|heredoc_(start|body|content|end)|(raw_|ansi_c_|)string|string_content"
    r"|(simple_|)expansion|(command|process)_substitution|(brace|unary|binary|parenthesized)_expression"
    r"|test_operator|extglob_pattern|regex"
)
# To bash these are letters like any other. tree-sitter takes some for spaces, and counts in bytes.
_LETTERS = re.compile(r"(?<!<<)(?<!<<[- ])\\[ -&(-~]|[^\t\n -~]")


def confirms(script: str, starts: Set[int]) -> bool:
    """Whether the script uses only what is understood, and has no command but those at `starts`."""
    if len(script) > MAX_CHECKED_LENGTH or script.count("<<") > MAX_HEREDOCS:
        return False
    from tree_sitter import Parser

    source = _LETTERS.sub(lambda found: "x" * len(found[0]), script).encode()
    tree = Parser(_bash()).parse(source)
    if tree.root_node.has_error:
        return False
    pending = [tree.root_node]
    for node in pending:
        if not _UNDERSTOOD.fullmatch(node.type):
            return False
        if node.type == "command_name" and node.start_byte not in starts:
            return False
        pending += node.named_children
    return True


@functools.cache
def _bash() -> "Language":
    from tree_sitter import Language

    return Language(_binding().language())


def _binding() -> ModuleType:
    """By itself if it can be found: its package imports `importlib.resources`, which a hook would feel."""
    package = PathFinder.find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec("tree_sitter_bash._binding", folders) if folders else None
    if spec is None or not isinstance(spec.loader, ExtensionFileLoader):
        return import_module("tree_sitter_bash")
    spec.loader.exec_module(module := spec.loader.create_module(spec))
    return module
