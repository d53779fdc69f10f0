"""When Codex ignores the user's hooks."""

from collections.abc import Iterator
from pathlib import Path

from gatewright.gateway.install.clients import codex_trust
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.document import table_at
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.layers import Layer, Layers, deciding, switched
from gatewright.gateway.install.coverage.switches.common import runs_our_hook
from gatewright.gateway.install.coverage.switches.variables import in_env_files

_FEATURES = ("features.hooks", "features.codex_hooks")  # the second is its older name


def gaps(layers: Layers, hook_file: Path, project: Path | None) -> Iterator[Gap]:
    [user] = layers.read(hook_file.with_name("config.toml"))
    defaults = layers.managed("/etc/codex/config.toml")
    overrides = layers.managed("/etc/codex/managed_config.toml", "/etc/codex/requirements.toml")
    local = []
    if table_at(user.settings, ["projects", str(project)]).get("trust_level") != "untrusted":
        local = layers.in_project(project, ".codex/config.toml")
    yield from _feature_off([*defaults, user, *local, *overrides])
    if project:
        return
    yield from in_env_files([hook_file.with_name(".env")], is_users=True)
    if not runs_our_hook([*defaults, *overrides]):
        yield from switched(overrides, "allow_managed_hooks_only", to=True)
    for profile in layers.read(*sorted(hook_file.parent.glob("*.config.toml"))):
        scope = f"with the profile {profile.path.name.removesuffix('.config.toml')}"
        for gap in [*_feature_off([profile]), *_distrust(layers, hook_file, user, profile)]:
            yield gap._replace(scope=scope)
    yield from _older_profiles(user)


def _feature_off(layers: list[Layer]) -> list[Gap]:
    for key in _FEATURES:
        if deciding(layers, key):
            return switched(layers, key, to=False)
    return []


def _distrust(layers: Layers, hook_file: Path, user: Layer, profile: Layer) -> Iterator[Gap]:
    """A profile can overrule the trust that the user's file gives to a hook."""
    [installed] = layers.read(hook_file)
    state = dict(table_at(user.settings, ["hooks", "state"]))
    for key in table_at(profile.settings, ["hooks", "state"]):
        state[key] = table_at(state, [key]) | table_at(profile.settings, ["hooks", "state", key])
    with_profile = codex_trust.untrusted({"hooks": {"state": state}}, hook_file, installed.settings)
    if set(with_profile) - set(codex_trust.untrusted(user.settings, hook_file, installed.settings)):
        yield profile.gap("hooks.state")


def _older_profiles(user: Layer) -> Iterator[Gap]:
    """Earlier versions keep their profiles in the user's file."""
    for name in table_at(user.settings, ["profiles"]):
        profile = Layer(user.path, table_at(user.settings, ["profiles", name]))
        for gap in _feature_off([profile]):
            fix = f"Turn hooks on under `profiles.{name}` in {short(user.path)}."
            yield Gap(gap.cause, fix, f"with the profile {name}")
