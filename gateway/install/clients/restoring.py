"""Works out what a file should hold without Gatewright. What a person set up by hand stays."""

from contextlib import suppress

from gatewright.gateway.install.clients import (
    codex_trust,
    dialects,
    entries,
    files,
    hooks,
    json_edit,
    originals,
)
from gatewright.gateway.install.clients.discovery import SettingsFile, codex_hooks
from gatewright.gateway.install.clients.document import (
    Document,
    Table,
    read_bytes,
    read_table,
    table_at,
    with_value,
)
from gatewright.gateway.install.clients.errors import EntryError, FileError
from gatewright.gateway.install.clients.known_clients import Client
from gatewright.gateway.install.clients.listing import Keys, servers_in
from gatewright.gateway.install.clients.originals import Original
from gatewright.gateway.install.clients.wrapper import Wrapper
from gatewright.gateway.install.clients.wrapping import (
    HOME,
    Gatewright,
    looks_installed,
    unwrapped,
    wrapped,
    wrapper_in,
)


def restored(
    place: SettingsFile, content: bytes | None, document: Document, known: Original | None
) -> bytes | None:
    """The file without Gatewright: as it was, or else as it is now with our part taken out."""
    if known and (known.is_unedited(content) or place.has_role("extension")):
        return known.content
    if not known and originals.kept_note(place.path).exists():
        return content
    if place.has_role("extension"):
        return None
    earlier = Document(place.path, known.content or b"").value if known else {}
    value = document.value
    for keys, client, entry in servers_in(place, value):
        with suppress(EntryError):
            if isinstance(entry, dict) and _is_installed(entry, keys, client, earlier if known else None):
                value = with_value(value, keys, _unwrap(entry, table_at(earlier, keys), keys[-1], client))
    for hook in _hook_clients(place):
        value = hooks.without_hooks(value, hook, earlier)
    if place.has_role("trust"):
        value = _without_trust(value, codex_hooks(place), earlier)
    if value == document.value:
        return content
    if _was_made(place, known) and _is_bare(place, value) and not _has_comments(document):
        return None
    return document.edited_to(value)


def _is_installed(entry: Table, keys: Keys, client: Client, earlier: Table | None) -> bool:
    """Whether `install` wrote this entry's wrapper, and no person has added to it.

    `earlier` is the file before `install`, if that is on record.
    """
    wrapper = readable_wrapper(entry, client)
    if not wrapper:
        return False
    if earlier is None:
        # While other files are on record, one that is not was never edited. Otherwise only the look can tell.
        return looks_installed(wrapper, keys[-1]) and not any(originals.uses())
    servers = table_at(earlier, keys[:-1])
    # Under any key, since a person may have renamed the server.
    return any(
        looks_installed(wrapper, key) and not readable_wrapper(old, client) for key, old in servers.items()
    )


def readable_wrapper(entry: object, client: Client) -> Wrapper | None:
    with suppress(EntryError):
        if isinstance(entry, dict):
            return wrapper_in(entry, client)
    return None


def _unwrap(entry: Table, earlier: Table, name: str, client: Client) -> Table:
    """An entry that is as `install` left it gets its old spelling back."""
    with suppress(EntryError):
        common = dialects.to_common(entry, client)
        then = Gatewright(common["command"], entries.strings(common, "env").get(HOME))
        if earlier and wrapped(earlier, name, client, then) == entry:
            return earlier
    return unwrapped(entry, client)


def _was_made(place: SettingsFile, known: Original | None) -> bool:
    if known:
        return known.content is None
    return all(use.role == "hooks" for use in place.uses)


def _is_bare(place: SettingsFile, value: Table) -> bool:
    return not value or any(hooks.holds_only_scaffolding(value, hook) for hook in _hook_clients(place))


def _has_comments(document: Document) -> bool:
    if document.is_toml:
        return "#" in document.text
    return not document.is_script and bool(json_edit.comments(document.text))


def _without_trust(config: Table, hook_file: SettingsFile, earlier: Table) -> Table:
    path = hook_file.path
    before = read_table(path)
    if not before:
        return config
    try:
        files.check_writable(path)
    except FileError:
        return config  # the hooks will stay, and so must the trust in them
    content = read_bytes(path)
    after = restored(hook_file, content, Document(path, content or b""), originals.load(path))
    return codex_trust.without_trust(config, path, before, Document(path, after or b"").value, earlier)


def _hook_clients(place: SettingsFile) -> list[str]:
    return [use.client for use in place.uses if use.role == "hooks"]
