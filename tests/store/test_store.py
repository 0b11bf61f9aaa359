"""A compressed table answers as an ordinary table does, and behaves in every kind of host."""
import os
import random
import sqlite3
import threading
from contextlib import closing

import pytest

import queries
from tool import EXTENSION, Tool


@pytest.fixture
def compressed(tmp_path, sim):
    return Tool(tmp_path / "sap.db", sim.env(), "compressed")


def numbers(sim, count):
    source = sim.create("T", "ID Int32 key, OTHER Int32, CODE String(10), NET Decimal(15,2)")
    sim.sql(f"""WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {count - 1})
                INSERT INTO T SELECT i, i * 7919 % {count}, printf('%010d', i * 104729 % {count}), i || '.50' FROM n""")
    return source


@pytest.mark.parametrize("seed", range(int(os.environ.get("ODP_DIFFERENTIAL_SEEDS", 2))))
def test_queries_give_the_answers_of_an_ordinary_table(sim, compressed, seed):
    rng = random.Random(seed)
    compressed.load(sim.create("T", queries.FIELDS, [queries.random_row(rng, n) for n in range(0, 7000, 2)]))
    with closing(compressed.connect()) as db:
        queries.fill_other(db)
        for step in range(3):
            queries.copy_source(db, sim, "T")
            with queries.heap_limit(db, step % 2):
                queries.assert_same_answers(db, "t", "reference", seed * 10 + step, 130)
            sim.insert("T", [queries.random_row(rng, n) for n in range(1 + 2 * step, 5000, 6)])
            sim.sql(f"DELETE FROM T WHERE K3 % 5 = {step} OR (K1 = 'a' AND K3 < {step * 3000});"
                    f"UPDATE T SET TXT = LATE, LATE = 'ab', AMT = NULL WHERE K3 % 17 = {step}")
            compressed("sync")
            if step == 1:
                compressed("prune", "--before", "now")


def work_of(db, sql):
    """The result, and the thousands of instructions that SQLite ran for it, our own statements included.

    Nothing is cached meanwhile, so each visit to a block takes some."""
    steps = []
    db.set_progress_handler(lambda: steps.append(0), 1000)
    with queries.heap_limit(db, 1):
        result = db.execute(sql).fetchall()
    db.set_progress_handler(None, 0)
    return result, len(steps)


@pytest.mark.parametrize("sql", [
    "SELECT count(*) FROM t AS a JOIN t AS b ON b.OTHER = a.OTHER",
    "SELECT count(b.ID) FROM t AS a LEFT JOIN t AS b ON b.CODE = a.CODE COLLATE NOCASE",
    "SELECT count(*) FROM t AS a CROSS JOIN t AS b ON b.CODE = a.OTHER",
    "SELECT count(*) FROM t AS a JOIN t AS b ON b.NET = a.NET JOIN t AS c ON c.CODE = b.CODE",
    "SELECT sum((SELECT count(*) FROM t AS b WHERE b.CODE = a.CODE)) FROM t AS a",
    "SELECT count(*) FROM t AS a CROSS JOIN t AS b ON b.ID = a.OTHER",
    "SELECT count(*) FROM t WHERE CODE IN (SELECT CODE FROM t)",
    "SELECT sum((SELECT ID FROM t AS b WHERE b.ID <= a.OTHER ORDER BY ID DESC LIMIT 1) = OTHER) FROM t AS a",
    "SELECT sum((SELECT max(ID) FROM t AS b WHERE b.ID <= a.OTHER) = OTHER) FROM t AS a",
    "SELECT sum((SELECT min(ID) FROM t AS b WHERE b.CODE = a.CODE) = ID) FROM t AS a",
    "SELECT sum((SELECT max(ID) FROM t AS b WHERE b.CODE = a.CODE) = ID) FROM t AS a",
    "SELECT sum((SELECT min(NET) FROM t AS b WHERE b.OTHER = a.OTHER) = NET) FROM t AS a",
])
def test_no_join_reads_the_table_once_per_row(sim, compressed, sql):
    compressed.load(numbers(sim, 40000))
    with closing(compressed.connect()) as db:
        result, work = work_of(db, sql)
    assert result == [(40000,)]
    # Opening the 40 blocks for each row would take 200 instructions a row.
    assert work * 1000 < 40000 * 120


def damage(tool, place):
    """Changes the last bytes of one block, which belong to its last column."""
    with closing(sqlite3.connect(tool.path)) as db, db:
        (block, data), = db.execute("SELECT id, data FROM t_ranges JOIN t_blocks ON id = block "
                                    "ORDER BY last_key LIMIT 1 OFFSET ?", (place,))
        db.execute("UPDATE t_blocks SET data = ? WHERE id = ?", (data[:-2] + bytes([data[-2] ^ 4, data[-1]]), block))


def test_a_damaged_part_fails_the_queries_that_need_it_and_no_others(sim, compressed):
    pads = ", ".join(f"PAD{i} String(1)" for i in range(70))
    rng = random.Random(1)
    rows = [(i, *[""] * 70, i * 1000 + rng.randrange(1000), i * 1000 + rng.randrange(1000)) for i in range(4000)]
    compressed.load(sim.create("T", f"ID Int32 key, {pads}, A Int32, B Int32", rows))
    damage(compressed, 1)
    assert compressed.sql("SELECT sum(A) FROM t") == [(sum(row[-2] for row in rows),)]
    assert compressed.sql("SELECT count(B) FROM t WHERE B >= 3000000") == [(1000,)]
    assert compressed.sql("SELECT B FROM t WHERE ID = 3999") == [(rows[3999][-1],)]
    with pytest.raises(sqlite3.DatabaseError, match="t: a stored block is damaged"):
        compressed.sql("SELECT sum(B) FROM t")
    assert "damaged" in compressed("export", "t", exit=1).stderr
    sim.sql("UPDATE T SET A = 0 WHERE ID = 1500")
    assert "damaged" in compressed("sync", exit=1).stderr


def test_a_missing_block_is_an_error(sim, compressed):
    compressed.load(numbers(sim, 3000))
    compressed.sql("DELETE FROM t_blocks WHERE id = (SELECT max(id) FROM t_blocks)")
    with pytest.raises(sqlite3.DatabaseError, match="missing"):
        compressed.sql("SELECT sum(NET) FROM t")
    compressed("export", "t", exit=1)


@pytest.mark.parametrize("sql", ["INSERT INTO t (ID) VALUES (-1)", "UPDATE t SET NET = 0", "DELETE FROM t"])
def test_writes_from_sql_are_refused_with_the_reason(sim, tool, sql):
    tool.load(numbers(sim, 3))
    sim.sql("DELETE FROM T WHERE ID = 2")
    tool("sync")
    with pytest.raises(sqlite3.DatabaseError, match="mirrors SAP"):
        tool.sql(sql)
    assert [row[0] for row in tool.rows()] == [0, 1]


def test_a_table_that_was_dropped_by_hand_stops_the_sync(sim, tool):
    tool.load(numbers(sim, 3))
    tool.sql("DROP TABLE t")
    assert "dropped" in tool("sync", exit=5).stderr
    tool("remove", "t")
    assert sim.subscriptions() == []


def test_it_works_attached_read_only_and_in_a_distrustful_host(sim, compressed):
    compressed.load(numbers(sim, 3000))
    compressed.sql("CREATE VIEW total AS SELECT odp_sum(NET) FROM t")
    sim.sql("DELETE FROM T WHERE ID = 0")
    compressed("sync")
    before = compressed.path.read_bytes()
    with closing(sqlite3.connect("file::memory:", uri=True, isolation_level=None)) as db:
        db.enable_load_extension(True)
        db.load_extension(str(EXTENSION))
        db.execute("PRAGMA trusted_schema = OFF")
        db.execute("ATTACH ? AS 'my sap'", (f"file:{compressed.path}?mode=ro",))
        db.execute("SAVEPOINT mine")
        assert db.execute("SELECT * FROM total").fetchall() == [(sum(range(3000)) + 2999 / 2,)]
        assert db.execute("SELECT count(*) FROM odp_changes('t') WHERE operation = 'delete'").fetchall() == [(4,)]
        db.execute("CREATE VIRTUAL TABLE temp.loaded USING odp_asof('my sap.t', 1)")
        assert db.execute("SELECT count(*) FROM loaded").fetchall() == [(3000,)]
        db.execute("RELEASE mine")
    assert compressed.path.read_bytes() == before


def test_open_connections_see_each_sync_and_each_new_field(sim, compressed):
    compressed.load(numbers(sim, 3000))
    with closing(compressed.connect()) as db:
        assert db.execute("SELECT NET FROM t WHERE ID = 2999").fetchall() == [(2999.5,)]
        sim.sql("UPDATE T SET NET = '1.00' WHERE ID = 2999")
        compressed("sync")
        assert db.execute("SELECT NET FROM t WHERE ID = 2999").fetchall() == [(1.0,)]
        sim.sql("ALTER TABLE T ADD COLUMN EXTRA TEXT")
        sim.sql("UPDATE T SET EXTRA = 'x' WHERE ID = 5")
        compressed("sync")
        assert db.execute("SELECT ID FROM t WHERE EXTRA IS NOT NULL").fetchall() == [(5,)]


def test_readers_on_several_threads_see_only_whole_syncs(sim, compressed):
    compressed.load(numbers(sim, 5000))
    totals, is_done = [], threading.Event()

    def read():
        with closing(compressed.connect()) as db:
            while not is_done.wait(0.005):
                totals.append(db.execute("SELECT sum(OTHER), count(*) FROM t").fetchone())

    threads = [threading.Thread(target=read) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(5):
            sim.sql("UPDATE T SET OTHER = OTHER + iif(ID < 2500, 1, -1) WHERE ID % 100 = 0")
            compressed("sync")
    finally:
        is_done.set()
        for thread in threads:
            thread.join()
    assert set(totals) == {(sum(range(5000)), 5000)}


def test_a_group_by_that_spills_gives_the_ordinary_answer(sim, compressed):
    compressed.load(numbers(sim, 100000))
    with closing(compressed.connect()) as db:
        db.execute("PRAGMA cache_size = 10")
        queries.copy_source(db, sim, "T")
        for group in ("CODE", "CODE || ''"):
            sql = f"SELECT {group}, sum(NET), count(*) FROM {{}} GROUP BY 1"
            assert db.execute(sql.format("t")).fetchall() == db.execute(sql.format("reference")).fetchall()


def test_convert_keeps_rows_position_history_and_views(sim, tool):
    tool.load(numbers(sim, 2500))
    tool.sql("CREATE VIEW large AS SELECT ID FROM t WHERE NET > 2498")
    sim.sql("UPDATE T SET NET = '1234567890123456.78' WHERE ID = 7")
    tool("sync")
    exported, changes = tool("export", "t").stdout, tool("changes", "t").stdout
    assert "1234567890123456.78" in exported
    sim.clear_requests()
    for storage in ("plain", "compressed", "plain", tool.storage):
        tool("convert", "--storage", storage)
        assert tool.status()["storage"] == storage and tool.has("t_blocks") == (storage == "compressed")
        assert (tool("export", "t").stdout, tool("changes", "t").stdout) == (exported, changes)
        assert tool.rows("large") == [(7,), (2498,), (2499,)]
    assert sim.requests() == []
    sim.sql("DELETE FROM T WHERE ID = 7")
    assert "1 deleted" in tool("sync").stdout
    assert sim.requests("init") == []


def test_convert_names_an_index_that_is_in_the_way_and_changes_no_table(sim, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env(), "plain")
    tool.load(sim.create("U", "ID Int32 key, N Int32", [(1, 1)]), name="first")
    tool.load(numbers(sim, 3))
    tool.sql("CREATE INDEX by_code ON t (CODE)")
    assert "by_code" in tool("convert", "--storage", "compressed", exit=5).stderr
    assert tool.sql("SELECT DISTINCT storage FROM odp_tables") == [("plain",)] and tool.has("by_code")


@pytest.mark.parametrize("sql", [
    "SELECT count(*) FROM t AS a CROSS JOIN t AS b ON b.DOC IN (a.DOC, a.BLANK) AND b.SAME = a.SAME",
    "SELECT count(*) FROM t AS a CROSS JOIN t AS b ON b.BLANK = a.ZERO",
    "SELECT total((SELECT ITEM FROM t AS b WHERE b.DOC = a.DOC AND b.ITEM <= a.ITEM ORDER BY ITEM DESC LIMIT 1)) "
    "FROM t AS a",
])
def test_values_that_most_rows_share_do_not_make_a_join_quadratic(sim, compressed, sql):
    rows = [(f"{i // 2:08}", i % 2, "X", "" if i else "1", 0 if i else 1) for i in range(20000)]
    compressed.load(sim.create("T", "DOC String(8) key, ITEM Int32 key, SAME String(1), BLANK String(8), ZERO Int32",
                               rows))
    with closing(compressed.connect()) as db:
        queries.copy_source(db, sim, "T")
        db.execute("CREATE INDEX by_key ON reference (DOC, ITEM)")
        result, work = work_of(db, sql)
        expected = [(1,)] if "ZERO" in sql else db.execute(sql.replace(" t AS", " reference AS")).fetchall()
    assert result == expected and work * 1000 < 20000 * 300
