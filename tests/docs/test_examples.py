"""Every fenced block of the manual is run, or is listed here with the reason why it cannot be."""

import os
from contextlib import ExitStack

import pytest

from support.manual import PAGES, Block, blocks
from support.manual_scenes import SCENES
from support.reader import Reader

SUITE = "It builds the environment that this test runs in, or runs this test."
BENCHMARK = "A benchmark takes minutes."
CLUSTER = "It needs Docker or a cluster. tests/docker checks the files that it uses."
FORMAT = "It is a format or an algorithm. The outside verifiers in tests/audit follow it."

# By page, and by words that only that block has. test_commands.py still parses their commands.
NOT_RUN = {
    "README.md": {"make test": SUITE},
    "CONTRIBUTING.md": {"make test": SUITE},
    "docs/agent.md": {"--yolo": "It needs clients that are logged in. tests/clients runs each of them so."},
    "docs/serve.md": {"--jwt-issuer": "It needs a real issuer."},
    "docs/architecture.md": {"flowchart": "It is a diagram."},
    "docs/deploy.md": dict.fromkeys(
        ("docker build", "docker compose up", "create configmap", "resources:", "kubectl exec"), CLUSTER
    ),
    "docs/measurements.md": {"make bench": BENCHMARK},
    "docs/formats/output.md": {"more_before": "It is a sample answer, which needs a client's hook."},
    "docs/formats/receipts.md": dict.fromkeys(
        ("vizg293", "+593b96c7+", "tlog-proof@v1", "climb(i, n)", "old SIZE", "both(m, n"), FORMAT
    ),
    "docs/receipts.md": {
        "* * * * *": "It is a line of a crontab.",
    },
    "docs/run.md": {"--login": "It needs a browser and a real server."},
    "docs/team.md": dict.fromkeys(
        ("--tls-cert", "INVITATION"), "It needs a server with a name. tests/gateway/team runs it on loopback."
    ),
    "docs/sandboxes.md": {
        "componentize-py": "It compiles for a long time. tests/sandbox/test_wasi_example.py runs it.",
    },
    "docs/scanning.md": {
        "--device cuda": "It needs pip and a GPU.",
        "gatewright.detectors.training": "It downloads packages, and trains for an hour.",
    },
}


def to_run(page):
    return [
        block for block in blocks(page) if not any(words in block.text for words in NOT_RUN.get(page, ()))
    ]


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def reader(user, monkeypatch):
    """Policies are checked in this process, so it moves into the reader's home too."""
    with Reader(user) as someone:
        for name in [name for name in os.environ if name.startswith(("GATEWRIGHT_", "OTEL_", "XDG_"))]:
            monkeypatch.delenv(name)
        for name, value in user.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(user.work)
        yield someone


@pytest.mark.parametrize("page", [page for page in PAGES if to_run(page)])
def test_a_reader_can_follow_the_page(page, reader, request):
    for prepare in SCENES[page]:
        prepare(reader, request)
    for block in to_run(page):
        if block.file:
            reader.save(block)
    for block in to_run(page):
        try:
            reader.follow(block)
        except Exception as error:
            error.add_note(f"in the block at {block.place}")
            raise


@pytest.mark.parametrize("page", NOT_RUN)
def test_each_excuse_is_for_one_block(page):
    counts = {words: sum(words in block.text for block in blocks(page)) for words in NOT_RUN[page]}
    assert counts == dict.fromkeys(NOT_RUN[page], 1)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "gatewright policy check nowhere.yaml\n"),
        ("sh", "pip --version\n"),
        ("sh", "echo https://elsewhere.example\n"),
        ("console", "$ echo one\ntwo\n"),
        ("yaml", "rules: [{id: a, deny: {pth: /a}}]\n"),
        ("yaml", "default: allow\ntests: [{calls: [{tool: a}], expect: deny}]\n"),
        ("text", "Nothing printed this.\n"),
        ("perl", "1\n"),
    ],
)
def test_a_wrong_or_unknown_block_fails(reader, language, text):
    with pytest.raises(AssertionError):
        reader.follow(Block("here", language, None, text))
