"""Views and queries with parameters, in mirrors, live tables, describe and preview."""

import json
import shlex
import sqlite3
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

import canned
from asking import live, previewed, sap_fixture  # noqa: F401
from served import METADATA, TEXT, served_fixture  # noqa: F401

FIELDS = "P_Currency String(5) parameter, P_Day Date parameter, N Int32 key"
ROWS = [("EUR", "2026-01-31", n) for n in range(1, 26)] + [("USD", "2026-01-31", 30), ("EUR", "2026-02-28", 40)]
JANUARY = [(n,) for n in range(1, 26)]
GIVEN = ("--parameter", "P_Currency=EUR", "--parameter", "P_Day=2026-01-31")
REAL = canned.REPOSITORY.parent / "shared" / "data" / "ordinary"


@pytest.fixture
def view(sim):
    sim.switch(max_page_size=10)
    return sim.create("Balance", FIELDS, ROWS, process="ordinary")


@pytest.mark.parametrize("ending, values", [
    ("", ["P_Currency=EUR", "P_Day=2026-01-31"]),
    ("", [" p_day = 31.01.2026\r", "P_CURRENCY='EUR'"]),
    ("Results", ["P_Currency=EUR", "P_Day=20260131"]),
    ("(P_Currency='EUR',P_Day=datetime'2026-01-31T00:00:00')/Results", []),
    ("(P_Day=datetime%272026-01-31T00%3A00%3A00%27, P_Currency=%27EUR%27)/results/", []),
    ("(P_Currency='EUR')", ["P_Day=2026/01/31"]),
])
def test_a_view_gives_its_rows_however_it_is_spelled(sap, view, ending, values):
    options = [word for value in values for word in ("--parameter", value)]
    sap.load(view + ending, *options)
    assert sap.rows() == JANUARY
    sap("verify")
    sap("doctor")
    assert sap.status()["source"] == view
    assert sap.status()["settings"]["parameter"] == ["P_Currency=EUR", "P_Day=2026-01-31"]
    assert live(view + ending, parameter=values) == JANUARY
    assert previewed(sap, view + ending, *options, "--rows", 30) == JANUARY


@pytest.mark.parametrize("ending, values, named", [
    ("", [], "lacks P_Currency, P_Day"),
    ("", ["P_Currency=EUR"], "lacks P_Day"),
    ("", ["P_Curency=EUR"], "did you mean P_Currency"),
    ("", ["Zzz=1"], "it has P_Currency, P_Day"),
    ("", ["P_Currency"], "NAME=VALUE"),
    ("", ["P_Currency=YOUR_VALUE"], "is no value for the parameter P_Currency"),
    ("", ["P_Currency=EUROPE"], "longer than the field"),
    ("", ["P_Day=2026-02-30"], "no value for the parameter P_Day"),
    ("", ["P_Day=2026-01-31T10:00:00"], "no value for the parameter P_Day"),
    ("", ["P_Day="], "no value for the parameter P_Day"),
    ("(P_Currency='EUR')", ["p_currency=USD"], "P_Currency is given twice"),
    ("(P_Currency='EUR)/Results", [], "not understood"),
    ("(P_Currency='EUR')/Results?sap-client=200", [], "not understood"),
    ("(P_Currency='EUR')/Terminate", [], "write /Results"),
])
def test_a_wrong_parameter_is_named_before_any_row_is_asked_for(sim, sap, view, ending, values, named):
    options = [word for value in values for word in ("--parameter", value)]
    assert named in sap("add", view + ending, *options, exit=2).stderr
    assert named in sap.run("preview", view + ending, *options, exit=2).stderr
    with pytest.raises(sqlite3.OperationalError, match=named):
        live(view + ending, parameter=values)
    assert not sap.path.exists() and sim.requests("data") == []


def test_a_set_without_parameters_takes_none(sim, sap):
    source = sim.create("T", "N Int32 key", process="ordinary")
    assert "has no parameter N" in sap("add", source, "--parameter", "N=1", exit=2).stderr
    assert "has no parameters" in sap("add", f"{source}(N=1)", exit=2).stderr


def test_tables_of_one_view_coexist_and_set_changes_one_whole(sap, view):
    sap.load(view, *GIVEN)
    sap.load(f"{view}(P_Currency='USD',P_Day=2026-01-31)", name="usd")
    assert "lacks P_Currency" in sap("set", "t", "--parameter", "P_Day=2026-02-28", exit=2).stderr
    assert sap.rows() == JANUARY
    sap("set", "t", "--parameter", "P_Day=2026-02-28", "--parameter", "P_Currency=EUR")
    sap("sync")
    assert (sap.rows(), sap.rows("usd")) == ([(40,)], [(30,)])


@pytest.mark.parametrize("day, rows", [("2026-02-28", [(40,)]), ("31.01.2026", JANUARY)])
def test_a_paused_load_starts_over_only_for_other_values(sap, view, day, rows):
    sap("add", view, "--as", "t", *GIVEN)
    sap("sync", "--max-rows", 10)
    sap("set", "t", "--parameter", f"P_Day={day}", "--parameter", "P_Currency=EUR")
    assert ("starts over" in sap("sync", "--max-rows", 1000).stderr) == (rows != JANUARY)
    assert sap.rows() == rows


def test_status_shows_what_a_table_is_read_with(sap, view):
    sap("add", view.split("/")[0], "--as", "t", *GIVEN, "--option", "fromDate=1900-01-01", "--no-delta")
    assert ("t: is read with --parameter P_Currency=EUR --parameter P_Day=2026-01-31 --option fromDate=1900-01-01 "
            "--no-delta\n") in sap("status").stdout


def test_describe_lists_the_parameters_and_prints_a_command(sap, view):
    service = view.split("/")[0]
    text = sap.run("describe", service).stdout
    assert "P_Currency" in text and "in place of each YOUR_VALUE" in text
    assert "is no value for the parameter P_Currency" in sap.run(*shlex.split(text.splitlines()[-1])[1:], exit=2).stderr
    described = json.loads(sap.run("describe", service, *GIVEN, "--json").stdout)
    assert [each["name"] for each in described["parameters"]] == ["P_Currency", "P_Day"]
    assert [each["field"] for each in described["fields"]] == ["N"]
    sap.run(*shlex.split(described["add"])[1:])
    sap("sync")
    assert sap.rows("Balance") == JANUARY


def declare_query(served, parameters):
    """A BW query, Q, whose parameter type also has a property that is no parameter."""
    key = "".join(f'<PropertyRef Name="{name}"/>' for name in parameters)
    fields = "".join(f'<Property Name="{name}" {rest}/>' for name, rest in {**parameters, "VText": TEXT}.items())
    reply = canned.metadata("Items", {"ID": TEXT}, ["ID"], f"""
        <EntityType Name="P" sap:semantics="parameters"><Key>{key}</Key>{fields}
        <NavigationProperty Name="Results" Relationship="N.A" FromRole="p" ToRole="r"/></EntityType>
        <Association Name="A"><End Type="N.P" Role="p"/><End Type="N.T" Role="r"/></Association>""")
    reply.body = reply.body.replace(b"<EntityContainer>", b'<EntityContainer><EntitySet Name="Q" EntityType="N.P"/>')
    served.server.routes[METADATA] = reply


@pytest.mark.parametrize("storage", [None])
@pytest.mark.parametrize("attributes, typed, literal", [
    (TEXT, "O'Neil, (a/../b)?c=d&e#f 100% ü", "'O''Neil, (a/../b)?c=d&e#f 100% ü'"),
    (TEXT, "'''quoted'''", "'''quoted'''"),
    (TEXT, "' padded '", "' padded '"),
    (TEXT, "", "''"),
    (f'{TEXT} sap:semantics="currency-code"', "eur", "'EUR'"),
    (f'{TEXT} MaxLength="3" sap:display-format="NonNegative"', "7", "'007'"),
    (f'{TEXT} MaxLength="8"', "31.01.2026", "'20260131'"),
    ('Type="Edm.Int32"', "+007", "7"),
    ('Type="Edm.Int64"', "9007199254740993", "9007199254740993L"),
    ('Type="Edm.Decimal" Precision="31" Scale="2"', "12345678901234567890.50-", "-12345678901234567890.5M"),
    ('Type="Edm.Double"', "1.5", "1.5d"),
    ('Type="Edm.Boolean"', "TRUE", "true"),
    ('Type="Edm.DateTime"', "31.01.2026 13:05", "datetime'2026-01-31T13:05:00'"),
    ('Type="Edm.DateTimeOffset"', "2026-01-31T07:00:00-05:00", "datetimeoffset'2026-01-31T12:00:00Z'"),
    ('Type="Edm.Time"', "13:05", "time'PT13H05M00S'"),
    ('Type="Edm.Guid"', "005056A509B11EE1B9A8FEC11C21578E", "guid'005056a5-09b1-1ee1-b9a8-fec11c21578e'"),
])
def test_values_are_typed_by_the_metadata_and_stay_text(served, attributes, typed, literal):
    declare_query(served, {"V": attributes, "W": f'{TEXT} sap:parameter="optional"'})
    served.server.routes[f"{canned.SERVICES}/ZX_SRV/Q(V={literal},W='')/Results"] = canned.page([{"ID": "1"}])
    served.tool.load("ZX_SRV/Q", "--parameter", f"v={typed}")
    assert served.tool.rows() == [("1",)]
    assert previewed(served.tool, f"ZX_SRV/Q(V={literal})/Results") == [("1",)]
    assert {urlsplit(path).path.count("/") for path, _ in served.server.requests if "Q(" in path} == {7}


@pytest.mark.parametrize("storage", [None])
@pytest.mark.parametrize("attributes, typed", [
    ('Type="Edm.Int32"', "1.5"), ('Type="Edm.Byte"', "256"), ('Type="Edm.Decimal" Precision="5" Scale="2"', "1.005"),
    ('Type="Edm.Decimal" Precision="5" Scale="2"', "1,5"), ('Type="Edm.Decimal"', "5M"), ('Type="Edm.Guid"', "x')/Y('"),
    ('Type="Edm.Boolean"', "perhaps"), ('Type="Edm.Time"', "25:00")])
def test_a_value_that_does_not_fit_is_refused(served, attributes, typed):
    declare_query(served, {"V": attributes})
    assert "no value for the parameter V" in served.tool("add", "ZX_SRV/Q", "--parameter", f"V={typed}", exit=2).stderr


class AnyRows(dict):
    def get(self, route, otherwise):
        return super().get(route, canned.page([]))


@pytest.mark.skipif(not REAL.is_dir(), reason="the files of real services are not here")
@pytest.mark.parametrize("storage", [None])
@pytest.mark.parametrize("file, name, sent", [
    ("parameters_fac_gl_ovp_srv.xml", "C_GLAccountBalanceOvw", ["(P_DisplayCurrency='EUR',P_KeyDate=datetime'2"]),
    ("parameters_fac_gl_ovp_srv.xml", "C_GLJrnlEntrToBeVerifiedOvwResults", [",P_CheckStatus='X')/Results?"]),
    ("parameters_fac_gl_ovp_srv.xml", "C_GLGlobalFilterOvw",
     [",P_PlanningCategory='PLN')/Results?", "Ledger eq 'X'", "CompanyCode eq 'X'", "GLAccountHierarchy eq 'X'"]),
    ("account_hierarchy.xml", "C_GLAccountHierarchyNode",
     ["GLAccountHierarchy eq 'X'", "ValidityEndDate eq datetime'2"]),
])
def test_the_command_for_a_real_service_works(served, file, name, sent):
    served.server.routes = AnyRows({METADATA: canned.Reply(Path(REAL, file).read_bytes())})
    command = served.tool.run("describe", f"ZX_SRV/{name}").stdout.splitlines()[-1]
    served.tool.run(*shlex.split(command.replace("YOUR_VALUE", "X"))[1:])
    for step in ("sync", "verify"):
        served.server.requests.clear()
        served.tool(step)
        paths = [unquote(path) for path, _ in served.server.requests if "$metadata" not in path]
        assert paths and all(part in path for path in paths for part in sent)
