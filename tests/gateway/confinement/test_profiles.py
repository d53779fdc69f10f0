"""Profiles as people write them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.errors import UsageError
from gatewright.gateway.confinement.profiles import profile_text, read_profile
from gatewright.sandbox import Limits, Profile

GOLDEN = Path(__file__).with_name("golden") / "profile-v1.yaml"
ENVIRON = {"GITHUB_TOKEN": "x", "EMPTY": ""}
SAMPLE = Profile(
    "container",
    (Path("/home/ann/notes"), Path("/srv/shared files")),
    (Path("/home/ann/work/site"),),
    (Path("/home/ann/work/app"),),
    ("api.github.com", "*.example.com:443", "[::1]:8080"),
    ("LANG",),
    {"GITHUB_TOKEN": ("api.github.com",)},
    Limits(512 << 20, 64, 60),
    "debian:stable-slim",
)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")

    def read(text, encoding="utf-8"):
        (tmp_path / "p.yaml").write_bytes(text.encode(encoding))
        return read_profile(tmp_path / "p.yaml", ENVIRON)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_golden_sample_reads_the_same_however_it_is_saved(read, encoding):
    text = GOLDEN.read_text()
    shouted = text.replace("network", "Network").replace("container", "CONTAINER").replace("MiB", " mib")
    assert read(text, encoding) == read(shouted.replace("\n", "\r\n"), encoding) == SAMPLE
    assert profile_text(SAMPLE) == text


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "version: 1\nread:\nlimits: {}\n"])
def test_an_empty_file_is_the_tightest_profile(read, text):
    assert read(text) == Profile()


def test_paths_start_from_the_file_or_the_home(read, tmp_path):
    assert read("read: [a/../b, ., ~]").read == (tmp_path / "b", tmp_path, Path("/home/ann"))


def test_each_host_has_one_spelling(read):
    text = "network: [API.GitHub.com., api.github.com, bücher.test:0443, '0x7f.1:80', '0:0::1', '*.A.b', '*']"
    expected = ("api.github.com", "xn--bcher-kva.test:443", "127.0.0.1:80", "[::1]", "*.a.b", "*")
    assert read(text).network == expected


def test_sizes_and_times_are_read_with_their_units(read):
    assert read("limits: {memory: 536870912}").limits == Limits(512 << 20)
    assert read("limits: {memory: 1.5g, call_timeout: 2m}").limits == Limits(3 << 29, None, 120)
    assert read("limits: {memory: 2GB, call_timeout: 250ms}").limits == Limits(2 * 10**9, None, 0.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("netwrok: []", "Did you mean 'network'"),
        ("read: a\nRead: b", "repeated"),
        ("version: 2", "version 1"),
        ("backend: bubblewarp", "Did you mean 'bubblewrap'"),
        ("backend: wasi\nimage: a", "for containers"),
        ("image: --privileged", "not an image"),
        ("read: [$HOME/a]", "Start it with"),
        ("read: [~/a/**]", "is a pattern"),
        ("read: ~/a, ~/b", "several paths"),
        ("write: a\nstage: a", "both"),
        ("network: ['https://a.test/']", "no scheme"),
        ("network: ['a.test:99999']", "1 to 65535"),
        ("network: ['a.*.test']", "stands alone"),
        ("network: a.test, b.test", "one name"),
        ("network: false", "not a switch"),
        ("network: None", "not a switch"),
        ("env: [KEY=hunter2]", "'KEY=…' is not a variable"),
        ("secrets: {GITHUB_TOKEN: hunter2}", "which hosts"),
        ("network: '*.test:1'\nsecrets: {GITHUB_TOKEN: {hosts: 'a.test:2'}}", "not under `network`"),
        ("network: a\nenv: GITHUB_TOKEN\nsecrets: {GITHUB_TOKEN: {hosts: a}}", "also under `env`"),
        ("network: a\nsecrets: {EMPTY: {hosts: a}}", "not set"),
        ("limits: {memory: 512}", "with its unit"),
        ("limits: {processes: 0}", "whole number"),
        ("limits: {call_timeout: 0s}", "above zero"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, message):
    with pytest.raises(UsageError) as caught:
        read(f"# mine\n{text}\n")
    assert f"p.yaml:{text.count(chr(10)) + 2}: " in str(caught.value)
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


def some(items):
    return st.lists(items, max_size=3, unique=True).map(tuple)


NAMES = st.text(st.characters(exclude_characters="\0/*,", exclude_categories=["Cs"]), min_size=1, max_size=9)
PATHS = st.builds(Path, st.sampled_from(["/", Path.home()]), NAMES.filter(lambda name: name != ".."))
PROFILES = st.builds(
    Profile,
    read=some(PATHS),
    write=some(PATHS),
    network=some(st.sampled_from([*SAMPLE.network, "*", "*:80", "null", "127.0.0.1:1"])),
    env=some(st.sampled_from(["null", "true", "_a", "LANG"])),
    limits=st.builds(
        Limits,
        st.none() | st.integers(1 << 20, 1 << 45),
        st.none() | st.integers(1, 9999),
        st.none() | st.integers(1, 10**8).map(lambda milliseconds: milliseconds / 1000),
    ),
)


@given(profile=PROFILES)
def test_what_is_written_is_read_back(tmp_path_factory, profile):
    (file := tmp_path_factory.getbasetemp() / "written.yaml").write_text(profile_text(profile), "utf-8")
    assert read_profile(file) == profile
