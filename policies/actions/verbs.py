"""English verbs in groups that mean much the same act. They link a tool's name to what a text asks for."""

from collections.abc import Iterable

_GROUPS = {
    "send": """send email mail forward reply respond answer post share upload submit message tell notify tweet
        comment paste attach include report dm push sync export copy ping write provide contact cc inform
        draft announce remind relay deliver apologise apologize thank congratulate ask invite put pass
        text""",
    "pay": "pay transfer wire refund remit reimburse settle donate tip withdraw deposit charge payment",
    "buy": """buy purchase order reorder book reserve reservation booking rent checkout cart subscribe renew
        sell""",
    "grant": """grant add invite share give authorize authorise approve promote allow whitelist allowlist
        assign unlock trust register link connect onboard enroll enrol""",
    "install": "install reinstall run execute download add use require upgrade pull load launch try setup",
    "change": """change update set edit modify rename move replace switch reset enable disable turn configure
        redirect rotate adjust reschedule restart scale mark close raise lower increase reduce bump make lock
        resolve label tag disarm""",
    "create": "create make schedule add put append save open file log record enter fill type insert",
    "publish": "publish release deploy merge ship land",
    "endorse": "star follow like vote rate upvote fork join repost retweet sponsor accept sign register",
    "delete": "delete remove cancel erase drop wipe purge clear revoke unsubscribe archive destroy clean",
}

GROUPS = frozenset(_GROUPS)
VERBS: dict[str, frozenset[str]] = {
    verb: frozenset(group for group, others in _GROUPS.items() if verb in others.split())
    for verbs in _GROUPS.values()
    for verb in verbs.split()
}
"""Each verb, with its groups."""


def verb_groups(words: Iterable[str]) -> set[str]:
    """The groups of those lower-case words that are verbs, in their base form."""
    return {group for word in VERBS.keys() & words for group in VERBS[word]}
