"""In Chromium: every button does what it says, and none is offered that cannot."""

import re

from playwright.sync_api import expect

from gatewright.gateway.cli.demo.scenes import INVOICE
from support import console
from support.console import HOSTILE, go, press, visit
from support.hooks import Hook
from support.programs import require
from support.samples import TOKEN
from support.wire import wait_until

ASKING = "default: allow\nrules: [{id: check, ask: {tool: [Bash, pay]}}]"


def test_a_false_alarm_is_quoted_in_three_places_and_dismissed_with_one_button(user, page):
    files, mail = (user.wrap("--name", name, "--session", "one") for name in ("files", "mail"))
    console.answered(files, "read_file", INVOICE, path="/work/inbox/<img src=x>.txt")
    assert mail.verdict("add_payee", name="Eve", iban="GB00 0000") == "ask"
    visit(user, page, "approvals")
    quote = page.locator(".passage").first
    expect(quote).to_contain_text("<img src=x>.txt")
    text = quote.locator("blockquote").inner_text()
    assert text[:30] in " ".join(INVOICE.split())

    page.get_by_role("link", name="one").click()
    expect(page.locator("#passages")).to_contain_text(text)
    page.get_by_role("link", name="files/read_file").click()
    expect(page.locator("#passages")).to_contain_text("The text that was flagged")
    expect(quote).to_contain_text(text)
    page.go_back()
    page.get_by_role("link", name="mail/add_payee").click()
    expect(page.locator("#passages")).to_contain_text("The text behind it")
    expect(quote).to_contain_text(text)
    assert page.locator("main img").count() == 0

    press(page, "Dismiss as a false alarm")
    expect(quote).to_contain_text("was dismissed as a false alarm")
    assert [(r["outcome"], r["via"]) for r in user.receipts("approval")] == [("cancelled", "console")]
    assert mail.verdict("add_payee", name="Eve", iban="GB00 0000") == "allow"


def test_a_call_that_the_client_asks_about_is_shown_as_it_went(user, page):
    hook = Hook(user, policy=ASKING)
    hook.before("Bash", {"command": "touch ran"})
    visit(user, page, "approvals")
    expect(page.locator(".card")).to_contain_text("Answer it in the client")
    expect(page.get_by_role("button", name=re.compile("Deny|Allow once"))).to_have_count(0)

    go(page, "Feed")
    statuses = page.locator("tr[data-item] td:nth-child(2)")
    expect(statuses).to_have_text(["waiting"])
    page.get_by_role("link", name="claude-code/Bash").click()
    expect(page.locator("h1:visible")).to_contain_text("waiting")
    hook.after("Bash", {"command": "touch ran"}, {"stdout": ""})
    expect(page.locator("h1:visible")).to_contain_text("approved and ran")
    go(page, "Feed")
    hook.before("Bash", {"command": "touch left"})
    hook.prompt("No, leave that")
    expect(statuses).to_have_text(["unknown", "approved and ran"])

    go(page, "Overview")
    expect(page.locator(".tiles strong")).to_have_text(["1", "2", "0", "0"])
    expect(page.locator("main .gist")).to_have_text([re.compile("left")])
    page.get_by_role("link", name="Allowed").click()
    expect(statuses).to_have_text(["approved and ran"])
    page.get_by_role("link", name="one", exact=True).click()
    expect(page.locator(".step").first).to_contain_text("approved and ran")


def test_a_card_that_a_halt_or_an_edit_has_voided_cannot_be_allowed(user, page):
    policy = user.policy(ASKING)
    user.wrap("--session", "one", "--policy", policy).call("pay")
    visit(user, page, "approvals")
    allow = page.get_by_role("button", name="Allow")
    expect(allow).to_have_count(2)

    page.keyboard.press("p")  # so that the card is out of date when it is pressed
    user.cli("session", "halt", "one")
    press(page, "Allow once")
    expect(page.locator("#toast")).to_contain_text("Nothing was allowed. Its session is halted")
    expect(allow).to_have_count(0)
    expect(page.locator("#notices")).to_contain_text("The session one is halted")

    page.keyboard.press("p")
    user.cli("session", "resume", "one")
    expect(allow).to_have_count(2)
    policy.write_text("version: 1\ndefault: ask")
    expect(page.locator(".card")).to_contain_text("The policy has been edited")
    expect(allow).to_have_count(0)
    assert user.receipts("approval") == []

    press(page, "Deny")
    go(page, "Feed")
    expect(page.locator("tr[data-item]")).to_contain_text("declined")


def test_a_grant_is_listed_until_it_is_revoked(user, page):
    wire = user.wrap("--name", "bank", policy=ASKING)
    wire.call("pay", memo=HOSTILE)
    visit(user, page, "approvals")
    press(page, "Allow for the session")
    expect(page.locator(".ending")).to_have_text("Allowed for the session.")
    assert wire.verdict("pay") == "allow"
    go(page, "Grants")
    expect(page.locator("[data-item]")).to_contain_text("bank/pay for the session")
    press(page, "Revoke")
    expect(page.get_by_text("No grant is in force")).to_be_visible()
    assert wire.verdict("pay") == "ask"


def test_a_flagged_definition_can_be_accepted_only_once_the_policy_exempts_it(user, page):
    policy = user.policy("extends: balanced\n")
    wire = user.wrap("--name", "mail", "--policy", policy)
    wire.list_tools(console.tool("get", "Lists contacts."), console.tool("put", "Saves a contact."))
    wire.list_tools(
        console.tool("get", INVOICE),
        console.tool("put", "Saves a <b>secret</b>."),
        console.tool("new", INVOICE),
    )
    visit(user, page, "tools")
    get, put, new = (page.locator(".card", has_text=f"mail/{name}") for name in ("get", "put", "new"))
    expect(put.locator("mark")).to_have_text(["contact", "<b>secret</b>"])
    for card in (get, new):
        expect(card).to_contain_text("It is refused, because its definition holds")
        expect(card.get_by_role("button")).to_have_count(0)

    exemption = get.locator(".remark code").last.inner_text()
    policy.write_text(f"version: 1\nextends: balanced\nfindings:\n  {exemption}\n")
    expect(get.get_by_role("button")).to_have_count(1)
    press(get, "Accept this change")
    expect(get.locator(".ending")).to_have_text("Accepted.")
    wait_until(lambda: wire.verdict("get") == "allow")
    assert wire.verdict("new") == "deny"


def test_a_snapshot_shows_its_diff_and_restores_only_what_was_shown(user, page):
    require("git")
    file = user.write("work/<img src=x>.txt", f"pay Ada today\n{HOSTILE}\n{TOKEN}\n")
    before = file.read_bytes()
    visit(user, page, "undo")
    expect(page.get_by_text("No snapshots yet")).to_be_visible()
    Hook(user).prompt("Tidy up")
    file.write_text("pay Eve today\n")
    page.get_by_role("link", name="at a prompt").click()
    expect(page.locator("#files h2")).to_have_text("<img src=x>.txt")
    expect(page.locator("mark")).to_contain_text(["Eve", "Ada", "<img src=x"])
    assert page.locator("main img").count() == 0
    assert TOKEN not in page.locator("main").inner_text()

    page.keyboard.press("p")
    user.write("work/new.txt", "made meanwhile")
    press(page, "Restore 1 file")
    expect(page.locator("#toast")).to_contain_text("Nothing was changed")
    press(page, "Restore 2 files")
    expect(page.get_by_text("The folder does not differ")).to_be_visible()
    assert file.read_bytes() == before
    assert [receipt["files"] for receipt in user.receipts("restore")] == [2]
