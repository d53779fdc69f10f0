"""Why a client's file, or one entry in it, is left as it is."""

from gatewright.errors import GatewrightError


class FileError(GatewrightError):
    """The file cannot be read, understood or written."""

    def __init__(self, why: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {why}" if line else why)
        self.why, self.line = why, line


class EntryError(GatewrightError):
    """One server's entry cannot be understood, or cannot be wrapped without changing what it does."""
