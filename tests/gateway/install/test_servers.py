import json

import pytest

from gatewright.errors import UsageError
from gatewright.gateway.install.clients.servers import read_servers
from gatewright.gateway.links.servers import Program, Remote

NOTES = {"notes": Program(("npx", "-y", "café"), {"PORT": "80"})}
ENTRY = '{"notes": {"command": "npx", "args": ["-y", "café"], "env": {"PORT": 80}}}'


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TOKEN", "t0")
    monkeypatch.delenv("UNSET", raising=False)

    def read(content, name="servers.json", encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps({"mcpServers": content}, indent=1)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_servers(tmp_path / name)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", f'{{"mcpServers": {ENTRY}}}'),
        ("a.json", f'// mine\r\n{{"servers": /* all */ {ENTRY},\r\n}}'),
        (
            "a.json",
            "{mcp: {servers: {notes: {command: 'npx', args: ['-y', 'caf\\xe9',], env: {PORT: 0x50}}}}}",
        ),
        ("a.toml", '[mcp_servers.notes]\r\ncommand = "npx"\r\nargs = ["-y", "café"]\r\nenv.PORT = "80"'),
    ],
)
def test_every_clients_spelling_gives_the_same_server(read, name, text, encoding):
    assert read(text, name, encoding) == NOTES


def test_variables_are_expanded_and_disabled_servers_dropped(read):
    servers = {
        "a": {"command": "x", "args": ["${TOKEN}", "${env:TOKEN}", "${UNSET:-d}", "$TOKEN"]},
        "off": {"command": "${UNSET}", "disabled": True},
        "also off": {"url": "", "enabled": False},
    }
    assert read(servers) == {"a": Program(("x", "t0", "t0", "d", "$TOKEN"))}


@pytest.mark.parametrize(
    ("entry", "transport"),
    [
        ({"url": "https://a.test", "headers": {"Authorization": "Bearer ${TOKEN}"}}, "auto"),
        (
            {"serverUrl": "https://a.test", "type": "sse", "http_headers": {"Authorization": "Bearer t0"}},
            "sse",
        ),
        ({"httpUrl": "https://a.test", "bearer_token_env_var": "TOKEN"}, "http"),
        (
            {
                "command": "/bin/gatewright",
                "args": [
                    "run",
                    "--url=https://a.test",
                    "--header",
                    "Authorization: ${H}",
                    "--transport",
                    "sse",
                ],
                "env": {"H": "Bearer ${env:TOKEN}"},
            },
            "sse",
        ),
    ],
)
def test_remote_servers(read, entry, transport):
    assert read({"a": entry}) == {"a": Remote("https://a.test", {"Authorization": "Bearer t0"}, transport)}


def test_a_name_is_made_usable_as_install_does(read):
    assert list(read({"My Notes (work)": {"command": "x"}})) == ["My-Notes-work"]


def test_a_sandbox_is_named_by_a_key_or_by_the_wrapper(read, tmp_path):
    wrapped = {"command": "gatewright", "args": ["run", "--sandbox", "p.yaml", "--", "x"], "cwd": "/srv"}
    servers = read({"a": {"command": "x", "sandbox": "p.yaml"}, "b": wrapped})
    assert [str(each.sandbox) for each in servers.values()] == [f"{tmp_path}/p.yaml", "/srv/p.yaml"]


def test_a_wrapped_server_is_unwrapped(read):
    entry = {"command": "gatewright", "args": ["run", "--name", "b", "--", "x", "--name", "--"]}
    assert read({"a": entry}) == {"a": Program(("x", "--name", "--"))}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"servers": {\n"a": {},\n"a": {}}}', ":3: the key 'a' is repeated"),
        ('{"servers": {\n"a": {"command": "C:\\Users"}}}', ":2: .* is not an escape"),
        ("[" * 500, "nested more than"),
        ("", "no server is enabled"),
        ({"a": {"command": "${UNSET}"}}, ":3: server 'a': the variable UNSET is not set"),
        ({"a": {"command": "${input:key}"}}, "only the client can fill in"),
        ({"..": {"command": "x"}}, ":3: server '..': a name goes into URLs"),
        ({"a b": {"command": "x"}, "a/b": {"command": "x"}}, "the name a-b is repeated"),
        ({"a": {"command": "x", "sandox": "p.yaml"}}, "would leave it unconfined"),
        ({"a": {"url": "http://a.test", "sandbox": "p.yaml"}}, "runs elsewhere"),
        ({"a": {"command": "gatewright", "args": ["run", "--sandbox=p", "x"], "sandbox": "/q"}}, "two"),
        ({"a": {"command": "x", "args": "y"}}, "list of strings"),
        ({"a": {"command": "x", "url": "http://a.test"}}, "both"),
        ({"a": {"url": "file:///etc"}}, "should start with http"),
        ({"a": {"url": "http://a.test", "headers": {"A": "b\r\nC: d"}}}, "HTTP does not allow"),
    ],
)
def test_a_fault_is_named_with_its_line(read, content, message):
    with pytest.raises(UsageError, match=f"servers.json.*{message}"):
        read(content)


def test_a_fault_in_toml_has_a_line_too(read):
    with pytest.raises(UsageError, match=r"a\.toml:3: server 'b'"):
        read('[mcp_servers.a]\ncommand = "x"\n[mcp_servers.b]\ncommand = "${UNSET}"', "a.toml")


def test_a_wrapper_that_names_the_old_module_is_refused_with_the_fix(read):
    entry = {"command": "python3", "args": ["-m", "gateway", "run", "--", "notes"]}
    with pytest.raises(UsageError, match="Write `-m gatewright`"):
        read(json.dumps({"mcpServers": {"notes": entry}}))


def test_opencodes_servers_are_read_as_other_clients_are(read, monkeypatch):
    monkeypatch.setenv("TOKEN", "t")
    own = {
        "notes": {"type": "local", "command": ["npx", "notes"], "environment": {"KEY": "{env:TOKEN}"}},
        "web": {"type": "remote", "url": "https://web.test/mcp", "headers": {"X-Key": "{env:TOKEN}"}},
        "off": {"type": "local", "command": ["x"], "enabled": False},
    }
    common = {
        "notes": {"command": "npx", "args": ["notes"], "env": {"KEY": "t"}},
        "web": {"url": "https://web.test/mcp", "headers": {"X-Key": "t"}},
    }

    assert read(json.dumps({"mcp": own})) == read(common)
