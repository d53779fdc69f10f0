"""Finds the id of a frame that cannot be parsed, so that whoever waits on it can be told.

Encoders write the envelope's short members before or after its one large member, so only the two
ends of the frame are searched. What is found is only ever used to fail a request.
"""

import json
import re

_STRING = rb'"(?:[^"\\]|\\.)*+"'
_SCALAR = rb"(?:%s|[\w.+-]++)" % _STRING
_MEMBER = rb"\s*+%s\s*+:\s*+%s\s*+" % (_STRING, _SCALAR)


def envelope_member(key: bytes, head: bytes, tail: bytes) -> object:
    """The scalar under `key` in the outermost object, or None."""
    if not head.lstrip().startswith(b"{"):
        return None
    wanted = rb'\s*+"%s"\s*+:\s*+(%s)\s*+' % (key, _SCALAR)
    leading = re.match(rb"\s*+\{(?:%s,){0,4}?%s[,}]" % (_MEMBER, wanted), head)
    found = leading or re.search(rb",%s(?:,%s){0,4}\}\s*+\Z" % (wanted, _MEMBER), tail)
    if not found:
        return None
    try:
        return json.loads(found[1].decode())
    except ValueError:
        return None
