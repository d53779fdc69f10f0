import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from gatewright.gateway.install.clients import json_edit, json_tree, plans
from gatewright.gateway.install.clients.applying import carry_out
from gatewright.gateway.install.clients.discovery import SettingsFile, Use
from gatewright.gateway.install.clients.document import Document
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.wrapping import Gatewright

WORDS = ["a", "--", "run", "b c", "é🙂", '"', "\\", "// no", "/* no */", "", "# no", "'"]


def some_value(rng, depth=0):
    kind = rng.randrange(4 if depth < 3 else 2)
    if kind == 2:
        return [some_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return some_table(rng, depth + 1) if kind == 3 else rng.choice([*WORDS, 2, -2.5, None, False])


def some_table(rng, depth=0):
    return {key: some_value(rng, depth) for key in rng.sample(WORDS, rng.randrange(4))}


def changed(rng, value):
    if isinstance(value, dict):
        return some_table(rng, 2) | {k: changed(rng, v) for k, v in value.items() if rng.random() < 0.7}
    if isinstance(value, list):
        items = [changed(rng, item) for item in value if rng.random() < 0.7]
        items.insert(rng.randint(0, len(items)), some_value(rng, 2))
        return items[rng.randrange(2) :]
    return value if rng.random() < 0.7 else some_value(rng, 2)


def untidy(rng, value):
    """JSON5 with a comment or a line break wherever one may be."""

    def gap():
        mark = rng.randrange(10**6)
        return rng.choice(["", "", " ", "\n  ", f' // {mark} "\n', f"/* {mark}, */", f"\n\t// {mark}\n"])

    if isinstance(value, dict):
        parts, ends = [f"{json.dumps(k)}{gap()}:{gap()}{untidy(rng, v)}" for k, v in value.items()], "{}"
    elif isinstance(value, list):
        parts, ends = [untidy(rng, item) for item in value], "[]"
    else:
        return json.dumps(value, ensure_ascii=rng.random() < 0.5)
    body = ",".join(f"{gap()}{part}{gap()}" for part in parts) + "," * (bool(parts) and rng.random() < 0.3)
    return f"{ends[0]}{body}{gap()}{ends[1]}"


def test_damaged_text_is_refused_or_read_as_the_standard_library_reads_it():
    for seed in range(3000):
        rng = random.Random(seed)
        text = json.dumps(some_table(rng))
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *'{}[]",:\\/u0e-']) + text[at + rng.randrange(2) :]
        try:
            expected = json.loads(text)
        except ValueError:
            with suppress(FileError):  # JSON5 allows more
                json_tree.parse(text)
        else:
            assert json_tree.parse(text).value == expected, seed


def test_an_edit_gives_the_intended_value_and_loses_no_comment():
    for seed in range(1500):
        rng = random.Random(seed)
        old, newline = some_table(rng), rng.choice(["\n", "\r\n"])
        text, new = untidy(rng, old).replace("\n", newline), changed(rng, old)
        edited = json_edit.rewrite(text, new)
        assert json_tree.parse(edited).value == new, seed
        assert sorted(json_edit.comments(edited)) == sorted(json_edit.comments(text)), seed
        assert "\r" not in text or "\n" not in edited.replace("\r\n", ""), seed


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_an_edit_keeps_the_files_layout(indent):
    old = {"a": {"args": ["x"], "last": 1}, "b": {}}
    new = {"a": {"args": ["run", "x"], "env": {"K": "v"}}, "b": {"c": [{"d": 1}]}}
    assert json_edit.rewrite(json.dumps(old, indent=indent), new) == json.dumps(new, indent=indent)


def test_an_edit_that_comes_out_wrong_is_refused(monkeypatch):
    monkeypatch.setattr(json_edit, "rewrite", lambda text, value: '{"a": 3}')
    with pytest.raises(FileError, match="not come out as intended"):
        Document(Path("a.json"), b'{"a": 1}').edited_to({"a": 2})


def some_servers(rng, headers):
    def entry():
        if rng.random() < 0.6:
            arguments = {"args": rng.choices(WORDS, k=rng.randint(1, 3))} if rng.random() < 0.7 else {}
            return {"command": "npx", **arguments, **({"env": {"K": "v"}} if rng.random() < 0.5 else {})}
        sent = {headers: {"X-Key": "b c"}} if rng.random() < 0.5 else {}
        return {"url": rng.choice(["https://a.test/mcp", "https://a.test/?k=1"]), **sent, "timeout": 5}

    return {name: entry() for name in rng.sample(["a", "b c", "d/e"], rng.randint(1, 3))}


def toml_text(rng, servers):
    def inline(value):
        if not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        return "{ " + ", ".join(f'"{key}" = {inline(member)}' for key, member in value.items()) + " }"

    style = rng.randrange(4)
    lines = ["# mine", "[mcp_servers]" * (style < 2)]
    for name, entry in servers.items():
        if style == 0:
            lines.append(f'"{name}" = {inline(entry)} # keep')
        elif style == 1:
            lines += [f'"{name}".{key} = {inline(value)}' for key, value in entry.items()]
        else:
            tables = {key: value for key, value in entry.items() if style == 3 and isinstance(value, dict)}
            lines.append(f'[mcp_servers."{name}"] # keep')
            lines += [f"{key} = {inline(value)} # keep" for key, value in entry.items() if key not in tables]
            lines.append(f'[other."{name}"]' * rng.randrange(2))
            for key, table in tables.items():
                lines += [f'[mcp_servers."{name}".{key}] # keep', *(f'{k} = "{v}"' for k, v in table.items())]
    return "\n".join(lines) + "\n" * rng.randrange(2)


@pytest.mark.parametrize("client", ["claude-code", "cursor", "gemini", "codex"])
def test_uninstall_undoes_install(tmp_path, monkeypatch, client):
    monkeypatch.setenv("HOME", str(tmp_path))
    ours = Gatewright("/opt/gatewright", "/opt/state")
    path = tmp_path / ("config.toml" if client == "codex" else "settings.json")
    place = SettingsFile(path, (Use(client, "servers"), *[Use(client, "hooks")] * (client == "gemini")))
    for seed in range(80):
        rng = random.Random(seed)
        monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path / f"state-{seed}"))
        if client == "codex":
            text = toml_text(rng, some_servers(rng, "http_headers"))
        else:
            text = untidy(rng, {"mcpServers": some_servers(rng, "headers"), "other": some_table(rng)})
        text = text.replace("\n", rng.choice(["\n", "\r\n"]))
        path.write_bytes(original := text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))

        done = carry_out(plans.to_install(place, ours), None)
        assert done.fault is None, (seed, text)
        assert all(server.changes for server in done.servers), seed
        assert not plans.to_install(place, ours).changes, seed
        assert plans.to_uninstall(place).after == original, seed

        monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path / "lost"))
        unaided = plans.to_uninstall(place)
        assert (unaided.fault, unaided.new) == (None, done.old), (seed, text)
        assert Document(path, unaided.after).text.count("# keep") == text.count("# keep"), (seed, text)
