"""Tells people of a new approval: through the webhook, and on a laptop through its team's server."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from gatewright.gateway.storage.state.approvals import Approval
from gatewright.gateway.team import waking

if TYPE_CHECKING:
    from gatewright.gateway.gate.webhook import Webhook


class Notices(Struct):
    """Nothing here waits for the network, and any thread may use it."""

    webhook: "Webhook | None" = None
    home: Path | None = None
    page: str = ""  # the URL at which this process lets approvers answer

    @property
    def has_page(self) -> bool:
        """A laptop's owner can make tokens in any name, so there only the team's server takes answers."""
        return bool(self.page) and not self._is_laptop()

    @property
    def reaches_approvers(self) -> bool:
        return bool(self.page) or self._is_laptop()

    def announce(self, approval: Approval) -> None:
        subject = approval.subject
        if subject.approvers and self.home:
            waking.hurry(self.home)
        if self.webhook:
            from gatewright.gateway.gate import chat_messages  # it loads the large table of HTML entities

            link = f"{self.page}?id={approval.id}" if subject.caller and subject.approvers else ""
            self.webhook.announce(chat_messages.notice(approval, link, self.webhook.host))

    def _is_laptop(self) -> bool:
        return self.home is not None and waking.enrolment_file(self.home).exists()
