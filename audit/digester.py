"""The keyed digest that receipts hold in place of arguments and results."""

import hmac


class Digester:
    """Computes a keyed digest piece by piece. `Log.digester` makes one."""

    def __init__(self, keyed: hmac.HMAC) -> None:
        self._state = keyed.copy()

    def update(self, data: bytes) -> None:
        self._state.update(data)

    def digest(self) -> str:
        """The digest of all the data so far, in hexadecimal."""
        return self._state.hexdigest()
