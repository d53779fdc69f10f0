"""Handlers for the programs that copy, pack, download and upload files."""

import os
import re

from gatewright.policies.actions import urls
from gatewright.policies.actions.effects import FileChange
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.table import read_arguments
from gatewright.policies.actions.shell.values import UNKNOWN, Value, joined

_DATABASE_PORTS = (9200, 5984, 8983, 6333)  # of Elasticsearch, CouchDB, Solr and Qdrant


def copy(call: Invocation) -> None:
    sources = list(call.arguments.operands)
    if not (folders := call.arguments.values("--target-directory")) and len(sources) > 1:
        folders = [sources.pop()]
    moves = call.name == "mv" or call.arguments.has("--remove-source-files")
    deletes = any(option.name.startswith("--del") for option in call.arguments.options)
    mirrors = deletes and not call.arguments.has("--dry-run")
    for source in sources:
        if host := _host(call, source):
            call.footprint.reach("fetch", host)
            call.downloaded = True
        elif call.name == "ln":  # whatever is then done to the link is done to this
            call.footprint.guess(source, call.state)
            call.read(source)
        else:
            call.read(source)
            if moves:
                call.footprint.touch("delete", source, call.state, tree=True)
    for folder in folders:
        if host := _host(call, folder):
            call.sends = True
            call.addresses.append(host)
            if mirrors:
                call.footprint.effects.lose(
                    f"the files at {folder.text[:200]} that are not here", "Try it with `-n`."
                )
            continue
        is_folder = folder.text.endswith("/") or any(
            map(os.path.isdir, call.footprint.places(folder, call.state))
        )
        for source in sources:
            name = source.text if call.name == "rsync" else source.text.rstrip("/")
            if call.name == "ditto" and any(map(os.path.isdir, call.footprint.places(source, call.state))):
                name = ""  # it copies what a folder holds
            inside = folder.saying(os.path.join(folder.text, os.path.basename(name.rpartition(":")[2])))
            target = inside if is_folder and not call.arguments.has("--no-target-directory") else folder
            call.write(target, tree=call.recursive)
            call.changes.setdefault(target, []).extend(_copies(call, source))
            if moves:
                call.footprint.move(source, target, call.state)
            if call.name in ("cp", "mv") and not call.arguments.has("--no-clobber", "-i", "--update"):
                call.footprint.overwrite(target, UNKNOWN, call.state)
            if call.name == "ln" and call.arguments.has("--no-dereference") and target is inside:
                # If it is a link to a folder, the link is replaced, and with it every path that leads on.
                call.write(folder, tree=any(map(os.path.islink, call.footprint.places(folder, call.state))))
            if mirrors:
                call.footprint.remove(target, call.state, tree=True)
    call.output = joined(call.inputs) if call.inputs else None


def _copies(call: Invocation, source: Value) -> list[FileChange]:
    """What a link leads to may change later, and what the script has just written is not on disk yet."""
    origins = call.footprint.places(source, call.state)
    if call.name == "ln" or not source.known or call.footprint.written_within(origins):
        return [FileChange()]
    if call.footprint.programs_run > 1 and not any(map(os.path.exists, origins)):
        return [FileChange()]  # an earlier program may make it
    return [FileChange(origin=origin) for origin in origins]


def _host(call: Invocation, word: Value) -> Value | None:
    return call.remote_host(word) if call.name in ("scp", "rsync") else None


def tar(call: Invocation) -> None:
    words = list(call.argv[1:])
    if words and not words[0].text.startswith("-"):  # in `tar czf x`, the values follow all the letters
        letters, words, spelt = words[0].text[:64], words[1:], []
        for letter in letters:
            takes = call.program.spellings.get(f"-{letter}", ("", ""))[1]
            spelt += [Value(f"-{letter}"), *([words.pop(0)] if takes and words else [])]
        words = spelt + words
    arguments = read_arguments(call.program, words)
    packs = arguments.has("--create", "--append", "--update")
    if not all(option.listed for option in arguments.options):
        call.footprint.doubt()
    for archive in arguments.values("--file"):
        call.apply("write" if packs else "read", archive)
    archives = [path for file in call.written for path in call.footprint.places(file, call.state)]
    call.written = [Value(path) for path in archives]  # `-C` does not move them
    for folder in arguments.values("--directory"):
        call.apply("folder", folder)
    call.recursive = True
    for member in arguments.operands if packs else ():
        call.read(member)
        if arguments.has("--remove-files"):
            call.footprint.remove(member, call.state, tree=True)
    if arguments.has("--extract"):
        call.footprint.doubt()  # the archive says which files
        call.footprint.touch("write", Value("."), call.state)
        call.written += arguments.values("--directory")[:1] and [Value(".")]
        for member in arguments.operands:
            call.write(member, tree=True)


def dd(call: Invocation) -> None:
    for word in call.arguments.operands:
        key, _, text = word.text.partition("=")
        call.apply({"if": "read", "of": "replace"}.get(key, "data"), word.saying(text))


def download(call: Invocation) -> None:
    arguments = call.arguments
    if any(
        method.text.upper() not in ("GET", "HEAD") for method in arguments.values("--request", "--method")
    ):
        call.sends = True
    if any(method.text.upper() == "DELETE" for method in arguments.values("--request", "--method")):
        for url in arguments.operands + arguments.values("--url"):
            _deletes_remotely(call, url)
    for url in arguments.operands:
        if "/_delete_by_query" in url.text:
            call.footprint.effects.lose(f"the documents that match at {url.text[:200]}")
    saves = (
        not arguments.has("--output-document", "--spider")
        if call.name == "wget"
        else arguments.has("--remote-name")
    )
    folder = (*arguments.values("--directory-prefix", "--output-dir"), Value("."))[0]
    for url in arguments.operands + arguments.values("--url") if saves else ():
        name = re.split("[?#]", url.text)[0].rpartition("/")[2] or "index.html"
        call.write(joined([folder, url.saying(name)], "/"))


def httpie(call: Invocation) -> None:
    method, *rest = call.arguments.operands or [UNKNOWN]
    if method.text.upper() == "DELETE" and rest and not rest[0].text.startswith(":"):
        _deletes_remotely(call, rest[0])


def _deletes_remotely(call: Invocation, url: Value) -> None:
    addresses = urls.url_addresses(url.text if "://" in url.text else f"http://{url.text}")
    is_local = addresses and all(urls.is_loopback(address.host) for address in addresses)
    is_database = any(each.port in _DATABASE_PORTS for each in addresses) and "/_" not in url.text
    if is_database or not is_local:
        call.footprint.effects.lose(f"what is at {url.text[:200]}")
