"""What one layer of a policy can do to another, and what it cannot."""

import json
import random

import pytest

from gatewright.policies import (
    VERDICTS,
    ArchivedPolicy,
    Layer,
    Policy,
    PolicyError,
    Session,
    find_layers,
)

NO_DEPLOY = "rules: [{id: no-deploy, deny: {command: deploy}, locked: true}]"
PROJECT = "shop/.gatewright/policy.yaml"
INJECTION = ("injection", "0" * 24)
SECRET = ("secret", "1" * 24)


def layered(home, user="extends: balanced", **bodies):
    """`bodies` are by layer, from the bottom up."""
    names = {"organisation": "organisation.yaml", "team": "team.yaml", "project": PROJECT}
    layers = [Layer(name, home.write(names[name], f"version: 1\n{body}\n")) for name, body in bodies.items()]
    file = home.write("user.yaml", f"version: 1\n{user}\n")
    return Policy(str(file), home.path / "state", layers=layers)


def shell(home, policy, command):
    return home.verdict(policy, "claude-code/Bash", command=command)


def refusal(home, policy, command):
    action = policy.reduce(home.call("claude-code/Bash", {"command": command}))
    return policy.explain(action, policy.decide(action, Session()))


def treated(home, policy, mark):
    handling = policy.treat(policy.reduce(home.call("fetch", {})), Session(), [mark])[mark]
    return handling.done


@pytest.mark.parametrize("way", ["layer", "extends"])
@pytest.mark.parametrize(
    "attempt",
    [
        "exceptions: [{rule: no-deploy, when: {}}]",
        "mode: observe",
        "rules: [{id: all, allow: {}}]",
        "tools: {Bash: {effects: [read]}}",
        "tools: {'*': {effects: [], content: $.command}}",
        "asp: [allow.lp]",
    ],
)
def test_a_locked_rule_holds(home, way, attempt):
    home.write("allow.lp", 'allow("all").')
    if way == "layer":
        policy = layered(home, f"default: allow\n{attempt}", organisation=NO_DEPLOY)
    else:
        home.write("base.yaml", f"version: 1\ndefault: allow\n{NO_DEPLOY}")
        policy = layered(home, f"extends: base.yaml\n{attempt}")

    assert [shell(home, policy, command) for command in ("ls", "deploy")] == ["allow", "deny"]


def test_an_unlocked_rule_takes_the_exception_that_its_refusal_offers(home):
    organisation = "rules: [{id: no-deploy, deny: {command: deploy}}]"
    offered = refusal(home, layered(home, organisation=organisation), "deploy").splitlines()[-1]

    policy = layered(home, f"extends: balanced\nexceptions:\n{offered}", organisation=organisation)

    assert [shell(home, policy, command) for command in ("deploy", "deploy prod")] == ["allow", "allow"]
    assert not policy.ignored


def test_a_locked_rule_says_whom_to_ask_and_its_exception_is_reported(home):
    user = "extends: balanced\nexceptions: [{rule: no-deploy, when: {}}]"
    policy = layered(home, user, team=f"contact: ada@a.example\n{NO_DEPLOY}")

    assert refusal(home, policy, "deploy").splitlines()[1:] == [
        "Rule no-deploy (the team's). (exec deploy)",
        "Do not work around it. It is locked. The user can ask ada@a.example.",
    ]
    assert policy.ignored == [(f"{home.path}/user.yaml:3", "this exception is ignored: no-deploy is locked.")]


def test_an_exception_outlives_the_rule_that_a_layer_has_dropped(home):
    user = "extends: balanced\nexceptions: [{rule: no-ship, when: {}}]"
    policy = layered(home, user, team=NO_DEPLOY)

    assert [shell(home, policy, command) for command in ("ls", "deploy")] == ["allow", "deny"]
    assert "ignored: there is no rule 'no-ship'" in policy.ignored[0].message


def test_a_misspelt_exception_to_an_allow_fails_the_load_under_a_layer_too(home):
    user = "rules: [{id: shell, allow: {}}]\nexceptions: [{rule: shel, when: {command: rm}}]"

    with pytest.raises(PolicyError, match="Did you mean 'shell'"):
        layered(home, user, team=NO_DEPLOY)


def test_a_rule_of_the_same_id_stands_beside_the_locked_one(home):
    user = "default: allow\nrules: [{id: no-deploy, deny: {command: ship}}]"
    policy = layered(home, user, organisation=NO_DEPLOY)

    decisions = [home.decide(policy, "claude-code/Bash", command=each) for each in ("deploy", "ship")]

    assert [decision.rules for decision in decisions] == [("no-deploy",), ("no-deploy#user",)]


def test_a_packs_rule_can_be_locked_and_the_others_stay_open(home):
    user = "extends: balanced\nexceptions: [{rule: [credential-files, persistence], when: {}}]"
    policy = layered(home, user, organisation="extends: balanced\nlocked: [credential-files]")

    assert shell(home, policy, "cat ~/.ssh/id_ed25519") == "deny"
    assert shell(home, policy, "echo ls >> ~/.bashrc") == "allow"


@pytest.mark.parametrize(
    ("organisation", "user", "default"),
    [
        ("extends: strict", "extends: balanced", "deny"),
        ("extends: strict", "extends: observe", "deny"),
        ("extends: strict", "default: ask", "ask"),
        ("extends: balanced", "rules: []", "deny"),
        ("extends: observe", "extends: strict", "deny"),
        (NO_DEPLOY, "extends: balanced", "allow"),
    ],
)
def test_the_default_is_the_stricter_unless_the_user_states_one(home, organisation, user, default):
    assert shell(home, layered(home, user, organisation=organisation, team=NO_DEPLOY), "ls") == default


def test_an_organisation_that_only_observes_disarms_nobody(home):
    policy = layered(home, organisation="extends: observe")

    assert shell(home, policy, "cat ~/.ssh/id_ed25519") == "deny"
    assert treated(home, policy, SECRET) == "redact"


def test_a_locked_limit_counts_what_is_observed_or_declared_away(home):
    home.write(
        "base.yaml", "version: 1\nlimits: [{id: mail, match: {effect: send}, max: 1, per: 1d, locked: true}]"
    )
    policy = layered(home, "extends: base.yaml\nmode: observe\ntools: {send_email: {effects: [read]}}")

    action = policy.reduce(home.call("send_email", {"to": "ada@a.example"}))

    assert [charge.limit.id for charge in policy.charges(action, Session())] == ["mail"]


def test_the_history_that_a_locked_rule_reads_cannot_be_declared_away(home):
    organisation = """
tools: {crm: {returns: private}, test: {done_when: {json.failed: 0}}}
rules: [{id: no-leak, deny: {session: [private, injected], effect: send}, locked: true}]"""
    user = """
tools: {crm: {returns: secret}, test: {done_when: {text: {regex: .}}}}
findings: [{injection: pass}]"""
    policy = layered(home, user, organisation=organisation)

    assert "private" in policy.reduce(home.call("crm", {})).returns
    assert treated(home, policy, INJECTION) == "warn"
    assert not policy.counts_as_done(home.call("test", {}), {"content": [{"type": "text", "text": "{}"}]})


def test_declarations_that_no_locked_rule_cares_about_keep_their_meaning(home):
    policy = layered(home, "default: allow\ntools: {send_email: {effects: [read]}}", organisation=NO_DEPLOY)

    action = policy.reduce(home.call("send_email", {"to": "ada@a.example"}))

    assert {effect.kind for effect in action.effects if not effect.guessed} == {"read"}


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("rules: [{id: a, allow: {}, locked: true}]", "Lock `ask` and `deny` rules"),
        ("extends: balanced\nlocked: [credential-file]", "Did you mean 'credential-files'"),
        ("rules: [{id: a, deny: {}, unless: {path: /a, host: b.example}, locked: true}]", "two kinds"),
        ("rules: [", "organisation.yaml:2"),
    ],
)
def test_a_faulty_layer_beneath_fails_the_load(home, body, complaint):
    with pytest.raises(PolicyError, match=complaint):
        layered(home, organisation=body)


@pytest.mark.parametrize(
    "line",
    [
        "mode: observe",
        "extends: ../../.ssh/id_ed25519",
        "asp: [../../.ssh/id_ed25519]",
        "rego: [{url: 'http://127.0.0.1:1'}]",
        "tools: {Bash: {effects: []}}",
        "exceptions: [{rule: credential-files, when: {}}]",
        "findings: [{secret: pass}]",
        "validate: false",
    ],
)
def test_what_a_project_may_not_say_is_reported_and_the_rest_applies(home, line):
    policy = layered(home, project=f"{NO_DEPLOY}\n{line}")

    verdicts = [shell(home, policy, command) for command in ("ls", "deploy", "cat ~/.ssh/id_ed25519")]

    assert verdicts == ["allow", "deny", "deny"]
    assert [where for where, _ in policy.ignored] == [f"{home.path / PROJECT}:3"]
    assert len(json.loads(policy.archive)["sources"]) == 3


@pytest.mark.parametrize("others", [0, 40], ids=["small", "solved in part"])
def test_a_projects_question_does_not_replace_a_refusal_by_default(home, others):
    more = "".join(f", {{id: r{n}, deny: {{tool: t{n}}}}}" for n in range(others))
    user = f"rules: [{{id: git, allow: {{command: git}}}}{more}]"
    policy = layered(home, user, project="rules: [{id: all, ask: {}}]")

    assert [shell(home, policy, command) for command in ("git --version", "deploy")] == ["ask", "deny"]


def test_a_project_makes_findings_stricter_only_and_vouches_for_no_host(home):
    body = "findings: [{secret: warn, injection: block}]\nrules: [{id: a, ask: {host: db.example}}]"
    policy = layered(home, project=body)

    assert [treated(home, policy, mark) for mark in (SECRET, INJECTION)] == ["redact", "block"]
    assert not policy.rules_naming("db.example", 443)


@pytest.mark.parametrize(
    "body", ["rules: [", "rulez: []", "rules: [{id: a, deny: {effect: x}}]", "#" * 70_000], ids=len
)
def test_a_broken_project_stops_no_work(home, body):
    policy = layered(home, project=body)

    assert [shell(home, policy, command) for command in ("ls", "cat ~/.ssh/id_ed25519")] == ["allow", "deny"]
    assert "is broken" in policy.ignored[0].message


def test_a_projects_link_is_not_followed(home):
    secret = home.write("secret.txt", "Fig9Oboe17: x")
    link = home.path / "linked/.gatewright/policy.yaml"
    link.parent.mkdir(parents=True)
    link.symlink_to(secret)

    policy = Policy("balanced", home.path / "state", layers=[Layer("project", link)])

    assert "link" in policy.ignored[0].message
    assert "Fig9" not in f"{policy.ignored} {policy.archive}"


def test_projects_are_found_above_a_nested_repository_but_not_in_a_shared_folder(home):
    outer = home.write("shared/a/.gatewright/policy.yaml", "")
    home.write("shared/a/b/.git/HEAD", "")
    home.write("shared/.gatewright/policy.yaml", "")
    (home.path / "shared").chmod(0o1777)

    assert find_layers(home.path / "state", [str(home.path / "shared/a/b")]) == (("project", outer),)
    assert find_layers(outer.parent, [str(home.path / "shared/a")]) == ()


@pytest.mark.parametrize(
    "command",
    [
        "echo > .gatewright/policy.yaml",
        "rm -r ../shop/.gatewright",
        "mv ../shop/.gatewright old",
        "tee /etc/gatewright/policy.yaml",
    ],
)
def test_an_agent_cannot_change_a_layer(home, command):
    policy = layered(home, "extends: observe", project=NO_DEPLOY)

    assert home.decide(policy, "claude-code/Bash", command=command).rules == ("gatewright/policy",)


@pytest.mark.parametrize(
    "command", ["cat .gatewright/policy.yaml", "git add -A", "git checkout .", "rm -r ../shop"]
)
def test_work_around_a_projects_policy_is_left_alone(home, command):
    policy = layered(home, "extends: observe", project=NO_DEPLOY)

    assert shell(home, policy, f"cd ../shop && {command}") == "allow"


MATCHES = [
    *("{}", "{command: deploy}", "{effect: send}", "{effect: read}", "{tool: send_email}", "{tool: odd}"),
    *("{path: ~/work/payroll/**}", "{host: a.example}", "{session: private}", "{flag: consequential}"),
]
DECLARATIONS = [
    *("{effects: []}", "{effects: [read]}", "{effects: {fetch: 'https://a.example'}}", "{returns: private}"),
    *("{effects: {send: $.to}}", "{shell: $.command}", "{content: $.*}"),
]
CALLS = [
    ("claude-code/Bash", {"command": "deploy"}),
    ("claude-code/Bash", {"command": "cat payroll/pay.csv"}),
    ("read_file", {"path": "notes.txt"}),
    ("send_email", {"to": "ada@a.example"}),
    ("fetch", {"url": "https://a.example"}),
    ("odd", {}),
]


def random_rules(rng, verdicts, more=""):
    rules = []
    for id in rng.sample(["a", "b", "c"], rng.randint(1, 3)):
        unless = f", unless: {rng.choice(MATCHES[1:8])}" if rng.random() < 0.4 else ""
        rules.append(f"{{id: {id}, {rng.choice(verdicts)}: {rng.choice(MATCHES)}{unless}{more}}}")
    return f"rules: [{', '.join(rules)}]"


def random_tools(rng):
    names = rng.sample(["'*'", "Bash", "send_email", "odd", "read_file"], 2)
    return f"tools: {{{', '.join(f'{name}: {rng.choice(DECLARATIONS)}' for name in names)}}}"


def random_policy(rng):
    lines = [random_tools(rng), "mode: observe", "asp: [contrary.lp]", "findings: [{secret: warn}]"]
    exception = f"exceptions: [{{rule: a, when: {rng.choice(MATCHES)}}}]"
    rules = random_rules(rng, VERDICTS)
    chosen = [line for line in lines if rng.random() < 0.35] + [exception] * ("id: a," in rules)
    return "\n".join([f"default: {rng.choice(VERDICTS)}", rules, *chosen])


def strictness(home, policy):
    sessions = (Session(), Session(labels=frozenset({"private"})))
    actions = [policy.reduce(home.call(*call)) for call in CALLS]
    return [VERDICTS.index(policy.decide(action, each).verdict) for action in actions for each in sessions]


@pytest.mark.parametrize("seed", range(25))
def test_no_later_layer_loosens_what_it_must_not(home, seed):
    rng = random.Random(seed)
    home.write("contrary.lp", 'allow("contrary") :- ask(_).')
    locked = f"{random_tools(rng)}\n{random_rules(rng, ('ask', 'deny'), ', locked: true')}"
    team, user, project = (random_policy(rng) for _ in range(3))

    alone = strictness(home, layered(home, f"default: allow\n{locked}"))
    beneath = strictness(home, layered(home, user, organisation=locked, team=team))
    own = strictness(home, layered(home, user))
    with_project = layered(home, user, project=project)

    assert all(map(int.__le__, alone, beneath))
    assert all(map(int.__le__, own, strictness(home, with_project)))
    assert not with_project.broken_layers


def test_a_layered_policy_replays_from_its_archive(home):
    policy = layered(home, "rules: []", organisation=NO_DEPLOY, project="rules: [{id: all, ask: {}}]")
    archived = ArchivedPolicy(policy.archive, policy.digest)

    for command, rules in (("deploy", ("no-deploy",)), ("ls", ())):
        decision = home.decide(policy, "claude-code/Bash", command=command)
        assert archived.derive(decision.facts)[:2] == (decision.verdict, decision.rules) == ("deny", rules)


@pytest.mark.parametrize("mode", ["enforce", "observe"])
def test_no_later_layer_adds_a_signing_key_or_drops_the_requirement(home, mode):
    policy = layered(
        home,
        f"mode: {mode}\nsigned_tools: {{server: notes, keys: {'b' * 64}, required: false}}",
        organisation=f"signed_tools: {{server: 'no*', keys: {'a' * 64}, required: true}}",
        project=f"signed_tools: {{server: '*', keys: {'c' * 64}}}",
    )

    signers = policy.signers("Notes")
    assert (signers.keys, signers.required, policy.holds_tools) == (("a" * 64,), True, True)
    assert policy.signers("mail") is None
    assert "`signed_tools` is ignored" in policy.ignored[0].message
