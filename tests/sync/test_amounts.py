"""Amounts in currencies without two decimals: proof from the data, the question, and its answer."""
import json
from decimal import Decimal

import pytest

from amounts import (DINAR, EURO, FIELDS, FILS, WHOLE_YEN, YEN, as_rows, create, exported, insert, internal_rows,
                     true_rows)
from fed import files, records, replay
from simulator import LEDGER, true_amount
from syncing import kinds, mirror_fixture  # noqa: F401
from tool import Tool

MODES = [("cdc", []), ("additive", ["--apply", "sum"]), ("cdc", ["--apply", "append"])]
OFFLINE = {"ODP_URL": ""}


def scale(tool):
    return tool.sql("SELECT scale FROM odp_fields WHERE name = 'NET'")[0][0]


@pytest.mark.parametrize("form", ["internal", "true", "true_undeclared"])
def test_the_ledger_has_true_amounts_whatever_form_sap_sends(company, tmp_path, storage, form):
    company.switch(amounts=form)
    tool = Tool(tmp_path / "sap.db", company.env(), storage)
    told = tool.load(LEDGER, "--page-size", 50).stderr + tool("sync").stderr
    assert told.count("internal form") == (form == "internal")
    assert tool.sql("SELECT BELNR, BUZEI, DMBTR, HWBAS FROM t ORDER BY 1, 2") == [
        (*key, float(true_amount(net, currency)), float(true_amount(base, currency))) for *key, net, base, currency
        in company.rows("SELECT BELNR, BUZEI, DMBTR, HWBAS, PSWSL FROM BSEG ORDER BY 1, 2")]
    assert "decimal point" not in tool("status").stdout
    tool("verify")


@pytest.mark.parametrize("process, options", MODES)
@pytest.mark.parametrize("in_delta", [False, True])
@pytest.mark.parametrize("page_size", [1, 100])
def test_a_fraction_of_a_yen_proves_the_internal_form_for_all_currencies(sim, tool, process, options, in_delta,
                                                                         page_size):
    rows = [DINAR, WHOLE_YEN, YEN, FILS, (6, "-123456789012345678.91", "JPY"), (7, "123456789012345678.91", "KWD")]
    sim.switch(row_order="stored")
    tool.load(create(sim, EURO, *([] if in_delta else rows), process=process), "--page-size", page_size, *options)
    insert(sim, *(rows if in_delta else []))
    tool("sync")
    assert exported(tool) == true_rows(sim)
    assert (scale(tool), tool.status()["amounts"]) == (3, "shift")
    assert sorted(Decimal(text) for text, in tool.sql("SELECT text FROM odp_raw")) == sorted(
        net for key, net, _ in true_rows(sim) if key > 5)
    tool("verify")
    tool("verify", "--offline")


def test_zeros_and_two_decimal_currencies_ask_nothing_and_widen_nothing(sim, mirror):
    assert mirror.load(create(sim, EURO, (2, "0.00", "JPY"), (3, None, "KWD"), (4, "1.00", ""))).stderr == ""
    assert (scale(mirror), mirror.status()["amounts"], mirror.status()["odd_currencies"]) == (2, None, [])


@pytest.mark.parametrize("process, options", [*MODES, ("none", []), ("ordinary", [])])
@pytest.mark.parametrize("answer, form", [("shift", "internal"), ("as-sent", "true_undeclared")])
def test_a_load_that_nothing_decides_stops_and_goes_on_from_what_it_read(sim, mirror, process, options, answer, form):
    sim.switch(amounts=form)
    mirror("add", create(sim, EURO, WHOLE_YEN, process=process), "--as", "t", *options)
    errors = mirror("sync", exit=5).stderr
    sent = 100 if form == "internal" else 10000
    assert f"NET of ID=3 is {sent * 100} JPY if shifted, and {sent}.00 JPY as sent" in errors.replace(", CUR='JPY'", "")
    assert "--amounts shift" in errors and not mirror.has()
    sim.clear_requests()
    mirror("set", "t", "--amounts", answer)
    assert (kinds(sim), exported(mirror)) == ([], true_rows(sim))
    mirror("sync")
    mirror("verify")


@pytest.mark.parametrize("process, options", [*MODES, ("cdc", ["--key", "ID,CUR"]),
                                              ("cdc", ["--apply", "append", "--filter", "CUR!=USD"])])
@pytest.mark.parametrize("env", [{}, OFFLINE])
def test_a_stopped_delta_is_kept_for_a_system_that_serves_it_once(sim, tool, process, options, env):
    sim.switch(confirm="last_page")
    tool.load(create(sim, EURO, process=process), *options)
    before = exported(tool)
    insert(sim, DINAR, WHOLE_YEN, (9, "1.00", "USD"))
    for _ in range(2):
        assert "1.250 KWD if shifted, and 12.500 KWD as sent" in tool("sync", exit=5).stderr
    assert exported(tool) == before
    tool("verify", "--offline")
    assert "no longer lists" not in tool("doctor").stdout
    insert(sim, FILS)
    tool("set", "t", "--amounts", "shift", env=env)
    tool("sync")
    assert exported(tool) == [row for row in true_rows(sim) if row[2] != "USD" or "--filter" not in options]
    assert len(sim.requests("init")) == 1 and tool.sql("SELECT * FROM odp_stage") == []


def test_a_held_delta_is_still_checked_against_a_key_of_the_user(sim, mirror):
    mirror.load(create(sim, EURO), "--key", "CUR")
    sim.sql("UPDATE T SET CUR = 'KWD'")
    mirror("sync", exit=5)
    mirror("set", "t", "--amounts", "shift", env=OFFLINE)
    assert "key has changed" in mirror("sync", exit=5).stderr
    mirror("remove", "t")
    assert mirror.sql("SELECT * FROM odp_stage") == []


def test_an_answer_given_offline_lets_the_next_sync_finish_the_load(sim, mirror):
    mirror("add", create(sim, EURO, DINAR), "--as", "t")
    mirror("sync", exit=5)
    assert "next sync" in mirror("set", "t", "--amounts", "shift", env=OFFLINE).stderr
    mirror("sync")
    assert (exported(mirror), len(sim.requests("init"))) == (true_rows(sim), 1)


@pytest.mark.parametrize("options", [[], ["--apply", "sum"], ["--apply", "append"], ["--key", "NET,CUR"]])
def test_the_answer_can_be_changed_offline_and_back_again_exactly(sim, tool, tmp_path, options):
    rows = [EURO, WHOLE_YEN, DINAR, (6, "1.00", "JPY"), (7, "0.01", "KWD"), (8, "123456789012345678.91", "KWD")]
    tool.load(create(sim, *rows), "--amounts", "as-sent", *options)
    text = tool("export", "t", "--format", "csv").stdout
    tool("feed", "t", "--to", tmp_path / "lake", "--format", "jsonl")
    assert exported(tool) == internal_rows(sim)

    assert "restated" in tool("set", "t", "--amounts", "shift", env=OFFLINE).stderr
    assert exported(tool) == true_rows(sim)
    tool("verify")
    tool("feed", "t", "--to", tmp_path / "lake", "--format", "jsonl")
    delivered = records(files(tmp_path / "lake"))
    if "--key" not in options:
        names = [name for name in delivered[0] if not name.startswith("_")]
        assert as_rows(dict(zip(names, row)) for row in replay(delivered)) == true_rows(sim)
    assert exported(tool, "--as-of", 1) == internal_rows(sim)
    for looks_back in "--as-of", "--past":
        assert "restated in sync 2" in tool("query", "SELECT 1", looks_back, 1).stderr
    assert tool("query", "SELECT 1", "--as-of", 2).stderr == ""

    tool("set", "t", "--amounts", "as-sent", env=OFFLINE)
    assert tool("export", "t", "--format", "csv").stdout == text
    assert exported(tool, "--as-of", 2) == true_rows(sim)
    tool("verify", "--offline")


def test_a_widened_amount_can_become_a_long_key(sim, mirror):
    mirror.load(create(sim, EURO, YEN, FILS))
    mirror("set", "t", "--key", "NET,CUR")
    insert(sim, DINAR)
    for answer, expected in ("as-sent", internal_rows), ("shift", true_rows):
        mirror("set", "t", "--amounts", answer)
        mirror("sync")
        assert exported(mirror) == expected(sim)
        mirror("verify")


def test_an_answer_that_would_make_two_rows_one_changes_nothing(sim, mirror):
    mirror.load(create(sim, (1, "10000.00", "EUR"), WHOLE_YEN), "--amounts", "as-sent", "--key", "NET")
    assert "not unique" in mirror("set", "t", "--amounts", "shift", exit=5).stderr
    assert (exported(mirror), mirror.status()["settings"]["amounts"]) == (internal_rows(sim), "as-sent")


def test_an_answer_with_other_settings_is_made_whole_or_not_at_all(sim, mirror):
    mirror.load(create(sim, EURO, DINAR), "--amounts", "as-sent")
    mirror("set", "t", "--amounts", "shift", "--filter", "ID=4", exit=5)
    assert exported(mirror) == internal_rows(sim)
    mirror("set", "t", "--amounts", "shift", "--apply", "sum")
    assert (exported(mirror), scale(mirror)) == (true_rows(sim), 3)


def test_taking_an_answer_back_leaves_it_to_the_data(sim, mirror):
    mirror.load(create(sim, DINAR), "--amounts", "as-sent")
    assert "nothing shows" in mirror("set", "t", "--unset", "amounts", exit=5).stderr
    insert(sim, YEN)
    mirror("sync", exit=5)
    mirror("set", "t", "--unset", "amounts")
    mirror("sync")
    assert exported(mirror) == true_rows(sim)


@pytest.mark.parametrize("process", ["cdc", "none"])
@pytest.mark.parametrize("answer", ["shift", "as-sent"])
@pytest.mark.parametrize("env", [{}, OFFLINE])
def test_later_evidence_against_an_answer_stops_until_it_is_changed_or_repeated(sim, mirror, process, answer, env):
    mirror.load(create(sim, WHOLE_YEN, process=process), "--amounts", "as-sent")
    insert(sim, YEN)
    assert "has a fraction" in mirror("sync", exit=5).stderr
    assert exported(mirror) == [(3, 100, "JPY")]
    assert "has a fraction" in mirror("verify", exit=6).stdout
    mirror("set", "t", "--amounts", answer, env=env)
    insert(sim, (6, "0.01", "JPY"))
    mirror("sync")
    assert exported(mirror) == (true_rows if answer == "shift" else internal_rows)(sim)
    mirror("verify")


def test_an_answer_that_comes_with_the_load_may_keep_the_internal_form_but_not_shift_a_true_amount(sim, mirror):
    source = create(sim, YEN, FILS, process="none")
    assert "speaks against" in mirror.load(source, "--amounts", "as-sent").stderr
    assert (mirror("sync").stderr, exported(mirror)) == ("", internal_rows(sim))
    sim.switch(amounts="true_undeclared")
    mirror("add", source, "--as", "other", "--amounts", "shift")
    assert "more than the two decimals" in mirror("sync", "other", exit=5).stderr
    mirror("set", "other", "--amounts", "as-sent")
    assert exported(mirror, table="other") == true_rows(sim)


@pytest.mark.parametrize("process", ["cdc", "none"])
@pytest.mark.parametrize("before, after", [("internal", "true_undeclared"), ("internal", "true"), ("true", "internal"),
                                           ("true_undeclared", "internal")])
def test_a_source_that_changes_its_form_stops_until_a_reload(sim, mirror, process, before, after):
    sim.switch(amounts=before)
    mirror.load(create(sim, YEN, FILS, process=process))
    rows = true_rows(sim)
    sim.switch(amounts=after)
    insert(sim, (6, "0.01", "JPY"), (7, "0.01", "KWD"))
    assert "--reload" in mirror("sync", exit=5).stderr
    assert exported(mirror) == rows
    mirror("verify", exit=6)
    mirror("sync", "--reload")
    assert exported(mirror) == true_rows(sim)
    assert mirror.sql("SELECT * FROM odp_changes('t') WHERE operation = 'update'") == []


def test_an_answer_does_not_outlast_a_declared_scale_that_speaks_against_it(sim, mirror):
    mirror.load(create(sim, EURO), "--amounts", "shift")
    sim.switch(amounts="true")
    mirror("sync")
    insert(sim, WHOLE_YEN)
    assert "declares them with more" in mirror("sync", exit=5).stderr
    assert "declares them with more" in mirror("sync", "--reload", exit=5).stderr
    mirror("set", "t", "--amounts", "as-sent")
    assert exported(mirror) == true_rows(sim)


def test_a_reload_without_proof_keeps_the_form_that_was_proven(sim, mirror):
    mirror.load(create(sim, YEN, DINAR))
    sim.sql("DELETE FROM T WHERE CUR = 'JPY'")
    assert (mirror("sync", "--reload").stderr, exported(mirror)) == ("", true_rows(sim))


def test_a_reload_by_set_that_stops_for_amounts_keeps_its_rows_and_settings(sim, mirror):
    mirror.load(create(sim, EURO, DINAR, (6, "1.00", "USD")), "--filter", "ID=1")
    mirror("set", "t", "--filter", "ID=1,4", "--reload", exit=5)
    mirror("set", "t", "--amounts", "shift")
    assert (exported(mirror), len(sim.requests("init"))) == (true_rows(sim)[:2], 2)


def test_a_declared_scale_and_a_fraction_of_a_yen_leave_it_to_the_user(sim, mirror):
    mirror("add", create(sim, YEN, DINAR, fields=FIELDS.replace("23,2", "23,3")), "--as", "t")
    assert "declares more than two decimals" in mirror("sync", exit=5).stderr
    mirror("set", "t", "--amounts", "shift")
    mirror("sync")
    assert exported(mirror) == true_rows(sim)


def test_prices_quantities_and_unlinked_numbers_stay_beside_shifted_amounts(sim, mirror):
    fields = (f"{FIELDS}, PRICE Decimal(9,5) unit=CUR, WHOLE Decimal(9,0) unit=CUR, FREE Decimal(9,2), "
              "QTY Decimal(9,2) unit=UOM, UOM String(3) semantics=unit-of-measure, COST Decimal(9,2) unit=LOCAL, "
              "LOCAL String(5), PLAN Double unit=CUR")
    mirror.load(create(sim, (*YEN, "0.125", "7", "1.25", "2.50", "JPY", "3.50", "EUR", 1.5), fields=fields))
    assert mirror.rows() == [(2, 12345, "JPY", 0.125, 7, 1.25, 2.5, "JPY", 3.5, "EUR", 150)]
    assert "links to no currency" in mirror("status").stdout


@pytest.mark.parametrize("process, options", [("cdc", []), ("abr", []), ("additive", ["--apply", "sum"]),
                                              ("abr", ["--apply", "sum"])])
def test_a_row_whose_currency_changes(sim, tool, process, options):
    tool.load(create(sim, EURO, YEN, process=process), *options)
    for currencies in ["'JPY', 'KWD'", "'KWD', 'EUR'"]:
        sim.sql(f"UPDATE T SET CUR = iif(ID = 1, {currencies})")
        tool("sync")
        assert [row for row in exported(tool) if row[1]] == true_rows(sim)
    tool("verify")


@pytest.mark.parametrize("options", [["--fields", "NET"], ["--fields", "ID", "--key", "ID,NET"]])
def test_the_currency_comes_along_with_its_amount(sim, mirror, options):
    mirror.load(create(sim, YEN, DINAR), *options)
    assert exported(mirror) == true_rows(sim)


@pytest.mark.parametrize("rows, exit", [([DINAR, YEN], 0), ([DINAR], 5)])
def test_an_amount_that_is_chosen_later_is_filled_with_true_amounts(sim, mirror, rows, exit):
    sim.switch(row_order="stored")
    mirror.load(create(sim, *rows), "--fields", "CUR", "--page-size", 1)
    mirror("set", "t", "--fields", "NET", exit=exit)
    if exit:
        mirror("set", "t", "--fields", "NET", "--amounts", "shift")
    assert (exported(mirror), scale(mirror)) == (true_rows(sim), 3)


def test_a_delta_with_an_amount_in_the_key_and_late_proof(sim, mirror):
    mirror.load(create(sim, EURO), "--key", "NET,CUR", "--page-size", 1)
    insert(sim, DINAR, WHOLE_YEN, YEN)
    mirror("sync")
    sim.sql("DELETE FROM T WHERE ID = 4")
    mirror("sync")
    assert exported(mirror) == true_rows(sim)


@pytest.mark.parametrize("process, options, in_delta", [
    ("cdc", ["--filter-in-sap", "--filter"], False), ("cdc", ["--filter-in-sap", "--filter"], True),
    ("cdc", ["--apply", "append", "--load-filter"], False), ("none", ["--filter"], False),
    ("ordinary", ["--apply", "append", "--filter"], False)])
@pytest.mark.parametrize("page_size", [1, 100])
def test_a_filter_compares_true_amounts(sim, mirror, process, options, in_delta, page_size):
    sim.switch(row_order="stored")
    rows = [DINAR, (6, "1.00", "JPY"), (7, "120.00", "KWD"), (8, "0.10", "JPY"), (9, "20.00", "EUR")]
    mirror.load(create(sim, EURO, *([] if in_delta else rows), process=process), *options, "NET>=11", "--page-size",
                page_size)
    insert(sim, *(rows if in_delta else []), (10, "5.00", "JPY"))
    mirror("sync")
    assert exported(mirror) == [row for row in true_rows(sim) if row[1] >= 11]
    assert not any("NET" in request["options"].get("$filter", "") for request in sim.requests("data"))
    mirror("verify")


def test_a_filter_on_an_amount_makes_another_answer_need_a_reload(sim, mirror):
    mirror.load(create(sim, WHOLE_YEN, DINAR, (6, "1.00", "JPY")), "--filter", "NET>=11", "--filter-in-sap",
                "--amounts", "as-sent")
    assert "NET ge 11M" in sim.requests("init")[0]["options"]["$filter"]
    assert "filter on an amount" in mirror("set", "t", "--amounts", "shift", exit=5).stderr
    mirror("set", "t", "--amounts", "shift", "--reload")
    assert exported(mirror) == [row for row in true_rows(sim) if row[1] >= 11]


@pytest.mark.parametrize("options", [[], ["--filter", "NET>=11"]])
def test_the_answer_changes_while_a_load_is_paused(sim, mirror, options):
    sim.switch(row_order="stored")
    mirror("add", create(sim, (1, "1.00", "JPY"), WHOLE_YEN, DINAR, FILS), "--as", "t", "--amounts", "as-sent",
           *options)
    mirror("sync", "--max-rows", 3)
    mirror("set", "t", "--amounts", "shift")
    mirror("sync")
    assert exported(mirror) == [row for row in true_rows(sim) if row[1] >= 11 or not options]
    assert len(sim.requests("init")) == 1 + bool(options)


@pytest.mark.parametrize("linked, rows, exit", [("CUR", [EURO], 0), ("CUR", [EURO, WHOLE_YEN], 5), (None, [YEN], 5)])
def test_sap_links_an_amount_to_a_currency_or_stops_doing_so(sim, mirror, linked, rows, exit):
    mirror.load(create(sim, *rows, fields=FIELDS.replace(" unit=CUR", "") if linked else FIELDS))
    sim.describe_field("T", "NET", unit=linked)
    insert(sim, (6, "0.01", "JPY"))
    mirror("sync", exit=exit)
    mirror("sync", "--reload")
    assert exported(mirror) == (true_rows if linked else internal_rows)(sim)


def test_status_is_silent_about_a_table_without_amounts(sim, mirror):
    mirror.load(create(sim, (1, "JPY", "0.61500"), fields="ID Int32 key, WAERS String(5), UKURS Decimal(9,5)"))
    assert "JPY" not in mirror("status").stdout + json.dumps(mirror.status())
