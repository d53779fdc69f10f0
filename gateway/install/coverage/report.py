"""What a laptop tells its team of the agents on it."""

from gatewright.errors import GatewrightError
from gatewright.gateway.install.coverage.survey import Agent, as_they_are
from gatewright.gateway.team.messages import MAX_CLIENTS, Client, as_text


def clients() -> list[Client]:
    try:
        agents = [agent for agent in as_they_are() if agent.is_present]
    except (GatewrightError, OSError) as error:
        return [Client("every client", as_text(f"the settings cannot be checked: {error}"))]
    return [Client(agent.name, as_text(_gap(agent))) for agent in agents[:MAX_CLIENTS]]


def _gap(agent: Agent) -> str:
    """A server is only counted, since its entry may hold anything."""
    if not agent.has_hook:
        return "Gatewright has no hook for it"
    if agent.gaps:
        return str(agent.gaps[0])
    if agent.unknown_servers:
        return str(agent.unknown_servers[0])
    exposed = sum(not server.is_protected for server in agent.servers)
    return f"{exposed} of its servers bypass the gate" if exposed else ""
