"""A real console and real gateways, in headless Chromium."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from support import console
from support.console import HOSTILE, STEADY_MS
from support.wire import PATIENCE

ASKING = "default: allow\nrules: [{id: pay, ask: {tool: pay}}]"


def test_a_link_opens_one_browser_and_leaves_nothing_to_steal(user, browser, page):
    _, link = console.start(user)
    page.goto(link)
    expect(page.locator("h1:visible")).to_have_text("Overview")
    assert "#" not in page.url
    assert page.context.cookies() == []
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    page.reload()
    expect(page.locator("h1:visible")).to_have_text("Overview")
    tab = page.context.new_page()
    tab.goto(f"{page.url}halts")
    expect(tab.locator("h1:visible")).to_have_text("Kill switch")
    with browser.new_context() as elsewhere:
        stranger = elsewhere.new_page()
        stranger.goto(link)
        expect(stranger.locator("h1:visible")).to_have_text("This console is locked")


def test_a_restart_locks_the_page_until_the_new_link_is_opened(user, browser):
    process, link = console.start(user)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(link)
        expect(page.locator("h1:visible")).to_have_text("Overview")
        process.terminate()
        process.wait(PATIENCE)
        expect(page.locator("#offline")).to_be_visible()
        _, link = console.start(user, address=urlsplit(link).netloc)
        expect(page.locator("h1:visible")).to_have_text("This console is locked")
        expect(page.locator("#offline")).to_be_hidden()
        page.goto(link)
        expect(page.locator("h1:visible")).to_have_text("Overview")


def test_every_page_is_live_and_works_from_the_keyboard(user, page):
    wire = user.wrap("--name", "bank", "--session", "a/b", policy=ASKING)
    page.goto(console.start(user)[1])
    title, press = page.locator("h1:visible"), page.keyboard.press
    expect(title).to_have_text("Overview")
    press("2")
    expect(page.get_by_text("No calls yet")).to_be_visible()
    wire.call(HOSTILE.partition("\u202e")[0], memo=HOSTILE, url="javascript:alert(1)")
    wire.call("pay", memo=HOSTILE)
    expect(page.locator("tr[data-item]")).to_have_count(2)
    press("/")
    page.keyboard.type("javascript\n")
    expect(page.locator("tr[data-item]")).to_have_count(1)
    press("j")
    press("Enter")
    expect(title).to_contain_text('<img src=x onerror="document.title=1">')
    expect(page.locator("dd", has_text="\\u202e\\u3164</script>")).to_be_visible()
    page.get_by_role("link", name="a/b").click()
    expect(page.locator("svg.flow")).to_have_count(2)
    page.go_back()
    expect(page.get_by_text("Verification")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    for key, name in enumerate(["Overview", "Feed", "Sessions", "Approvals", "Held tools", "Kill switch"], 1):
        press(str(key))
        expect(title).to_have_text(name)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    press("t")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.wait_for_timeout(STEADY_MS)
    page.get_by_role("button", name="Halt every session").dblclick()
    expect(page.get_by_role("button", name="Resume every session")).to_be_visible()
    assert wire.verdict("look") == "deny"
    press("?")
    expect(page.get_by_role("dialog", name="Keyboard")).to_be_visible()


def test_a_key_answers_only_the_call_that_the_person_chose_and_saw(user, page):
    def answers():
        return [(receipt["approval"], receipt["outcome"]) for receipt in user.receipts("approval")]

    wire = user.wrap("--name", "bank", policy=ASKING)
    for amount in range(3):
        wire.call("pay", amount=amount)
    first, second, third = (receipt["approval"] for receipt in user.receipts("decision"))
    page.set_viewport_size({"width": 1280, "height": 1600})
    page.goto(console.start(user)[1].replace("#", "approvals#"))
    endings, keyboard = page.locator(".ending"), page.keyboard
    expect(page.locator(".card").first).to_be_focused()

    # It is answered elsewhere, just before the key comes down.
    user.cli("approvals", "deny", first)
    expect(endings.first).to_have_text("No longer waiting.")
    page.wait_for_timeout(STEADY_MS)
    keyboard.press("d")

    # A key that is still held while the next call is selected.
    keyboard.press("j")
    keyboard.down("o")
    expect(endings.nth(1)).to_have_text("Allowed once.")
    keyboard.press("j")
    keyboard.down("o")
    keyboard.up("o")
    keyboard.press("d")
    expect(endings.nth(2)).to_have_text("Denied.")

    # A click that lands as a new call appears.
    page.evaluate("""() => new MutationObserver((changes) => {
        for (const card of changes.flatMap((c) => [...c.addedNodes])) card.querySelector("button").click();
    }).observe(document.getElementById("approvals"), { childList: true })""")
    wire.call("pay", amount=1000)
    expect(page.locator(".card:not(.over)")).to_have_count(1)
    page.wait_for_timeout(STEADY_MS)
    assert answers() == [(first, "denied"), (second, "allowed"), (third, "denied")]
