"""A command never gets one _sync and _seq for two changes, and a mirror that was not restored is never stopped."""
import hashlib
import shutil
import signal
from pathlib import Path

import pytest

import faults
from fed import change, latest, load, parse, replay, without_repeats

pytestmark = pytest.mark.parametrize("storage", ["compressed"])
COMMAND = "cat >>received; test -z \"$KILL\" || kill -9 $PPID"


@pytest.fixture(autouse=True)
def loaded(sim, tool):
    load(sim, tool)


def feed(tool, *options, **more):
    return tool("feed", "t", "--to", f"exec:{COMMAND}", *options, **more)


def received(tool):
    return parse("", tool.path.with_name("received").read_text())


def copy(tool, name="backup.db"):
    other = tool.another(name)
    shutil.copy(tool.path, other.path)
    return other


def colleague(tool):
    return {"XDG_CONFIG_HOME": str(tool.path.with_name("colleague"))}


def config(tool):
    return Path(tool.env["XDG_CONFIG_HOME"])


@pytest.mark.parametrize("taken", ["before the first feed", "between feeds", "within a batch"])
def test_a_restored_backup_stops_and_a_restart_uses_no_number_again(sim, tool, taken):
    if taken != "before the first feed":
        feed(tool, env={"KILL": "yes" * (taken == "within a batch")}, exit=None)
    backup = copy(tool)
    feed(tool)
    for number in (1, 2, 3):
        change(sim, tool, number)
        feed(tool)
    shutil.copy(backup.path, tool.path)
    earlier = received(tool)
    assert "backup" in feed(tool, exit=5).stderr
    tool("sync", "--reload")
    assert "--restart" in tool("sync", "--feed", f"exec:{COMMAND}", exit=5).stderr
    assert received(tool) == earlier

    feed(tool, "--restart")
    for number in (4, 5, 6, 7):
        change(sim, tool, number)
        feed(tool)
        later = received(tool)[len(earlier):]
        assert latest(later, ["ID"], ["ID", "NAME", "NET"]) == sim.rows("T")
    places = [(record["_sync"], record["_seq"]) for record in earlier[-1:] + later]
    assert places == sorted(set(places))


def test_of_two_copies_the_first_to_feed_goes_on_wherever_it_is_moved(sim, tool):
    feed(tool)
    change(sim, tool, 1)
    moved = copy(tool, "moved.db")
    feed(moved)
    assert "older copy" in feed(tool, exit=5).stderr
    tool("feed", "t", "--to", "exec:cat")
    change(sim, moved, 2)
    feed(moved)
    assert replay(received(tool)) == sim.rows("T")


def test_two_users_take_turns(sim, tool):
    for number, env in enumerate([{}, colleague(tool), colleague(tool), {}, colleague(tool), {}], 1):
        change(sim, tool, number)
        feed(tool, "--rows-per-file", 2, env=env | {"KILL": "yes"}, exit=-signal.SIGKILL)
        feed(tool, "--rows-per-file", 2, env=env if number % 2 else colleague(tool))
    assert replay(without_repeats(received(tool))) == sim.rows("T")


def test_a_feed_that_has_no_marker_yet_gets_one_even_with_nothing_to_send(sim, tool):
    feed(tool)
    backup = copy(tool)
    change(sim, tool, 1)
    feed(tool)
    shutil.rmtree(config(tool))
    assert "nothing to send" in feed(tool).stderr
    feed(backup, exit=5)


def test_a_user_with_no_home_feeds_and_one_whose_folder_is_unusable_is_told(sim, tool):
    assert "XDG_CONFIG_HOME" in feed(tool, env={"XDG_CONFIG_HOME": str(tool.path)}, exit=1).stderr
    feed(tool, env={"XDG_CONFIG_HOME": "", "HOME": ""})
    assert replay(received(tool)) == sim.rows("T")


def test_a_table_that_is_added_again_needs_a_restart(sim, tool):
    feed(tool)
    tool("remove", "t")
    load(sim, tool, 3, table="U")
    assert "earlier feed" in feed(tool, exit=5).stderr
    feed(tool, "--restart")
    assert replay(received(tool)[5:]) == sim.rows("U")


def test_a_restart_removes_the_file_of_a_batch_that_was_killed(sim, tool):
    feed(tool, env={"KILL": "yes"}, exit=-signal.SIGKILL)
    assert list(tool.path.parent.glob("*-feed-*"))
    feed(tool, "--restart")
    assert not list(tool.path.parent.glob("*-feed-*"))
    assert latest(received(tool), ["ID"], ["ID", "NAME", "NET"]) == sim.rows("T")


def test_a_marker_is_private_and_a_damaged_one_is_named(tool):
    feed(tool)
    (marker,) = config(tool).glob("odp-mirror/feeds/*")
    assert marker.stat().st_mode & 0o077 == 0 and "received" not in marker.read_text()
    marker.write_text("{")
    assert str(marker) in feed(tool, exit=5).stderr
    marker.unlink()
    feed(tool)


def test_the_mirror_holds_the_digest_that_the_released_build_stored(tool):
    feed(tool)
    ((mirror, stored),) = tool.sql("SELECT m.id, target FROM odp_mirror AS m, odp_feeds")
    assert stored == hashlib.sha256(f"{mirror}\0exec\0{COMMAND}\0".encode()).hexdigest()


@pytest.mark.parametrize("start", ["first feed", "later feed", "restart"])
@pytest.mark.parametrize("call, effect", [("write", "lasting"), ("sync", "once"), ("alloc", "once")])
def test_a_failure_at_any_point_is_not_taken_for_a_restored_backup(sim, tool, tmp_path, start, call, effect):
    config(tool).mkdir(exist_ok=True)
    if start != "first feed":
        feed(tool)
        change(sim, tool, 1)
    before = copy(tool), shutil.copytree(config(tool), tmp_path / "start")

    def trial(env):
        shutil.copy(before[0].path, tool.path)
        shutil.rmtree(config(tool))
        shutil.copytree(before[1], config(tool))
        failed = feed(tool, "--rows-per-file", 2, *["--restart"] * (start == "restart"), env=env, exit=None)
        assert failed.returncode in (0, 1), failed.stderr
        feed(tool)
        assert "up to date" in tool("feed", "--list").stdout
        return failed.returncode

    assert any(faults.sweep(faults.build(tmp_path), tmp_path, call, effect, trial))
