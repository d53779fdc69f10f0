"""The webhook's body for a pending approval, in the form that Slack or Teams takes.

What a caller or an agent chose goes only into elements that have no markup.
"""

import html
import re

from gatewright.gateway.storage.answers import summary
from gatewright.gateway.storage.state.approvals import Approval

MAX_LINES = 12
MAX_LINE_LENGTH = 500  # escaped, that is within the 3,000 characters of a section in Slack
REVIEW = "Review and answer"

_TEAMS_HOSTS = (
    ".api.powerplatform.com",
    ".flow.microsoft.com",
    ".logic.azure.com",
    ".powerautomate.com",
    ".webhook.office.com",
)
_BETWEEN_BRACES = re.compile(r"(?<=\{)(?=\{)")


def notice(approval: Approval, link: str, host: str) -> dict[str, object]:
    """`host` is the webhook's. Only a notice with a `link` for approvers quotes the call."""
    title = f"Gatewright: approval {approval.id} is pending."
    if not link:
        title += " `gatewright approvals list` shows it."
    lines = _who_what_and_why(approval) if link else []
    body = {**summary(approval), "text": title}
    if host.endswith(_TEAMS_HOSTS):  # which also run flows that read the usual members
        return body | _for_teams(title, lines, link)
    if link:
        subject = approval.subject
        body |= {"caller": subject.caller, "approvers": subject.approvers, "link": link}
        body |= {"blocks": _slack_blocks(lines, link), "unfurl_links": False}
    return body


def _who_what_and_why(approval: Approval) -> list[str]:
    """The full arguments stay on the page, which only approvers can read."""
    subject = approval.subject
    who = f"{subject.caller} needs the approval of {' or '.join(subject.approvers or ())}."
    question = subject.question.partition("\nWhat it would do:")[0].partition("\nIts arguments")[0]
    lines = [who, *filter(None, map(str.strip, question.split("\n")))]
    return [_shortened(line) for line in lines[:MAX_LINES]]


def _shortened(line: str) -> str:
    return line if len(line) <= MAX_LINE_LENGTH else f"{line[:MAX_LINE_LENGTH]}…"


def _slack_blocks(lines: list[str], link: str) -> list[object]:
    texts: list[object] = [
        {"type": "plain_text", "text": html.escape(line, quote=False), "emoji": False} for line in lines
    ]
    texts.append({"type": "mrkdwn", "text": f"<{link}|{REVIEW}>"})
    return [{"type": "section", "text": text} for text in texts]


def _for_teams(title: str, lines: list[str], link: str) -> dict[str, object]:
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [_text_runs(line) for line in (title, *lines)],
        "actions": [{"type": "Action.OpenUrl", "title": REVIEW, "url": link}] if link else [],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _text_runs(line: str) -> dict[str, object]:
    """A run has no Markdown. It is split at `{{`, which would begin a function such as `DATE`."""
    runs = [{"type": "TextRun", "text": part} for part in _BETWEEN_BRACES.split(line)]
    return {"type": "RichTextBlock", "inlines": runs}
