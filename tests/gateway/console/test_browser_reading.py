"""In Chromium: a page stays live, keeps the reader's place, and shows what matters of a call."""

from playwright.sync_api import expect

from support.console import append, go, visit


def call(*effects, **members):
    listed = [{"kind": kind, "path": path} for kind, path in effects]
    fields = {"session": "one", "server": "files", "tool": "read_file", "verdict": "allow", "rules": []}
    return "decision", {**fields, "action": {"effects": listed}, **members}


def test_selected_text_stays_selected_and_freezes_nothing(user, page):
    append(user, call(("read", "/work/first.txt")))
    visit(user, page, "feed")
    page.locator(".gist .target").select_text()
    append(user, call(("read", "/work/second.txt")))
    expect(page.locator(".gist .target")).to_have_text(["second.txt", "first.txt"])
    assert page.evaluate("getSelection().toString()") == "first.txt"

    go(page, "Kill switch")
    page.get_by_text("It takes effect at once").select_text()
    user.cli("session", "halt", "--all")
    expect(page.get_by_role("button", name="Resume every session")).to_be_visible()


def test_a_search_finds_what_a_person_would_type_and_rows_show_the_file(user, page):
    docs = f"{user.work}/{'a-long-folder/' * 12}docs"
    reads = [("read", f"{docs}/part-{number}.md") for number in range(6)]
    append(
        user,
        call(("read", f"{docs}/plan.md")),
        ("scan", {"decision": 1}),
        call(*reads, ("write", f"{docs}/joined.md"), tool="join"),
        ("result", {"decision": 3, "outcome": "error"}),
        call(("delete", docs), ("write", f"{user.work}/old"), tool="move_file"),
        call(tool="other", verdict="ask"),
    )
    visit(user, page, "feed")
    name = page.locator("#row-3 .target")
    expect(name).to_have_text("joined.md")
    assert name.evaluate("(name) => name.scrollWidth <= name.clientWidth")
    expect(name).to_be_in_viewport(ratio=0.99)

    tools = page.locator("a.name")
    for text, found in [
        ("plan.md", ["move_file", "read_file"]),
        ("files/read_file", ["read_file"]),
        ("~/work/old", ["move_file"]),
        ("flagged", ["read_file"]),
        ("error", ["join"]),
    ]:
        page.get_by_role("searchbox").fill(text)
        page.keyboard.press("Enter")
        expect(tools).to_have_text([f"files/{tool}" for tool in found])

    go(page, "Overview")
    page.get_by_role("link", name="default").click()
    expect(tools).to_have_text(["files/other"])


def test_a_session_opens_at_the_call_that_matters_and_back_keeps_the_place(user, page):
    append(user, *(call(("read", f"/work/{number}")) for number in range(1, 251)))
    visit(user, page, "sessions")
    page.get_by_role("link", name="one").click()
    expect(page.locator("#step-250")).to_be_in_viewport()
    expect(page.get_by_role("heading", name="one")).to_be_in_viewport()

    visit(user, page, "receipts/70")
    page.get_by_role("link", name="one", exact=True).click()
    expect(page.locator("#step-70.here")).to_be_in_viewport()

    go(page, "Feed")
    row = page.locator("#row-210")
    row.scroll_into_view_if_needed()
    top = row.bounding_box()["y"]
    row.locator("a.name").click()
    expect(page.get_by_text("Verification")).to_be_visible()
    append(user, call(), call())
    page.go_back()
    expect(row.locator("a.name")).to_be_focused()
    assert abs(row.bounding_box()["y"] - top) < 2
