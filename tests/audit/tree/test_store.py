import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gatewright.audit import (
    BadRecord,
    Diverged,
    Log,
    LogError,
    Lost,
    NoLog,
    check_proof,
    log_size,
    prove_consistency,
    prove_inclusion,
    sign_checkpoint,
)
from gatewright.audit.errors import Pruned
from gatewright.audit.retention import prune
from gatewright.audit.tree import pieces
from gatewright.audit.tree.store import frontier_at
from support import trees


@pytest.fixture(autouse=True, params=["settled files", "new files"])
def _narrow_pieces(monkeypatch, request):
    monkeypatch.setattr(pieces, "WIDEST", 4)
    if request.param == "settled files":
        monkeypatch.setattr(pieces, "_SETTLED_NANOSECONDS", 0)


@pytest.fixture
def home(tmp_path):
    trees.grow(tmp_path / "home", 23)
    return tmp_path / "home"


def assert_true_to_the_log(home):
    lines = trees.lines(home)
    assert sign_checkpoint(home).checkpoint[1:] == (len(lines), trees.root(lines))


@pytest.mark.parametrize("segment_bytes", [1, 1500, 1 << 20])
def test_the_tree_follows_a_growing_log(tmp_path, segment_bytes):
    for receipts in (0, 1, 1, 1, 1, 1, 2, 9, 0, 3):
        trees.grow(tmp_path, receipts, segment_bytes=segment_bytes)
        assert_true_to_the_log(tmp_path)
        assert log_size(tmp_path) == len(trees.lines(tmp_path))


def test_each_receipt_is_proved_alone(home):
    for seq, line in enumerate(trees.lines(home), 1):
        assert check_proof(prove_inclusion(home, seq), trees.trusted(home)).receipt == line
    for seq in (-1, 0, 24):
        with pytest.raises(LogError, match=f"no receipt {seq}"):
            prove_inclusion(home, seq)


def test_proofs_can_be_about_checkpoints_of_the_past(home):
    first = sign_checkpoint(home)
    trees.grow(home, 6)
    second = sign_checkpoint(home)
    trees.grow(home, 6)
    keys = trees.trusted(home)
    assert check_proof(prove_inclusion(home, 23, note=first.note), keys).checkpoint == first.checkpoint
    proof = prove_consistency(home, first.note, note=second.note)
    assert check_proof(proof, keys, earlier=first.checkpoint).checkpoint == second.checkpoint
    with pytest.raises(LogError, match="Swap them"):
        prove_consistency(home, second.note, note=first.note)
    with pytest.raises(LogError, match="no receipt 24"):
        prove_inclusion(home, 24, note=first.note)


def test_a_warm_cache_spares_reading_old_segments(home, monkeypatch):
    sign_checkpoint(home)
    trees.grow(home, 1)
    seen, check = [], pieces._check_link
    monkeypatch.setattr(pieces, "_check_link", lambda *link: (seen.append(link[2]), check(*link)))
    assert_true_to_the_log(home)
    assert seen == [24]


def test_a_damaged_or_foreign_cache_changes_nothing(home, tmp_path):
    trees.grow(other := tmp_path / "other", 23)
    sign_checkpoint(other)
    root = sign_checkpoint(home).checkpoint.root
    cache = home / "tree" / "hashes.v1"
    good, piece = cache.read_bytes(), trees.root(trees.lines(home)[:4])
    assert piece in good
    for bad in (b"", good[:-9], good.replace(piece, bytes(32)), (other / "tree" / cache.name).read_bytes()):
        cache.write_bytes(bad)
        shutil.rmtree(home / "checkpoints")
        assert sign_checkpoint(home).checkpoint.root == root
    shutil.rmtree(cache.parent)
    cache.parent.write_text("in the way")
    assert_true_to_the_log(home)


@pytest.mark.parametrize("remembered", [True, False])
def test_no_edited_line_is_signed_over(home, remembered):
    sign_checkpoint(home)
    if not remembered:
        shutil.rmtree(home / "checkpoints")
    for path in trees.segments(home):
        good = path.read_bytes()
        for line in good.splitlines():
            path.write_bytes(good.replace(line, line.replace(b"first", b"FIRST")))
            with pytest.raises((BadRecord, Diverged)):
                sign_checkpoint(home)
        path.write_bytes(good)
    assert_true_to_the_log(home)


def test_a_missing_segment_is_named(home):
    sign_checkpoint(home)
    trees.segments(home)[1].unlink()
    with pytest.raises(BadRecord, match="named for seq"):
        sign_checkpoint(home)


@pytest.mark.parametrize(("regrown", "how"), [(0, "cut to 21"), (2, "rewritten"), (9, "rewritten")])
def test_the_keys_holder_cannot_go_back_on_a_checkpoint(home, regrown, how):
    note = sign_checkpoint(home).note
    trees.cut(home, 2)
    trees.grow(home, regrown, word="other")
    shutil.rmtree(home / "tree")
    for attempt in (
        sign_checkpoint,
        lambda home: prove_inclusion(home, 1),
        lambda home: frontier_at(home, 1),
    ):
        with pytest.raises(Diverged, match=how):
            attempt(home)
    shutil.rmtree(home / "checkpoints")
    assert_true_to_the_log(home)
    with pytest.raises(Diverged, match=how):
        prove_consistency(home, note)


def test_a_torn_line_is_no_leaf(home):
    with trees.segments(home)[-1].open("ab") as file:
        file.write(b'{"half')
    assert_true_to_the_log(home)
    trees.grow(home, 1)
    assert_true_to_the_log(home)


def test_without_a_log_nothing_is_made(tmp_path):
    with pytest.raises(NoLog):
        sign_checkpoint(tmp_path)
    assert not list(tmp_path.iterdir())


def test_signers_and_writers_at_once_agree(home):
    def work(_):
        trees.grow(home, 2)
        return sign_checkpoint(home).checkpoint

    with ThreadPoolExecutor(4) as pool:
        checkpoints = list(pool.map(work, range(12)))
    lines = trees.lines(home)
    assert all(root == trees.root(lines[:size]) for _, size, root in checkpoints)


def test_after_a_rotation_the_new_key_signs_for_the_same_origin(home):
    before, first_key = sign_checkpoint(home), trees.trusted(home)
    with closing(Log(home)) as log:
        log.rotate()
    assert_true_to_the_log(home)
    proof = prove_consistency(home, before.note)
    assert check_proof(proof, trees.trusted(home), earlier=before.checkpoint).checkpoint.size == 24
    assert check_proof(proof, first_key, earlier=before.checkpoint).checkpoint.size == 24


def test_another_key_signs_nothing(home):
    (home / "keys" / "signing.key").write_bytes(bytes(32))
    with pytest.raises(LogError, match="not the key that follows seq 23"):
        sign_checkpoint(home)


def test_pruning_keeps_the_tree(home):
    old = sign_checkpoint(home)
    trees.grow(home, 10)
    recent, lines = sign_checkpoint(home), trees.lines(home)
    through = prune_before(home, trees.segments(home)[-2])
    assert through > 23
    lines += trees.lines(home)[33 - through :]
    shutil.rmtree(home / "tree")
    assert sign_checkpoint(home).checkpoint == (old.checkpoint.origin, len(lines), trees.root(lines))
    for seq in range(through + 1, len(lines) + 1):
        assert check_proof(prove_inclusion(home, seq), trees.trusted(home)).receipt == lines[seq - 1]
    assert check_proof(prove_consistency(home, recent.note), trees.trusted(home), earlier=recent.checkpoint)
    with pytest.raises(Pruned, match=f"up to seq {through}"):
        prove_inclusion(home, through)
    with pytest.raises(Pruned):
        prove_consistency(home, old.note)


def test_an_edited_anchor_is_not_signed_over(home):
    through = prune_before(home, trees.segments(home)[2])
    path, first = home / "receipts" / "anchor.json", frontier_at(home, through).hashes[0]
    path.write_text(path.read_text().replace(first.hex(), "0" * 64))
    with pytest.raises(BadRecord, match="anchor"):
        sign_checkpoint(home)


def test_pruning_cannot_hide_a_rewrite(home):
    sign_checkpoint(home)
    trees.cut(home, 2)
    (home / "head").unlink()
    trees.grow(home, 20, word="other")
    with pytest.raises(Lost, match="by the checkpoint"):
        prune_before(home, trees.segments(home)[-1])


def prune_before(home, segment):
    kept = sum(path.stat().st_size for path in trees.segments(home) if path >= segment)
    return prune(home, max_bytes=kept).through
