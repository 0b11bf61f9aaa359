"""The simulator with every switch at its default: metadata, values, reads, deltas, logon and the generator."""

import http.client
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from simulator import BUILD, LEDGER, ORDER_ITEMS, SALES_CUBE, Simulator, generate

EDM = "{http://schemas.microsoft.com/ado/2008/09/edm}"
SAP = "{http://www.sap.com/Protocols/SAPData}"
CATALOG = "/sap/opu/odata/IWFND/CATALOGSERVICE;v=2/ServiceCollection"
ITEM_FIELDS = "ID String(4) key, NET Decimal(15,2), ROCANCEL String(1)"


def results(pages):
    return [row for page in pages for row in page["results"]]


def cells(pages):
    return [tuple(value for name, value in row.items() if name != "__metadata") for row in results(pages)]


def subscribe(sim, source, **options):
    return sim.pages(source, track=True, **options)[-1]["__delta"]


def metadata(sim, source):
    return ElementTree.fromstring(sim.fetch(source.split("/")[0] + "/$metadata").body)


def properties(sim, source):
    entity = metadata(sim, source).find(f".//{EDM}EntityType[@Name='{source.split('/')[1]}']")
    return {element.get("Name"): element.attrib for element in entity.findall(EDM + "Property")}


def key_of(sim, source):
    entity = metadata(sim, source).find(f".//{EDM}EntityType")
    return [element.get("Name") for element in entity.iter(EDM + "PropertyRef")]


def numbered(sim, count=10, **description):
    return sim.create("T", "N Int32 key, V String(5)", [(n, "v") for n in range(count)], **description)


def test_an_ordinary_table_needs_no_preparation(sim):
    sim.sql("CREATE TABLE orders (id INTEGER PRIMARY KEY, name VARCHAR(9), net DECIMAL(9,2), day DATE);"
            "INSERT INTO orders VALUES (1, 'a', 8.5, '1970-01-02')")
    source = "ZORDERS_SRV/EntityOforders"
    assert key_of(sim, source) == ["id"]
    assert properties(sim, source)["name"]["MaxLength"] == "9"
    assert cells(sim.pages(source)) == [("1", "a", "8.50", "/Date(86400000)/", "", "0")]


@pytest.mark.parametrize("declared, stored, sent", [
    ("String(9)", ' 0"\\/\n\0ä漢😀', ' 0"\\/\n\0ä漢😀'),
    ("String(9)", "", ""),
    ("Decimal(31,2)", "-12345678901234567890123456789.5", "-12345678901234567890123456789.50"),
    ("Decimal(21,7)", "20141231230000", "20141231230000.0000000"),
    ("Decimal(9,2)", "abc", "abc"),
    ("Decimal(9,2)", "123.00-", "123.00-"),
    ("Decimal(9,2)", "1.5E+2", "1.5E+2"),
    ("Int32", -7, -7),
    ("Int64", 2**62, str(2**62)),
    ("Double", 0.1 + 0.2, "0.30000000000000004"),
    ("Boolean", 1, True),
    ("Binary", b"\1\2", "AQI="),
    ("Binary", b"\xff\xff\xff\0", "////AA=="),
    ("Time", "24:00:00", "PT24H00M00S"),
    ("Date", None, None),
    ("Date", "9999-12-31", "/Date(253402214400000)/"),
    ("Date", "2026-02-30", "2026-02-30"),
    ("Date", "/Date(-62135769600000)/", "/Date(-62135769600000)/"),
    ("DateTime", "2024-02-29 13:05:09.25", "/Date(1709211909250)/"),
    ("DateTimeOffset", "1969-12-31 23:59:59", "/Date(-1000+0000)/"),
])
def test_values_are_the_same_in_loads_and_deltas(sim, declared, stored, sent):
    source = sim.create("T", f"N Int32 key, V {declared}", [(1, stored)])
    load = sim.pages(source, track=True)
    sim.insert("T", [(2, stored)])
    assert [row["V"] for row in results(load + sim.pages(load[-1]["__delta"]))] == [sent, sent]


def test_descriptions_reach_the_metadata(sim):
    source = sim.create("T", "K Numc(3) key filter_restriction=interval, "
                        "A Decimal(9,2) measure unit=C unfilterable label='R&D, <net>', C String(5)",
                        service="ZX_SRV", set_name="FactsOfX")
    fields = properties(sim, source)
    assert source == "ZX_SRV/FactsOfX"
    assert [fields["K"][SAP + name] for name in ("display-format", "filter-restriction")] == ["NonNegative", "interval"]
    assert [fields["A"][SAP + name] for name in ("aggregation-role", "unit", "filterable", "label")] == [
        "measure", "C", "false", "R&D, <net>"]


@pytest.mark.parametrize("form, key", [
    ("declared", ["N"]), ("all", ["N", "V", "ODQ_CHANGEMODE", "ODQ_ENTITYCNTR"]), ("none", []), ("generated", ["ID"])])
def test_key_forms(sim, form, key):
    source = numbered(sim, key_form=form)
    assert key_of(sim, source) == key
    assert set(key) <= set(results(sim.pages(source))[0])


def test_complex_properties_nest(sim):
    source = sim.create("T", "Home_City String complex=Home, N Int32 key, Home_Zip String complex=Home",
                        [("Köln", 1, "50667")])
    assert properties(sim, source)["Home"]["Type"] == "ZT_SRV.EntityOfT_Home"
    row, = results(sim.pages(source + "?$select=Home,N&$filter=Home/City eq 'Köln'"))
    assert (row["Home"]["City"], row["Home"]["Zip"], row["N"]) == ("Köln", "50667", 1)


def test_a_source_without_delta_has_no_companions(sim):
    source = numbered(sim, process="none")
    assert metadata(sim, source).find(f".//{EDM}FunctionImport") is None
    assert "__delta" not in sim.pages(source, track=True)[-1]


@pytest.mark.parametrize("count", [0, 1, 9, 10001])
def test_a_load_has_each_row_once(sim, count):
    size = max(3, count // 3)
    pages = sim.pages(numbered(sim, count), page_size=size)
    numbers = [row["N"] for row in results(pages)]
    assert sorted(numbers) == list(range(count))
    assert len(pages) == max(1, -(-count // size))
    assert count < 2 or numbers != sorted(numbers)


def test_a_load_is_point_in_time_and_outlives_the_process(sim):
    first = sim.fetch(numbered(sim), {"Prefer": "odata.track-changes, odata.maxpagesize=4"})
    assert first.headers["preference-applied"] == "odata.track-changes,odata.maxpagesize=4"
    sim.stop()
    sim.sql("DELETE FROM T WHERE N > 1")
    sim.start()
    rest = sim.pages(first.json["d"]["__next"])
    assert len(results([first.json["d"], *rest])) == 10
    assert [row["ODQ_CHANGEMODE"] for row in results(sim.pages(rest[-1]["__delta"]))] == ["D"] * 8


def test_top_makes_no_subscription(sim):
    page, = sim.pages(numbered(sim) + "?$top=3&$select=V", track=True, page_size=2)
    assert cells([page]) == [("v",)] * 3
    assert sim.subscriptions() == []


@pytest.mark.parametrize("condition, wanted", [
    ("S eq 'O''Neil'", [1]),
    ("S ne '' and not (N eq 1 or N gt 2)", [2]),
    ("startswith(S,'ab') or substringof('Ne',S) eq true", [1, 2]),
    ("endswith(S,'bc') eq false", [1, 3]),
    ("A gt 12345678901234567.01M", [2]),
    ("D ge datetime'2026-01-02T00:00:00'", [2]),
    ("D eq null", [3]),
    ("T le time'PT12H00M00S' and B eq true", [1]),
])
def test_filters(sim, condition, wanted):
    source = sim.create("T", "N Int32 key, S String, A Decimal(23,2), D Date, T Time, B Boolean", [
        (1, "O'Neil", "12345678901234567.01", "2026-01-01", "12:00:00", 1),
        (2, "abc", "12345678901234567.02", "2026-01-02", "12:00:01", 1),
        (3, "", "9.00", None, "00:00:00", 0)])
    assert sorted(row["N"] for row in results(sim.pages(f"{source}?$filter={condition}"))) == wanted


@pytest.mark.parametrize("target, status", [
    ("ZNONE_SRV/$metadata", 403), ("ZT_SRV/entityoft", 404), ("ZT_SRV/EntityOfT?$select=X", 404),
    ("ZT_SRV/EntityOfT?$top=x", 400), ("ZT_SRV/EntityOfT?$orderby=N", 400), ("ZT_SRV/EntityOfT?$format=atom", 406),
    ("ZT_SRV/EntityOfT?$skiptoken=1", 400), ("ZT_SRV/EntityOfT?!deltatoken='D1'", 400),
    *((f"ZT_SRV/EntityOfT?$filter={text}", 400) for text in (
        "", "N eq", "N eq '1'", "V eq 1", "V eq 'x", "(N eq 1", "N eq 1)", "X eq 1", "N ge 1 or N eq 0", "%ff eq 1")),
])
def test_bad_requests_are_refused(sim, target, status):
    sim.create("T", "N Int32 key filter_restriction=interval, V String")
    assert sim.fetch(target).status == status


@pytest.mark.parametrize("process, wanted", [
    ("cdc", [("b", "5.00", "", "C", "1"), ("a", "120.50", "", "U", "1"), ("b", "5.00", "D", "D", "-1"),
             ("c", "5.00", "", "C", "1"), ("a", "120.50", "D", "D", "-1")]),
    ("after_images", [("b", "5.00", "", "C", "1"), ("a", "120.50", "", "U", "1"), ("c", "5.00", "", "U", "1")]),
    ("abr", [("b", "5.00", "", "C", "1"), ("a", "-100.00", "X", "U", "-1"), ("a", "120.50", "", "U", "1"),
             ("b", "-5.00", "X", "U", "-1"), ("c", "5.00", "", "U", "1"), ("a", "-120.50", "R", "D", "-1")]),
    *((process, [(key, net, *marks) for key, net in
                 [("b", "5.00"), ("a", "20.50"), ("b", "-5.00"), ("c", "5.00"), ("a", "-120.50")]])
      for process, marks in [("additive", ("A", "U", "0")), ("additive_counted", ("", "C", "1"))]),
])
def test_delta_processes(sim, process, wanted):
    link = subscribe(sim, sim.create("T", ITEM_FIELDS, [("a", "100.00", "")], process=process))
    sim.sql("INSERT INTO T VALUES ('b', '5', ''); UPDATE T SET NET = '120.5' WHERE ID = 'a';"
            "UPDATE T SET ID = 'c' WHERE ID = 'b'; DELETE FROM T WHERE ID = 'a'")
    pages = sim.pages(link, page_size=2)
    assert cells(pages) == wanted
    assert results(sim.pages(pages[-1]["__delta"])) == []


@pytest.mark.parametrize("storage", ["", "WITHOUT ROWID"])
def test_conflict_clauses_queue_only_what_happened(sim, storage):
    sim.sql(f"CREATE TABLE T (ID TEXT PRIMARY KEY, NET DECIMAL TEXT(5)) {storage};"
            "INSERT INTO T VALUES ('a', 1), ('b', 2)")
    link = subscribe(sim, sim.describe("T", process="abr"))
    sim.sql("REPLACE INTO T VALUES ('a', 3); INSERT OR IGNORE INTO T VALUES ('a', 4); INSERT INTO T VALUES ('c', 5);"
            "INSERT INTO T VALUES ('b', 6) ON CONFLICT DO UPDATE SET NET = 6; UPDATE OR IGNORE T SET ID = 'a' "
            "WHERE ID = 'b'")
    assert [row[:3] for row in cells(sim.pages(link))] == [
        ("a", "-1", "U"), ("a", "3", "U"), ("c", "5", "C"), ("b", "-2", "U"), ("b", "6", "U")]


def test_changes_right_after_alter_table_arrive(sim):
    source = numbered(sim)
    link = subscribe(sim, source)
    sim.db.executescript("ALTER TABLE T ADD COLUMN W TEXT; UPDATE T SET W = 'new' WHERE N = 1;"
                         "ALTER TABLE T DROP COLUMN V; DELETE FROM T WHERE N = 2")
    pages = sim.pages(link)
    assert cells(pages) == [(1, "new", "U", "1"), (2, None, "D", "-1")]
    sim.describe_field("T", "W", type="String(20)")
    assert properties(sim, source)["W"]["MaxLength"] == "20"
    sim.sql("CREATE TABLE U (N INT32 PRIMARY KEY, W TEXT); DROP TABLE T; ALTER TABLE U RENAME TO T")
    sim.insert("T", [(3, "rebuilt")])
    assert cells(sim.pages(pages[-1]["__delta"])) == [(3, "rebuilt", "C", "1")]


@pytest.mark.parametrize("process", ["cdc", "additive"])
def test_a_thousand_columns(sim, process):
    fields = "N Int32 key, " + ", ".join(f"F{n} String(1)" for n in range(1000))
    link = subscribe(sim, sim.create("T", fields, [(1, *"x" * 1000)], process=process))
    sim.sql("UPDATE T SET F999 = 'y'")
    assert cells(sim.pages(link))[-1][:-2] == (1, *"x" * 999, "y")


def test_subscriptions_belong_to_a_user_and_end_with_the_next_init(sim):
    source = numbered(sim)
    ours, theirs = subscribe(sim, source), subscribe(sim, source, user="COLLEAGUE")
    subscribe(sim, source)
    error = sim.fetch(ours).json["error"]
    assert error["code"] == "RSODP_ODATA/013"
    assert len(error["innererror"]["transactionid"]) == 32
    assert sim.fetch(theirs, user="COLLEAGUE").status == 200


def test_links_and_functions(sim):
    def call(name):
        return sim.fetch(f"ZT_SRV/{name}EntityOfT").json["d"][name + "EntityOfT"]

    link = subscribe(sim, numbered(sim))
    sim.sql("DELETE FROM T WHERE N = 1")
    delta = sim.pages(link)
    listed = results(sim.pages("ZT_SRV/DeltaLinksOfEntityOfT"))
    assert [(row["DeltaToken"], row["IsInitialLoad"]) for row in listed] == list(zip(sim.tokens("T"), [True, False]))
    assert sim.pages(listed[0]["ChangesAfter"]["__deferred"]["uri"]) == delta
    assert call("SubscribedTo")["SubscribedFlag"] and call("TerminateDeltasFor")["ResultFlag"]
    assert not call("SubscribedTo")["SubscribedFlag"]
    assert results(sim.pages("ZT_SRV/DeltaLinksOfEntityOfT")) == []


def test_the_catalog_lists_services_and_sets(sim):
    sim.create("A", "N Int32 key", service="ZS_SRV", description="Both")
    sim.create("B", "N Int32 key", service="ZS_SRV", process="none")
    service, = results(sim.pages(CATALOG + "?$expand=EntitySets"))
    assert (service["ID"], service["Description"]) == ("ZS_SRV_0001", "Both")
    sets = results(sim.pages(CATALOG + "('ZS_SRV_0001')/EntitySets"))
    assert sets == service["EntitySets"]["results"]
    assert [entry["Description"] for entry in sets] == ["EntityOfA", "DeltaLinksOfEntityOfA", "EntityOfB"]
    assert sim.fetch(service["ServiceUrl"]).json["d"]["EntitySets"] == [entry["Description"] for entry in sets]


def test_five_wrong_passwords_lock_a_user(sim):
    source = numbered(sim)
    assert [sim.fetch(source, user=None).status, sim.fetch(source + "?sap-client=200").status] == [401, 401]
    for wrong_count, status in [(4, 200), (5, 401)]:
        assert {sim.fetch(source, password="wrong").status for _ in range(wrong_count)} == {401}
        assert sim.fetch(source).status == status
    assert sim.fetch(source, user="COLLEAGUE").status == 200
    sim.unlock_users()
    assert sim.fetch(source).status == 200


def test_the_log_tells_requests_and_connections_apart(sim):
    sim.pages(numbered(sim) + "?$select=N", track=True, page_size=6)
    assert [(entry["kind"], entry["rows"], entry["user"], entry["options"]["$select"], entry["connection"])
            for entry in sim.requests("data")] == [("init", 6, sim.user, "N", 1), ("page", 4, sim.user, "N", 2)]
    assert sim.requests()[0]["headers"]["authorization"] == "Basic"
    sim.clear_requests()
    with closing(http.client.HTTPConnection("127.0.0.1", sim.port)) as connection:
        for _ in range(2):
            connection.request("GET", "/")
            connection.getresponse().read()
    assert [entry["connection"] for entry in sim.requests()] == [3, 3]


def test_gzip_changes_no_byte(company):
    packed = company.fetch(LEDGER, {"Accept-Encoding": "gzip"})
    assert packed.headers["Content-Encoding"] == "gzip"
    assert packed.body == company.fetch(LEDGER).body


def test_real_tables_load(sim):
    pages = sim.pages(sim.load_sap_table("BKPF") + "?$select=BELNR")
    assert sorted(cells(pages)) == sim.rows("SELECT BELNR FROM BKPF ORDER BY 1")


@pytest.mark.parametrize("lines", [2, 10, 11, 3000])
def test_every_generated_document_balances(tmp_path, lines):
    balances = Counter()
    with closing(sqlite3.connect(generate(tmp_path / "company.db", ledger_lines=lines))) as db:
        rows = db.execute("SELECT BELNR, SHKZG, DMBTR FROM BSEG").fetchall()
    for document, side, amount in rows:
        balances[document] += Decimal(amount) * (1 if side == "S" else -1)
    assert len(rows) == lines
    assert set(balances.values()) == {0}


def test_the_ledger_is_wide_and_sparse(company):
    columns = list(zip(*company.rows("BSEG")))
    assert (len(columns), sum(len(set(column)) == 1 for column in columns)) == (336, 262)


def test_the_cube_adds_up_the_orders(company):
    orders, cube = results(company.pages(ORDER_ITEMS)), results(company.pages(SALES_CUBE))
    assert sum(Decimal(row["NETWR"]) for row in orders) == sum(Decimal(row["NET_VALUE"]) for row in cube) > 0


def test_the_seed_alone_decides_the_rows(tmp_path_factory):
    def ledger(**options):
        folder = tmp_path_factory.mktemp("seeded")
        generate(folder / "source.db", ledger_lines=100, **options)
        with Simulator(folder) as simulator:
            return simulator.rows("SELECT * FROM BSEG ORDER BY rowid")

    plain, shuffled = ledger(seed=5), ledger(seed=5, shuffled=True)
    assert plain != shuffled and set(plain) == set(shuffled) != set(ledger(seed=6))
    narrow = ledger(seed=5, narrow=True)
    assert len(narrow[0]) == 13 and [row[:5] for row in narrow] == [row[:5] for row in plain]


@pytest.mark.parametrize("arguments, status, text", [
    (["--help"], 0, "Example"), (["serve"], 2, "FILE"), (["serve", "absent.db"], 1, "absent.db"),
    (["serve", "taken", "--switch", "busy=maybe"], 2, "odp-sim switches"), (["serve", "taken"], 1, "not a database"),
    (["generate", "taken"], 1, "exists"), (["generate", "new.db", "--ledger-lines", "1"], 2, "balance"),
])
def test_command_line(tmp_path, arguments, status, text):
    (tmp_path / "taken").write_text("someone's notes")
    run = subprocess.run([BUILD / "odp-sim", *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert run.returncode == status
    assert text in run.stdout + run.stderr
