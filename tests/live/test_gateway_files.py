"""Replies of real SAP Gateway systems, served to the extension. What is expected is worked out from the files."""

import json
import sqlite3
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from canned import CATALOG, REPOSITORY, SERVICES, Reply, connect, default_system, metadata

GATEWAY = REPOSITORY.parent / "shared" / "data" / "gateway"
SAP = "{http://www.sap.com/Protocols/SAPData}"
ODQ_FIELDS = ("ODQ_CHANGEMODE", "ODQ_ENTITYCNTR")
SMALL_SERVICE = metadata("S", {"K": 'Type="Edm.String"'})

pytestmark = pytest.mark.skipif(not GATEWAY.is_dir(), reason="the replies of real Gateway systems are not here")


def each_file(pattern):
    return pytest.mark.parametrize("file", sorted(GATEWAY.glob(pattern)), ids=lambda file: file.name)


@pytest.fixture
def sap(monkeypatch):
    with default_system(monkeypatch) as server:
        yield server


def read(source):
    db = connect()
    db.execute(f"CREATE VIRTUAL TABLE t USING odp('{source}')")
    return db.execute("SELECT * FROM t")


def failure(source):
    with pytest.raises(sqlite3.Error) as caught:
        read(source).fetchall()
    return str(caught.value)


def declared_type(field, is_key):
    edm = field.get("Type").removeprefix("Edm.")
    precision, scale = int(field.get("Precision", 0)), field.get("Scale")
    if edm == "String":
        return f"VARCHAR({field.get('MaxLength')})" if int(field.get("MaxLength", 0)) else "TEXT"
    if edm == "Decimal" and scale == "0" and 0 < precision <= 18:
        return "BIGINT"
    if edm == "Decimal" and ((precision, scale) == (21, "7") or (is_key and precision > 15)):
        return f"VARCHAR({precision + 2})"
    if edm == "DateTime" and field.get(f"{SAP}display-format") == "Date":
        return "DATE TEXT"
    return {"Decimal": "DOUBLE", "Double": "DOUBLE", "DateTime": "TIMESTAMP TEXT", "DateTimeOffset": "TIMESTAMP TEXT",
            "Guid": "VARCHAR(36)", "Time": "VARCHAR(8)", "Boolean": "BOOLEAN", "Binary": "BLOB",
            "Byte": "BIGINT", "Int16": "BIGINT", "Int32": "BIGINT"}[edm]


def columns(types, type_name, prefix=""):
    element = types[type_name]
    key = {part.get("Name") for part in element.findall("{*}Key/{*}PropertyRef")}
    if element.get("BaseType"):
        yield from columns(types, element.get("BaseType"), prefix)
    for field in element.findall("{*}Property"):
        name = field.get("Name")
        if field.get("Type") in types:
            yield from columns(types, field.get("Type"), f"{prefix}{name}_")
        elif name not in ODQ_FIELDS:
            yield prefix + name, declared_type(field, name in key and key.isdisjoint(ODQ_FIELDS))


def views_of(document, types):
    """For both types of each view with parameters: the type of its rows, and the parameters' names."""
    for association in document.findall(".//{*}Association"):
        ends = [end.get("Type") for end in association.findall("{*}End")]
        for view, rows in (ends, ends[::-1]):
            if view in types and types[view].get(f"{SAP}semantics") == "parameters":
                names = [part.get("Name") for part in types[view].findall("{*}Key/{*}PropertyRef")]
                yield from ((view, (rows, names)), (rows, (rows, names)))


@pytest.mark.parametrize("file", sorted({*GATEWAY.glob("metadata/*.xml"), *GATEWAY.glob("*/metadata_*.xml")}),
                         ids=lambda file: file.name)
def test_each_set_of_a_service_gets_its_columns(sap, file):
    sap.routes[f"{SERVICES}/X/$metadata"] = Reply(file.read_bytes())
    document = ElementTree.parse(file)
    types = {f"{schema.get('Namespace')}.{child.get('Name')}": child for schema in document.findall(".//{*}Schema")
             for child in schema if child.tag.endswith(("}EntityType", "}ComplexType"))}
    sets = document.findall(".//{*}EntitySet")
    assert sets
    db = connect()
    views = dict(views_of(document, types))
    for entity_set in sets:
        type_name, parameters = views.get(entity_set.get("EntityType"), (entity_set.get("EntityType"), []))
        values = "".join(f", parameter='{name}=1'" for name in parameters)
        db.execute(f"CREATE VIRTUAL TABLE t USING odp('X/{entity_set.get('Name')}'{values})")
        assert db.execute("SELECT name, type FROM pragma_table_info('t')").fetchall() == \
            list(columns(types, type_name)), entity_set.get("Name")
        db.execute("DROP TABLE t")


@each_file("odp/metadata_*.xml")
def test_an_odp_service_alone_names_its_data_set(sap, file):
    (name,) = [element.get("Name") for element in ElementTree.parse(file).findall(".//{*}EntitySet")
               if element.get(f"{SAP}change-tracking") == "true"]
    sap.routes = {f"{SERVICES}/X/$metadata": Reply(file.read_bytes()), f"{SERVICES}/X/{name}": Reply(b'{"d":[]}')}
    assert read("X").fetchall() == []
    assert sap.requests[-1][0].startswith(f"{SERVICES}/X/{name}?")


@pytest.mark.parametrize("file", sorted({*GATEWAY.glob("odp/json_top*.json"), *GATEWAY.glob("catalog/*.json")}),
                         ids=lambda file: file.name)
def test_rows_arrive_cell_for_cell(sap, file):
    rows = json.loads(file.read_text())["d"]["results"]
    names = [name for name, value in rows[0].items() if isinstance(value, str) and name not in ODQ_FIELDS]
    amounts = [name for name in names if "AMOUNT" in name]
    types = {name: 'Type="Edm.String"' for name in names} | {name: 'Type="Edm.Decimal" Scale="2"' for name in amounts}
    types |= {name: 'Type="Edm.Decimal" Precision="21" Scale="7"' for name in names if name.endswith("DATETIME")}
    sap.routes = {f"{SERVICES}/X/$metadata": metadata("S", types), f"{SERVICES}/X/S": Reply(file.read_bytes())}
    assert read("X").fetchall() == \
        [tuple(float(row[name]) if name in amounts else row[name] for name in names) for row in rows]


@each_file("odp/json_service_document.json")
def test_a_service_document_is_not_taken_for_an_empty_set(sap, file):
    sap.routes = {f"{SERVICES}/X/$metadata": SMALL_SERVICE, f"{SERVICES}/X/S": Reply(file.read_bytes())}
    assert "no array of results" in failure("X")


@each_file("catalog/*.json")
def test_the_catalog_leads_to_each_service(sap, file):
    services = json.loads(file.read_text())["d"]["results"]
    assert services
    for title in {service["Title"] for service in services}:
        first = min((service for service in services if service["Title"] == title),
                    key=lambda service: service["TechnicalServiceVersion"])
        root = urlsplit(first["ServiceUrl"]).path.rstrip("/")
        sap.routes = {CATALOG: Reply(file.read_bytes()), f"{root}/$metadata": SMALL_SERVICE,
                      f"{root}/S": Reply(b'{"d":[{"K":"found"}]}')}
        assert read(title).fetchall() == [("found",)], title
    title = services[0]["Title"]
    assert failure(title + "X").endswith(f"did you mean {title}?")


@each_file("errors/*.xml")
def test_an_xml_error_reaches_the_user(sap, file):
    sap.routes[f"{SERVICES}/X/$metadata"] = Reply(file.read_bytes(), 403)
    message = failure("X")
    error = ElementTree.parse(file)
    for element in [*error.findall(".//{*}code"), *error.findall(".//{*}message"), error.find(".//{*}transactionid")]:
        assert element.text in message
    assert ("no such service" in message) == (error.findtext("{*}code") == "/IWFND/MED/170")


@each_file("errors/*.json")
def test_a_json_error_reaches_the_user(sap, file):
    sap.routes[f"{SERVICES}/X/$metadata"] = Reply(b'{"error":%s}' % file.read_bytes(), 400)
    message = failure("X")
    error = json.loads(file.read_text())
    details = [detail["message"][:100] for detail in error["innererror"]["errordetails"]]
    for text in (error["code"], error["message"]["value"], error["innererror"]["transactionid"], *details):
        assert text in message
