"""The terms that a receipt is filed under, and those that a query looks for.

Names and text share one FTS5 table, so any mix of filters is one intersection. A name is a hash, and
a word is its trigrams and its characters. None holds a character that FTS5 reads as syntax.
"""

from functools import lru_cache
from hashlib import blake2b
from typing import Any

from gatewright.audit.index.query import MEMBERS, Query, outcome_words, rules_named, searched_text
from gatewright.audit.index.words import Word, changed_paths

# The `ascii` tokenizer splits at ASCII punctuation and nowhere else, so that moves out of ASCII.
_PLAIN = {code: code + 0x100 for code in range(128) if not chr(code).isalnum() and chr(code) != " "}
_PLAIN |= dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)
_NAME_MARK = "\u00a0"  # white space, so no word has it
_MAX_CACHED_LENGTH = 128
_MAX_WORDS, _MAX_PHRASE_LENGTH = 16, 200  # the rest of a search is checked on the receipts alone


def filed_under(fields: dict[str, Any]) -> str:
    terms = [
        name_term(name, value) for name in (*MEMBERS, "approval") if type(value := fields.get(name)) is str
    ]
    terms += [name_term("rule", rule) for rule in rules_named(fields)]
    terms += [name_term("outcome", word) for word in outcome_words(fields)]
    terms += {_change_term(path) for path in changed_paths(fields)}
    words = set(searched_text(fields).split())
    terms += [
        _cached_trigrams(word) if len(word) <= _MAX_CACHED_LENGTH else _trigrams(word) for word in words
    ]
    terms.append(" ".join(set("".join(words))).translate(_PLAIN))
    return " ".join(terms)


def sought(query: Query) -> str:
    """An FTS5 expression that every match meets; empty if any receipt may match."""
    names = query.members if query.rule is None else [*query.members, ("rule", query.rule)]
    terms = [f'"{name_term(*pair)}"' for pair in names]
    return " AND ".join(terms + [_either(word) for word in query.sought_words[:_MAX_WORDS]])


def name_term(name: str, value: str) -> str:
    return _cached_hash(name, value) if len(value) <= _MAX_CACHED_LENGTH else _hash(name, value)


def _either(word: Word) -> str:
    ways = [_phrase(spelling[:_MAX_PHRASE_LENGTH]) for spelling in word.spellings]
    ways += [f'"{_change_term(folder)}"' for folder in word.folders]
    return f"({' OR '.join(ways)})"


def _change_term(path: str) -> str:
    return name_term("changed", path.rpartition("/")[2])


def _hash(name: str, value: str) -> str:
    return _NAME_MARK + blake2b(f"{name}={value}".encode(errors="surrogatepass"), digest_size=8).hexdigest()


def _trigrams(word: str) -> str:
    """Cuts text into overlapping runs of three characters.

    The last is only two characters long, so that every pair begins a term.
    """
    word = word.translate(_PLAIN)
    return " ".join([word[at : at + 3] for at in range(len(word) - 1)])


def _phrase(word: str) -> str:
    """Builds the FTS5 phrase that matches a text.

    Trigrams must stand in order, or `read_files` would turn up each `read_file` of the server `files`.
    """
    if len(word) > 2:
        return f'"{_trigrams(word).rpartition(" ")[0]}"'
    return f'"{word.translate(_PLAIN)}"{"*" if len(word) == 2 else ""}'


_cached_hash = lru_cache(maxsize=8192)(_hash)
_cached_trigrams = lru_cache(maxsize=16384)(_trigrams)
