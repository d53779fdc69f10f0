"""The SSRF guard: where the door may connect, by name before the verdict and by address after it."""

from collections.abc import Collection, Sequence
from functools import cached_property
from ipaddress import ip_address

from gatewright.gateway.doors.egress.hosts import Address, Hosts, Target, host_of, is_public, known_addresses
from gatewright.gateway.doors.egress.registries import usual
from gatewright.gateway.doors.egress.sources import ProjectNetwork, Route
from gatewright.gateway.gate import HostQuestion, Refusal, Restriction

OWN_PORTS = frozenset({8484, 8485, 8486})  # where `serve`, `console` and `proxy` listen by default

_USUAL = frozenset(source.target for source in usual())


class Reach:
    def __init__(
        self, network: Sequence[str], *, is_proxy: bool, project: ProjectNetwork | None = None
    ) -> None:
        self._project = project
        self._source_targets = (
            frozenset(source.target for source in project.sources) if project else frozenset()
        )
        self._hosts = Hosts(network)
        self._where = "with `--allow`" if is_proxy else "under `network:` in the sandbox's profile"
        self.own_port: int | None = None

    def by_name(
        self, target: Target, naming: Collection[str] = (), route: Route | None = None
    ) -> Restriction | None:
        """`naming` are the policy's rules that list the host. `route` leads to a registry or a remote."""
        known = known_addresses(target.host)
        own = self._own(target, known)
        if own:
            return Restriction(own)
        if route:
            return _publishing(target) if route.use == "publish" else None
        if self._hosts.names(target):
            return None
        is_askable = target in self._source_targets or all(map(self._is_outside, known))
        if self._project and is_askable and not self._hosts.covers(target):
            why = Refusal(("gatewright/network",), f"This project has not been allowed to reach {target}.")
            return Restriction(why, question=HostQuestion(*target, self._project.folder))
        if not all(map(self._is_outside, known)):
            reason = f"{target} is a local or private address, and is not listed."
        elif not self._hosts.covers(target):
            reason = f"{target} is not listed."
        else:
            return None
        return Restriction(self._unlisted(reason, target), lifted_by=frozenset(naming))

    def by_address(self, target: Target, addresses: Sequence[Address]) -> Refusal | None:
        """Whoever owns a name chooses its addresses, so listing the name does not list a private one.

        A company's own registry or git server is the exception, since the user's settings name it.
        """
        is_users = target in self._source_targets and target not in _USUAL
        for address in addresses:
            there = Target(host_of(address), target.port)
            is_company = is_users and not address.is_link_local
            if not (is_company or self._is_outside(address) or self._hosts.names(there)):
                return self._unlisted(
                    f"{target.host} leads to {there.host}, which is local or private.", there
                )
            if own := self._own(there, [address]):
                return own
        return None

    def _own(self, target: Target, addresses: Sequence[Address]) -> Refusal | None:
        if not any(a.is_loopback or a.is_unspecified or a in self._interfaces for a in addresses):
            return None
        if target.port == self.own_port:
            return refusal("gatewright/network", f"{target} is this proxy itself.")
        if target.port in OWN_PORTS and not self._hosts.names_port(target):
            return self._unlisted(f"Gatewright itself may be listening at {target}.", target)
        return None

    def _is_outside(self, address: Address) -> bool:
        return is_public(address) and address not in self._interfaces

    @cached_property
    def _interfaces(self) -> frozenset[Address]:
        """A machine's public address reaches whatever listens on all of its interfaces."""
        import psutil

        found = (each for interface in psutil.net_if_addrs().values() for each in interface)
        return frozenset(
            ip_address(each.address.partition("%")[0]) for each in found if "INET" in each.family.name
        )

    def _unlisted(self, reason: str, target: Target) -> Refusal:
        advice = f"Do not work around it. To allow it, the user can list {target} {self._where}."
        return refusal("gatewright/network", f"{reason}\n{advice}")


def _publishing(target: Target) -> Restriction:
    why = Refusal(("gatewright/publish",), f"It would publish, change or delete something at {target}.")
    return Restriction(why, question=HostQuestion(*target))


def refusal(rule: str, reason: str) -> Refusal:
    return Refusal((rule,), f"Gatewright refused this request, and it was not sent.\nRule {rule}: {reason}")
