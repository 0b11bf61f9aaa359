"""True amounts in live tables and previews."""
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from amounts import DINAR, EURO, FILS, WHOLE_YEN, YEN, as_rows, create, internal_rows, true_rows
from syncing import mirror_fixture  # noqa: F401


@pytest.fixture
def live(sim, mirror, monkeypatch):
    """Runs a query on a new live table `l`, beside whatever the mirror holds."""
    for name, value in sim.env().items():
        monkeypatch.setenv(name, value)

    def run(source, query, arguments=""):
        with closing(mirror.connect()) as db:
            db.execute(f"CREATE VIRTUAL TABLE temp.l USING odp('{source}'{arguments})")
            return db.execute(query).fetchall()
    return run


def floats(rows):
    return [(key, float(net), currency) for key, net, currency in rows]


@pytest.mark.parametrize("form", ["internal", "true", "true_undeclared"])
@pytest.mark.parametrize("process", ["cdc", "ordinary"])
def test_rows_that_prove_their_form_need_no_argument(sim, live, form, process):
    sim.switch(amounts=form)
    source = create(sim, EURO, YEN, FILS, process=process)
    assert live(source, "SELECT * FROM l ORDER BY 1") == floats(true_rows(sim))
    assert live(source, "SELECT NET FROM l ORDER BY 1") == [(1.255,), (10.5,), (12345,)]


@pytest.mark.parametrize("argument, expected", [("shift", true_rows), ("'as-sent'", internal_rows),
                                                ("as-sent", internal_rows)])
def test_it_fails_rather_than_guess(sim, live, argument, expected):
    source = create(sim, EURO, WHOLE_YEN, (9, "0.00", "KWD"))
    with pytest.raises(sqlite3.Error, match="ID=3 is 10000 JPY if shifted, and 100.00 JPY as sent.*amounts='shift'"):
        live(source, "SELECT sum(NET) FROM l")
    assert live(source, "SELECT * FROM l ORDER BY 1", f", amounts={argument}") == floats(expected(sim))


def test_only_an_amount_that_is_read_can_fail_a_query(sim, live):
    source = create(sim, EURO, WHOLE_YEN)
    sim.switch(filter="ignored")
    assert live(source, "SELECT count(*), max(CUR) FROM l") == [(2, "JPY")]
    assert live(source, "SELECT sum(NET) FROM l WHERE CUR = 'EUR'") == [(10.5,)]


def test_conditions_and_joins_compare_true_amounts(sim, live):
    source = create(sim, EURO, WHOLE_YEN, DINAR, *((n, f"{n}.00", "JPY") for n in range(10, 40)))
    assert live(source, "SELECT ID FROM l WHERE NET >= 5000 OR NET < 2 ORDER BY 1", ", amounts=shift") == [(3,), (4,)]
    numbers = "WITH n(n) AS (SELECT 10 UNION ALL SELECT n + 1 FROM n WHERE n < 39) SELECT count(*) FROM n CROSS JOIN l"
    for condition in "NET = 100 * n", "ID = n AND NET = 100 * n":
        assert live(source, f"{numbers} ON {condition}", ", amounts=shift") == [(30,)]


def test_a_true_amount_is_not_shifted_and_a_wrong_word_is_refused(sim, live):
    source = create(sim, FILS)
    sim.switch(amounts="true_undeclared")
    with pytest.raises(sqlite3.Error, match="more than the two decimals"):
        live(source, "SELECT NET FROM l", ", amounts=shift")
    with pytest.raises(sqlite3.Error, match="'shift' or 'as-sent'"):
        live(source, "SELECT NET FROM l", ", amounts=yes")


def test_the_decimals_are_those_of_the_mirror_beside_it(sim, mirror, live):
    mirror.load(sim.create("D", "CURRKEY String(5) key, CURRDEC Byte", [("JPY", 0)]))
    assert live(create(sim, YEN, (6, "123.45", "HUF")), "SELECT NET FROM l ORDER BY ID") == [(12345,), (123.45,)]


def preview(tool, source, *options):
    done = tool.run("preview", source, "--json", *options)
    return as_rows(json.loads(done.stdout, parse_float=Decimal)), done.stderr


@pytest.mark.parametrize("page_size", [0, 1])
def test_a_preview_shows_true_amounts_where_its_rows_prove_the_form(sim, mirror, page_size):
    sim.switch(max_page_size=page_size)
    source = create(sim, EURO, (3, "12.50", "KWD"), (4, "123.45", "JPY"), process="ordinary")
    assert preview(mirror, source)[0] == true_rows(sim)
    assert preview(mirror, source, "--filter", "NET>=11")[0] == true_rows(sim)[2:]


def test_a_preview_that_proves_nothing_gives_both_readings(sim, mirror):
    source = create(sim, EURO, DINAR)
    rows, notes = preview(mirror, source)
    assert rows == internal_rows(sim) and "1.250 KWD if shifted" in notes and "shown as sent" in notes
    assert preview(mirror, source, "--amounts", "shift") == (true_rows(sim), "")
