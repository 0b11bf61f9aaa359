"""Feeds to a folder and to a command: replaying one gives the source's table, whatever happened on the way."""
import itertools
import shutil
import signal

import pytest

import faults
from fed import change, files, load, parse, records, replay, without_repeats

one_storage = pytest.mark.parametrize("storage", ["compressed"])


@pytest.fixture
def lake(sim, tool, tmp_path):
    """Where the table t, which is loaded, has not been sent yet."""
    load(sim, tool)
    return tmp_path / "lake"


def feed(tool, target, *options, **more):
    return tool("feed", "t", "--to", target, *options, **more)


def state(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("options, ending", [([], ".jsonl"), (["--format", "json"], ".json"),
                                             (["--format", "CSV", "--compress", "gz"], ".csv.gz")])
def test_the_current_rows_come_first_and_then_each_change(sim, tool, lake, options, ending):
    change(sim, tool, 1)
    assert feed(tool, lake, "--rows-per-file", 2, *options).stdout == "t: sent 5 records in 3 batches\n"
    assert [record["_op"] for record in records(files(lake))] == ["L"] * 5
    change(sim, tool, 2)
    change(sim, tool, 3)
    feed(tool, lake, *options)
    assert list(files(lake)) == [f"t/t-{sync:010}-{part:08}{ending}"
                                 for sync, part in [(2, 1), (2, 2), (2, 3), (3, 1), (4, 1)]]
    assert [record["_op"] for record in records(files(lake))[5:]] == list("DUIDUI")
    assert replay(records(files(lake))) == sim.rows("T")


def test_batches_need_not_line_up_with_blocks(sim, tool, tmp_path):
    load(sim, tool, 2500)
    feed(tool, "lake", "--rows-per-file", 1100)
    sim.sql("UPDATE T SET NAME = ID WHERE ID > '0100'; DELETE FROM T WHERE ID LIKE '%7'")
    tool("sync")
    feed(tool, "lake", "--rows-per-file", 999)
    batches = files(tmp_path / "lake")
    assert [len(parse(*batch)) for batch in batches.items()] == [1100, 1100, 300, 999, 999, 412]
    assert replay(records(batches)) == sim.rows("T")


@one_storage
def test_an_idle_run_writes_nothing_however_the_folder_is_spelled(tool, lake):
    feed(tool, "lake/")
    lake.with_name("link").symlink_to(lake)
    before = state(lake), tool.sql("SELECT * FROM odp_feeds")
    for spelling in (lake, "./lake", "link", "lake/t/.."):
        assert feed(tool, spelling).stdout == "t: nothing to send\n"
    feed(tool, "exec:touch ran", "--only", "changes")
    assert (state(lake), tool.sql("SELECT * FROM odp_feeds WHERE kind = 'folder'")) == before
    assert not lake.with_name("ran").exists()


@one_storage
def test_load_and_changes_go_to_their_own_targets_with_no_gap(sim, tool, lake):
    feed(tool, lake, "--only", "load")
    stream = lake.with_name("stream")
    for number in (1, 2):
        change(sim, tool, number)
        feed(tool, lake, "--only", "load")
        feed(tool, stream, "--only", "changes")
    assert {record["_op"] for record in records(files(lake))} == {"L"}
    assert replay(records(files(lake)) + records(files(stream))) == sim.rows("T")
    tool("prune", "--before", "now")
    assert "have been pruned" in feed(tool, "late", "--only", "changes", exit=5).stderr


@one_storage
def test_names_follow_the_template_and_stay_inside_the_target(sim, tool, tmp_path):
    load(sim, tool, name="../BIC/X")
    tool.sql("UPDATE odp_syncs SET time = '2026-03-04 23:59:59'")
    for slash, table in (("-", "_.-BIC-X"), ("__", "_.__BIC__X")):
        tool("feed", "../BIC/X", "--to", "lake" + slash, f"--slash={slash}", "--names",
             "{system}/{table}/day={Date}/{sync}_{part}.jsonl")
        assert list(files(tmp_path / f"lake{slash}")) == [f"default/{table}/day=2026-03-04/0000000001_00000001.jsonl"]


@one_storage
def test_mistakes_are_named_before_anything_is_written(tool, lake):
    for options, said in [
        (["--names", "../{sync}{part}"], "inside the target"), (["--names", "/{sync}{part}"], "inside the target"),
        (["--names", "{sync}/../../{part}"], "inside the target"), (["--names", "{table}-{sync}"], "same name"),
        (["--names", "{sync}{part}{day}"], "{day}"), (["--names", "{sync}{part}.csv"], "--format"),
        (["--keyed", "--format", "csv"], "jsonl"), (["--format", "xlsx"], "parquet"), (["--list"], "one of"),
    ]:
        assert said in feed(tool, lake, *options, exit=2).stderr
    for target, said in [("gs://lake", "kind of target"), ("exec: ", "lacks its command"), ("s3://", "bucket")]:
        assert said in feed(tool, target, exit=2).stderr
    assert "needs a table" in tool("feed", "--to", lake, exit=2).stderr
    assert "--feed" in tool("sync", "--only", "load", exit=2).stderr
    assert "{table}" in tool("sync", "--feed", lake, "--names", "{sync}{part}", exit=2).stderr
    assert "Not a directory" in feed(tool, tool.path, exit=1).stderr
    assert not lake.exists() and tool.sql("SELECT * FROM odp_feeds") == []


def test_a_new_field_sends_two_notices_apart_from_the_data(sim, tool, lake):
    feed(tool, lake)
    sim.sql("ALTER TABLE T ADD COLUMN CITY VARCHAR(9); UPDATE T SET CITY = 'Ulm'")
    tool("sync")
    feed(tool, lake)
    (first, added), (second, whole) = files(lake, notices=True).items()
    assert first.endswith(".added-fields.jsonl") and second.endswith(".fields.jsonl")
    facts = ("position", "name", "key", "type", "length", "decimals")
    assert [tuple(map(line.get, facts)) for line in parse(second, whole)] == [
        (1, "ID", True, "Edm.String", 10, None), (2, "NAME", False, "Edm.String", 40, None),
        (3, "NET", False, "Edm.Decimal", 23, 2), (4, "CITY", False, "Edm.String", 9, None)]
    assert parse(first, added) == parse(second, whole)[3:]
    assert replay(records(files(lake))) == sim.rows("T")


def test_a_new_key_deletes_all_rows_and_inserts_them_again(sim, tool, lake):
    feed(tool, lake)
    tool("set", "t", "--key", "NET")
    tool("sync")
    feed(tool, lake, "--rows-per-file", 3)
    assert [record["_op"] for record in records(files(lake))] == list("L" * 5 + "D" * 5 + "I" * 5)
    assert replay(records(files(lake)), key=["NET"]) == sim.rows("T")
    assert [line["name"] for line in records(files(lake, notices=True)) if line["key"]] == ["NET"]


@pytest.mark.parametrize("how", ["another type", "removed first"])
def test_a_field_that_comes_back_empty_leaves_no_old_value_with_the_reader(sim, tool, lake, how):
    feed(tool, lake)
    if how == "another type":
        sim.sql("ALTER TABLE T DROP COLUMN NAME; ALTER TABLE T ADD COLUMN NAME INTEGER")
    sim.sql("UPDATE T SET NAME = iif(ID = '0002', 8, NULL)")
    if how == "another type":
        tool("sync", "--reload")
    else:
        tool("set", "t", "--fields", "NET")
        tool("set", "t", "--fields", "NET,NAME")
    blocker = lake / "t" / f"t-{tool.sql('SELECT max(sync) FROM odp_syncs')[0][0]:010}-00000004.jsonl"
    blocker.touch()
    feed(tool, lake, "--rows-per-file", 2, exit=5)
    blocker.unlink()
    feed(tool, lake, "--rows-per-file", 2)
    delivered = records(files(lake))
    assert [record["_op"] for record in delivered] == list("L" * 5 + "U" * 6)
    assert len(replay(delivered)) == 5
    latest = {record["ID"]: str(record["NAME"]) for record in delivered}
    assert list(latest.values()) == ["None", "8", "None", "None", "None"]


def test_a_removed_field_sends_notices_and_no_rows(tool, lake):
    feed(tool, lake)
    tool("set", "t", "--fields", "NET")
    assert "0 records in 2 batches" in feed(tool, lake).stdout
    assert [line["name"] for line in records(files(lake, notices=True))] == ["ID", "NET"]


@one_storage
def test_a_restored_backup_and_another_mirror_overwrite_nothing(sim, tool, lake):
    feed(tool, lake)
    backup = shutil.copy(tool.path, lake.with_name("backup.db"))
    change(sim, tool, 1)
    feed(tool, lake)
    before = state(lake)
    shutil.copy(backup, tool.path)
    assert "restored backup" in feed(tool, lake, exit=5).stderr
    change(sim, tool, 2)  # its sync has the number of the one that the target holds
    assert "restored backup" in feed(tool, lake, exit=5).stderr
    assert "earlier feed" in feed(tool, lake, "--restart", exit=5).stderr
    other = tool.another("other.db")
    other.env |= sim.env("COLLEAGUE")
    other.load("ZT_SRV")
    assert "another mirror" in feed(other, lake, exit=5).stderr
    assert state(lake) == before
    shutil.rmtree(lake)
    assert "lost its marker" in feed(tool, lake, exit=5).stderr
    feed(tool, lake, "--restart")
    assert replay(records(files(lake))) == sim.rows("T")


@one_storage
def test_a_file_that_is_in_the_way_is_kept(tool, lake):
    theirs = lake / "t/t-0000000001-00000001.jsonl"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    assert "already has" in feed(tool, lake, exit=5).stderr
    assert theirs.read_text() == "theirs"


@one_storage
def test_prune_waits_for_a_feed_unless_told_not_to(sim, tool, lake):
    feed(tool, lake)
    tool("prune", "--before", "now")
    change(sim, tool, 1)
    assert "behind from sync 2" in tool("feed", "--list").stdout
    assert "--past-feeds" in tool("prune", "--before", "now", exit=5).stderr
    feed(tool, lake)
    tool("prune", "--before", "now")
    assert "up to date" in tool("feed", "t", "--list").stdout
    assert replay(records(files(lake))) == sim.rows("T")
    change(sim, tool, 2)
    tool("prune", "--before", "now", "--past-feeds")
    assert "passed by prune" in tool("feed", "--list").stdout
    assert "--restart" in feed(tool, lake, exit=5).stderr
    shutil.rmtree(lake)
    feed(tool, lake, "--restart")
    assert replay(records(files(lake))) == sim.rows("T")
    change(sim, tool, 3)
    tool("feed", "--forget", 2, exit=2)
    tool("feed", "--forget", 1)
    tool("prune", "--before", "now")
    feed(tool, "another")
    tool("remove", "t")
    assert tool.sql("SELECT * FROM odp_feeds") == []


@pytest.mark.parametrize("stage", ["load", "changes"])
def test_an_interrupted_batch_keeps_its_rows_and_name_past_a_sync_and_midnight(sim, tool, lake, stage):
    lake.mkdir()
    target = ('exec:n=$(ls lake | wc -l); cat >"lake/$((100 + n)) $ODP_FEED_NAME"; '
              'if [ "$n" = "$KILL_AT" ]; then kill -9 $PPID; fi')
    names = ["--names", "{date}-{sync}-{part}"]
    if stage == "changes":
        feed(tool, target, *names)
        change(sim, tool, 1)
    struck = len(files(lake)) + 1
    feed(tool, target, *names, "--rows-per-file", 2, env={"KILL_AT": str(struck)}, exit=-signal.SIGKILL)
    change(sim, tool, 2)
    tool.sql("UPDATE odp_syncs SET time = datetime(time, '+1 day')")
    feed(tool, target, *names, "--format", "json")
    first, again = [(name[4:], contents) for name, contents in files(lake).items()][struck:struck + 2]
    assert first == again
    assert replay(without_repeats(records(files(lake)))) == sim.rows("T")
    assert not list(lake.parent.glob("*-feed-*"))


@one_storage
def test_a_command_that_fails_gets_the_batch_again_and_is_never_stored(sim, tool, lake):
    target = "exec:TOKEN=s3cret-token; test -e ready && cat"
    failed = feed(tool, target, "--keyed", exit=1)
    assert "exit code 1" in failed.stderr and "s3cret" not in failed.stderr
    lake.with_name("ready").touch()
    keys, lines = zip(*(line.split("\t") for line in feed(tool, target).stdout.splitlines()))
    assert list(keys) == [f'["{row[0]}"]' for row in sim.rows("T")]
    assert replay(parse("", "\n".join(lines))) == sim.rows("T")
    assert b"s3cret-token" not in tool.path.read_bytes()


@one_storage
def test_a_mirror_file_cannot_choose_where_a_batch_goes(tool, lake):
    feed(tool, "exec:false", exit=1)
    for name in ("../x.jsonl", "/x.jsonl", "run.sh"):
        tool.sql("UPDATE odp_feeds SET batch_name = ?", name)
        assert "damaged" in feed(tool, "exec:false", exit=1).stderr


@one_storage
def test_sync_feeds_several_tables_to_one_target(sim, tool, lake):
    load(sim, tool, 3000, table="U", name="u")
    for number in (1, 2):
        sim.sql(f"UPDATE T SET NET = '{number}.00'; UPDATE U SET NET = '{number}.00'")
        tool("sync", "--feed", lake, "--jobs", 2, "--rows-per-file", 200)
    for name in "tu":
        assert replay(records(files(lake / name))) == sim.rows(name.upper())


@one_storage
@pytest.mark.parametrize("call, effect", [("write", "lasting"), ("write", "interrupt"), ("sync", "once"),
                                          ("alloc", "once")])
def test_a_failure_at_any_point_loses_and_doubles_nothing(sim, tool, lake, tmp_path, call, effect):
    feed(tool, lake)
    change(sim, tool, 1)
    sim.sql("ALTER TABLE T ADD COLUMN CITY VARCHAR(9); UPDATE T SET CITY = 'Ulm'")
    tool("sync")
    start = shutil.copy(tool.path, tmp_path / "start.db"), shutil.copytree(lake, tmp_path / "start")
    sizes = itertools.cycle([1, 3])

    def trial(env):
        shutil.copy(start[0], tool.path)
        shutil.rmtree(lake)
        shutil.copytree(start[1], lake)
        done = feed(tool, lake, "--rows-per-file", 2, env=env, exit=None)
        assert done.returncode in (0, 1, 130, -signal.SIGINT), done.stderr
        seen = files(lake)
        feed(tool, lake, "--rows-per-file", next(sizes))
        assert seen.items() <= files(lake).items()
        assert replay(records(files(lake))) == sim.rows("T")
        assert len(files(lake, notices=True)) == 2
        return done.returncode

    assert any(faults.sweep(faults.build(tmp_path), tmp_path, call, effect, trial))


@one_storage
def test_clean_names_and_lz4(sim, tool, lake):
    options = "--clean-names", "--compress", "lz4"
    feed(tool, lake, *options)
    change(sim, tool, 1)
    feed(tool, lake, *options)
    assert all(name.endswith(".jsonl.lz4") for name in files(lake))
    delivered = records(files(lake))
    assert {tuple(record) for record in delivered} == {("id", "name", "net", "_op", "_sync", "_seq")}
    assert replay(delivered, key=["id"]) == sim.rows("T")


@one_storage
def test_changes_after_a_prune_of_all_history_are_sent(sim, tool, lake):
    for number in (1, 2, 3):
        change(sim, tool, number)
        feed(tool, lake)
        tool("prune", "--before", "now")
    assert replay(records(files(lake))) == sim.rows("T")


@one_storage
def test_a_table_that_is_added_again_does_not_inherit_the_position(sim, tool, lake):
    feed(tool, lake)
    before = state(lake)
    tool("remove", "t")
    load(sim, tool, 3, table="U")
    assert "earlier feed" in feed(tool, lake, exit=5).stderr
    assert state(lake) == before
