"""The snapshot that undoes a run."""

from gatewright.gateway.storage.snapshots import history
from support.programs import require


def test_later_snapshots_do_not_push_it_out(user, monkeypatch):
    require("git")
    monkeypatch.setattr(history, "MAX_SNAPSHOTS", 4)
    user.state.mkdir()
    snapshots = history.History(user.state, str(user.work))
    with snapshots.store.locked():
        start = snapshots.mark_start("a run")
        for number in range(8):
            user.write("work/file", str(number))
            snapshots.take(f"step {number}")
    kept = snapshots.snapshots()
    assert "step 0" not in [each.cause for each in kept]
    assert kept[-1].id == start.id
