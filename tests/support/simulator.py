"""Runs odp-sim for a test. The file that it serves is both the way to change a source and the oracle."""

import base64
import csv
import gzip
import json
import os
import re
import shlex
import sqlite3
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from email.message import Message
from pathlib import Path

import pytest

from network import reserved_port

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ODP_BUILD", REPOSITORY / "build")).resolve()
SHARED_DATA = REPOSITORY.parent / "shared" / "data"

USERS = {"ANALYST": "s3cret-analyst", "COLLEAGUE": "s3cret-colleague"}
DATA_KINDS = ("snapshot", "init", "delta", "page")

# Some sources of a generated company. docs/simulator.md lists all.
LEDGER = "ZFI_SRV/EntityOfBSEG"
ORDER_ITEMS = "ZSD_SRV/EntityOf2LIS_11_VAITM"
SALES_CUBE = "ZBW_SRV/FactsOfZSALES"
CUSTOMER_TEXTS = "ZCUSTOMER_SRV/EntityOf0CUSTOMER_TEXT"
MATERIAL_TEXTS = "ZMATERIAL_SRV/EntityOf0MATERIAL_TEXT"

# Types that SQLite may store as it likes. All others get text affinity, which keeps amounts and leading zeros.
NATIVE_TYPES = ("Byte", "SByte", "Int16", "Int32", "Int64", "Boolean", "Double", "Single", "Binary")
FIELD_FLAGS = {
    "key": ("is_key", 1),
    "measure": ("role", "measure"),
    "dimension": ("role", "dimension"),
    "record_mode": ("role", "record_mode"),
    "unfilterable": ("filterable", 0),
    "required": ("nullable", 0),
    "alpha": ("alpha", 1),
    "parameter": ("role", "parameter"),
    "required_in_filter": ("required_in_filter", 1),
}


class NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}), NoRedirects)


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def generate(path, **options):
    """Writes a company: generate(path, ledger_lines=500, shuffled=True)."""
    arguments = []
    for name, value in options.items():
        arguments += ["--" + name.replace("_", "-")] + ([] if value is True else [str(value)])
    subprocess.run([BUILD / "odp-sim", "generate", path, *arguments], check=True)
    return path


def true_amount(stored, currency):
    """What an amount in a source's file stands for. The file holds it as SAP's database does, with two decimals."""
    return Decimal(stored).scaleb({"JPY": 2, "KWD": -1}.get(currency, 0))


def parse_fields(fields):
    """Yields the name, the SQL type and the sim_fields attributes of each field that Simulator.create is given."""
    for entry in re.findall(r"(?:\([^)]*\)|'[^']*'|[^,])+", fields.strip()):
        name, declared, *words = shlex.split(entry)
        type_name, parenthesis, facets = declared.partition("(")
        affinity = "" if type_name in NATIVE_TYPES else " TEXT"
        attributes = dict(FIELD_FLAGS[word] if word in FIELD_FLAGS else word.split("=", 1) for word in words)
        yield name, type_name + affinity + parenthesis + facets, attributes


class Simulator:
    """One odp-sim process over `folder`/source.db, which is created unless it is there."""

    client = "100"
    user = "ANALYST"
    password = USERS[user]

    def __init__(self, folder):
        self.folder = Path(folder)
        self.path = self.folder / "source.db"
        self.log_path = self.folder / "requests.jsonl"
        self.port = 0
        self.url = None
        self.process = None
        self.switches = {}
        self.reservation = ExitStack()
        self.db = sqlite3.connect(self.path, isolation_level=None, timeout=60, check_same_thread=False)
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.execute("PRAGMA journal_mode = WAL")

    def __enter__(self):
        # Or another test could be given the port between a stop and a start.
        self.port = self.reservation.enter_context(reserved_port())
        return self.start()

    def __exit__(self, *_):
        with self.reservation:
            self.db.close()
            self.stop()

    # The process

    def start(self):
        """A second start takes the same port and switches, and finds the subscriptions again."""
        command = [BUILD / "odp-sim", "serve", self.path, "--port", str(self.port), "--log", self.log_path]
        command += ["--client", self.client]
        for user, password in USERS.items():
            command += ["--user", user, "--password", password]
        for name, value in self.switches.items():
            command += ["--switch", f"{name}={value}"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        with self.process.stdout as output:
            self.url = output.readline().strip()
        assert self.url, "odp-sim did not start"
        self.port = urllib.parse.urlsplit(self.url).port
        return self

    def stop(self):
        process, self.process = self.process, None
        if process:
            process.terminate()
            assert process.wait(timeout=60) == 0, "odp-sim did not end cleanly"

    def restart(self):
        self.stop()
        self.start()

    def env(self, user=user, system=None):
        """The variables that point a client here, for the default system or a named one."""
        prefix = f"ODP_{system.upper()}_" if system else "ODP_"
        settings = {"URL": self.url, "CLIENT": self.client, "USER": user, "PASSWORD": USERS[user]}
        return {prefix + name: value for name, value in settings.items()}

    # The source

    def sql(self, script, parameters=()):
        """Runs statements, which become deltas. With parameters it runs one."""
        if parameters:
            self.db.execute(script, parameters)
        else:
            self.db.executescript(script)
        # A table that was rebuilt has lost its triggers.
        if self.process and re.search(r"\b(ALTER|DROP)\b", script, re.IGNORECASE):
            self.control("refresh")

    def rows(self, query, parameters=()):
        """The result of a query, or all of a table in the order of its columns."""
        if re.fullmatch(r"\w+", query):
            count = len(self.columns(query))
            query = f'SELECT * FROM "{query}" ORDER BY {", ".join(str(n + 1) for n in range(count))}'
        return self.db.execute(query, parameters).fetchall()

    def columns(self, table):
        return [name for name, in self.db.execute("SELECT name FROM pragma_table_info(?)", (table,))]

    def insert(self, table, rows):
        marks = ", ".join("?" * len(self.columns(table)))
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            self.db.executemany(f'INSERT INTO "{table}" VALUES ({marks})', rows)

    def create(self, table, fields, rows=(), unique=True, **description):
        """Makes a source and returns its name, SERVICE/SET.

        create("ITEMS", "ID String(10) key, NET Decimal(15,2) measure unit=CUR label='Net value', CUR String(5)",
               [("1", "9.50", "EUR")], process="abr")

        A field has a name, a type (an Edm type, Date or Numc), and any of FIELD_FLAGS and of the columns of
        sim_fields. `description` sets columns of sim_sources. With unique=False the key is declared but not enforced.
        """
        parsed = list(parse_fields(fields))
        definitions = [f'"{name}" {declared}' for name, declared, _ in parsed]
        key = [f'"{name}"' for name, _, attributes in parsed if attributes.get("is_key")]
        if key and unique:
            definitions.append(f"PRIMARY KEY ({', '.join(key)})")
        self.db.execute(f'CREATE TABLE "{table}" ({", ".join(definitions)})')
        for name, _, attributes in parsed:
            if attributes:
                self.describe_field(table, name, **attributes)
        self.insert(table, rows)
        return self.describe(table, **description)

    def describe(self, table, **description):
        """Sets columns of sim_sources, and returns the source's name."""
        self._upsert("sim_sources", table_name=table, **description)
        (service, set_name, process), = self.rows(
            "SELECT service, set_name, process FROM sim_sources WHERE table_name = ?", (table,))
        usual_set = table if process == "ordinary" else f"EntityOf{table}"
        return f"{service or f'Z{table.upper()}_SRV'}/{set_name or usual_set}"

    def between_pages(self, *scripts):
        """Runs one script after each reply of an ordinary set, in place of any that wait. "" changes nothing."""
        self.db.execute("DELETE FROM sim_changes")
        self.insert("sim_changes", enumerate(scripts))

    def describe_field(self, table, column, **attributes):
        """Sets columns of sim_fields; type="String(20)" changes what $metadata declares."""
        self._upsert("sim_fields", table_name=table, column_name=column, **attributes)

    def _upsert(self, table, **values):
        names = ", ".join(values)
        marks = ", ".join(":" + name for name in values)
        self.db.execute(f"INSERT INTO {table} ({names}) VALUES ({marks}) "
                        f"ON CONFLICT DO UPDATE SET ({names}) = ({marks})", values)

    def load_sap_table(self, name, **description):
        """Serves BSEG, BKPF or KONV from the shared data, or skips the test. Returns the source's name."""
        folder = SHARED_DATA / "sap-tables"
        if not (folder / f"{name}.csv").exists():
            pytest.skip(f"{folder} is absent")
        with open(folder / f"{name}.fields.csv", newline="", encoding="utf-8") as file:
            fields = list(csv.DictReader(file))
        with open(folder / f"{name}.csv", newline="", encoding="utf-8") as file:
            rows = [[row[field["name"]] or ("" if field["type"] == "String" else None) for field in fields]
                    for row in csv.DictReader(file)]
        entries = []
        for field in fields:
            facets = ",".join(facet for facet in (field["length"], field["scale"]) if facet)
            declared = f"{field['type']}({facets})" if facets else field["type"]
            entries.append(f"{field['name']} {declared} {'key' if field['key'] else ''}")
        return self.create(name, ", ".join(entries), rows, **description)

    # Behaviour

    def control(self, command, **options):
        reply = self.fetch(f"/sim/{command}?{urllib.parse.urlencode(options)}", method="POST")
        if reply.status != 200:
            raise ValueError(reply.json["error"])
        return reply.json

    def switch(self, **switches):
        if self.process:
            self.control("switch", **switches)
        self.switches.update(switches)

    def reset_switches(self):
        self.control("reset", what="switches")
        self.switches.clear()

    def fault(self, action, **options):
        """fault("cut", on="page", nth=2, bytes=100); fault("status", status=429, retry_after=1, rate=0.2, seed=7)."""
        self.control("fault", action=action, **options)

    def pending_faults(self):
        """How many faults still wait to strike."""
        return self.control("status")["faults"]

    def clear_faults(self):
        self.control("reset", what="faults")

    def hold(self, on, at="after", **options):
        """Stops a request `before` the server's work, `after` it, or in the `body`, until release()."""
        self.fault("hold", on=on, at=at, **options)

    def wait_until_held(self, count=1, timeout_s=120):
        deadline = time.monotonic() + timeout_s
        while self.control("status")["held"] < count:
            assert time.monotonic() < deadline, "no request reached the hold"
            time.sleep(0.003)

    def release(self, drop=False):
        """Lets held requests go on, or with drop=True closes their connections."""
        self.control("release", **({"drop": 1} if drop else {}))

    def expire(self, what):
        """Cleans up as SAP's nightly job does: `pages`, `old_tokens` (all but the newest) or `tokens`."""
        self.control("expire", what=what)

    def unlock_users(self):
        self.control("reset", what="locks")

    # What happened

    def requests(self, *kinds):
        """The log's entries, oldest first; of the given kinds only, where "data" stands for DATA_KINDS."""
        wanted = set(kinds) | set(DATA_KINDS if "data" in kinds else ())
        entries = map(json.loads, self.log_path.read_bytes().split(b"\n")[:-1])
        return [entry for entry in entries if not kinds or entry["kind"] in wanted]

    def clear_requests(self):
        self.log_path.write_bytes(b"")

    def subscriptions(self):
        """The user and table of each subscription."""
        return self.rows("SELECT user, table_name FROM sim_subscriptions ORDER BY 1, 2")

    def tokens(self, table, user=user):
        """The valid delta tokens, oldest first."""
        query = "SELECT token FROM sim_tokens WHERE table_name = ? AND user = ? AND ended_ms IS NULL ORDER BY id"
        return [token for token, in self.rows(query, (table, user))]

    # Another client

    def fetch(self, target, headers=None, user=user, password=None, method="GET", timeout_s=60):
        """Asks for a link of this simulator, a path, or SERVICE/RESOURCE?OPTIONS. Any status is a Reply."""
        path = target.removeprefix(self.url)
        if not path.startswith("/"):
            path = "/sap/opu/odata/sap/" + path
        all_headers = {"Accept": "application/json", **(headers or {})}
        if user:
            logon = f"{user}:{password or USERS[user]}".encode()
            all_headers["Authorization"] = "Basic " + base64.b64encode(logon).decode()
        url = self.url + urllib.parse.quote(path, safe="/?&=$!'(),;:%+*")
        try:
            response = OPENER.open(urllib.request.Request(url, headers=all_headers, method=method), timeout=timeout_s)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            body = response.read()
        gzipped = response.headers["Content-Encoding"] == "gzip"
        return Reply(response.status, response.headers, gzip.decompress(body) if gzipped else body)

    def pages(self, target, track=False, page_size=None, user=user):
        """Reads to the end, and returns the `d` of each page. With track=True it starts an init, as a rival would."""
        preferences = ["odata.track-changes"] if track else []
        preferences += [f"odata.maxpagesize={page_size}"] if page_size else []
        pages = []
        while target:
            reply = self.fetch(target, {"Prefer": ",".join(preferences)} if preferences else {}, user)
            assert reply.status == 200, reply.body
            pages.append(reply.json["d"])
            target = pages[-1].get("__next")
        return pages
