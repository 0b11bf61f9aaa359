"""sources, describe and preview, and their SQL twins odp_sources and odp_describe."""

import json
import os
import sqlite3
import subprocess
import unicodedata
from urllib.parse import urlsplit

import pytest

from canned import CATALOG, REPOSITORY, SERVICES, Reply, connect, default_system, metadata, page
from sample_mirror import on_terminal
from tool import BUILD, Tool

GATEWAY = REPOSITORY.parent / "shared" / "data" / "gateway"
needs_real_replies = pytest.mark.skipif(not GATEWAY.is_dir(), reason="the replies of real Gateway systems are not here")
SMALL_SERVICE = metadata("EntityOfS", {"K": 'Type="Edm.String"'}, key=["K"])


def use(monkeypatch, folder, env):
    tool = Tool(folder / "sap.db", env)
    for name, value in tool.env.items():
        monkeypatch.setenv(name, value)
    return tool


@pytest.fixture
def cli(sim, tmp_path, monkeypatch):
    """The tool, with the same logon as the extension in this process."""
    return use(monkeypatch, tmp_path, sim.env())


@pytest.fixture
def canned(monkeypatch, tmp_path):
    with default_system(monkeypatch) as server:
        server.cli = use(monkeypatch, tmp_path, {})
        yield server


@pytest.fixture
def deltas(sim):
    """Makes four sources, and tells which have delta."""
    return {
        sim.create("A", "K String(4) key", service="ZSD_SRV", set_name="EntityOf2LIS_11_VAITM",
                   description="Kundenaufträge Positionen"): True,
        sim.create("B", "K String(4) key", service="ZSD_SRV", set_name="EntityOf2LIS_11_VAITM_T", process="none",
                   description="Kundenaufträge Positionen"): False,
        sim.create("C", "K String(4) key", service="ZFI_SRV", set_name="Ledger", description="Главная книга"): True,
        sim.create("D", "K String(4) key", service="ZMM_SRV", set_name="AttrOfMAT", process="none",
                   description="物料主数据 with a description that is much too long for a narrow terminal"): False,
    }


def as_json(cli, *arguments):
    return json.loads(cli.run(*arguments, "--json").stdout)


def found(cli, *arguments):
    return {row["source"]: row["delta"] for row in as_json(cli, "sources", *arguments)}


def service(name, *sets, root=None):
    return {"Title": name, "ServiceUrl": root or f"{SERVICES}/{name}",
            "EntitySets": {"results": [{"ID": each.upper(), "Description": each} for each in sets]}}


def paste(cli, command):
    subprocess.run(["sh", "-c", command], env={**cli.env, "PATH": f"{BUILD}:{os.environ['PATH']}"},
                   cwd=cli.path.parent, check=True)


def width(text):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


@pytest.mark.parametrize("switches, requests", [
    ({}, 1),
    ({"function_names": "short", "catalog_urls": "versioned", "link_origin": "foreign"}, 1),
    ({"catalog_page_size": 1000}, 4),
    ({"catalog_page_size": 1000, "link_options": "dropped"}, 4),
])
def test_3000_services_take_a_request_per_page(sim, cli, deltas, switches, requests):
    sim.switch(catalog_padding=3000, **switches)
    assert found(cli) == deltas
    assert [request["kind"] for request in sim.requests()] == ["catalog"] * requests


@pytest.mark.parametrize("expand, catalog_requests", [("ignored", 1), ("rejected", 2)])
def test_without_expand_only_likely_services_are_asked(sim, cli, deltas, expand, catalog_requests):
    sim.switch(catalog_padding=3000, catalog_expand=expand)
    done = cli.run("sources", "--json")
    rows = json.loads(done.stdout)
    assert {row["source"]: row["delta"] for row in rows[:4]} == deltas
    assert [(row["delta"], row["entity_set"]) for row in rows[4:]] == [(None, None)] * 3000
    assert "3000 services" in done.stderr
    assert (len(sim.requests("catalog")), len(sim.requests())) == (catalog_requests, catalog_requests + 3)
    assert found(cli, "vaitm_t") == {"ZSD_SRV/EntityOf2LIS_11_VAITM_T": False}
    assert found(cli, "APP_00007") == {"APP_00007_SRV": None}


def test_many_custom_services_are_not_asked_one_by_one(canned):
    canned.routes[CATALOG] = page([service(f"Z{number:04}_SRV") for number in range(3000)])
    canned.routes[f"{SERVICES}/Z0042_SRV/$metadata"] = SMALL_SERVICE
    assert len(found(canned.cli)) == 3000 and len(canned.requests) == 1
    assert found(canned.cli, "z0042") == {"Z0042_SRV/EntityOfS": False} and len(canned.requests) == 3


@pytest.mark.parametrize("words, services", [
    (["zfi"], ["ZFI_SRV"]), (["AUFTRÄGE"], ["ZSD_SRV"] * 2), (["КНИГА"], ["ZFI_SRV"]), (["主数据"], ["ZMM_SRV"]),
    (["positionen", "vaitm_t"], ["ZSD_SRV"]), (["Z*MAT*"], ["ZMM_SRV"]), (["%"], []), (["zfi", "zsd"], []),
])
def test_words_are_looked_for_in_names_and_descriptions(cli, deltas, words, services):
    rows = as_json(cli, "sources", *words)
    assert [row["service"] for row in rows] == services
    in_sql = connect().execute("SELECT * FROM odp_sources(NULL, ?)", [" ".join(words)]).fetchall()
    assert in_sql == [tuple(row.values()) for row in rows]


def test_other_entity_sets_are_listed_on_request(sim, cli, deltas):
    sim.switch(catalog_padding=2)
    done = cli.run("sources", "application")
    assert done.stdout == "" and "--all also lists 2 entity sets" in done.stderr
    assert found(cli, "--all") == {**deltas, "APP_00001_SRV/WorkItemSet": False, "APP_00002_SRV/WorkItemSet": False}
    assert connect().execute("SELECT count(*) FROM odp_sources WHERE all_sets = 1").fetchall() == [(6,)]


def test_a_named_source_works_where_the_catalog_is_closed(sim, cli, deltas):
    sim.switch(catalog="closed")
    for words in [], ["sales"]:
        assert "activate and authorise /IWFND/CATALOGSERVICE" in cli.run("sources", *words, exit=1).stderr
    assert found(cli, "ZFI_SRV") == {"ZFI_SRV/Ledger": True}
    assert as_json(cli, "describe", "ZFI_SRV")["source"] == "ZFI_SRV/Ledger"
    assert as_json(cli, "preview", "ZFI_SRV") == []


def test_a_failed_page_of_the_catalog_is_no_short_list(sim, cli, deltas):
    sim.switch(catalog_page_size=1)
    sim.fault("cut", on="catalog", nth=2, times=0)
    assert cli.run("sources", "--json", exit=4).stdout == ""


def test_a_shortened_name_of_the_delta_links_is_not_taken_for_no_delta(sim, canned):
    sim.create("T", "K String(4) key", service="ZT_SRV", set_name="EntityOfA_LONG_NAME")
    canned.routes[CATALOG] = page([service(name, "EntityOfA_LONG_NAME", "DLnkA_LO") for name in ("ZT_SRV", "ZU_SRV")])
    canned.routes[f"{SERVICES}/ZT_SRV/$metadata"] = Reply(sim.fetch("ZT_SRV/$metadata").body)
    rows = found(canned.cli)
    assert (rows["ZT_SRV/EntityOfA_LONG_NAME"], rows["ZU_SRV/EntityOfA_LONG_NAME"]) == (True, None)


@needs_real_replies
@pytest.mark.parametrize("name", ["ServiceCollection.json", "RecommendedServiceCollection.json"])
def test_each_service_of_a_real_catalog_is_listed_by_a_name_that_opens_it(canned, name):
    body = (GATEWAY / "catalog" / name).read_bytes()
    entries = json.loads(body)["d"]["results"]
    canned.routes[CATALOG] = Reply(body)
    rows = as_json(canned.cli, "sources")
    assert sorted(row["description"] or "" for row in rows) == sorted(entry["Description"] for entry in entries)
    paths = {urlsplit(entry["ServiceUrl"]).path.rstrip("/") + "/$metadata" for entry in entries}
    canned.routes.update(dict.fromkeys(paths, SMALL_SERVICE))
    canned.requests.clear()
    db = connect()
    for row in rows:
        assert db.execute("SELECT field FROM odp_describe(?)", [row["source"]]).fetchall() == [("K",)]
    assert {urlsplit(target).path for target, _ in canned.requests} == paths


def test_describe_gives_what_the_metadata_says(sim, cli):
    source = sim.create("T", """POS Numc(6) key label='Position' filter_restriction=interval,
        NET Decimal(15,2) measure unfilterable unit=CUR label='净值', CUR String(5) filter_restriction=multi-value,
        DAY Date filter_restriction=single-value, DOC String(10) key""")
    expected = [("POS", "Position", "VARCHAR(6)", 1, "range", None, False, "Edm.String(6)"),
                ("NET", "净值", "DOUBLE", None, "no", "CUR", True, "Edm.Decimal(15,2)"),
                ("CUR", None, "VARCHAR(5)", None, "values", None, False, "Edm.String(5)"),
                ("DAY", None, "DATE TEXT", None, "one value", None, False, "Edm.DateTime"),
                ("DOC", None, "VARCHAR(10)", 2, "any", None, False, "Edm.String(10)")]
    document = as_json(cli, "describe", source)
    assert [tuple(field.values()) for field in document["fields"]] == expected
    assert (document["delta"], document["has_key"]) == (True, True)
    assert connect().execute("SELECT * FROM odp_describe('ZT_SRV')").fetchall() == expected
    assert connect().execute("SELECT * FROM odp_describe('ZT_SRV') WHERE field > '' OR label = 'x'").fetchall() == \
        expected
    lines = cli.run("describe", source).stdout.splitlines()
    assert lines[2].split() == ["POS", "Position", "VARCHAR(6)", "key", "range"] and lines[-1] == document["add"]
    assert {request["kind"] for request in sim.requests()} == {"metadata"}


@pytest.mark.parametrize("description, measure, table, apply", [
    ({"set_name": "EntityOfITEMS"}, "", "ITEMS", "upsert"),
    ({"set_name": "EntityOf2LIS_11", "process": "none"}, "", "EntityOf2LIS_11", "upsert"),
    ({"set_name": "AttrOfODP_X"}, "", "sap_data", "upsert"),
    ({"set_name": "FactsOfCUBE", "key_form": "all", "process": "additive"}, "measure", "CUBE", "sum"),
    ({"set_name": "FactsOfCUBE", "key_form": "all"}, "", "CUBE", "append"),
    ({"set_name": "EntityOfLOG", "key_form": "all"}, "measure", "LOG", "append"),
    ({"set_name": "Totals", "key_form": "generated", "process": "none"}, "measure", "Totals", "append"),
])
def test_the_last_line_of_describe_mirrors_the_source(sim, tmp_path, description, measure, table, apply):
    cli = Tool(tmp_path / "sap.db", sim.env(system="prd"))
    source = sim.create("T", f"K String(4) key, N Decimal(9,2) {measure}", [("a", "1.50"), ("b", "2")], **description)
    text = cli.run("describe", source, "--system", "prd").stdout
    assert ("--key A,B" in text) == ("key_form" in description)
    paste(cli, text.splitlines()[-1] + " && odp-mirror sync sap.db")
    assert cli.sql(f'SELECT K, N FROM "{table}" ORDER BY K') == [("a", 1.5), ("b", 2)]
    assert cli.status(table)["apply"] == apply


def test_names_from_sap_stay_text_in_the_pasted_command(canned):
    name, root = "It's $(touch x) `touch y`; \\ *", "/sap/opu/odata/acme/S_SRV;v=0002"
    canned.routes[CATALOG] = page([service("S_SRV", name, root=root)])
    canned.routes[f"{root}/$metadata"] = metadata(name, {"K": 'Type="Edm.String"', "V": 'Type="Edm.String"'}, key=["K"])
    source, = found(canned.cli, "--all")
    paste(canned.cli, canned.cli.run("describe", source).stdout.splitlines()[-1])
    assert canned.cli.sql("SELECT name, source FROM odp_tables") == [(name, f"{root}/{name}")]


def test_preview_is_one_small_request_and_leaves_the_subscription_alone(sim, cli):
    source = sim.create("T", "K Numc(4) key, N Int32", [(f"{number:04}", number) for number in range(500)])
    cli.load(source)
    tokens = sim.tokens("T")
    for options, count in ([], 10), (["--rows", 3], 3), (["-n", 1000], 500):
        sim.clear_requests()
        rows = as_json(cli, "preview", source, *options)
        assert len({row["K"] for row in rows}) == count
        assert {tuple(row.values()) for row in rows} <= set(sim.rows("T"))
        request, = sim.requests("data")
        assert (request["kind"], request["rows"]) == ("snapshot", count) and "$top" in request["options"]
    assert sim.tokens("T") == tokens
    assert list(as_json(cli, "preview", source, "--fields", "n, k,N")[0]) == ["N", "K"]


def test_preview_repeats_a_cut_request_but_never_goes_without_top(sim, cli):
    source = sim.create("T", "K Int32 key", [(number,) for number in range(50)])
    sim.fault("cut", on="data", bytes=400)
    assert len({row["K"] for row in as_json(cli, "preview", source)}) == 10
    sim.fault("status", on="data", status=400)
    assert cli.run("preview", source, exit=1).stdout == ""
    assert [request["options"]["$top"] for request in sim.requests("data")] == ["10"] * 3


def test_preview_stops_by_itself_and_names_odd_values(canned):
    canned.routes[f"{SERVICES}/S/$metadata"] = metadata("T", {"N": 'Type="Edm.Int32"'})
    canned.routes[f"{SERVICES}/S/T"] = page([{"N": 1}, {"N": "abc"}, {}, {"N": 4}], next="T?$skiptoken=1")
    done = canned.cli.run("preview", "S", "--rows", 3, "--json")
    assert json.loads(done.stdout) == [{"N": 1}, {"N": None}, {"N": None}] and "abc" in done.stderr
    assert len(canned.requests) == 2
    assert canned.cli.run("preview", "S", "--json", exit=1).stdout == ""


@pytest.mark.parametrize("arguments, message", [
    (["preview", "ZFI_SRV", "--rows", 1001], "at most 1000"), (["preview", "ZFI_SRV", "--fields", "KK"], "mean K"),
    (["preview", "ZFI_SRV", "--fields", ","], "is empty"), (["describe", "ZSD_SRV"], "2 data sets"),
    (["sources", "--system", "qas"], "qas"),
])
def test_wrong_usage_names_its_cause(sim, cli, deltas, arguments, message):
    assert message in cli.run(*arguments, exit=2).stderr.replace("QAS", "qas")
    assert not sim.requests("data")


@pytest.mark.parametrize("columns", [40, 60, 200])
def test_tables_line_up_and_fit_on_a_terminal(sim, cli, columns):
    texts = ["株式会社山田製作所東京本社営業部第一課長代理補佐見習", "Müller", "a\x1b[2Jb"]
    for number, text in enumerate(texts):
        sim.create(f"T{number}", "K String(1) key", description=text)
    source = sim.create("W", "NAME String(60) key, Z String(1)", [(text, "#") for text in texts], description="x")
    sim.describe_field("W", "NAME", label=texts[0])
    screens = [on_terminal(*command, columns=columns) for command in (["sources"], ["describe", source])]
    preview = on_terminal("preview", source, columns=columns)
    for screen in *screens, preview:
        table = [line for line in screen.split("\n\n")[0].splitlines() if not line.startswith("odp-mirror: ")]
        assert max(map(width, table)) <= columns and "\x1b" not in screen
        assert texts[0][:4] in screen and (texts[0] in screen or "…" in screen)
    assert len({width(line) for line in preview.splitlines() if line.endswith("#")}) == 1 and preview.count("#") == 3
    assert len({width(line[:line.index("VARCHAR")]) for line in screens[1].splitlines() if "VARCHAR" in line}) == 1
    assert screens[1].splitlines()[-1] == f"odp-mirror add sap.db {source} --as W"


def test_the_functions_take_a_system_and_can_be_joined(sim, deltas, monkeypatch, tmp_path):
    use(monkeypatch, tmp_path, {**sim.env(system="prd"), **sim.env(system="qas")})
    db = connect()
    query = "SELECT s.source, delta, field FROM odp_sources('prd') s, odp_describe(s.source, s.system)"
    assert db.execute(query).fetchall() == sorted((source, delta, "K") for source, delta in deltas.items())
    for query in "SELECT * FROM odp_describe", "SELECT * FROM odp_describe(NULL)":
        with pytest.raises(sqlite3.Error, match="name a source"):
            db.execute(query)


def test_an_argument_is_never_taken_for_null_because_sqlite_did_not_pass_it(cli, deltas):
    db = connect()
    query = "SELECT source FROM odp_sources WHERE (words = 'ZSD' AND delta) OR words = 'ZFI' ORDER BY 1"
    assert db.execute(query).fetchall() == [("ZFI_SRV/Ledger",), ("ZSD_SRV/EntityOf2LIS_11_VAITM",)]
    with pytest.raises(sqlite3.Error, match="words is an argument"):
        db.execute("SELECT source FROM odp_sources WHERE words LIKE 'ZFI'")
    query = "SELECT s, source FROM (SELECT 'ZFI_SRV' AS s) RIGHT JOIN odp_sources('default', 'ZFI') ON service = s"
    try:
        assert db.execute(query).fetchall() == [("ZFI_SRV", "ZFI_SRV/Ledger")]
    except sqlite3.Error as error:
        assert "write LEFT JOIN" in str(error)


def test_a_refused_logon_is_not_tried_again(sim, cli, deltas):
    sim.switch(logon="refused")
    cli.run("sources", "ZFI_SRV", exit=3)
    assert len(sim.requests()) == 1
    db = connect()
    for query in ("SELECT * FROM odp_sources", "SELECT * FROM odp_describe('ZFI_SRV')",
                  "CREATE VIRTUAL TABLE t USING odp('ZFI_SRV')"):
        with pytest.raises(sqlite3.Error, match="refused the logon"):
            db.execute(query)
    assert len(sim.requests()) == 1


@pytest.mark.parametrize("attached", [False, True])
@pytest.mark.parametrize("definition, query", [
    ("CREATE VIEW t AS SELECT * FROM odp_sources", "SELECT * FROM t"),
    ("CREATE VIEW t AS SELECT * FROM odp_describe('ZFI_SRV')", "SELECT * FROM t"),
    ("CREATE TABLE t(a); CREATE TRIGGER r AFTER INSERT ON t BEGIN SELECT * FROM odp_sources; END",
     "INSERT INTO t VALUES (1)"),
    ("CREATE VIRTUAL TABLE t USING fts5(source, content='ODP_Sources')", "SELECT * FROM t"),
    ("PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES "
     "('table', 't', 't', 0, 'CREATE VIRTUAL TABLE t USING odp_sources')", "SELECT * FROM t"),
])
def test_a_file_cannot_call_the_functions(sim, cli, deltas, definition, query, attached):
    sqlite3.connect(cli.path).executescript(definition).connection.close()
    db = connect() if attached else connect(cli.path)
    if attached:
        db.execute("ATTACH ? AS theirs", [str(cli.path)])
    with pytest.raises(sqlite3.Error):
        db.execute(query).fetchall()
    assert sim.requests() == []
    db.execute("SELECT odp_allow(?)", ["theirs" if attached else "main"])
    db.execute("CREATE TEMP VIEW mine AS SELECT source, delta FROM odp_sources")
    assert dict(db.execute("SELECT * FROM mine")) == deltas
