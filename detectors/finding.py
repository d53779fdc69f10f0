"""What a detector reports."""

from typing import Literal

from msgspec import Struct

FindingKind = Literal["injection", "hidden", "secret", "personal", "unscanned"]
Channel = Literal["result", "description"]


class Finding(Struct, frozen=True):
    """Something found at `text[start:end]`. It never holds the text itself, which may be a secret."""

    kind: FindingKind
    name: str  # what it is, such as github-token; for `unscanned`, why
    start: int
    end: int
    score: float = 1.0
    placeholder: str = ""  # that stands in its place, if it is a secret and is redacted


class Report(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    score: float = 0.0  # how much the most suspicious passage reads like an injection; 0.5 is the threshold
    near_misses: tuple[Finding, ...] = ()  # passages that scored less, and may still ask for something

    @property
    def injection(self) -> bool:
        return any(finding.kind == "injection" for finding in self.findings)
