"""A policy is refused with its file's name, or it decides calls and keeps the gateway's own folder closed."""

from fuzz.corpus import text_of
from gatewright.policies import Call, Policy, PolicyError, Session, Sources, UndecidableError
from gatewright.policies.language.loader import load_rulebook
from gatewright.policies.language.sources import SHIPPED

SEEDS = [
    "version: 1\ndefault: allow\nrules:\n- {id: a, deny: {path: ['~/a/**', '**/*.{b,c}', '/[d-f]?']}}\n",
    "version: 1\nrules:\n- id: a\n  ask: &m {host: '*.a.example:80', to: '*@b', command: git push}\n"
    "  unless: {did: x/y, session: secret}\nexceptions:\n- {rule: a, when: *m}\n",
    "version: 1\nmatches: {m: {args: {n: {gt: 1.5, lt: 1e3}, s: {regex: 'a+', glob: 'b*', in: [1, no]}}}}\n"
    "rules: [{id: a, allow: m}]\ninvariants: [{id: b, never: {effect: [pay], flag: destructive}}]\n",
    "version: 1\ntools:\n  x/y: {effects: {read: $.path, send: '$.to[*]'}, returns: [untrusted]}\n"
    "  z: {sql: $.s, dialect: mysql}\nlimits: [{id: a, match: {tool: y}, sum: $.n, max: 5, per: 1d}]\n",
    "version: 1\nmode: observe\nchanged_tools: hold\nrules: [{id: a, deny: {table: a.*, method: b/*}}]\n",
    "version: 1\nextends: observe\nrego: [{url: 'http://opa.example', timeout: 2s}]\n",
    "version: 1\r\n<<: {default: ask}\r\n".encode("utf-16"),
]
WORDS = [
    *("extends: ", "findings: ", "validate: ", "tests: ", "principal: ", "task: ", "server: ", "eq: "),
    *("shell: ", "done_when: ", "reason: ", "&a ", "*a", "<<: ", "? ", "!!", "---\n", "|\n", "{}", "[]"),
    *("null", "**", "$.", '"\\0"', '"\\ud800"', "\\", "1e9999", "-1", "[^", "{,}", "(?i)", "~x", "[::1]"),
    *("/8", "\u00b2", "\u0130"),
]


class _Confined(Sources):
    """Reads only the fuzzed file and the packs."""

    def __init__(self, file):
        super().__init__()
        self._file = file

    def data(self, path):
        if path != self._file and path.parent != SHIPPED / "packs":
            raise PolicyError(f"cannot read {path}")
        return super().data(path)


def check(data, scratch):
    (file := scratch / "policy.yaml").write_bytes(data)
    try:
        if load_rulebook(str(file), _Confined(file)).whole.rego:  # it could name any server
            return False
        policy = Policy(str(file), scratch / "state", _Confined(file))
    except PolicyError as error:
        refusal = str(error)
    else:
        _check_decisions(policy, text_of(data[-24:]), scratch)
        return True
    assert refusal.startswith(str(file))
    return False


def _check_decisions(policy, word, scratch):
    arguments = {
        "path": str(scratch / "state/keys/a"),
        "n": 2,
        "s": word,
        "to": ["a@b"],
        "url": "http://a.example",
    }
    for tool in ("y", "read_file"):
        try:
            action = policy.reduce(Call("tools/call", "x", tool, arguments, folders=(str(scratch),)))
            policy.charges(action, Session())
            assert policy.decide(action, Session()).verdict == "deny"
        except UndecidableError:
            continue
