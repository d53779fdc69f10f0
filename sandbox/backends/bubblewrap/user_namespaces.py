"""Says how to allow the user namespaces that bubblewrap needs, on a system that forbids them."""

from contextlib import suppress
from pathlib import Path

_SETTINGS = Path("/proc/sys")
_SWITCHES = {"kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15000}


def fix(bwrap: str) -> str:
    for name, value in _SWITCHES.items():
        if _setting(name) == "0":
            return (
                f"this system turns user namespaces off. Run `sudo sysctl -w {name}={value}`, "
                "and put that setting in /etc/sysctl.d to keep it"
            )
    if _setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        profile = f"abi <abi/4.0>, profile bwrap {bwrap} flags=(unconfined) {{ userns, }}"
        return (
            f"AppArmor forbids it user namespaces. Run `echo '{profile}' | sudo tee /etc/apparmor.d/bwrap`, "
            "then `sudo apparmor_parser -r /etc/apparmor.d/bwrap`"
        )
    return (
        "allow unprivileged user namespaces. Start a Docker container with `--security-opt` for each of "
        "`seccomp=unconfined`, `apparmor=unconfined` and `systempaths=unconfined`, or run outside it"
    )


def _setting(name: str) -> str | None:
    with suppress(OSError):
        return _SETTINGS.joinpath(*name.split(".")).read_text().strip()
    return None
