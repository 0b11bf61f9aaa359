"""Whatever happens to a table's key and fields, each key's latest record gives the source's rows, or the feed stops."""
import os
import random
import shutil

import pytest

from fed import files, latest, parse, records

pytestmark = pytest.mark.parametrize("storage", ["compressed"])
FIELDS = "ID String(4) key, CUR String(5), CODE String(9), NET Decimal(15,2) measure unit=CUR"
NAMES = ["ID", "CUR", "CODE", "NET"]
# Keeps each batch as a folder would, and refuses the one whose number is in REFUSE.
COMMAND = ('exec:test "$ODP_FEED_NAME" != "${ODP_FEED_NAME%$REFUSE.*}" -a -n "$REFUSE" && exit 1; '
           'mkdir -p lake/t lake/_notices/t && cat >"lake/$ODP_FEED_NAME"')


@pytest.fixture
def lake(sim, tool, tmp_path):
    tool.load(sim.create("T", FIELDS, [(str(n), "EUR", f"c{n}", f"{n}.00") for n in range(1, 4)], process="abr"))
    return tmp_path / "lake"


def feed(tool, target, *options, **more):
    return tool("feed", "t", "--to", target, *options, **more)


def update(sim, tool, statement):
    sim.sql(statement)
    tool("sync")


def change_settings(tool, *options):
    if tool("set", "t", *options, exit=None).returncode:
        tool("set", "t", *options, "--reload")


def source(sim, names):
    return sorted(tuple("" if cell is None else str(cell) for cell in row)
                  for row in sim.db.execute(f"SELECT {', '.join(names)} FROM T"))


@pytest.mark.parametrize("reload", [[], ["--reload"]])
@pytest.mark.parametrize("format", ["jsonl", "json", "csv"])
@pytest.mark.parametrize("is_fed_between", [True, False])
def test_a_row_that_changed_its_currency_is_one_row_under_a_key_with_the_currency(sim, tool, lake, reload, format,
                                                                                  is_fed_between):
    feed(tool, lake, "--format", format)
    update(sim, tool, "UPDATE T SET CUR = 'USD' WHERE ID = '1'")
    if is_fed_between:
        feed(tool, lake, "--format", format)
    change_settings(tool, "--apply", "sum", *reload)
    feed(tool, lake, "--format", format)
    names = ["ID", "CUR", "NET"]
    assert latest(records(files(lake)), ["ID", "CUR"], names) == source(sim, names)


def test_a_withdrawn_value_has_only_the_fields_of_the_two_keys_and_precedes_the_notices(sim, tool, lake):
    feed(tool, lake, "--keyed")
    update(sim, tool, "UPDATE T SET CODE = 'x' WHERE ID = '1'; UPDATE T SET NET = '9.00' WHERE ID = '2'")
    change_settings(tool, "--key", "CODE")
    feed(tool, lake, "--keyed")
    batches = sorted((files(lake) | files(lake, notices=True)).items(), key=lambda batch: batch[0].split("/")[-1])
    assert ["fields" in name for name, _ in batches[2:]] == [False, False, True, True, False]
    key, line = batches[3][1].split(b"\t")
    (record,) = parse("", line)
    assert key == b'["1"]' and [record[name] for name in NAMES + ["_op"]] == ["1", None, "c1", None, "D"]


def test_a_load_and_its_changes_in_two_targets_agree_under_the_new_key(sim, tool, lake):
    feed(tool, lake, "--only", "load")
    update(sim, tool, "UPDATE T SET CODE = CODE || 'x'")
    change_settings(tool, "--key", "CODE")
    feed(tool, "stream", "--only", "changes")
    delivered = records(files(lake)) + records(files(lake.with_name("stream")))
    assert latest(delivered, ["CODE"], NAMES) == source(sim, NAMES)


def test_a_key_of_a_field_that_was_removed_and_came_back(sim, tool, lake):
    feed(tool, lake)
    change_settings(tool, "--fields", "CUR,NET")
    update(sim, tool, "UPDATE T SET CODE = CODE || 'x'")
    change_settings(tool, "--fields", "ID,CUR,CODE,NET")
    change_settings(tool, "--key", "CODE")
    feed(tool, lake)
    assert latest(records(files(lake)), ["CODE"], NAMES) == source(sim, NAMES)


@pytest.mark.parametrize("part", range(1, 7))
def test_a_feed_that_is_interrupted_within_a_change_of_key_goes_on_past_the_next(sim, tool, lake, part):
    feed(tool, COMMAND)
    update(sim, tool, "UPDATE T SET CODE = CODE || 'x'")
    change_settings(tool, "--key", "CODE")
    feed(tool, COMMAND, "--rows-per-file", 2, env={"REFUSE": f"3-{part:08}"}, exit=1)
    update(sim, tool, "UPDATE T SET CUR = 'C' || ID")
    change_settings(tool, "--key", "CUR")
    feed(tool, COMMAND)
    assert latest(records(files(lake)), ["CUR"], NAMES) == source(sim, NAMES)


def test_withdrawn_values_may_fill_several_blocks(sim, tool, lake):
    update(sim, tool, "WITH RECURSIVE n(i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM n WHERE i < 2500) "
                      "INSERT INTO T SELECT i, 'EUR', 'c' || i, '1.00' FROM n")
    feed(tool, lake)
    for suffix in "xy":
        update(sim, tool, f"UPDATE T SET CODE = CODE || '{suffix}' WHERE ID NOT LIKE '%7'")
    change_settings(tool, "--key", "CODE")
    feed(tool, lake, "--rows-per-file", 1100)
    assert latest(records(files(lake)), ["CODE"], NAMES) == source(sim, NAMES)


@pytest.mark.parametrize("loss", ["prune", "another type"])
def test_a_feed_that_cannot_withdraw_old_values_stops_before_its_first_delete(sim, tool, lake, loss):
    feed(tool, lake)
    update(sim, tool, "UPDATE T SET CODE = ID")
    feed(tool, lake)
    if loss == "prune":
        tool("prune", "--before", "now")
    else:
        sim.describe_field("T", "CODE", type="INTEGER")
        tool("sync", "--reload")
    change_settings(tool, "--key", "CODE")
    said = feed(tool, lake, exit=5).stderr
    assert "withdraw" in said and "--restart" in said
    assert latest(records(files(lake)), ["ID"], NAMES) == source(sim, NAMES)
    shutil.rmtree(lake)
    feed(tool, lake, "--restart")
    assert latest(records(files(lake)), ["CODE"], NAMES) == source(sim, NAMES)


def test_a_key_of_another_type_needs_no_history(sim, tool, lake):
    update(sim, tool, "UPDATE T SET ID = '0' || ID")
    feed(tool, lake)
    tool("prune", "--before", "now")
    sim.sql("UPDATE T SET ID = ltrim(ID, '0')")
    sim.describe_field("T", "ID", type="INTEGER")
    tool("sync", "--reload")
    feed(tool, lake)
    assert latest(records(files(lake)), ["ID"], NAMES) == source(sim, NAMES)


def test_a_table_that_turns_into_a_log_and_back(sim, tool, lake):
    feed(tool, lake)
    for apply in ("append", "upsert"):
        update(sim, tool, f"UPDATE T SET CODE = '{apply}' WHERE ID = '1'")
        tool("set", "t", "--apply", apply, "--reload", "--discard")
        feed(tool, lake)
        fields = parse(*list(files(lake, notices=True).items())[-1])
        key = [field["name"] for field in fields if field["key"]]
        assert (key == ["ID"]) == (apply == "upsert")
        assert latest(records(files(lake)), key, NAMES) == source(sim, NAMES)


def test_a_narrower_key_needs_no_history(sim, tool, lake):
    feed(tool, lake)
    update(sim, tool, "UPDATE T SET CODE = CODE || 'x'")
    change_settings(tool, "--key", "ID,CODE")
    feed(tool, lake)
    tool("prune", "--before", "now")
    change_settings(tool, "--key", "CODE")
    feed(tool, lake)
    assert latest(records(files(lake)), ["CODE"], NAMES) == source(sim, NAMES)


def test_a_field_that_comes_back_empty_after_its_removal_was_pruned(sim, tool, lake):
    feed(tool, lake)
    change_settings(tool, "--fields", "CUR,NET")
    feed(tool, lake)
    tool("prune", "--before", "now")
    update(sim, tool, "UPDATE T SET CODE = NULL WHERE ID = '2'")
    change_settings(tool, "--fields", "CUR,CODE,NET")
    feed(tool, lake)
    assert latest(records(files(lake)), ["ID"], NAMES) == source(sim, NAMES)


def test_a_field_that_takes_over_a_clean_name_is_sent_again(sim, tool, tmp_path):
    tool.load(sim.create("T", "ID String(4) key, AÄ String(4), AÖ String(4)", [("1", "ae", "oe")]))
    feed(tool, "lake", "--clean-names")
    change_settings(tool, "--fields", "AÖ")
    feed(tool, "lake", "--clean-names")
    assert latest(records(files(tmp_path / "lake")), ["id"], ["id", "a"]) == [("1", "oe")]


@pytest.mark.parametrize("seed", range(int(os.environ.get("FEED_SEEDS", 6))))
def test_any_sequence_of_changes_prunes_and_interruptions(sim, tool, lake, seed):
    choose = random.Random(seed)
    key, names = ["ID"], NAMES
    feed(tool, COMMAND)
    for turn in range(1, 31):
        action = choose.choice(["update"] * 3 + ["replace", "key", "key", "fields", "interrupt", "feed", "prune"])
        row = f"(SELECT ID FROM T ORDER BY ID LIMIT 1 OFFSET {choose.randrange(3)})"
        if action == "update":
            update(sim, tool, f"UPDATE T SET {choose.choice(['CUR', 'CODE'])} = 'v{turn}' WHERE ID = {row}")
        elif action == "replace":
            update(sim, tool, f"DELETE FROM T WHERE ID = {row}; "
                              f"INSERT INTO T VALUES ('n{turn}', 'EUR', 'n{turn}', '1.00')")
        elif action in ("key", "fields"):
            key = choose.choice([["ID"], ["CODE"], ["ID", "CUR"], ["CUR", "CODE"]]) if action == "key" else key
            names = [name for name in NAMES if name in key + ["ID", "CUR"] or choose.random() < 0.6]
            tool("set", "t", "--key", ",".join(key), "--fields", ",".join(names), "--reload")
        elif action == "prune":
            tool("prune", "--before", "now", exit=None)
        refused = f"{choose.randrange(1, 5):08}" if action == "interrupt" and turn < 30 else ""
        if action not in ("feed", "interrupt") and turn < 30:
            continue
        done = feed(tool, COMMAND, "--rows-per-file", 2, env={"REFUSE": refused}, exit=None)
        if done.returncode == 5:
            assert "withdraw" in done.stderr
            shutil.rmtree(lake)
            done = feed(tool, COMMAND, "--restart")
        assert done.returncode == 0 or (refused and done.returncode == 1), done.stderr
        if done.returncode == 0:
            assert latest(records(files(lake)), key, names) == source(sim, names)
