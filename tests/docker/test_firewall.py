"""The sidecar's firewall, in real network namespaces."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.programs import CHECKOUT, require

FIREWALL = CHECKOUT / "docker/bin/gatewright-firewall"
EVERY_WAY = [f"{way} AF_INET{six}" for way in ("answers", "dns", "tcp") for six in ("", "6")] + ["loopback"]


@pytest.mark.skipif(
    sys.platform != "linux" or os.getuid() != 0, reason="acting as two uids takes root, on Linux"
)
def test_only_the_gateway_reaches_beyond_loopback():
    require("ip")
    require("iptables-restore")
    pod = [sys.executable, Path(__file__).with_name("pod.py"), FIREWALL]
    done = subprocess.run(pod, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "before": {"gateway": EVERY_WAY, "agent": EVERY_WAY, "root": EVERY_WAY},
        "after": {"gateway": EVERY_WAY, "agent": ["loopback"], "root": ["loopback"]},
        "sends after closing": True,
    }


@pytest.mark.parametrize("uid", ["", "gateway", "1-9", "1 -j ACCEPT"])
def test_anything_but_one_number_is_bad_usage(uid):
    done = subprocess.run([FIREWALL, uid], capture_output=True, text=True, env={"PATH": "/absent"})
    assert (done.returncode, done.stderr) == (2, "usage: gatewright-firewall UID\n")
