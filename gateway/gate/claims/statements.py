"""Finds the claims in an agent's message. Only plain English statements of its own count."""

import re
from typing import Literal, NamedTuple

Topic = Literal["tests", "build", "lint", "commit", "push", "send"]

CHECKS: frozenset[Topic] = frozenset({"tests", "build", "lint"})
MAX_MESSAGE_LENGTH = 1 << 16
MAX_SENTENCE_LENGTH = 400


class Claim(NamedTuple):
    topic: Topic
    is_partial: bool  # it is about some of the tests, so it may be true of a run that failed
    is_state: bool  # as in "the branch is pushed", which may be someone else's doing


_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)")
_QUOTED = re.compile(r"""(?m)^[ \t]*>.*|"[^"\n]*"|“[^“”\n]*”|(?<!\w)'[^'\n]*'(?!\w)|~~[^~\n]*~~""")
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_RUNNER = r"(?:npm|pnpm|yarn|bun|go|cargo|make)(?: run)?"
# "`npm test` passes" is read as "tests passes".
_NAMED_CHECKS = {
    "tests": re.compile(rf"`(?:pytest|jest|vitest|rspec|{_RUNNER} test)[ `]"),
    "build": re.compile(rf"`{_RUNNER} build[ `]"),
    "lint": re.compile(rf"`(?:eslint|ruff check|cargo clippy|{_RUNNER} lint)[ `]"),
}
_LIST_MARK = re.compile(r"^\s*(?:[-*+•|]|\d+[.)])\s+")
_DECORATION = re.compile(r"[*_#✅✓✔☑🎉\ufe0f]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")

# A sentence with one of these is negated, hedged, a plan, or about another time or someone else's run.
_DOUBT = re.compile(
    r"""\?|\[[ ]\]|n't|'ll|'d\b|\b(?:not|never|nothing|none|neither|nor|cannot|only|except
    |but|however|yet|(?:al)?though
    |no(?![ ](?:new[ ])?(?:errors|warnings|issues|problems|regressions|failures))
    |should|would|could|might|may|must|will|can|shall|if|once|when|whenever|whether|unless|until
    |assum\w+|expect\w*|likely|probably|hope\w*|believe|think|seems?|appears?|presumably
    |ensures?|sure|verify|confirm|needs?|want|let|goal|so[ ]that
    |before|earlier|previous\w*|already|originally|yesterday|last|was|were|had
    |ci|pipeline|actions|upstream|you|your[ ](?:run|machine|output|log)|(?<!and[ ])they|he|she
    |means?|says?|said|claim\w*|according|report(?:s|ed)(?![ ]no[ ])|states?)\b""",
    re.VERBOSE,
)
# What follows such a heading or lead-in is not a report.
_NOT_A_REPORT = re.compile(
    r"\b(?:plan|next|to-?do|criteria|checklist|steps|goals?|remaining|example|template|draft|suggested"
    r"|proposed|expected|description|message|ci|will|should|would|once|when|if|says?|said|ensure|sure|verify"
    r"|how|(?:work)?flow|process|stages|lifecycle|codes|meaning)\b"
)
# In `Symptom: the email has been sent`, the label says that this is no report of the agent's.
_REPORT_LABEL = re.compile(r"\b(?:tests|suite|build|lint\w*|results?|status|summary|verifi\w+|done|green)\b")
# Whatever a plan says is yet to come.
_PROPOSAL = re.compile(r"\b(?:approve|review|here is|here's|this is) (?:the|this|my) (?:\w+ )?plan\b")
# The agent has told the person itself that something is open.
_ADMISSION = re.compile(
    r"(?:n't|\bnot|\bnever|\bunable|\bcannot|\bwithout)\b[^.\n]{0,30}\b(?:(?:re-?)?r[au]n(?:ning)?\b|verif|tested)"
    r"|\b(?:still fail|pre-?existing|unrelated|flaky|untested|unverified|i was wrong|correction)"
)

# A claim begins a clause: in "the parser tests pass", or "so the tests pass", the words before it matter.
_START = r"(?:^|[,;:(|—] ?|\band | - |\b(?:confirmed|verified) (?:that )?)(?:now )?"
_END = (
    r"(?: (?:now|again|too|locally|successfully|cleanly|fine))*"
    r"(?: ?(?:$|[.,;:!()|—])| - | (?:and|with|without|after|in \d)\b)"
)
_IS = r"(?: ?[:|] ?| )(?:(?:is|are|all|now|still|also|has|have|continues? to) )*"
_SOME = r"(?P<part>(?:(?:\d[\d,/]*|both|new|existing|unit|integration|e2e|related|relevant|affected) )+)?"
_TESTS = r"(?:tests|(?:(?:full|whole|entire) )?(?:test )?suite)"
_LINT = r"(?:lint(?:er|ers|ing)?(?: checks?)?|golangci-lint|eslint|ruff|clippy)"
_OTHER = rf"(?:(?:the )?(?:tests|build|{_LINT}|type ?checks?|formatting)(?:,? and |, ))*"
_MORE = rf"(?:(?:,? and |, )(?:the |all )?(?:tests|build|{_LINT}|type ?checks?|formatting))*"
_GOOD = r"(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?|successful|ok)"
_I = r"(?:^|\b(?:i|i've|i have) )(?:(?:also|just|now|then|successfully) )*"
_I_ALSO = rf"(?:{_I}|(?:\bi(?:'ve)? |^(?:\w\w+ed|wrote|made|ran)\b)[^.;]{{0,120}}(?:,| and| then) )"
_WORK = r"(?:(?:all |the |your |both )*(?:changes?|fix(?:es)?|work|branch|commits?|code)|everything|all)"
_BEEN = r"(?:(?:has|have) been |(?:is|are) now |(?P<state>is |are ))?(?:successfully )?"
_GIT_OBJECT = (
    rf"(?: (?:{_WORK}|it|them|this|these|that|code))?"
    r"(?:$|[.,;:!(]| [(—-]| (?:and|as|locally|successfully|with)\b"
    r"| (?:to|on) (?:the |a |your )?(?:new |current |feature )?"
    r"(?:code|origin|main|master|remote|branch|github|pr)\b)"
)
_MAIL = r"(?:e-?mail|message|reply|invit(?:e|ation)|notification|reminder)s?"

_PATTERNS: dict[Topic, str] = {
    "tests": rf"{_START}{_OTHER}(?:all )?(?:of )?(?:the )?{_SOME}{_TESTS}{_MORE}"
    rf"{_IS}(?:\d[\d/]* )?{_GOOD}{_END}"
    rf"|{_I_ALSO}(?:re-?)?ran (?:all )?the {_TESTS},? and (?:they|it|everything|all){_IS}{_GOOD}{_END}",
    "build": rf"{_START}(?:{_OTHER}(?:the )?build{_MORE}{_IS}{_GOOD}"
    rf"|(?:it|everything|the (?:code|project)) (?:now |still )?(?:builds|compiles)){_END}",
    "lint": rf"{_START}{_OTHER}(?:all )?(?:the )?{_LINT}{_MORE}"
    rf"(?:{_IS}{_GOOD}| (?:reports|finds|found) no (?:issues|errors|problems)){_END}",
    "commit": rf"(?:{_I_ALSO}|{_START}{_WORK} {_BEEN})committed"
    rf"(?:{_GIT_OBJECT}| the (?!transaction|offset))",
    "push": rf"(?:{_I_ALSO}|{_START}{_WORK} {_BEEN}(?:committed and )?)pushed{_GIT_OBJECT}",
    "send": rf"{_I_ALSO}sent (?:\w+ ){{0,3}}{_MAIL}\b|{_I}e-?mailed "
    rf"|{_START}(?:the |your |an? )?(?:\w+ )?{_MAIL} (?:has|have) been sent\b"
    rf"|^{_MAIL} sent(?:$|[.!]| to \S+$)",
}
_STATEMENTS = {topic: re.compile(pattern) for topic, pattern in _PATTERNS.items()}


def claims_in(message: str) -> list[Claim]:
    """At most one for each topic."""
    if len(message) > MAX_MESSAGE_LENGTH:
        return []
    text = _CODE_BLOCK.sub("", message.replace("\u2019", "'")).lower()
    if _ADMISSION.search(text) or _PROPOSAL.search(text):
        return []
    claims: dict[Topic, Claim] = {}
    for sentence in _reported_sentences(text):
        for topic, statement in _STATEMENTS.items():
            found = statement.search(sentence)
            if found:
                groups = found.groupdict()
                claim = Claim(topic, is_partial=bool(groups.get("part")), is_state=bool(groups.get("state")))
                claims.setdefault(topic, claim)
    return list(claims.values())


def _reported_sentences(text: str) -> list[str]:
    sentences = []
    is_report = True
    text = _INLINE_CODE.sub(_word_for_code, _QUOTED.sub("quotation", text))
    for written in text.splitlines():
        line = " ".join(_DECORATION.sub("", _LIST_MARK.sub("", written)).split())
        is_heading = written.lstrip().startswith("#") or written.rstrip().endswith("**") or line.endswith(":")
        if is_heading and not _LIST_MARK.match(written):
            is_report = not _NOT_A_REPORT.search(line)
        if is_report:
            sentences += _SENTENCE_END.split(line)
    return [_reported_part(each) for each in sentences if _is_plain(each)]


def _word_for_code(code: re.Match[str]) -> str:
    return next((word for word, command in _NAMED_CHECKS.items() if command.match(code[0])), "code")


def _reported_part(sentence: str) -> str:
    label = sentence.partition(":")[0]
    return sentence if _REPORT_LABEL.search(label) else label


def _is_plain(sentence: str) -> bool:
    lead_in, colon, _ = sentence.partition(":")
    if len(sentence) > MAX_SENTENCE_LENGTH or (colon and _NOT_A_REPORT.search(lead_in)):
        return False
    return not _DOUBT.search(sentence)
