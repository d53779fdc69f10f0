"""The manual's pages, parsed as GitHub would show them."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from support.programs import CHECKOUT

PAGES = sorted(
    str(path.relative_to(CHECKOUT))
    for pattern in ("README.md", "CONTRIBUTING.md", "SECURITY.md", "docs/**/*.md", "cookbook/*.md")
    for path in CHECKOUT.glob(pattern)
)


class Block(NamedTuple):
    """A fenced block. A second word after its language, as in ```yaml policy.yaml, saves it as that file."""

    place: str
    language: str
    file: str | None
    text: str

    def script(self):
        """A console block's commands follow `$ `, and go on while a line ends in a pipe or a backslash."""
        return "".join(re.findall(_PROMPTED, self.text)) if self.language == "console" else self.text

    def output(self):
        return re.sub(_PROMPTED, "", self.text)


_PROMPTED = re.compile(r"^\$ ((?:.*[|\\]\n)*.*\n)", re.MULTILINE)


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((CHECKOUT / page).read_text(encoding="utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page):
    found = []
    for token in _tokens(page):
        if token.type in ("fence", "code_block"):
            language, _, file = token.info.partition(" ")
            found.append(Block(f"{page}:{token.map[0] + 1}", language, file or None, token.content))
    return found


def spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    return [token.attrs[key] for token in _inline(page) for key in ("href", "src") if key in token.attrs]


def anchors(page):
    found, tokens = set(), _tokens(page)
    for opening, title in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(child.content for child in title.children).lower()
            slug = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
            found.add(next(s for s in (slug, *(f"{slug}-{n}" for n in range(1, 9))) if s not in found))
    return found
