"""A policy that is mounted from a ConfigMap, and updated as the kubelet does it."""

import itertools
import shutil

import pytest

from support.serving import Serving
from support.wire import wait_until

FILES = {
    "policy.yaml": "version: 1\nextends: team.yaml\nasp: [rules.lp]\n",
    "team.yaml": "version: 1\ndefault: allow\n",
    "rules.lp": 'deny("asp") :- tool("never").\n',
}


class ConfigMap:
    def __init__(self, folder):
        self.folder, self._numbers, self._files, self.real = folder, itertools.count(), {}, None

    def update(self, files):
        self._files |= files
        old, self.real = self.real, self.folder / f"..2026_01_01_{next(self._numbers)}"
        self.real.mkdir(parents=True)
        for name, text in self._files.items():
            (self.real / name).write_text(text)
        (self.folder / "..data_tmp").symlink_to(self.real.name)
        (self.folder / "..data_tmp").rename(self.folder / "..data")
        for name in self._files:
            if not (self.folder / name).is_symlink():
                (self.folder / name).symlink_to(f"..data/{name}")
        if old:
            shutil.rmtree(old)


@pytest.fixture
def mounted(user):
    config = ConfigMap(user.home / "config")
    config.update(FILES)
    serving = Serving(user, None, "--policy", config.folder / "policy.yaml", policy=None)
    return config, serving.client("/v1/check")


def refusers(client, tool, **arguments):
    answer = client.post({"tool": tool, "arguments": arguments}).last()
    return [] if answer["verdict"] == "allow" else answer["rules"]


def test_each_swap_is_followed_and_a_faulty_one_keeps_the_old_rules(user, mounted):
    config, client = mounted
    numbers = itertools.count()  # so that no call looks like a loop

    def ping():
        return refusers(client, "ping", number=next(numbers))

    assert ping() == []
    config.update({"rules.lp": 'deny("asp") :- tool("ping").\n'})
    wait_until(lambda: ping() == ["asp"])
    added = "version: 1\ndefault: allow\nrules: [{id: added, deny: {tool: ping}}]\n"
    config.update(FILES | {"team.yaml": "version: 1\nextends: added.yaml\n", "added.yaml": added})
    wait_until(lambda: ping() == ["added"])
    config.update({"policy.yaml": "rules: ["})
    wait_until(lambda: "the old rules stay in force" in user.stderr())
    assert ping() == ["added"]
    config.update(FILES)
    wait_until(lambda: ping() == [])


def test_the_files_are_guarded_under_every_name_after_a_swap(user, mounted):
    config, client = mounted
    config.update({})
    wait_until(lambda: "the policy was reloaded" in user.stderr())
    link = config.folder / "..data"
    for path in (folder / name for folder in (config.folder, link, config.real) for name in FILES):
        assert refusers(client, "write_file", path=str(path), content="") == ["gatewright/policy"], path
    for command in (
        f"rm {link}",
        f"ln -sfn /tmp/mine {link}",
        f"mv -T /tmp/mine {link}",
        f"rm -r {config.real}",
    ):
        assert refusers(client, "bash", command=command) == ["gatewright/policy"], command
    assert refusers(client, "write_file", path=str(user.work / "notes.txt"), content="") == []


def test_a_linked_folder_in_the_policys_path_cannot_be_removed_but_can_be_worked_in(user):
    user.write("real/policy.yaml", FILES["team.yaml"])
    (link := user.home / "linked").symlink_to("real")
    client = Serving(user, None, "--policy", link / "policy.yaml", policy=None).client("/v1/check")
    removing = (f"rm {link}", f"unlink {link}", f"mv {link} /tmp/away", f"rm -r {link}")
    for command in (*removing, f"ln -sfn /tmp/mine {link}", f"mv -T /tmp/mine {link}"):
        assert refusers(client, "bash", command=command) == ["gatewright/policy"], command
    assert refusers(client, "delete_file", path=str(link)) == ["gatewright/policy"]
    for command in (f"rm {link}/notes.txt", f"cp /tmp/notes.txt {link}", f"git -C {link} commit -m notes"):
        assert refusers(client, "bash", command=command) == [], command
