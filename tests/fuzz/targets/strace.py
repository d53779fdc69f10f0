"""Any output of strace can be read, and a name that the program chose comes back as it was, and alone."""

import os
import posixpath

from gatewright.sandbox.tracing import events

START = b'7 execve("/bin/server", ["server"], 0x1 /* 2 vars */) = 0\n'
SEEDS = [
    '7 openat(AT_FDCWD</work>, "a\\n\\303", O_RDWR <unfinished ...>\n7 <... openat resumed>) = 3</b\\76>\n',
    '8 chdir("a") = 0\n8 renameat2(3</a>, "b", AT_FDCWD, "c", 0) = -1 EROFS (Read-only file system)\n',
    '7 connect(3<socket:[1]>, {sin_port=htons(53), sin_addr=inet_addr("192.0.2.1")}, 16) = 0\n',
    '9 execveat(3</a>, "", ["b", "c"...], NULL <pid changed to 7 ...>\n7 fchdir(4</d (deleted)>) = ?\n',
]
WORDS = [
    *(" <unfinished ...>", "<... open resumed>", ") = 3</", "\\x", "\\777", '\\"', "O_PATH", "O_DIRECTORY"),
    *("\n7 ", "unlinkat(", "linkat(", "symlink(", "sendmmsg(", "execve(", "AT_FDCWD", "NULL", "../"),
    "9" * 60,
]


def check(data, scratch):
    for event in events([START, *data.splitlines(keepends=True)], ["server"], "/work"):
        assert event.kind == "connect" or event.target.startswith("/")
    name = data.replace(b"\0", b"").replace(b"/", b"") + b"x"
    string, path = _escaped(name, b""), _escaped(name, b"<>")
    lines = [
        b'7 openat(3</%b>, "%b", O_RDONLY <unfinished ...>\n' % (path, string),
        b'8 sendto(4<socket:[1]>, "%b", 1, 0, NULL, 0) = 1\n' % string,
        b'8 unlinkat(3</%b>, "%b", 0) = -1 EROFS (Read-only file system)\n' % (path, string),
        b"7 <... openat resumed>) = 5</real/%b>\n" % path,
    ]
    _, *seen = events([START, *lines], ["server"], "/work")
    text = os.fsdecode(name)
    assert [(event.kind, event.target, event.failed) for event in seen] == [
        ("read", f"/real/{text}", False),
        ("delete", posixpath.join("/", text, text), True),
    ]
    return True


def _escaped(name, brackets):
    def spelt(byte):
        if byte in b'"\\':
            return b"\\%c" % byte
        return b"%c" % byte if 32 <= byte < 127 and byte not in brackets else b"\\%03o" % byte

    return b"".join(map(spelt, name))
