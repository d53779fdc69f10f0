"""Whichever usual way a server reads a path, the file that it reaches is among those judged."""

import os
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import ada_url

from fuzz.corpus import text_of
from gatewright.policies import UndecidableError
from gatewright.policies.actions.paths import could_be_path, files

LINKS = {
    "work/in": "a/b",
    "work/up": "..",
    "work/loop": "loop",
    "work/a/key": "../../keys/k",
    "work/s p": "a",
}
SEEDS = [
    "a/key",
    "in/../key",
    "~/keys/k",
    "'$HOME/keys/k'",
    "file://@/keys/%6b?x",
    "up/work/s p/key",
    "loop/x",
]
WORDS = [
    *("../", "./", "//", "~", "~/", "$HOME", "${HOME}", "file:", "file://", "localhost", "%2e", "%2f", "%00"),
    *("@/", "a/", "b/", "in/", "up/", "loop/", "s p/", "keys/", "key", "work/", "\\", "\t", " ", "\0", "#"),
]


def check(data, scratch):
    """An `@` stands for the scratch folder."""
    if not (work := scratch / "work").exists():
        _furnish(scratch)
    text, folders = text_of(data).replace("@", str(scratch)), [str(work)]
    try:
        judged = {file.path for file in files(text, folders)}
    except UndecidableError:
        return False
    reached = {
        os.path.realpath(path)
        for reading in filter(None, _readings(text))
        for path in (os.path.join(work, reading), os.path.normpath(os.path.join(work, reading)))
        if os.path.exists(path)
    }
    assert reached <= judged
    assert str(scratch / "keys" / "k") not in reached or could_be_path(text, folders)
    return bool(reached)


def _readings(text):
    yield from (text, text.strip(), text.partition("\0")[0])
    with suppress(ValueError):
        yield os.path.expanduser(text)
    if text.startswith("$HOME/"):
        yield os.environ["HOME"] + text.removeprefix("$HOME")
    if text.lower().startswith("file:"):
        with suppress(ValueError):
            yield unquote(urlsplit(text).path)
        with suppress(ValueError):
            yield unquote(ada_url.URL(text).pathname)


def _furnish(scratch):
    (scratch / "work/a/b").mkdir(parents=True)
    (scratch / "keys").mkdir()
    (scratch / "keys/k").touch()
    for name, destination in LINKS.items():
        (scratch / name).symlink_to(destination)
