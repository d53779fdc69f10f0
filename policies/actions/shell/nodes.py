"""The syntax tree of a shell script."""

from typing import Literal

from msgspec import Struct


class Piece(Struct, frozen=True):
    """Part of a word. A `murky` one is an expansion whose value is not worked out."""

    kind: Literal["text", "variable", "output", "process", "murky"]
    text: str
    quoted: bool = False
    body: "Script" = ()  # what a substitution runs
    inside: "Word" = ()  # what stands within a murky expansion


class Redirect(Struct):
    descriptor: str
    operator: str
    word: "Word"  # of a heredoc, its body, which is filled in when the line ends


class Command(Struct, frozen=True):
    """Of a compound command, `words` are those of its head and `bodies` its lists, in order."""

    kind: str  # "simple", "function", or the word that opens it
    words: "tuple[Word, ...]" = ()
    bodies: "tuple[Script, ...]" = ()
    redirects: tuple[Redirect, ...] = ()


class Pipeline(Struct, frozen=True):
    commands: tuple[Command, ...]
    negated: bool
    then: str  # ";", "&", "&&" or "||"


Word = tuple[Piece, ...]
Script = tuple[Pipeline, ...]


def bare(word: Word) -> str:
    """The word, if nothing in it is quoted or expanded."""
    return word[0].text if len(word) == 1 and word[0].kind == "text" and not word[0].quoted else ""
