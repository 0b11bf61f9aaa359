"""Random statements get the same answers from compressed tables as from plain ones, and most are sped up."""
from collections import Counter
from contextlib import closing

import pytest

from compare import shortfalls
from judging import JUDGES, Judge
from statements import Select
from world import World

# Random statements on so many rows take too long for this test, so these aim at what differs there.
ACROSS_TASKS = [
    "SELECT h.DAY, SIDE, sum(l.AMT), count(*) FROM line l JOIN head h USING (CO, DOC) GROUP BY 1, 2",
    "SELECT KIND, count(l.POS), count(*), max(l.TXT) FROM head h LEFT JOIN line l USING (CO, DOC) GROUP BY 1",
    "SELECT CO, DOC, count(*), count(DISTINCT ITEM), sum(AMT) FROM line GROUP BY 1, 2 HAVING count(*) > 4",
    "SELECT CO, avg(QTY), min(PRICE), count(DISTINCT PARTY) FROM line GROUP BY 1",
    "SELECT p.PARTY, count(l.POS) FROM party p LEFT JOIN line l ON l.PARTY = p.PARTY AND l.AMT > 600 GROUP BY 1",
    "SELECT p.PARTY, sum(l.AMT), count(DISTINCT l.ITEM), max(l.TXT) FROM line l LEFT JOIN party p USING (PARTY) "
    "WHERE QTY > 2 GROUP BY 1",
    "SELECT i.ITEM, count(*), min(l.AMT), sum(l.QTY) FROM line l JOIN item i USING (ITEM) GROUP BY i.ITEM",
    "SELECT count(*), sum(AMT) FROM line WHERE PRICE BETWEEN 0.1 AND 7 OR ITEM = 3",
    "SELECT AMT, CO, DOC, POS FROM line ORDER BY 1 DESC, 2, 3, 4 LIMIT 20",
    "SELECT KIND, count(*) FROM head h WHERE NOT EXISTS (SELECT 1 FROM line l WHERE l.CO = h.CO AND l.DOC = h.DOC "
    "AND l.SIDE = 'H') GROUP BY 1",
]


@pytest.mark.parametrize("size, seed, ways", [
    ("tiny", 0, {"odp_query": 650, "query": 20}),
    ("tiny", 1, {"odp_query": 650, "as-of": 15}),
    ("tiny", 2, {"odp_query": 650}),
    ("blocks", 0, {"odp_query": 120, "query": 5, "as-of": 5}),
])
def test_compressed_tables_answer_as_plain_ones_do(tmp_path, size, seed, ways):
    counts = Counter()
    with closing(World(tmp_path, size, seed)) as world:
        for way, count in ways.items():
            judge = JUDGES[way](world)
            for number in range(count):
                report = judge.check(number)
                assert not report, report
            counts += judge.counts
    assert not list(shortfalls(counts))


def test_groups_and_joins_reach_across_a_hundred_blocks(tmp_path):
    with closing(World(tmp_path, "large", 0)) as world:
        assert world.tables["line"].rows > 100 * 1024
        judge = Judge(world)
        for sql in ACROSS_TASKS:
            select = Select(sql, [], 0, is_wholly_ordered="ORDER BY" in sql)
            assert judge.verdict(select) == ("same rows", None), sql
            assert "sped up: " in judge.explanation(select), sql


def test_a_changed_amount_is_noticed_and_its_statement_shrunk(tmp_path):
    with closing(World(tmp_path, "tiny", 0)) as world:
        judge = Judge(world)
        columns, rows = world.source["line"]
        at = [name for name, _ in columns].index("AMT")
        changed = [row[:at] + (row[at] and row[at] + 0.25,) + row[at + 1:] for row in rows]
        judge.source = {**world.source, "line": (columns, changed)}
        with closing(world.copy_source(judge.source)) as judge.plain:
            report = next(filter(None, map(judge.check, range(300))))
    title, statement, *_ = report.splitlines()
    assert title.startswith("different rows, QUERY_SEED=odp_query:tiny:0:") and len(statement) < 80
