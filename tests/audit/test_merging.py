"""Several logs read as one."""

import csv
import io
import json
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.audit import BadRecord, Log, Merged, NoLog, Query, exported
from support import logs


def append(home, kind="decision", **fields):
    home.mkdir(exist_ok=True)
    with closing(Log(home)) as log:
        return log.append(kind, fields)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), min_size=1), st.integers(1, 5))
def test_the_last_calls_are_those_of_all_the_logs_with_their_own_results(calls, last):
    with tempfile.TemporaryDirectory() as scratch:
        made = [(Path(scratch, name), tool, number) for number, (name, tool) in enumerate(calls)]
        seqs = [append(home, tool=tool, verdict="allow", call=number) for home, tool, number in made]
        for (home, _, number), seq in zip(made, seqs, strict=True):
            append(home, "result", decision=seq, outcome="ok", micros=number, call=number)
        homes = {Path(scratch, name): (name, name * 16) for name in "abc"}
        wanted = [(home, number) for home, tool, number in made if tool == "x"][-last:]
        read = Merged(Query(tool="x"), last=last).read(homes)
        assert [(home, receipt.fields["call"]) for home, receipt in read] == wanted * 2
        table = b"".join(exported(homes, "csv", Query(tool="x"), last=last)).decode()
        assert [(row["replica"], int(row["micros"])) for row in csv.DictReader(io.StringIO(table))] == [
            (home.name, number) for home, number in wanted
        ]


def test_a_log_that_joins_later_is_followed_from_its_start(tmp_path):
    a, b, merged = tmp_path / "a", tmp_path / "b", Merged(Query(), last=1)
    with pytest.raises(NoLog):
        list(Merged(Query()).read([a, b]))
    append(a), append(a)
    assert [(home, each.seq) for home, each in merged.read([a])] == [(a, 2)]
    append(b), append(a), append(b)
    assert [(home, each.seq) for home, each in merged.read([a, b])] == [(b, 1), (a, 3), (b, 2)]


def test_a_damaged_log_hides_nothing_of_the_others(tmp_path):
    a, b, seen = tmp_path / "a", tmp_path / "b", []
    append(a), append(b), append(b)
    with logs.segments(a)[0].open("ab") as file:
        file.write(b"junk\n")
    with pytest.raises(BadRecord):
        seen.extend(home for home, _ in Merged(Query()).read([a, b]))
    assert seen == [a, b, b]


def test_calls_with_one_seq_are_not_correlated_in_ocsf(tmp_path):
    homes = {tmp_path / name: (name, name * 16) for name in "ab"}
    for home in homes:
        append(home)
    found = [json.loads(line)["metadata"] for line in exported(homes, "ocsf", Query())]
    assert [(each["log_name"], each["correlation_uid"]) for each in found] == [
        (name, f"{name * 16}-1") for name in "ab"
    ]
