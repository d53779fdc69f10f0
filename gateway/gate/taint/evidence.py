"""The reason for a taint flag, as a question shows it and a dismissal names it."""

from collections.abc import Iterable

from msgspec import Struct

from gatewright.gateway.storage.state.passages import Remembered

MAX_PASSAGES = 8  # that are named as behind one call


class Evidence(Struct, frozen=True):
    """Why a call has one of its flags."""

    flag: str
    passage: Remembered | None = None
    value: str = ""  # that the call and the passage share
    note: str = ""  # a sentence for a person, if there is no passage to quote


def passage_ids(evidence: Iterable[Evidence]) -> list[str]:
    ids = dict.fromkeys(each.passage.passage_id for each in evidence if each.passage)
    return list(ids)[:MAX_PASSAGES]
