"""The extension and the tool read a service that SAP's Fiori mock server serves."""

import json
import os
import sqlite3
import subprocess
import urllib.request
from contextlib import closing
from decimal import Decimal

import pytest

from node_scripts import BUILD, HERE, node

SERVICE_PATH = "/sap/opu/odata/sap/ZSHOP_SRV"

# The mock server turns ISO dates into /Date(...)/ and a null date into 1970, and holds an Int64 in a double.
ORDERS = [
    {"OrderID": "0000000001", "CustomerID": "0000000007", "Note": 'Größe "XL"\\\n東京 🚚', "Amount": "1234567890123.45",
     "Items": 2147483647, "Sequence": 2**53 - 1, "Weight": 0.1, "Paid": True,
     "Reference": "005056a2-0c8d-1ed6-8ba1-5f3e0c2d4a77", "OrderDate": "2026-01-31",
     "ChangedAt": "2026-01-31T13:05:09Z", "Cutoff": "PT13H05M09S", "ShipTo": {"City": "Köln", "PostalCode": "01067"}},
    {"OrderID": "0000000002", "CustomerID": "0000000008", "Note": "", "Amount": "-0.10",
     "Items": -1, "Sequence": -2**40, "Weight": -2.5e-7, "Paid": False,
     "Reference": "00000000-0000-0000-0000-000000000000", "OrderDate": "1969-07-20",
     "ChangedAt": "9999-12-31T23:59:59Z", "Cutoff": "PT00H00M00S", "ShipTo": {"City": " Graz ", "PostalCode": ""}},
    {"OrderID": "0000000003", "CustomerID": "0000000007", "Note": None, "Amount": None,
     "Items": None, "Sequence": None, "Weight": None, "Paid": None,
     "Reference": None, "OrderDate": "2024-02-29",
     "ChangedAt": "2000-01-01T00:00:00Z", "Cutoff": None, "ShipTo": {"City": None, "PostalCode": None}},
]
CUSTOMERS = [{"CustomerID": f"{number:010}", "Name": f"Kunde {number}"} for number in range(1, 1201)]


def as_columns(order):
    """An order as it should appear in SQL."""
    conversions = {
        "Amount": float,
        "ChangedAt": lambda iso: iso.replace("T", " ").removesuffix("Z"),
        "Cutoff": lambda duration: f"{duration[2:4]}:{duration[5:7]}:{duration[8:10]}",
    }
    row = {name: conversions[name](value) if name in conversions and value is not None else value
           for name, value in order.items() if name != "ShipTo"}
    return row | {f"ShipTo_{member}": value for member, value in order["ShipTo"].items()}


def select(db, sql):
    cursor = db.execute(sql)
    return [dict(zip((column[0] for column in cursor.description), row)) for row in cursor]


def odp_mirror(*arguments):
    run = subprocess.run([BUILD / "odp-mirror", *arguments], capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.fixture
def service_url(tmp_path, monkeypatch):
    """Starts the mock server, and makes it the default system."""
    (tmp_path / "Orders.json").write_text(json.dumps(ORDERS))
    (tmp_path / "Customers.json").write_text(json.dumps(CUSTOMERS))
    with subprocess.Popen(**node("mock_server.js", SERVICE_PATH, HERE / "shop_metadata.xml", tmp_path),
                          stdout=subprocess.PIPE) as server:
        try:
            url = server.stdout.readline().strip()
            assert url, "the mock server did not start"
            for name in [name for name in os.environ if name.startswith("ODP_")]:
                monkeypatch.delenv(name)
            for name, value in {"ODP_URL": url, "ODP_USER": "reader", "ODP_PASSWORD": "unchecked",
                                "XDG_CONFIG_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}.items():
                monkeypatch.setenv(name, value)
            yield url + SERVICE_PATH
        finally:
            server.terminate()


@pytest.fixture
def live(service_url):
    with closing(sqlite3.connect(":memory:")) as db:
        db.enable_load_extension(True)
        db.load_extension(str(BUILD / "odp"))
        db.execute("CREATE VIRTUAL TABLE temp.orders USING odp('ZSHOP_SRV/Orders')")
        db.execute(f"CREATE VIRTUAL TABLE temp.customers USING odp('{SERVICE_PATH}/Customers')")
        yield db


@pytest.fixture
def mirror(service_url, tmp_path):
    path = tmp_path / "shop.db"
    odp_mirror("add", path, "ZSHOP_SRV/Orders", "--as", "orders")
    odp_mirror("add", path, "ZSHOP_SRV/Customers", "--as", "customers")
    odp_mirror("sync", path)
    return path


def exported(mirror, table, key):
    rows = json.loads(odp_mirror("export", mirror, table, "--format", "json"), parse_float=Decimal)
    return sorted(rows, key=lambda row: row[key])


def send(service_url, method, path, body=None):
    urllib.request.urlopen(urllib.request.Request(
        f"{service_url}/{path}", body and json.dumps(body).encode(), {"Content-Type": "application/json"},
        method=method)).close()


def test_live_tables_give_the_served_values(live):
    assert select(live, "SELECT * FROM orders ORDER BY OrderID") == [as_columns(order) for order in ORDERS]
    assert select(live, "SELECT * FROM customers ORDER BY CustomerID") == CUSTOMERS


def test_live_query_with_chosen_columns_a_condition_and_a_join(live):
    rows = live.execute("SELECT OrderID, ShipTo_City, Name FROM orders JOIN customers USING (CustomerID) "
                        "WHERE CustomerID = '0000000007' ORDER BY OrderID").fetchall()
    assert rows == [("0000000001", "Köln", "Kunde 7"), ("0000000003", None, "Kunde 7")]


def test_export_of_a_mirror_gives_the_served_values(mirror):
    expected = [as_columns(order) | {name: Decimal(str(order[name]))
                                     for name in ("Amount", "Weight") if order[name] is not None}
                for order in ORDERS]
    assert exported(mirror, "orders", "OrderID") == expected
    assert exported(mirror, "customers", "CustomerID") == CUSTOMERS


def test_sync_follows_changes_to_a_source_without_delta(service_url, mirror):
    removed, renamed, *untouched = CUSTOMERS
    renamed = renamed | {"Name": "Müller & Söhne"}
    added = {"CustomerID": "0000009999", "Name": "Neu"}
    send(service_url, "DELETE", f"Customers('{removed['CustomerID']}')")
    send(service_url, "PATCH", f"Customers('{renamed['CustomerID']}')", renamed)
    send(service_url, "POST", "Customers", added)

    odp_mirror("sync", mirror)

    assert exported(mirror, "customers", "CustomerID") == [renamed, *untouched, added]


def shift_rows(service_url, turn):
    """Moves the offset of every later customer, by turns up and down. Returns the keys that it has touched."""
    if turn % 2:
        keys = [f"{0:07}{turn:02}x"]
        send(service_url, "POST", "Customers", {"CustomerID": keys[0], "Name": "Neu"})
    else:
        keys = [customer["CustomerID"] for customer in CUSTOMERS[3 * turn:3 * turn + 5]]
        for key in keys:
            send(service_url, "DELETE", f"Customers('{key}')")
    return keys


def untouched(customers, touched):
    return sorted((each for each in customers if each["CustomerID"] not in touched), key=lambda row: row["CustomerID"])


def test_a_live_table_pages_through_customers_that_change(service_url, live):
    live.execute("CREATE VIRTUAL TABLE temp.paged USING odp('ZSHOP_SRV/Customers', page_size=100)")
    cursor = live.execute("SELECT CustomerID, Name FROM paged")
    got, touched = [], []
    for turn, rows in enumerate(iter(lambda: cursor.fetchmany(90), [])):
        got += [{"CustomerID": key, "Name": name} for key, name in rows]
        touched += shift_rows(service_url, turn)
    assert untouched(got, touched) == untouched(CUSTOMERS, touched)


def test_a_load_in_slices_pages_through_customers_that_change(service_url, tmp_path):
    path = tmp_path / "shop.db"
    odp_mirror("add", path, "ZSHOP_SRV/Customers", "--as", "customers")
    touched = []
    for turn in range(4):
        assert "paused" in odp_mirror("sync", path, "--max-rows", "100")
        touched += shift_rows(service_url, turn)
    odp_mirror("sync", path, "--max-rows", "2000")
    assert untouched(exported(path, "customers", "CustomerID"), touched) == untouched(CUSTOMERS, touched)
