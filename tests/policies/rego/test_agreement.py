"""Embedded Rego against a real OPA server, on generated inputs."""

import random

WORDS = [
    "",
    "prod",
    "PROD",
    "a\nprod",
    "\0prod",
    "x\0prod",
    "é😀",
    "a,b",
    " a\xa0",
    '["{:',
    "a%20b+",
    "\ud800",
]
HOSTS = [
    "192.0.2.9",
    "192.0.3.9",
    "::ffff:192.0.2.9",
    "0:0:0:0:0:ffff:c000:209",
    "192.0.2.0/25",
    "::1",
    "0.1",
]
HOSTS += ["192.0.2.9\0x", "192.0.2.09", "192.0.2.9.1", "192.0.2.0/25x", "2001:DB8::1"]
NUMBERS = [0, 1, -7, 100, 100.0, 100.5, 2**53 + 1, 2**64 + 5, -(2**63) - 1, 10**30, 1e300]
FRACTIONS = [1500000.5, 999999.5, 1e21, 1e-4, -2.5e-7, 0.0, 2e6]
VERSIONS = [
    "1.2.3",
    "v1.2.3",
    "1.2",
    "1.10.0",
    "1.2.3-rc.10",
    "1.2.3-rc.2+b",
    "1.2.3-rc",
    "1.2.3-9",
    "01.2.3",
]
VERSIONS += ["1.2.3-rc.a", "1.2.3-", "1.2.3-rc.02", "1.2.3+", "1.2.3-rc..1"]
DURATIONS = [
    "0",
    "5",
    "1h30m",
    "-1.5s",
    ".5ms",
    "1.s",
    "2µs",
    "+3ns",
    "1d",
    "2w",
    "1y",
    "1h ",
    "9999999h",
    "1.5d2h",
]
INSTANTS = [
    f"2024-02-29T12:30:00{end}" for end in ("Z", ".123456789123Z", "-05:30", ",5Z", "z", "", "+25:00")
]
INSTANTS += ["2023-02-29T00:00:00Z", "1969-12-31T23:59:59.5Z", "9999-01-01T00:00:00Z", "2024-02-29"]
SIZES = ["10", "1.5KB", "2MiB", "2mi", "1G", "1e3kb", "1 KB", "KB", "-1KB", "1.9", "5B", "3EiB", "1E", ".5k"]
OTHERS = [None, True, [], ["prod"], ["[a", "b:"], [1, 2], {"b": [1, None], "a": "é\n"}]
# Each expression is tried on values of the sort that it expects, and of every other.
EXACT = {
    "regex.match(`(?i)^prod`, x)": WORDS,
    "regex.match(`prod$`, x)": WORDS,
    'glob.match("*prod", ["/"], x)': WORDS,
    'net.cidr_contains("192.0.2.0/24", x)': HOSTS,
    'net.cidr_intersects("192.0.2.0/24", concat("/", [x, "120"]))': HOSTS,
    'startswith(x, "prod")': WORDS,
    'endswith(x, "prod")': WORDS,
    'contains(x, "prod")': WORDS,
    'x == "prod"': WORDS,
    "upper(x)": WORDS,
    "trim_space(x)": WORDS,
    'split(x, ",")': WORDS,
    "count(x)": WORDS,
    "max(x)": OTHERS,
    'object.get(x, "a", 0)': OTHERS,
    "x > 100": NUMBERS,
    "x == 18446744073709551621": NUMBERS,
    "x in {1, 100}": NUMBERS,
    "{1, 100}[x] > 0": NUMBERS,
    "abs(x) > 99": NUMBERS,
    "regex.split(`[,o]+`, x)": WORDS,
    'regex.replace(x, `[ao]`, "é")': WORDS,
    "regex.find_n(`[a-z]`, x, 2)": WORDS,
    'strings.count(x, "o")': WORDS,
    'strings.any_prefix_match(x, {"pr", "[a"})': OTHERS,
    'strings.any_suffix_match(x, ["od", ":"])': WORDS,
    "urlquery.encode(x)": WORDS,
    "urlquery.decode(x)": WORDS,
    "hex.encode(x)": WORDS,
    "crypto.sha256(x)": WORDS,
    "crypto.md5(x)": WORDS,
    "crypto.sha1(x)": WORDS,
    "hex.decode(x)": ["", "70726F64", "7", "70 72", "c3a9"],
    'indexof_n(x, "oo")': [*WORDS, "éooo"],
    "net.cidr_is_valid(x)": [*HOSTS, "::/0", "192.0.2.0/33", "192.0.2.0/024", "192.0.2.0/255.255.255.0"],
    "semver.is_valid(x)": VERSIONS,
    'semver.compare(x, "1.2.3-rc.2")': VERSIONS,
    "time.parse_duration_ns(x)": DURATIONS,
    "time.parse_rfc3339_ns(x)": INSTANTS,
    "units.parse_bytes(x)": SIZES,
    "trace(x)": WORDS,
    **{f'sprintf("%{verb}", [x])': NUMBERS + FRACTIONS + WORDS for verb in ("s", "v", "d", "f", ".2f")},
    'sprintf("%v", [{10, 9, "a", count(x)}])': WORDS,
    'sprintf("%v", [[x, {"b", "a"}, set()]])': WORDS,
}
# These may refuse where Go would print a complaint, but may never print something else.
FORMATS = {'sprintf("%q", [x])': NUMBERS + WORDS}


def test_embedded_and_remote_agree(desk):
    expressions = list((EXACT | FORMATS).items())
    rules = "\n".join(
        f"deny contains shown({expression}) if {{ input.arguments.case == {case}; x := input.arguments.x }}"
        for case, (expression, _) in enumerate(expressions)
    )
    rules += '\nshown(value) := crypto.sha256(sprintf("%v", [[value]]))'
    embedded, remote, chance = desk.embedded(rules), desk.remote(rules), random.Random(5)
    differences, errors = [], 0
    for case, (expression, fitting) in enumerate(expressions):
        values = [*fitting, *chance.sample(WORDS + NUMBERS + OTHERS, 6)]
        values += ["".join(chance.choices(WORDS, k=3)) for _ in range(4)]
        answers = [
            (x, *(desk.rules(policy, case=case, x=x) for policy in (embedded, remote))) for x in values
        ]
        assert any(ours and ours != "error" for _, ours, _ in answers), expression
        errors += sum(theirs == "error" for *_, theirs in answers)
        differences += [
            (expression, x, ours, theirs)
            for x, ours, theirs in answers
            if ours != theirs and not (ours == "error" and expression in FORMATS)
        ]
    assert differences == []
    assert errors > 50
