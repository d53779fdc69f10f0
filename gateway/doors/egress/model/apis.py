"""Describes a model's API and the user's credentials for it. These values never enter a sandbox."""

from typing import Literal

from msgspec import Struct

from gatewright.gateway.doors.egress.secrets import placeholder

# The paths, after the base URL, at which Anthropic's, OpenAI's and Google's protocols run a model.
INFERENCE = (
    r"POST (/v1)?/messages(/count_tokens)?",
    r"POST (/v1)?/(chat/completions|completions|embeddings|responses(/compact|/input_tokens)?)",
    r"POST (/v1\w*)?/models/[\w.-]+:(generateContent|streamGenerateContent|countTokens)",
    r"POST (/v1\w*)?/models/[\w.-]+:(embedContent|batchEmbedContents)",
    r"GET (/v1\w*)?/models(/\w[\w.-]*)?",
)


class Store(Struct, frozen=True):
    """Where a client keeps its login: a file, or an item of the macOS keychain."""

    place: str  # the file's path, or the item's service
    keychain_account: str | None = None


class Login(Struct, frozen=True, tag=True):
    """A subscription's OAuth tokens."""

    client: Literal["claude", "codex", "gemini", "opencode"]
    store: Store
    token_url: str
    program: str = ""  # Gemini CLI's, which holds the OAuth client that its tokens were issued to


class Helper(Struct, frozen=True, tag=True):
    """A command of the user's that prints a key."""

    command: tuple[str, ...]
    folder: str
    seconds: float  # for which its answer holds


class Key(Struct, frozen=True, tag=True):
    value: str

    def __repr__(self) -> str:
        return "Key()"


class Credential(Struct, frozen=True):
    name: str
    source: Key | Helper | Login
    header: str = ""  # that carries it, besides the usual ones
    copied_to: str = ""  # a header that gets the real value too

    @property
    def placeholder(self) -> str:
        return placeholder(self.name)


class ModelApi(Struct, frozen=True):
    """It takes every request beneath `url`, and refuses those that match none of its `routes`."""

    url: str
    credentials: tuple[Credential, ...] = ()  # none for a server that wants none
    routes: tuple[str, ...] = INFERENCE  # patterns for a method, a space and a path
    public_routes: tuple[str, ...] = ()  # those of them that need no credential
