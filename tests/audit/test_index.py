"""The index gives what a scan gives, whatever becomes of its file or of the log."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.audit import BadRecord, Index, LogError, NoLog, Query, Reader, lock
from gatewright.audit.index import building, store
from gatewright.audit.index.selection import Selection
from support.receipt_lines import at, write

names = st.sampled_from(["a", "A", "a b", '"', ""])
texts = st.text('abAß"*-\0 日İ', max_size=6)
times = st.integers(0, 200).map(at)
verdicts = st.sampled_from(["allow", "ask", "deny"])
receipts = st.fixed_dictionaries(
    {"time": times, "kind": st.sampled_from(["decision", "decision", "result", "scan", "prune"])},
    optional={
        "session": names | st.just([1]),
        "tool": names,
        "verdict": verdicts | st.just({}),
        "rules": st.lists(names | st.none(), max_size=2),
        "decision": st.integers(0, 8),
        "action": st.fixed_dictionaries({"arguments": st.lists(texts)}),
    },
)
conditions = {"since": times, "until": times, "session": names, "tool": names, "rule": names}
conditions |= {"verdict": verdicts, "text": texts, "kind": st.just("decision")}
queries = st.sets(st.sampled_from(sorted(conditions)), max_size=3).flatmap(
    lambda chosen: st.builds(Query, **{name: conditions[name] for name in sorted(chosen)})
)


def seqs(found):
    return [receipt.seq for receipt in found]


def tools(index):
    return [receipt.fields["tool"] for receipt in index.find()]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(receipts, min_size=6, max_size=20), st.lists(queries, min_size=4), st.integers(1, 6))
def test_it_agrees_with_a_scan(log, asked, few):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Index(home := Path(folder))) as index,
        patch("gatewright.audit.index.batch.ZONE", 2),
        patch("gatewright.audit.index.lookups.ZONE", 2),
        patch("gatewright.audit.index.entries._PAGE", 3),
    ):
        write(home, *log[:few])
        index.refresh()
        write(home, *log[few:], first=few + 1, segment=few + 1)
        index.refresh()
        everything = list(Reader(home).read())
        for query in asked:
            matches = list(filter(query.matches, everything))
            assert index.find(query) == matches
            assert index.find(query, after=few, limit=2) == [r for r in matches if r.seq > few][:2]
            assert (
                index.find(query, before=few, newest_first=True) == [r for r in matches if r.seq < few][::-1]
            )
            for last in (None, few):
                indexed = list(Selection(home, query, last=last).read())
                with patch.object(Index, "can_be_kept", return_value=False):
                    assert indexed == list(Selection(home, query, last=last).read())
            check_totals(index, everything, query.since, query.until)


def check_totals(index, everything, since, until):
    calls = [r.fields for r in everything if Query(since=since, until=until, kind="decision").matches(r)]
    expected = [sum(call.get("verdict") == each for call in calls) for each in ("allow", "ask", "deny")]
    for seconds in (300, 3600):
        buckets = index.verdicts(since=since, until=until, seconds=seconds)
        assert [sum(bucket[column] for bucket in buckets) for column in (1, 2, 3)] == expected
    stopped = [call for call in calls if call.get("verdict") in ("ask", "deny")]
    named = [["default"] if call.get("rules") == [] else call.get("rules", []) for call in stopped]
    rules = Counter(rule for listed in named for rule in set(listed) - {None})
    assert {r.rule: r.asked + r.denied for r in index.interruptions(since=since, until=until)} == rules


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PAYROLL/m", [1]),
        ("csv work", [1]),
        ("-r", [2]),
        ("日本", [2]),
        ("250", [2]),
        ("payroll OR rm", []),
        ("pay*", []),
        ('" NEAR( ^ body:', []),
        ("\udcff", []),
        ("beef", []),
        ("y.c", [1]),
        ("f", [2]),
        ("payrollmay", []),
    ],
)
def test_search_text_is_text(tmp_path, text, expected):
    first = {"arguments": {"path": "/work/Payroll/may.csv"}, "digest": "beef"}
    write(tmp_path, {"action": first}, {"action": {"arguments": ["rm -rf 日本語", {"amount": 1250}]}})
    assert seqs(Index(tmp_path).find(Query(text=text))) == expected


def touching(kind, path, **members):
    return {"action": {"effects": [{"kind": kind, "path": path}]}, **members}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/Ada/work/docs/plan.md", [1, 2, 3]),
        ("~/work/docs/plan.md", [1, 2, 3]),
        ("$HOME/work/docs/plan.md", [1, 2, 3]),
        ("./docs/plan.md", [1, 2, 3]),
        ("plan.md", [1, 2, 3]),
        ("docs/never-read.md", [2]),
        ("never-read.md", []),
        ("/elsewhere/docs/plan.md", []),
        ("~/work/docs-old/plan.md", [3, 5]),
        ("files/read_file", [1]),
        ("flagged", [6]),
        ("error", [7]),
    ],
)
def test_a_search_finds_a_file_by_any_spelling_and_what_befell_its_folders(
    tmp_path, monkeypatch, text, expected
):
    monkeypatch.setenv("HOME", "/home/Ada")
    write(
        tmp_path,
        touching("read", "/home/Ada/work/docs/plan.md", server="files", tool="read_file"),
        touching("delete", "/home/Ada/work/docs"),
        touching("delete", "/home/Ada/work"),
        touching("read", "/home/Ada/work/docs"),
        touching("write", "/home/Ada/work/docs-old"),
        {"kind": "scan"},
        {"kind": "result", "outcome": "error"},
    )
    for is_indexed in (True, False):
        with patch.object(Index, "can_be_kept", return_value=is_indexed):
            assert seqs(Selection(tmp_path, Query(text=text)).read()) == expected


def test_a_call_is_found_by_what_came_of_it(tmp_path):
    write(
        tmp_path,
        touching("read", "/a.txt", verdict="allow"),
        touching("read", "/b.txt", verdict="ask"),
        touching("read", "/error.log", verdict="allow"),
        touching("read", "/c.txt", verdict="ask"),
        {"kind": "result", "decision": 3, "outcome": "error"},
        {"kind": "result", "decision": 2, "outcome": "error"},
        {"kind": "scan", "decision": 1},
        {"kind": "result", "decision": 1, "outcome": "error"},
    )
    calls = Index(tmp_path).find_calls
    assert seqs(calls(Query(text="error"))) == [3, 2, 1]
    assert seqs(calls(Query(text="error"), before=3, limit=1)) == [2]
    assert seqs(calls(Query(text="error b.txt", verdict="allow"))) == [2]
    assert seqs(calls(Query(text="Flagged error"))) == [1]
    assert seqs(calls(Query(text="flagged b.txt"))) == []
    assert seqs(calls(Query(verdict="allow"))) == [3, 2, 1]


@pytest.mark.parametrize("is_indexed", [True, False])
def test_a_selection_can_bring_each_answer_once(tmp_path, is_indexed):
    ask = {"verdict": "ask", "approval": "x"}
    write(tmp_path, ask, ask, *({"kind": "approval", "approval": id} for id in "yx"))
    with patch.object(Index, "can_be_kept", return_value=is_indexed):
        assert seqs(Selection(tmp_path, Query(verdict="ask"), with_answers=True).read()) == [1, 2, 4]
        assert seqs(Selection(tmp_path, Query(verdict="ask")).read()) == [1, 2]


def test_sessions_menus_and_what_came_of_a_call(tmp_path):
    call = {"session": "s", "tool": "t", "verdict": "ask", "rules": ["r"], "approval": "x"}
    write(
        tmp_path,
        call,
        {"kind": "approval", "approval": "x"},
        {"kind": "approval", "approval": "y", "session": "new", "time": at(9)},
        {"kind": "result", "decision": 1, "session": "s", "time": at(5)},
    )
    index = Index(tmp_path)
    assert index.sessions() == [("new", at(9), at(9), 0, 0, 0), ("s", at(0), at(5), 0, 1, 0)]
    assert index.sessions(name="s") == index.sessions(offset=1)
    assert (index.names("tool"), index.names("rule")) == (["t"], ["r"])
    assert seqs(index.related([index.get(1)])[1]) == [2, 4]
    assert [index.get(seq) for seq in (-(10**30), 0, 5, 10**30)] == [None] * 4


def another_version(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DELETE FROM places; PRAGMA user_version = 99")


@pytest.mark.parametrize(
    "spoil",
    [
        Path.unlink,
        another_version,
        lambda path: path.write_bytes(b"junk" * 999),
        lambda path: os.truncate(path, 9000),
        lambda path: path.write_bytes(path.read_bytes()[:12288].ljust(path.stat().st_size, b"\xff")),
    ],
)
def test_a_spoilt_index_is_rebuilt(tmp_path, spoil):
    write(tmp_path, {"tool": "a"})
    with closing(Index(tmp_path)) as index:
        index.refresh()
    spoil(tmp_path / "index/receipts.db")
    assert seqs(Index(tmp_path).find(Query(tool="a"))) == [1]
    assert (tmp_path / "index/receipts.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda old, new: old.unlink(), "c"),
        (lambda old, new: new.unlink(), "ab"),
        (lambda old, new: new.write_text(""), "ab"),
        (lambda old, new: old.write_text(old.read_text().replace('"a"', '"z"')), "zbc"),
    ],
)
def test_it_follows_a_log_that_was_pruned_cut_or_edited(tmp_path, change, expected):
    segments = (
        write(tmp_path, {"tool": "a"}, {"tool": "b"}),
        write(tmp_path, {"tool": "c"}, first=3, segment=3),
    )
    index = Index(tmp_path)
    index.refresh()
    change(*segments)
    index.refresh()
    assert (tools(index), index.names("tool")) == (list(expected), sorted(expected))


def test_an_unchanged_segment_is_not_read_again_and_a_changed_one_is(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_CLOCK_TICK_NS", 0)
    segment, index = write(tmp_path, {"tool": "a"}), Index(tmp_path)
    index.refresh()
    with patch("zlib.crc32", side_effect=AssertionError):
        index.refresh()
    segment.write_text(segment.read_text().replace('"a"', '"zz"'))
    index.refresh()
    assert index.names("tool") == ["zz"]


def test_pruning_between_a_refresh_and_a_question_is_survived(tmp_path):
    old, index, reader = write(tmp_path, {"tool": "a"}), Index(tmp_path), Reader(tmp_path)
    assert index.find() == list(reader.read())
    write(tmp_path, {"tool": "b"}, first=2, segment=2)
    old.unlink()
    assert tools(index) == ["b"]
    assert seqs(reader.read()) == [2]


def test_a_damaged_line_is_reported_each_time_and_what_precedes_it_is_found(tmp_path):
    segment, index = write(tmp_path, {"tool": "a"}, {"tool": "b"}, {"tool": "c"}), Index(tmp_path)
    index.refresh()
    segment.write_text(segment.read_text().replace('"b"', "!!!"))
    for _ in range(2):
        with pytest.raises(BadRecord, match="line 2, seq 2: the line is not a receipt"):
            index.refresh()
    assert tools(index) == ["a"]
    with pytest.raises(BadRecord, match="line 2"):
        list(Selection(tmp_path, Query(tool="a")).read())


def test_a_repeated_seq_hides_nothing(tmp_path):
    write(tmp_path, {"tool": "a"}, {"tool": "a", "seq": 1})
    with pytest.raises(BadRecord, match="out of order"):
        Index(tmp_path).refresh()
    assert seqs(Selection(tmp_path, Query(tool="a")).read()) == [1, 1]


def test_with_no_log_answers_are_empty_and_nothing_is_made(tmp_path):
    assert Index(tmp_path).find() == Index(tmp_path).sessions() == []
    with pytest.raises(NoLog):
        Index(tmp_path).refresh()
    assert not list(tmp_path.iterdir())


def test_it_works_where_no_index_can_be_written(tmp_path):
    write(tmp_path, {"tool": "a"})
    (tmp_path / "index").touch()  # permissions would not stop root
    assert tools(Index(tmp_path)) == ["a"]
    assert seqs(Selection(tmp_path, Query(tool="a")).read()) == [1]
    assert (tmp_path / "index").read_bytes() == b""


def test_an_interrupted_build_goes_on_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_BATCH_BYTES", 1)
    size = write(tmp_path, *[{"verdict": "allow"}] * 4).stat().st_size // 4
    with pytest.raises(ZeroDivisionError):
        Index(tmp_path).refresh(lambda done, total: 1 / 0)
    told, index = [], Index(tmp_path)
    index.refresh(lambda done, total: told.append((done / size, total / size)))
    assert told == [(1, 3), (2, 3), (3, 3)]
    assert index.verdicts()[0].allowed == 4


def test_processes_and_threads_that_build_at_once_count_each_receipt_once(tmp_path):
    write(tmp_path, *[{"verdict": "allow"}] * 3000)
    script = "import pathlib, sys; from gatewright.audit import Index\n"
    script += "print(Index(pathlib.Path(sys.argv[1])).verdicts()[0].allowed)"
    index = Index(tmp_path)
    with ThreadPoolExecutor(6) as pool:
        others = pool.map(subprocess.check_output, [[sys.executable, "-c", script, tmp_path]] * 3)
        ours = pool.map(lambda each: each.verdicts()[0].allowed, [index, index, Index(tmp_path)])
        assert [*map(int, others), *ours] == [3000] * 6


def test_a_stopped_builder_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "STALLED_SECONDS", 0.01)
    write(tmp_path, {"tool": "a"})
    (tmp_path / "index").mkdir()
    held = os.open(tmp_path / "index", os.O_RDONLY)
    assert lock.acquire(held, 0)
    with pytest.raises(LogError, match="stopped process"):
        Index(tmp_path).refresh()
    assert seqs(Selection(tmp_path, Query(tool="a")).read()) == [1]
    os.close(held)
