"""Recognises the mistakes that word processors, web pages and habits from JSON leave in YAML.

Each would be read as part of an unquoted value, which would then match nothing and switch its rule off.
"""

import re

_SLIPS = {
    r"\A[\u2018-\u201f\u00ab]": "is in curly quotes, which YAML takes for part of it. Use straight ones",
    r"[\u00a0\u2000-\u200a\u202f\u205f\u3000]": "holds a no-break space. Type a plain space",
    r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]": "holds an invisible character. Type it again",
    r"\A[\u2013\u2014\u2022]|\s[\u2013\u2014]\w": "has a long dash or a bullet. Type hyphens",
    r",\Z": "ends in a comma, which YAML takes for part of it. Remove it",
    r"\s//(?:\s|\Z)": "holds //, which starts no comment in YAML. Use #",
}


def slip_in(text: str) -> str | None:
    """It does not repeat the text, which may be a secret."""
    if text.isascii() and not text.endswith(",") and "//" not in text:
        return None
    for pattern, fault in _SLIPS.items():
        if re.search(pattern, text):
            return f"{fault}, or put the value in quotes to keep it as it is."
    return None
