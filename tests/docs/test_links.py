"""Whatever the manual points to in this repository is there, and every page can be found."""

import os
import re

import pytest

from support.manual import PAGES, anchors, blocks, links, spans
from support.programs import CHECKOUT

FOLDERS = "audit|benchmarks|cookbook|detectors|docker|docs|examples|gateway|policies|sandbox|tests"
MADE_BY_THE_READER = ("docker/secrets", "docker/kubernetes/mine", "docs/search")


def targets(page):
    for link in links(page):
        if not re.match("https?:", link):
            file, _, anchor = link.partition("#")
            yield os.path.normpath(os.path.join(os.path.dirname(page), file)) if file else page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in targets(page):
        assert (CHECKOUT / file).exists(), file
        assert not anchor or anchor in anchors(file), f"{file}#{anchor}"


@pytest.mark.parametrize("page", PAGES)
def test_files_and_make_targets_exist(page):
    code = "\n".join([*spans(page), *(block.text for block in blocks(page) if block.language == "sh")])
    paths = re.findall(rf"(?<![\w/.-])(?:{FOLDERS})/[\w./-]+", code)
    assert [p for p in paths if not p.startswith(MADE_BY_THE_READER) and not (CHECKOUT / p).exists()] == []
    made = re.findall(r"^(\w+):", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make (\w+)", code, re.MULTILINE)) <= set(made)


def test_the_readme_lists_every_page():
    assert set(PAGES) - {file for file, _ in targets("README.md")} == {"README.md"}


def test_the_cookbook_lists_every_recipe():
    recipes = {f"cookbook/{path.name}" for path in CHECKOUT.glob("cookbook/*.yaml")}
    assert recipes <= {file for file, _ in targets("cookbook/README.md")}


def test_pages_that_the_source_names_exist():
    sources = [CHECKOUT / "pyproject.toml", *CHECKOUT.glob("docker/*.yaml"), *CHECKOUT.glob("[!.t]*/**/*.py")]
    named = {
        page for path in sources for page in re.findall(r"(?<![\w/\"'])docs/[\w/-]+\.md", path.read_text())
    }
    assert named <= set(PAGES)
