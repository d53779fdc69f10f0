"""The commands and flags that the manual names are the real parser's, whether or not a test runs them."""

import json
import re
import shlex
from functools import cache
from itertools import filterfalse

import pytest

from gatewright.gateway.cli.parsing.parser import build
from support.manual import PAGES, blocks, spans
from support.programs import CHECKOUT

# Flags of docker, git, Codex and the benchmarks, which stand alone in a sentence or a table.
OTHERS = {"--build-arg", "--force-with-lease", "--mirror", "--oss", "--secret", "--tag", "--target"}
for benchmark in CHECKOUT.glob("benchmarks/*.py"):
    OTHERS.update(re.findall(r'"(--[\w-]+)"', benchmark.read_text()))
COMMAND = re.compile(r"""(?<![\w-])gatewright ([a-z](?:'[^'\n]*'|"[^"\n]*"|[^|;&<>)\n])*)""")
SIGNED_PREFIX = re.compile(r"gatewright [\w ]+ v\d")


@cache
def parsers():
    """By their words, such as `audit verify`."""
    return {parser.prog.removeprefix("gatewright").strip(): parser for parser in build().walk()}


def flags(parser):
    return {flag for each in parser.walk() for flag in each._option_string_actions}


def whole_commands(block):
    if block.language == "json" and "mcpServers" in block.text:
        servers = json.loads(block.text)["mcpServers"].values()
        return [server["args"] for server in servers if server.get("command") == "gatewright"]
    if block.language in ("sh", "console", "crontab"):
        lines = re.findall(COMMAND, block.script().replace("\\\n", ""))
        return [shlex.split(line, comments=True) for line in lines]
    return []


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_blocks_parse(page):
    for words in (words for block in blocks(page) for words in whole_commands(block)):
        parsers()[""].parse_args(words)  # raises `UsageError`


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_flags_in_sentences_exist(page):
    """These are often fragments, such as `run --sandbox`, so their values may be missing."""
    for span in filterfalse(SIGNED_PREFIX.fullmatch, spans(page)):
        parser, words = parsers()[""], span.removeprefix("gatewright ").split(" -- ")[0].split() or [""]
        named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(words)))
        if words[0].startswith("--"):
            assert named <= flags(parser) | OTHERS, span
        elif span.startswith("gatewright ") or words[0] in parser.commands:
            while words and parser.commands and words[0][0].islower():
                assert words[0] in parser.commands, span
                parser = parser.commands[words.pop(0)]
            assert named <= flags(parser), span


def test_the_manual_names_every_command():
    text = " ".join(each for page in PAGES for each in (*spans(page), *(b.text for b in blocks(page))))
    assert [command for command in parsers() if command not in text] == []
