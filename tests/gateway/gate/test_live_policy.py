"""Edits to a policy's files reach a running gateway, and a bad one leaves the old rules in force."""

from support.wire import wait_until

OPEN = "version: 1\ndefault: allow\n"
NO_DEPLOY = OPEN + "rules: [{id: no-deploy, deny: {tool: deploy}}]\n"


def becomes(wire, verdict):
    wait_until(lambda: wire.verdict("deploy") == verdict)


def complains(user, wire, words):
    wait_until(lambda: wire.verdict("get_time") and words in user.stderr())


def test_an_edit_applies_and_a_bad_edit_or_a_deletion_keeps_the_rules(user):
    file = user.write("policy.yaml", OPEN)
    wire = user.wrap("--policy", file)
    assert wire.verdict("deploy") == "allow"

    file.write_text(NO_DEPLOY)
    becomes(wire, "deny")
    file.write_text(OPEN + "rules: [oops")
    complains(user, wire, "policy.yaml:3")
    assert (wire.verdict("deploy"), wire.verdict("get_time")) == ("deny", "allow")
    file.unlink()
    complains(user, wire, "cannot read")
    assert (wire.verdict("deploy"), wire.verdict("get_time")) == ("deny", "allow")
    file.write_text(OPEN)
    becomes(wire, "allow")

    assert len({receipt["policy"] for receipt in user.receipts("decision")}) == 2


def test_edits_to_an_extended_file_and_an_asp_file_apply(user):
    base, program = user.write("base.yaml", OPEN), user.write("extra.lp", "")
    wire = user.wrap(policy="extends: base.yaml\nasp: [extra.lp]\n")
    assert wire.verdict("deploy") == "allow"

    program.write_text('ask("careful") :- tool("deploy").')
    becomes(wire, "ask")
    base.write_text(NO_DEPLOY)
    becomes(wire, "deny")


def test_a_swapped_link_is_followed_and_its_new_file_is_guarded(user):
    link, staged, new = user.home / "policy.yaml", user.home / "staged", user.write("new.yaml", NO_DEPLOY)
    link.symlink_to(user.write("old.yaml", OPEN))
    wire = user.wrap("--policy", link)
    assert wire.verdict("write_file", path=str(new), content="") == "allow"

    staged.symlink_to(new)
    staged.replace(link)
    becomes(wire, "deny")

    assert wire.verdict("write_file", path=str(new), content="") == "deny"


def test_a_default_file_that_appears_later_applies_and_deleting_it_loosens_nothing(user):
    wire = user.wrap()
    assert wire.verdict("deploy") == "allow"

    user.write("staged", NO_DEPLOY).replace(user.state / "policy.yaml")
    becomes(wire, "deny")
    (user.state / "policy.yaml").unlink()
    complains(user, wire, "cannot read")

    assert wire.verdict("deploy") == "deny"
