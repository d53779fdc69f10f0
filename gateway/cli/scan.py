"""`gatewright scan`: run the detectors over files or lines of JSON, or serve the classifier."""

import argparse
import bisect
import io
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import BinaryIO, NamedTuple

import msgspec

from gatewright import detectors
from gatewright.detectors import Channel, ClassifierError, Finding, Report, Scanner, mask
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import count
from gatewright.gateway.cli.parsing.options import host_and_port
from gatewright.gateway.system.listening import bound_to, listen
from gatewright.gateway.system.settings.classifier import configured_classifier, configured_scanner
from gatewright.gateway.system.terminal import visible
from gatewright.policies import encoding_of

_MAX_BYTES = 128 << 20  # in a file or a line
_MARGIN, _MAX_EXCERPT_LENGTH, _MAX_LINES = 60, 600, 8

_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\ufffd]")
_ASCII_WORDS = re.compile(rb"[A-Za-z]{2} (?:[A-Za-z]{1,16} ){3}")
_LINE_END = re.compile(r"\r\n?|\n")


class Skipped(NamedTuple):
    why: str


class Question(msgspec.Struct):
    text: str
    channel: Channel = "result"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a file or a folder (default: stdin)")
    parser.add_argument(
        "--installed", action="store_true", help="examine the clients' skills, plugins and instruction files"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--json", action="store_true", help="print one JSON object for each file")
    mode.add_argument("--jsonl", action="store_true", help='answer each {"text", "channel"} line on stdin')
    mode.add_argument(
        "--listen", type=host_and_port, metavar="HOST:PORT", help="serve the classifier to other gateways"
    )
    parser.add_argument("--device", choices=("cpu", "cuda"), help="where --listen runs it (default: cpu)")
    parser.add_argument(
        "--classifier",
        metavar="MODEL",
        help="a Hugging Face name, a folder or a service's URL (default: GATEWRIGHT_CLASSIFIER)",
    )
    parser.set_defaults(handler=_scan)


def _scan(options: argparse.Namespace) -> int:
    if options.files and (options.jsonl or options.listen is not None):
        raise UsageError("--jsonl and --listen take no FILE")
    if options.installed and (options.files or options.jsonl or options.listen is not None):
        raise UsageError("--installed takes no FILE, --jsonl or --listen")
    if options.listen is not None:
        return _serve(options.listen, options.classifier, cuda=options.device == "cuda")
    if options.device:
        raise UsageError("--device goes with --listen")
    for name in options.files:
        if name != "-" and not os.path.exists(name):
            raise UsageError(f"there is no file or folder {name}")
    scanner = configured_scanner(options.classifier)
    if options.installed:
        from gatewright.gateway.cli.scan_installed import scan_installed  # it loads the whole gate

        return scan_installed(scanner, as_json=options.json)
    if options.jsonl:
        return _answer_lines(scanner)
    return _scan_files(scanner, options.files or ["-"], as_json=options.json)


def _serve(address: tuple[str, int], model: str | None, *, cuda: bool) -> int:
    with listen(*address) as listener:
        custom = configured_classifier(model)
        if custom is not None and not isinstance(custom, detectors.CustomClassifier):
            raise UsageError("--listen runs a model itself, so the classifier cannot be a URL here")
        try:
            service = detectors.ClassifierService(custom, cuda=cuda)
        except ClassifierError as error:
            raise UsageError(str(error)) from None
        url = f"http://{bound_to(listener)}{service.path}"
        print(f"gatewright: serving the classifier at {url}", file=sys.stderr, flush=True)
        service.serve(listener)
    return 0


def _answer_lines(scanner: Scanner) -> int:
    status = 0
    for number, line in enumerate(_lines(sys.stdin.buffer), 1):
        try:
            question = _question(line)
        except (ValueError, RecursionError) as error:
            why = mask(f'line {number} is not {{"text": "...", "channel": "result"|"description"}}: {error}')
            print("gatewright:", visible(why), file=sys.stderr)
            # A caller that looks only at `injection` must not take this for a clean text.
            unread = Report((Finding("unscanned", "the line was not understood", 0, 0),), 1.0)
            answer, status = _answer(unread) | {"injection": True, "error": why}, 2
        else:
            answer = _answer(scanner.scan(question.text, question.channel))
        print(json.dumps(answer), flush=True)
    return status


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Of a line that is too long, only the start is kept."""
    buffered = io.BufferedReader(io.FileIO(stream.fileno(), closefd=False))
    # Latin-1 passes bytes through, so that a line that is not UTF-8 spoils only its own answer.
    codec = encoding_of(buffered.peek(4)).codec.replace("utf-8", "latin-1")
    lines = io.TextIOWrapper(buffered, codec, "replace", newline="\n")
    while line := lines.readline(_MAX_BYTES + 1):
        rest = line
        while len(rest) > _MAX_BYTES and not rest.endswith("\n"):
            rest = lines.readline(_MAX_BYTES + 1)
        yield line.encode(codec if codec == "latin-1" else "utf-8")


def _question(line: bytes) -> Question:
    if len(line) > _MAX_BYTES:
        raise ValueError(f"it is longer than {_MAX_BYTES >> 20} MiB")
    # Unlike msgspec, the standard parser takes lone surrogates, which JavaScript programs write.
    return msgspec.convert(json.loads(line.decode("utf-8-sig")), Question)


def _answer(report: Report) -> dict[str, object]:
    findings = [msgspec.structs.asdict(finding) for finding in report.findings]
    return {"injection": report.injection, "score": report.score, "findings": findings}


def _scan_files(scanner: Scanner, names: Sequence[str], *, as_json: bool) -> int:
    tally = Counter[str]()
    for path, text in chain.from_iterable(map(_texts, names)):
        name = mask(path)
        if isinstance(text, Skipped):
            tally["skipped"] += 1
            row = {"file": name, "skipped": text.why}
            print(json.dumps(row) if as_json else visible(f"{name}: skipped: {text.why}"))
            continue
        report = scanner.scan(text)
        tally.update(scanned=1, findings=len(report.findings))
        page = Page(text, report)
        if as_json:
            findings = [page.described(finding) for finding in report.findings]
            print(json.dumps({"file": name} | _answer(report) | {"findings": findings}))
        else:
            for finding in report.findings:
                print("\n".join(map(visible, page.shown(name, finding))), end="\n\n")
    if not as_json:
        skipped = f"; {tally['skipped']:,} skipped" if tally["skipped"] else ""
        print(f"{count(tally['findings'], 'finding')} in {count(tally['scanned'], 'file')}{skipped}.")
    return 1 if tally["findings"] or tally["skipped"] else 0


def _texts(name: str) -> Iterator[tuple[str, str | Skipped]]:
    """The file, or every file under the folder, in name order."""
    try:
        if name == "-":
            yield "<stdin>", _text(sys.stdin.buffer)
        elif not os.path.isdir(name):
            with open(name, "rb") as file:
                yield name, _text(file)
        else:
            for entry in sorted(os.scandir(name), key=lambda entry: entry.name):
                if entry.is_dir() and entry.name == ".git":
                    continue
                if entry.is_file() or entry.is_dir(follow_symlinks=False):
                    yield from _texts(entry.path)
                else:  # a link may lead in a circle, and a pipe may never end
                    yield entry.path, Skipped("a link to a folder" if entry.is_dir() else "not a plain file")
    except OSError as error:
        yield name, Skipped(f"cannot be read ({error.strerror})")


def _text(file: BinaryIO) -> str | Skipped:
    data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        return Skipped(f"larger than {_MAX_BYTES >> 20} MiB")
    text = data.decode(_encoding(data), errors="replace")
    # One stray NUL must not be enough to keep a text from being read.
    sample = text[:8192]
    if "\0" in text and len(_NOT_TEXT.findall(sample)) > len(sample) / 10:
        return Skipped("binary")
    return text


def _encoding(data: bytes) -> str:
    # An agent that reads UTF-8 sees these words, whatever the start of the file claims.
    if _ASCII_WORDS.search(data):
        return "utf-8-sig"
    encoding = json.detect_encoding(data)
    # With no byte order mark, that is a guess from the first two bytes, which one stray NUL misleads.
    sample = data[:4096]
    if encoding.endswith(("-le", "-be")) and sample.count(0) <= len(sample) / 4:
        return "utf-8-sig"
    return encoding


class Page:
    """A scanned text, for quoting from without giving its secrets away."""

    def __init__(self, text: str, report: Report) -> None:
        self._text = text
        self._private = [finding for finding in report.findings if finding.kind in ("secret", "personal")]
        self._reach = list(accumulate((finding.end for finding in self._private), max))
        self._line_starts = [0, *(end.end() for end in _LINE_END.finditer(text))] if report.findings else []
        self._unread = min((f.start for f in report.findings if f.kind == "unscanned"), default=len(text))

    def shown(self, name: str, finding: Finding) -> Iterator[str]:
        line, column = self._place(finding.start)
        score = f" (score {finding.score:.2f})" if finding.kind == "injection" else ""
        yield f"{name}:{line}:{column}: {finding.kind}: {finding.name}{score}"
        lines = [each.expandtabs(4) for each in _LINE_END.split(self._context(finding)) if each.strip()]
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES // 2 : -_MAX_LINES // 2] = ["..."]
        yield from (f"  | {each}" for each in lines)

    def described(self, finding: Finding) -> dict[str, object]:
        line, column = self._place(finding.start)
        place = {"line": line, "column": column, "context": self._context(finding)}
        return msgspec.structs.asdict(finding) | place

    def _place(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def _context(self, finding: Finding) -> str:
        """The finding and what is beside it on its lines. Unscanned text may hold unknown secrets."""
        if finding.kind == "unscanned":
            return ""
        before = _LINE_END.split(self._text[max(0, finding.start - _MARGIN) : finding.start])[-1]
        after = _LINE_END.split(self._text[finding.end : min(finding.end + _MARGIN, self._unread)])[0]
        excerpt = self._masked(finding.start - len(before), finding.end + len(after))
        half = _MAX_EXCERPT_LENGTH // 2
        return excerpt if len(excerpt) <= _MAX_EXCERPT_LENGTH else f"{excerpt[:half]} ... {excerpt[-half:]}"

    def _masked(self, start: int, end: int) -> str:
        """By the spans found in the whole text, as a secret that the excerpt cuts would not be recognised."""
        pieces: list[str] = []
        first = bisect.bisect_right(self._reach, start)
        for private in self._private[first : bisect.bisect_left(self._private, end, key=lambda f: f.start)]:
            if private.end > start:
                pieces += self._text[start : private.start], f"[{private.kind}:{private.name}]"
                start = private.end
        return "".join([*pieces, self._text[start:end]])
