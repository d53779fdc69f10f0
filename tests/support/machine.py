"""A home, as a person or a project might leave it, and what `install` and `doctor` make of it."""

import json

from gatewright.gateway.install.clients import plans
from gatewright.gateway.install.clients.applying import carry_out
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.gateway.install.clients.program import this_gatewright
from gatewright.gateway.install.coverage.survey import survey

FOLDERS = {
    "Claude Code": ".claude",
    "Codex": ".codex",
    "Copilot CLI": ".copilot",
    "Cursor": ".cursor",
    "Gemini CLI": ".gemini",
    "OpenClaw": ".openclaw",
    "OpenCode": ".config/opencode",
    "VS Code": ".config/Code/User",
}
OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}


class Machine:
    def __init__(self, user):
        self.user = user

    def put(self, name, content):
        """Adds to a file in the home. An absolute name is one of the administrator's."""
        path = self.user.root / name[1:] if name.startswith("/") else self.user.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        old = path.read_text() if path.exists() else ""
        if isinstance(content, dict):
            path.write_text(json.dumps(json.loads(old or "{}") | content).replace("~/@", str(self.user.home)))
        else:
            path.write_text(old + content.replace("~/@", str(self.user.home)))
        return path

    def edit(self, name, old, new):
        path = self.user.home / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def plans(self):
        return [plans.to_install(place, this_gatewright()) for place in find_settings_files()]

    def install(self, *clients):
        for client in clients:
            (self.user.home / FOLDERS[client]).mkdir(parents=True, exist_ok=True)
        for plan in self.plans():
            if plan.changes:
                assert not carry_out(plan, lambda place: plans.to_install(place, this_gatewright())).fault

    def agents(self, applied=False):
        return {agent.name: agent for agent in survey(self.plans(), applied=applied)}

    def gaps(self, client):
        return [f"{gap}. {gap.fix}" for gap in self.agents()[client].gaps]
