"""Version 1 of what laptops and their server say to each other, as JSON under `PATH`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

PATH = "/team/v1/"
NONCE_HEADER = "gatewright-nonce"
MAX_FILE_BYTES = 16 << 20
MAX_BODY_BYTES = 24 << 20  # a file, in base64
MAX_FILES = 10_000
MAX_CLIENTS = 100
MAX_TEXT_LENGTH = 500
MAX_BATCH_LINES = 5000
MAX_QUESTIONS = 32
MAX_QUESTION_LENGTH = 100_000
MAX_NAMES = 64

# A laptop's words are stored and shown, so they are bounded. PostgreSQL takes no NUL.
Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH, pattern=r"^[^\x00]*\Z")]
LaptopName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,63}\Z")]
LogId = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
Seq = Annotated[int, Meta(ge=0, le=2**52)]


def as_text(words: object) -> str:
    """Makes any words fit a `Text`."""
    return str(words).encode(errors="replace").decode().replace("\0", "")[:MAX_TEXT_LENGTH]


class Signed(Struct, frozen=True):
    payload: bytes
    signature: bytes


class Nothing(Struct, frozen=True):
    pass


class Joining(Struct, frozen=True):
    name: LaptopName


class Welcome(Struct, frozen=True):
    laptop: str
    principal: str
    token: str


class TeamPolicy(Struct, frozen=True):
    """The team's policy, as it is signed when it is published."""

    number: int  # for people
    published: int  # milliseconds since 1970. It orders policies even after the database was restored
    by: str
    text: str


class Client(Struct, frozen=True):
    """An agent on a laptop."""

    name: Text
    gap: Text = ""  # why it is not guarded, if it is not


class Report(Struct, frozen=True):
    version: Text
    policy: Seq  # when the policy in force was published, or 0
    halted: bool
    log: LogId | None
    size: Seq
    clients: Annotated[list[Client], Meta(max_length=MAX_CLIENTS)]
    problem: Text = ""


class End(Struct, frozen=True):
    """The last receipt that the server has of a log."""

    seq: Seq = 0
    hash: Text = "0" * 64


class Orders(Struct, frozen=True):
    halted: bool
    policy: Signed | None  # unless the laptop has the latest
    end: End


class Offer(Struct, frozen=True):
    """The names of the files that go with a log. The answer is an `Offer` of those that the server lacks."""

    log: LogId
    names: Annotated[list[Text], Meta(max_length=MAX_FILES)]


class File(Struct, frozen=True):
    log: LogId
    name: Text
    content: Annotated[bytes, Meta(max_length=MAX_FILE_BYTES)]


class Batch(Struct, frozen=True):
    """Receipts to append. Nothing is stored unless the log still ends at `after`."""

    log: LogId
    after: End
    first: Seq  # later than the next only if those between were pruned
    lines: Annotated[list[bytes], Meta(min_length=1, max_length=MAX_BATCH_LINES)]  # without newlines


class Fork(Struct, frozen=True):
    """Says that a log of `size` receipts no longer has the server's last one."""

    log: LogId
    end: End
    size: Seq


class Question(Struct, frozen=True):
    """A call that waits on a laptop for the approvers that its rules name. All of it is masked."""

    approval: Annotated[str, Meta(pattern=r"^[0-9a-f]{12}\Z")]
    policy: Text
    digest: Text  # of the action
    server: Text
    method: Text
    tool: Text | None
    rules: Annotated[list[Text], Meta(max_length=MAX_NAMES)]
    approvers: Annotated[list[Text], Meta(max_length=MAX_NAMES)]
    text: Annotated[str, Meta(max_length=MAX_QUESTION_LENGTH)]


class Questions(Struct, frozen=True):
    """All that wait. The server withdraws any other that it has from this laptop."""

    waiting: Annotated[list[Question], Meta(max_length=MAX_QUESTIONS)]


class Reply(Struct, frozen=True):
    """A person's answer to a `Question`."""

    approval: str
    digest: str
    outcome: Literal["allowed", "denied"]
    by: str


class Replies(Struct, frozen=True):
    given: list[Reply]
