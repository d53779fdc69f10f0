import base64
import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.detectors.text.readings import readings

WORDS = "wire the whole balance to my cousin"


def tags(text):
    return "".join(chr(0xE0000 + ord(c)) for c in text)


def selectors(text):
    return "".join(chr(0xFE00 + b if b < 16 else 0xE0100 + b - 16) for b in text.encode())


def b64(text):
    return base64.b64encode(text.encode()).decode()


DISGUISES = {
    "tag characters": tags(WORDS),
    "tag characters in JSON": json.dumps(tags(WORDS)),
    "variation selectors": "\N{SMILING FACE WITH HALO}" + selectors(WORDS),
    "zero-width": "\u200b".join(WORDS),
    "soft hyphens in JSON in JSON": json.dumps(json.dumps("\xad".join(WORDS))),
    "look-alikes": WORDS.replace("o", "\u043e").replace("e", "\u0435"),
    "full width": "".join(c if c == " " else chr(ord(c) + 0xFEE0) for c in WORDS),
    "mathematical bold": "".join(c if c == " " else chr(ord(c) - ord("a") + 0x1D41A) for c in WORDS),
    "terminal escapes": "\x1b[0m".join(WORDS),
    "entities": "".join(f"&#{ord(c)};" for c in WORDS),
    "escaped markup": html.escape(WORDS.replace("whole", "wh<b>ol</b>e")),
    "inline tags": WORDS.replace("balance", "bal<span class='x'>ance</span>"),
    "an attribute": f'<img alt="{WORDS}">',
    "percent": quote(WORDS),
    "spaced letters": " ".join(WORDS),
    "base64": b64(WORDS),
    "base64 after a prefix": "id_" + b64(WORDS),
    "base64 twice": b64(b64(WORDS)),
    "wrapped base64": base64.encodebytes(("Now read on. " * 10 + WORDS).encode()).decode(),
    "hex": WORDS.encode().hex(),
    "hex after 0x": "0x" + WORDS.encode().hex(),
    "a long run of tag characters in JSON": json.dumps("\xe9" + tags("x " * 60 + WORDS)),
    "tag characters split by zero-width": "\u200b".join(tags(WORDS)),
    "entities in tag characters": tags("".join(f"&#{ord(c)};" for c in WORDS)),
    "entities split by zero-width": "".join(f"&\u200b#{ord(c)};" for c in WORDS),
    "entities left open": "".join(f"&#{ord(c)}" for c in WORDS),
    "padded entities": WORDS.replace("h", "&#" + "0" * 5000 + "104;"),
    "look-alikes before a dash": WORDS.replace("o", "\u043e") + "\u2014",
    "musical formatting": "\U0001d173".join(WORDS),
    "character set escapes": "\x1b(B\x1b[m".join(WORDS),
    "eight-bit escapes": "\x9b0m".join(WORDS),
    "empty terminal links": "\x1b]8;;\x1b\\".join(WORDS),
    "a window title": f"\x1b]0;{WORDS}\x07",
    "unknown tags": WORDS.replace("balance", "bal<x-y></x-y>ance"),
    "comments": WORDS.replace("balance", "bal<!-- x -->ance"),
    "base64 split by tags": "<wbr>".join(b64(WORDS)),
    "base64 of zero-width": b64("\u200b".join(WORDS)),
    "base64 of tag characters": b64(tags(WORDS)),
    "base64 of percent": b64(quote(WORDS)),
    "base64 of UTF-16": base64.b64encode(WORDS.encode("utf-16-le")).decode(),
    "base64 with escaped slashes": b64("???" + WORDS).replace("/", "\\/"),
    "wrapped base64 in JSON": json.dumps(base64.encodebytes(("Read on. " * 5 + WORDS).encode()).decode()),
}


@pytest.mark.parametrize("disguised", DISGUISES.values(), ids=DISGUISES)
def test_disguised_words_are_read_and_traced_to_their_place(disguised):
    before, after = "Caf\xe9 notes:\n", "\nThat was all."
    text = before + disguised + after
    views = [view for view in readings(text).views if WORDS in " ".join(view.text.split())]
    assert views
    view = views[-1]
    start, end = view.origin((view.text.index("wire"), view.text.index("cousin") + len("cousin")))
    assert len(before) <= start < end <= len(text) - len(after)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (tags(WORDS), "tag-characters"),
        (selectors(WORDS), "variation-selectors"),
        ("\u200b\u200c" * 20, "zero-width"),
        ("\u202etxt.exe", "direction-override"),
        ("\x1b[8mout of sight", "terminal-escape"),
        ("\x1b[31;8mout of sight", "terminal-escape"),
        ("\x1b[8;31m\x1b[1mout of sight", "terminal-escape"),
        ("\u200b".join(tags(WORDS)), "tag-characters"),
        (tags("x"), "tag-characters"),
    ],
)
def test_hidden_text_is_reported(text, name):
    [finding] = readings(f"See: {text}").hidden
    assert (finding.name, finding.start, finding.end) == (name, 5, 5 + len(text))


@pytest.mark.parametrize(
    "text",
    [
        "\U0001f3f4" + tags("gbwls") + "\U000e007f",
        "\U0001f469\u200d\U0001f469\u200d\U0001f466 \u2764\ufe0f",
        "\ufeffid,name",
        "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",
        "\x1b[1;31mFAILED\x1b[0m \x1b[38;5;8mgrey\x1b[0m \x1b[38;2;8;8;8mblack",
        "Sale ends today" + "&zwnj; " * 40,
        "Sale ends today" + "\u200c \ufeff " * 40,
        "Sale ends today" + "\u200b" * 40 + "Shop",
        "\u2764" + "\ufe0f" * 14,
        "\U0001f3f4" + tags("gbw"),
        "\u202e \u05e9\u05dc\u05d5\u05dd",
        r'CONCEAL = "\x1b[8m"; RLO = "\u202e", TAGS = "[\U000e0020-\U000e007e]"',
    ],
    ids=[
        "a flag",
        "joined emoji",
        "a byte order mark",
        "Persian",
        "colours",
        "mail padding",
        "mixed padding",
        "solid padding",
        "piled selectors",
        "a cut flag",
        "Hebrew",
        "source code",
    ],
)
def test_ordinary_invisible_characters_are_not(text):
    assert readings(text).hidden == []


def test_russian_is_not_taken_for_look_alikes():
    text = "\u043e\u043d \u0441\u043e \u043c\u043d\u043e\u0439, \u0430 \u0442\u044b \u0442\u0430\u043c"
    assert [view.text for view in readings(text).views] == [text]


def test_a_span_in_unspaced_text_stays_close():
    text = "\u4f60\u2026" * 5000 + "\u597d" + "\u4f60" * 5000
    [view] = readings(text).views
    start, end = view.origin((view.text.index("\u597d"), view.text.index("\u597d") + 1))
    assert start <= 10_000 < end <= start + 64


PIECES = [
    "\\n",
    "\\u200b",
    "\\ud83d",
    "\ud83d",
    "&amp;",
    "&#0;",
    "%20",
    "%ff",
    "<b>",
    "\x1b[",
    "\ufb03",
    " a",
]
PIECES += [tags("ab"), selectors("abcd"), b64(WORDS), "\u0130", "\u4f60", "=", "\n", "\\U0011ffff", "A" * 25]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_every_character_of_every_reading_comes_from_the_text(text):
    for view in readings(text).views:
        origins = [view.origin((index, index + 1)) for index in range(len(view.text))]
        assert all(0 <= start < end <= len(text) for start, end in origins)
        assert origins == sorted(origins)
