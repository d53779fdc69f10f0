"""Chromium, as fixtures."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from support import console, programs
from support.wire import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    chromium = programs.require("chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=console.FLAGS) as browser,
    ):
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test on a script's error or a violation of the content policy."""
    complaints = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("console", lambda message: complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(error.error))
        yield context.new_page()
    assert [text for text in complaints if not re.search("status of (401|409)", str(text))] == []
