"""Live tables, through the loadable extension."""

import base64
import contextlib
import gzip
import os
import re
import sqlite3
import ssl
import subprocess
import threading
import zlib

import pytest

from canned import CATALOG, EXTENSION, SERVICES, Reply, connect, default_system, metadata, page

METADATA = f"{SERVICES}/ZSD/$metadata"
ITEMS = f"{SERVICES}/ZSD/EntityOfITEMS"
TEXT = 'Type="Edm.String" MaxLength="10"'
FIELDS = {"K": TEXT, "V": 'Type="Edm.Decimal" Precision="13" Scale="2"', "ODQ_CHANGEMODE": TEXT}
A, B = {"K": "001", "V": "18.00"}, {"K": "002", "V": "22.50"}
CREATE = "CREATE VIRTUAL TABLE t USING odp('ZSD/EntityOfITEMS')"


@pytest.fixture
def sap(monkeypatch):
    with default_system(monkeypatch) as server:
        server.routes = {METADATA: metadata("EntityOfITEMS", FIELDS, ["K"]), f"{ITEMS}#2": page([B]),
                         ITEMS: page([A], next=f"https://inner.invalid{ITEMS}?$skiptoken=2")}
        yield server


def table(path=":memory:"):
    db = connect(path)
    db.execute(CREATE)
    return db


def failure(db, sql):
    with pytest.raises(sqlite3.Error) as caught:
        db.execute(sql).fetchall()
    return str(caught.value)


def shell(*commands):
    return subprocess.run(["sqlite3", "-init", os.devnull, ":memory:", f".load '{EXTENSION}'", *commands],
                          capture_output=True, text=True, check=True).stdout


def test_a_query_reads_each_page_once_and_subscribes_to_nothing(sap, monkeypatch):
    monkeypatch.setenv("ODP_CLIENT", "100")
    monkeypatch.setenv("ODP_LANGUAGE", "D&E")
    assert shell("CREATE VIRTUAL TABLE temp.t USING odp(ZSD, page_size = 1)", "SELECT * FROM t") == \
        "001|18.0\n002|22.5\n"
    options = "sap-client=100&sap-language=D%26E"
    assert [path for path, _ in sap.requests] == [
        f"{METADATA}?{options}", f"{ITEMS}?$format=json&{options}", f"{ITEMS}?$skiptoken=2&$format=json&{options}"]
    assert [headers["Prefer"] for _, headers in sap.requests] == [None, "odata.maxpagesize=1", "odata.maxpagesize=1"]
    assert {headers["Authorization"] for _, headers in sap.requests} == \
        {"Basic " + base64.b64encode(b"ANNA:hunter2").decode()}
    assert len(sap.peers) == 1


def test_every_type_has_its_column_and_value(sap):
    cases = {
        "S": (TEXT, " 07", "VARCHAR(10)", " 07"),
        "I": ('Type="Edm.Int64"', "9007199254740993", "BIGINT", 9007199254740993),
        "B": ('Type="Edm.Boolean"', True, "BOOLEAN", 1),
        "M": (FIELDS["V"], "123.00-", "DOUBLE", -123.0),
        "L": ('Type="Edm.Decimal" Precision="21" Scale="7"', "20260131130509", "VARCHAR(23)", "20260131130509.0000000"),
        "D": ('Type="Edm.DateTime" sap:display-format="Date"', "/Date(-62135769600000)/", "DATE TEXT", "0001-01-01"),
        "N": ('Type="Edm.DateTime" Nullable="false"', None, "TIMESTAMP TEXT", None),
        "T": ('Type="Edm.Time"', "PT13H05M09S", "VARCHAR(8)", "13:05:09"),
        "odp_row": ('Type="Edm.Binary"', "AQI=", "BLOB", b"\1\2"),
        "C": ('Type="N.C"', {'Ci"ty': "Köln"}, "VARCHAR(10)", "Köln"),
    }
    address = f'<ComplexType Name="C"><Property Name="Ci&quot;ty" {TEXT}/></ComplexType>'
    sap.routes[METADATA] = metadata("EntityOfITEMS", {name: case[0] for name, case in cases.items()}, more=address)
    row = {name: case[1] for name, case in cases.items()}
    sap.routes[ITEMS] = page([row, {**row, "C": None}])
    db = table()
    assert db.execute("SELECT name, type FROM pragma_table_info('t')").fetchall() == \
        [('C_Ci"ty' if name == "C" else name, case[2]) for name, case in cases.items()]
    values = tuple(case[3] for case in cases.values())
    assert db.execute("SELECT * FROM t").fetchall() == [values, (*values[:-1], None)]


def test_a_bad_value_fails_the_queries_that_use_it(sap):
    sap.routes[ITEMS] = page([A, {"K": "002", "V": "abc"}])
    db = table()
    assert db.execute("SELECT K FROM t").fetchall() == [("001",), ("002",)]
    assert failure(db, "SELECT sum(V) FROM t").startswith("t: in the row with K='002', the field V holds 'abc'")


def test_rows_keep_their_identity_between_scans_in_any_order(sap):
    sap.routes[METADATA] = metadata("EntityOfITEMS", FIELDS, FIELDS)
    sap.routes[ITEMS] = [page([A, A, B]), page([B, A, A]), page([A, A, B])]
    db = table()
    assert db.execute("SELECT k.x, K FROM (SELECT '001' AS x) k RIGHT JOIN t ON K = x ORDER BY 2").fetchall() == \
        [("001", "001"), ("001", "001"), (None, "002")]
    assert len(set(db.execute("SELECT odp_row FROM t"))) == 3


PACKED = gzip.compress(page([B]).body, mtime=0)
AS_GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize("reply, words, tries", [
    (Reply(PACKED[:-8], headers=AS_GZIP), "gzip data is damaged", 3),
    (Reply(PACKED[:-8] + bytes(4) + PACKED[-4:], headers=AS_GZIP), "gzip data is damaged", 3),
    (Reply(PACKED + b"junk", headers=AS_GZIP), "gzip data is damaged", 3),
    (Reply(page([B]).body, headers=AS_GZIP), "gzip data is damaged", 3),
    (Reply(page([B]).body, cut_at=40), "cut off", 3),
    (Reply(page([B]).body[:-1]), "cut off", 3),
    (Reply(page([B]).body + b"<error/>"), "follows the document", 2),
    (Reply(status=202), "HTTP 202", 3),
    (Reply(status=302, headers={"Location": f"{ITEMS}?$skiptoken=2"}), "redirects are not followed", 1),
    (Reply(status=503), "HTTP 503", 3),
    (page([B], next="EntityOfITEMS?$skiptoken=2"), "already read", 1),
    (page([B], next="EntityOfITEMS"), "no $skiptoken", 1),
])
def test_a_failed_page_is_an_error_and_not_the_end(sap, reply, words, tries):
    sap.routes[f"{ITEMS}#2"] = reply
    message = failure(table(), "SELECT count(*) FROM t")
    assert "page 2" in message and words in message
    assert len(sap.requests) == 2 + tries


def test_a_page_is_retried_only_while_none_of_its_rows_was_delivered(sap):
    long = page([A] * 50_000)
    sap.routes[f"{ITEMS}#2"] = [Reply(long.body, cut_at=100), long, Reply(long.body, cut_at=-100), long]
    db = table()
    assert db.execute("SELECT count(*) FROM t").fetchall() == [(50_001,)]
    assert "cut off" in failure(db, "SELECT count(*) FROM t")
    assert len(sap.routes[f"{ITEMS}#2"]) == 1


@pytest.mark.parametrize("stall_at, setting", [(-1, "ODP_TIMEOUT"), (40, "ODP_STALL_TIMEOUT")])
def test_silence_ends_in_an_error_that_names_its_setting(sap, monkeypatch, tmp_path, stall_at, setting):
    table(tmp_path / "live.db").close()  # first, since a busy machine may need longer for it
    monkeypatch.setenv(setting, "200ms")
    db = connect(tmp_path / "live.db")
    db.execute("SELECT odp_allow('main')").fetchall()
    sap.routes[ITEMS] = Reply(page([A]).body, stall_at=stall_at)
    assert f"200ms; try again later, or raise {setting}" in failure(db, "SELECT * FROM t")


def test_an_interrupt_stops_a_waiting_query(sap):
    sap.routes[ITEMS] = [Reply(stall_at=-1), page([A])]
    db = table()
    interrupter = threading.Thread(target=lambda: sap.stalled.wait(30) and db.interrupt())
    interrupter.start()
    assert "interrupted" in failure(db, "SELECT * FROM t")
    interrupter.join()
    assert db.execute("SELECT K FROM t").fetchall() == [("001",)]


PACKED_LOGON = gzip.compress(b"<html>Log on</html>", mtime=0)


@pytest.mark.parametrize("reply", [
    Reply(status=401), Reply(b"x" * 99, 401, cut_at=5), Reply(b"<html>Log on</html>"),
    Reply(b"Log on", headers={"Content-Type": "text/html"}), Reply(PACKED_LOGON, headers=AS_GZIP, cut_at=-4),
    Reply(b"%x\r\n%s\r\nno chunk\r\n" % (len(PACKED_LOGON), PACKED_LOGON),
          headers={**AS_GZIP, "Transfer-Encoding": "chunked"})])
def test_nothing_is_sent_after_a_refused_logon(sap, reply):
    sap.routes[ITEMS] = reply
    db = table()
    for sql in ("SELECT * FROM t", "SELECT * FROM t", "CREATE VIRTUAL TABLE u USING odp(OTHER)"):
        message = failure(db, sql)
        assert "refused the logon of ANNA" in message and "hunter2" not in message
    assert len(sap.requests) == 2


def test_memory_does_not_depend_on_the_size_of_a_page(sap):
    rows = 200_000
    body = b'{"d":[' + b",".join(b'{"K":"%d","V":"1.00","other":"%s"}' % (i, b"x" * 400) for i in range(rows)) + b"]}"
    sap.routes[ITEMS] = Reply(gzip.compress(body, 1), headers=AS_GZIP)
    output = shell(CREATE, ".stats on", "SELECT count(*), sum(K) FROM t")
    assert output.splitlines()[0] == f"{rows}|{sum(range(rows))}"
    assert int(re.search(r"Memory Used: +\d+ \(max (\d+)\)", output)[1]) < len(body) / 8


@pytest.mark.parametrize("rows", [9_000, 12_000, 100_000])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_gzip_page_arrives_whole_when_it_is_received_long_before_it_is_unpacked(sap, rows, chunked):
    body = gzip.compress(page([A] * rows).body)
    sap.routes[ITEMS] = Reply(body, headers=dict(AS_GZIP))
    if chunked:
        sap.routes[ITEMS].body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        sap.routes[ITEMS].headers["Transfer-Encoding"] = "chunked"
    assert table().execute("SELECT count(*) FROM t").fetchall() == [(rows,)]


@pytest.mark.parametrize("encoding, pack", [
    ("X-GZIP", gzip.compress), ("deflate", zlib.compress), ("identity", bytes), ("gzip, identity", gzip.compress),
    ("gzip", lambda body: b"".join(map(gzip.compress, [body[:9], b"", body[9:]])))])
def test_a_page_is_read_in_each_spelling_of_its_encoding(sap, encoding, pack):
    sap.routes[ITEMS] = Reply(pack(page([A, B] * 40_000).body), headers={"Content-Encoding": encoding})
    assert table().execute("SELECT count(*), sum(V) FROM t").fetchall() == [(80_000, 40.5 * 40_000)]


@pytest.mark.parametrize("first_reply, requests", [(100, 2), (300, 1)])
def test_a_server_that_caps_or_ignores_top_loses_no_row(sap, first_reply, requests):
    rows = [{"K": f"{i:03}", "V": "1"} for i in range(300)]
    sap.routes[ITEMS] = [page(rows[:first_reply]), page(rows[::-1])]
    got = table().execute("SELECT K FROM t LIMIT 250").fetchall()
    assert len(got) == len(set(got)) == 250 and len(sap.requests) == 1 + requests


def test_two_scans_run_side_by_side(sap):
    sap.routes[ITEMS] = page([{"K": str(i), "V": "1"} for i in range(20_000)])
    db = table()
    pairs = zip(db.execute("SELECT K FROM t"), db.execute("SELECT K AS again FROM t"))
    assert list(pairs) == [((str(i),), (str(i),)) for i in range(20_000)]


def test_tls_is_verified_and_a_failure_is_final(monkeypatch, tmp_path):
    certificate, key = tmp_path / "ca.pem", tmp_path / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key],
                   check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with default_system(monkeypatch, tls) as server:
        server.routes = {METADATA: metadata("EntityOfITEMS", FIELDS), ITEMS: page([A])}
        assert "is not trusted" in failure(connect(), CREATE)
        assert tls.session_stats()["accept"] == 1 and not server.requests
        monkeypatch.setenv("ODP_CA_FILE", str(certificate))
        assert table().execute("SELECT K FROM t").fetchall() == [("001",)]


@pytest.mark.parametrize("source", ["ZSD", "ZSD/", f"{SERVICES}/ZSD", ITEMS, "/v2/shop", "/v2/shop/EntityOfITEMS"])
def test_each_form_of_a_source_works_without_the_catalog(sap, source):
    sap.routes |= {"/v2/shop/$metadata": sap.routes[METADATA], "/v2/shop/EntityOfITEMS": page([A, B])}
    db = connect()
    db.execute(f"CREATE VIRTUAL TABLE t USING odp('{source}')")
    assert db.execute("SELECT K FROM t").fetchall() == [("001",), ("002",)]
    assert not any(path.startswith(CATALOG) for path, _ in sap.requests)


def test_unknown_sources_get_the_nearest_name(sap):
    db = connect()
    assert failure(db, CREATE.replace("ITEMS", "ITMES")).endswith("did you mean EntityOfITEMS?")
    assert failure(db, CREATE.replace("ZSD", "ZDS")).startswith("ZDS: SAP has no such service")
    sap.routes[CATALOG] = page([{"Title": "ZSD", "ServiceUrl": f"{SERVICES}/ZSD"}])
    assert failure(db, CREATE.replace("ZSD", "ZDS")).endswith("did you mean ZSD?")


@pytest.mark.parametrize("arguments, words", [
    ("", "must name a source"),
    ("ZSD, password=hunter2", "password belongs to a system"),
    ("ZSD, 'hunter2'", "name=value"),
    ("'https://anna:hunter2@sap.invalid/ZSD'", "not a URL"),
    ("ZSD, system='https://anna:hunter2@sap.invalid'", "name of a system"),
    ("ZSD, system=other", "set ODP_OTHER_URL"),
    ("'/sap/../../etc'", "no part that is empty, . or .."),
    ("'//sap.invalid/ZSD'", "no part that is empty"),
    ("'../ZSD'", "no part that is empty"),
    ("ZSD, pagesize=1", "did you mean page_size?"),
    ("ZSD, page_size=0", "from 1 to"),
    ("ZSD, page_size=1, page_size=2", "given twice"),
])
def test_wrong_arguments_are_refused_before_any_request(sap, arguments, words):
    message = failure(connect(), f"CREATE VIRTUAL TABLE t USING odp({arguments})")
    assert words in message and "hunter2" not in message
    assert not sap.requests


def test_a_file_sends_nothing_until_it_is_allowed(sap, tmp_path):
    for name in ("first.db", "second.db"):
        table(tmp_path / name).execute("CREATE VIEW v AS SELECT * FROM t").connection.close()
    sap.requests.clear()
    db = connect()
    db.execute("ATTACH ? AS theirs", [str(tmp_path / "first.db")])
    assert [row[1] for row in db.execute("PRAGMA theirs.table_info(t)")] == ["K", "V"]
    assert "odp_allow('theirs')" in failure(db, "SELECT * FROM t")
    assert "attached database" in failure(db, "SELECT odp_allow('other')")
    assert not sap.requests
    db.execute("SELECT odp_allow('theirs')").fetchall()
    assert db.execute("SELECT count(*) FROM t").fetchall() == [(2,)]
    assert "unsafe use" in failure(db, "SELECT * FROM v")
    db.execute("DETACH theirs")
    db.execute("ATTACH ? AS theirs", [str(tmp_path / "second.db")])
    assert "odp_allow" in failure(db, "SELECT * FROM t")


def test_a_table_is_renamed_and_dropped_offline(sap, tmp_path):
    db = table(tmp_path / "live.db")
    db.execute('ALTER TABLE t RENAME TO "u""v"')
    assert db.execute('SELECT count(*) FROM "u""v"').fetchall() == [(2,)]
    sap.requests.clear()
    db = connect(tmp_path / "live.db")
    db.executescript('ALTER TABLE "u""v" RENAME TO w; DROP TABLE w')
    assert not db.execute("SELECT name FROM sqlite_schema").fetchall() and not sap.requests


@pytest.mark.parametrize("damage", ["DROP TABLE t_layout", "DELETE FROM t_layout",
                                    "UPDATE t_layout SET layout = '[1]'"])
def test_a_damaged_table_can_still_be_dropped(sap, tmp_path, damage):
    table(tmp_path / "live.db").execute(damage).connection.close()
    db = connect(tmp_path / "live.db")
    assert "damaged" in failure(db, "SELECT * FROM t")
    db.execute("DROP TABLE t")
    assert not db.execute("SELECT name FROM sqlite_schema").fetchall()


def test_the_extension_exports_one_symbol():
    listing = subprocess.run(["nm", "-D", "--defined-only", f"{EXTENSION}.so"], capture_output=True, text=True).stdout
    assert [line.split()[-1] for line in listing.splitlines()] == ["sqlite3_odp_init"]


def test_a_file_cannot_allow_itself(sap, tmp_path):
    with contextlib.closing(table(tmp_path / "sent.db")) as db:
        db.executescript("CREATE VIRTUAL TABLE notes USING fts4(a, compress=trim, uncompress=ODP_Allow);"
                         "INSERT INTO notes VALUES ('main')")
    sap.requests.clear()
    db = connect(tmp_path / "sent.db")
    failure(db, "SELECT * FROM notes")
    assert "did not create it" in failure(db, "SELECT * FROM t")
    assert "stored in 'main' refers to odp_allow" in failure(db, "SELECT odp_allow('main')")
    assert sap.requests == []
    db.executescript("DROP TABLE notes; SELECT odp_allow('main')")
    assert db.execute("SELECT K FROM t").fetchall() == [("001",), ("002",)]


@pytest.mark.parametrize("password", ["hunter2", "hunter22", "hünter22"])
@pytest.mark.parametrize("path, status", [(ITEMS, 200), (ITEMS, 400), (CATALOG, 200)])
def test_a_logon_that_the_server_repeats_reaches_no_message(sap, monkeypatch, password, path, status):
    monkeypatch.setenv("ODP_PASSWORD", password)
    encoded = base64.b64encode(f"ANNA:{password}".encode()).decode().rstrip("=")
    sap.routes[path] = Reply(f'{{"error": {{"message": "got {password}, Basic {encoded}."}}}}'.encode(), status)
    message = failure(table(), f"SELECT * FROM {'t' if path == ITEMS else 'odp_sources'}")
    assert re.search(r"got \*+, Basic \*+\.", message)


def test_a_password_that_leads_to_a_sign_on_page_is_sent_once(sap):
    sap.routes[CATALOG] = sap.routes[METADATA] = Reply(status=302, headers={"Location": "/sign-on"})
    db = connect()
    for sql in "SELECT * FROM odp_sources('default', 'ZSD')", CREATE:
        assert "redirects are not followed" in failure(db, sql)
    assert len(sap.requests) == 1
