"""Finds the passwords that a command or a statement spells out, however plain they are."""

import re

from gatewright.detectors.secrets.rules import compiled
from gatewright.detectors.secrets.values import is_placeholder

_VALUE = r"""(?:'([^']+)'|"([^"]+)"|([^\s'";|&]+))"""
_LATER = r"[^\n|;&]*"  # in the same command
_BEFORE = (
    rf"\b(?:mysql|mariadb)[\w-]*(?:{_LATER} | )-p",
    rf"\b(?:sshpass|mongo\w*|(?:docker|podman|oc|az|cf|helm registry) login)(?:{_LATER} | )-p ?",
    rf"\b(?:redis|valkey)-cli(?:{_LATER} | )-a ",
    rf"\b(?:sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_\w+)(?:{_LATER} | )-P ?",
    rf"\bldap\w+(?:{_LATER} | )-w ",
    r"\bhtpasswd -\w*b\w* \S+ \S+ ",
    r"(?i:--[\w-]*pass(?:word|wd|phrase)?[ =]| -(?:store|key)pass | pass:)",
    r"\b[A-Z_]*(?:PASSWORD|PASSWD|PASSPHRASE|_PWD|_PASS|SSHPASS|REDISCLI_AUTH)=",
    r"(?i:\bidentified (?:with \w+ )?by |\b(?:role|user) \S+ (?:\w+ ){0,4}password )",
)
_REQUEST = r"\b(?:curl|wget|https?|xh) (?:[^\n]|\\\n)*?"
_FIELD = r"(?i:pass(?:word|wd|phrase|code)|pwd)"
_INNER = r"""([^\s'"&\\]+)"""  # within a word that may be quoted
_QUOTED = r"""\\?["']([^'"\\\n]+)"""
_WITHIN_WORDS = (
    rf"""{_REQUEST}(?:-u|--user|--auth)[ =]?['"]?[^\s:'"]+:{_INNER}""",
    rf"{_REQUEST}{_FIELD}={_INNER}",
    rf"""{_REQUEST}{_FIELD}\\?" ?: ?{_QUOTED}""",
    rf"""\b(?:fill|type)\(['"][^,\n]*{_FIELD}[^,\n]*, ?{_QUOTED}""",  # in a browser's script
    rf"{_FIELD}[^\n;()]*\)\.(?:fill|type|send_?[kK]eys)\({_QUOTED}",
)
_PASSWORD = rf"(?:{'|'.join(_BEFORE)}){_VALUE}"
_PIPED = rf"\b(?:echo|printf)(?: -n)? {_VALUE} ?\| ?(?:sudo -S|(?:sudo )?chpasswd|{_LATER}--password-stdin)"
_ANY = "|".join([_PASSWORD, _PIPED, *_WITHIN_WORDS])
_CUES = (b"-", b"=", b"pass", b"pwd", b"identified")  # every match has one


def typed_passwords(text: str) -> list[str]:
    data = text.encode("ascii", "replace")
    lowered = data.lower()
    if not any(cue in lowered for cue in _CUES) or not compiled(_ANY).search(data):
        return []
    values = []
    for pattern in (_PASSWORD, _PIPED, *_WITHIN_WORDS):
        for found in compiled(pattern).finditer(data):
            start, end = found.span(found.lastindex)
            values.append(text[start:end])
    return [value for value in values if not is_placeholder(value) and not re.match(r"[-$]", value)]
