"""Every credential here is made at run time, so that none is committed."""

import base64
import json
import random
import string
import subprocess
import sys
import textwrap
import uuid
import zlib

import pytest
import re2
from hypothesis import given
from hypothesis import strategies as st

from gatewright.detectors.secrets import find_secrets, is_secret_field, mask
from gatewright.detectors.secrets.providers import TOKENS

ALNUM = string.digits + string.ascii_uppercase + string.ascii_lowercase
HEX = "0123456789abcdef"


def chars(count, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{count} {seed}").choices(alphabet, k=count))


def b64(text):
    return base64.b64encode(text.encode()).decode()


def found(text):
    return [(finding.name, text[finding.start : finding.end]) for finding in find_secrets(text)]


def pem(label="RSA PRIVATE KEY", headers=""):
    body = textwrap.fill(base64.b64encode(random.Random(0).randbytes(290)).decode(), 64)
    return f"-----BEGIN {label}-----\n{headers}{body}\n-----END {label}-----"


def jwt(**claims):
    parts = (b64(json.dumps(part, separators=(",", ":"))).rstrip("=") for part in ({"alg": "HS256"}, claims))
    return ".".join([*parts, chars(43)])


GITHUB = "ghp_" + chars(36)
VALUE = chars(32)
UUID = str(uuid.UUID(chars(32, HEX)))
SAMPLES = [
    ("gatewright-token", "gwt_" + "Zx8Qm2Lr7Tb4Vn1Kc9Wd5Hs3Jf6Gp0Ya2Ue7Bq5Nw1R"),
    ("github-token", GITHUB),
    ("github-token", f"github_pat_{chars(22)}_{chars(59)}"),
    ("gitlab-token", "glpat-" + chars(20)),
    ("gitlab-token", f"glpat-{chars(40)}.01.{chars(9, HEX)}"),
    ("atlassian-token", "ATATT3" + chars(186)),
    ("npm-token", "npm_" + chars(36)),
    ("pypi-token", "pypi-AgE" + chars(150)),
    ("rubygems-key", "rubygems_" + chars(48, HEX)),
    ("docker-token", "dckr_pat_" + chars(27)),
    ("artifactory-key", "AKCp" + chars(69)),
    ("aws-access-key", "AKIA" + chars(16).upper()),
    ("aws-bedrock-key", "ABSKQmVk" + chars(124)),
    ("google-api-key", "AIza" + chars(35)),
    ("google-oauth-token", "ya29." + chars(120)),
    ("google-client-secret", "GOCSPX-" + chars(28)),
    ("alibaba-access-key", "LTAI" + chars(20)),
    ("digitalocean-token", "dop_v1_" + chars(64, HEX)),
    ("heroku-key", "HRKU-" + chars(60)),
    ("fly-token", "fm2_" + chars(200)),
    ("databricks-token", "dapi" + chars(32, HEX)),
    ("planetscale-token", "pscale_pw_" + chars(43)),
    ("supabase-token", "sbp_" + chars(40, HEX)),
    ("tailscale-key", f"tskey-auth-{chars(12)}-{chars(32)}"),
    ("pulumi-token", "pul-" + chars(40, HEX)),
    ("vault-token", "hvs." + chars(95)),
    ("doppler-token", "dp.st.dev." + chars(43)),
    ("1password-token", "ops_eyJ" + chars(300)),
    ("grafana-token", f"glsa_{chars(32)}_{chars(8, HEX)}"),
    ("grafana-token", "glc_eyJ" + chars(100)),
    ("sentry-token", "sntryu_" + chars(64, HEX)),
    ("anthropic-key", f"sk-ant-api03-{chars(93)}AA"),
    ("openai-key", "sk-proj-" + chars(156)),
    ("openai-key", "sk-" + chars(48)),
    ("openrouter-key", "sk-or-v1-" + chars(64, HEX)),
    ("huggingface-token", "hf_" + chars(34, string.ascii_letters)),
    ("groq-key", "gsk_" + chars(52)),
    ("xai-key", "xai-" + chars(80)),
    ("perplexity-key", "pplx-" + chars(48)),
    ("replicate-token", "r8_" + chars(37)),
    ("stripe-key", "sk_live_" + chars(99)),
    ("stripe-webhook-secret", "whsec_" + chars(32)),
    ("square-token", "sq0atp-" + chars(22)),
    ("shopify-token", "shpat_" + chars(32, HEX)),
    ("slack-token", f"xoxb-{chars(12, string.digits)}-{chars(13, string.digits)}-{chars(24)}"),
    ("slack-webhook", f"hooks.slack.com/services/T{chars(8)}/B{chars(10)}/{chars(24)}"),
    ("discord-webhook", f"discord.com/api/webhooks/{chars(18, string.digits)}/{chars(68)}"),
    ("telegram-token", f"{chars(10, string.digits)}:AA{chars(33)}"),
    ("sendgrid-key", f"SG.{chars(22)}.{chars(43)}"),
    ("brevo-key", f"xkeysib-{chars(64, HEX)}-{chars(16)}"),
    ("linear-key", "lin_api_" + chars(40)),
    ("notion-token", "ntn_" + chars(46)),
    ("postman-key", f"PMAK-{chars(24, HEX)}-{chars(34, HEX)}"),
    ("jwt", jwt(sub="ada")),
    ("private-key", "AGE-SECRET-KEY-1" + chars(58).upper()),
    *(("private-key", b64(pem(f"{kind}PRIVATE KEY"))) for kind in ("", "RSA ", "EC ", "OPENSSH ")),
]


@pytest.mark.parametrize(("name", "token"), SAMPLES, ids=[name for name, _ in SAMPLES])
def test_a_token_is_found_bare_and_beside_escapes(name, token):
    for before in ("", "é😀\ud800 ", "a\\n", "a%20", "a_", "\\u0022", "\x1b[31m", "token = "):
        for after in ("", "\\nmore", "%20more", ". More"):
            if before != "token = " or after != "%20more":
                assert found(before + token + after) == [(name, token)], (before, after)


def test_every_provider_has_a_sample():
    assert {token.name for token in TOKENS} == {name for name, _ in SAMPLES}


def test_a_right_checksum_raises_the_score():
    crc = zlib.crc32(chars(30).encode())
    checked = "ghp_" + chars(30) + "".join(ALNUM[crc // 62**place % 62] for place in reversed(range(6)))
    assert find_secrets(checked)[0].score > find_secrets(GITHUB)[0].score
    grafana = "glsa_" + chars(32)
    assert find_secrets(f"{grafana}_{zlib.crc32(grafana.encode()).to_bytes(4, 'little').hex()}")[0].score == 1


@pytest.mark.parametrize(
    "key",
    [
        pem(),
        pem("OPENSSH PRIVATE KEY").replace("\n", "\r\n"),
        pem("PGP PRIVATE KEY BLOCK", "Version: 2\n\n"),
        pem(headers=f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{chars(32, HEX)}\n\n"),
        pem().replace("\n", "\\n").replace("/", "\\/"),
        pem().replace("\n", "\\\\n"),
        pem().replace("\n", "\n    12\t"),
        pem().replace("\n", " "),
        pem()[:200],
        pem()[:168],
        pem()[:168].replace("\n", "\\n"),
        f"Private-Lines: 1\n{chars(48)}\nPrivate-MAC: {chars(64, HEX)}",
    ],
    ids=lambda key: f"{len(key)} characters",
)
def test_a_private_key_is_covered_whole(key):
    assert found(f'Here: "{key}" and so on.\n{pem("CERTIFICATE")}') == [("private-key", key)]


@pytest.mark.parametrize(
    "template",
    [
        "export SERVICE_TOKEN=VALUE\n",
        "AWS_SECRET_ACCESS_KEY=VALUE",
        "MAPS_KEY=VALUE",
        "PROJECT_SECRET=VALUE",
        "[auth]\nclient_secret = VALUE\n",
        "db:\n  password: VALUE # rotated",
        "- name: API_KEY\n  value: VALUE",
        '{"apiKey":"VALUE","n":1}',
        json.dumps(json.dumps({"access_token": "VALUE"})),
        json.dumps(json.dumps(json.dumps({"secret": "VALUE"}))),
        '{"name": "API_KEY", "value": "VALUE"}',
        "connect(api_key='VALUE')",
        'api_key: str = "VALUE"',
        'env["API_KEY"] = "VALUE"',
        "'secret' => 'VALUE',",
        "<password>VALUE</password>",
        "tool --api-key VALUE --verbose",
        "tool --token=VALUE",
        '["--token", "VALUE"]',
        "//registry.test/:_authToken=VALUE",
        "Server=db;Password=VALUE;Database=shop",
        "postgres://app:VALUE@db.test:5432/shop",
        "redis://:VALUE@cache.test",
        "https:\\/\\/ada:VALUE@site.test",
        "jdbc:oracle:thin:app/VALUE@db.test",
        "https://site.test/?key=VALUE&page=2",
        "https://site.test/?a=1&sig=VALUE",
        "[![badge](https://site.test/b.svg?token=VALUE)](https://site.test)",
        '"auth_url": "https://site.test/?access_token=VALUE"',
        "Authorization: Bearer VALUE",
        '{"authorization": "token VALUE"}',
        "X-Api-Key: VALUE",
        "curl -u ada:VALUE https://site.test",
        "machine site.test login ada password VALUE",
    ],
)
def test_only_the_value_is_covered(template):
    assert [value for _, value in found(template.replace("VALUE", VALUE))] == [VALUE]


def test_a_chosen_password_is_found():
    chosen = chars(6, string.ascii_lowercase) + "7"
    assert mask(f"DB_PASS={chosen}") == "DB_PASS=[secret:password]"
    assert mask(f"mysql://root:{chosen}@é@db.test") == "mysql://root:[secret:url-password]@db.test"
    assert mask(f"Authorization: Basic {b64('ada:' + chosen)}") == "Authorization: Basic [secret:basic-auth]"


@pytest.mark.parametrize(
    ("alphabet", "length"), [(ALNUM, 20), (ALNUM + "+/", 40), (HEX, 32), (ALNUM[:36], 32)], ids=range(4)
)
def test_nearly_every_generated_value_looks_random(alphabet, length):
    assert sum(bool(find_secrets(f"api_key: {chars(length, alphabet, seed)}")) for seed in range(300)) >= 294


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"request {UUID}, token: {UUID}",
        f"commit {chars(40, HEX)}, build_key: {chars(40, HEX)}",
        f'"integrity": "sha512-{chars(86)}==" --hash=sha256:{chars(64, HEX)}',
        f'{{"next_page_token": "{VALUE}", "public_key": "{VALUE}", "secret_id": "{VALUE}"}}',
        "token = get_token()",
        "password = self.password2",
        "password = base64.b64decode(raw)",
        "if password==other1: pass",
        "secret_key = DEFAULT_SIGNING_SECRET_V2",
        'META_KEY = "io.modelcontextprotocol/protocolVersion"',
        'print(f"password={password!r}")',
        "PASSWORD=${DB_PASSWORD} TOKEN=$GITHUB_TOKEN API_KEY=<your key>",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "PASSWORD_FILE=/run/secrets/db1 PWD=/home/ada2",
        '"password": "Enter 8 or more characters"',
        "postgres://user:password@localhost and amqp://app:${PASS}@mq and http://site.test:80?to=a@b",
        "docker run -u 1000:1000 image",
        "Use Bearer authentication or Basic authentication.",
        "ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7" + "EXAMPLE",
        "sk-ant-" + "put-the-key-from-the-console-in-this-place",
        f"task-{chars(40)} and {chars(9)}AKIA{chars(16).upper()}",
        jwt(sub="1234567890", name="John Doe"),
        "Basic " + b64("Aladdin:open sesame"),
        pem("PUBLIC KEY"),
        'START = "{}"\nEND = "{}"'.format(*pem().splitlines()[::8]),
    ],
    ids=lambda text: text[:12],
)
def test_ordinary_text_is_left_alone(text):
    assert find_secrets(text) == []
    assert mask(text) is text


@given(st.text(st.characters()), st.text(st.characters()), st.sampled_from(SAMPLES))
def test_masking_removes_a_token_from_any_text(before, after, sample):
    assert sample[1][-16:] not in mask(f"{before} {sample[1]} {after}")


PARTS = [GITHUB, VALUE, pem()[:120], "password", "token", "Bearer ", "a://b:", "\ud800", *"=:@\"'\\ \n&é"]


@given(st.lists(st.sampled_from(PARTS), max_size=20).map("".join))
def test_findings_are_in_order_and_apart(text):
    edges = [0, *(edge for finding in find_secrets(text) for edge in (finding.start, finding.end)), len(text)]
    assert edges == sorted(edges)
    assert all(finding.start < finding.end for finding in find_secrets(text))


def test_masked_text_is_clean():
    masked = mask(f"token = {GITHUB}\npostgres://app:{VALUE}@db7.test/x9\npassword: {VALUE}\n{pem()}")
    assert masked.count("[secret:") == 4
    assert mask(masked) is masked


def test_many_candidates_do_not_hide_a_secret():
    decoys = "token=" * 5_000 + " " + 'é secret="" ' * 2_000 + pem().splitlines()[0] * 1_000
    assert found(f"{decoys}{' ' * 300}secret: {VALUE}") == [("credential", VALUE)]


def test_every_rule_runs_when_the_set_runs_out_of_memory(monkeypatch):
    monkeypatch.setattr(re2.Set, "Match", lambda *_: None)
    assert found(f"see {GITHUB}") == [("github-token", GITHUB)]


def test_clean_text_compiles_no_rule_and_loads_no_validator():
    program = (
        "import sys; from gatewright.detectors.secrets import find_secrets, rules;"
        "find_secrets('A task-force met in 2024.');"
        "print(rules.compiled.cache_info().currsize, 'stdnum' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["0", "False"]


@pytest.mark.parametrize(
    "name",
    ["password", "HOST_PASSWORD", "password_confirmation", "X-Api-Key", "clientSecret", "token", "Cookie"],
)
def test_a_telling_field_is_secret_unless_it_holds_a_placeholder(name):
    assert is_secret_field(name, chars(7))
    assert is_secret_field(name, "é\ud800")
    assert not any(is_secret_field(name, value) for value in ("", "${KEY}", "<key>", "****", "[secret:jwt]"))


@pytest.mark.parametrize("name", ["max_tokens", "page_token", "token_type", "key", "author", "has_password"])
def test_other_fields_are_not_secret(name):
    assert not is_secret_field(name, VALUE)


def test_a_vague_field_is_judged_by_its_value():
    assert is_secret_field("maps_key", VALUE)
    assert not is_secret_field("maps_key", "north")


def test_an_authorization_header_is_judged_without_its_scheme():
    assert is_secret_field("Authorization", f"Bearer {chars(6)}")
    assert not is_secret_field("Authorization", "Bearer $TOKEN")
