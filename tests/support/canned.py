"""A loopback server that gives prepared replies, for input that the simulator does not produce."""

import contextlib
import json
import os
import sqlite3
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

REPOSITORY = Path(__file__).resolve().parents[2]
EXTENSION = Path(os.environ.get("ODP_BUILD", REPOSITORY / "build")).resolve() / "odp"
SERVICES = "/sap/opu/odata/sap"
CATALOG = "/sap/opu/odata/IWFND/CATALOGSERVICE;v=2/ServiceCollection"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # the connection closes after so many bytes of the body
    stall_at: int | None = None  # or goes silent; at -1 even before the headers


def page(rows, **links):
    return Reply(json.dumps({"d": {"results": rows, **{f"__{name}": link for name, link in links.items()}}}).encode())


def metadata(set_name, properties, key=(), more=""):
    """`properties` maps each name to the rest of its attributes."""
    parts = "".join(f'<PropertyRef Name="{name}"/>' for name in key)
    fields = "".join(f'<Property Name="{name}" {rest}/>' for name, rest in properties.items())
    return Reply(f"""<edmx:Edmx Version="1.0" xmlns:edmx="http://schemas.microsoft.com/ado/2007/06/edmx"
        xmlns:sap="http://www.sap.com/Protocols/SAPData"><edmx:DataServices><Schema Namespace="N">
        <EntityType Name="T"><Key>{parts}</Key>{fields}</EntityType>{more}
        <EntityContainer><EntitySet Name="{set_name}" EntityType="N.T"/></EntityContainer>
        </Schema></edmx:DataServices></edmx:Edmx>""".encode())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        route = "#".join([unquote(url.path), *parse_qs(url.query).get("$skiptoken", [])])
        self.server.requests.append((self.path, self.headers))
        self.server.peers.add(self.client_address)
        reply = self.server.routes.get(route, Reply(status=404))
        if isinstance(reply, list):
            reply = reply.pop(0)
        if reply.stall_at != -1:
            self.send_response(reply.status)
            if "Transfer-Encoding" not in reply.headers:
                self.send_header("Content-Length", len(reply.body))
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[:reply.cut_at][:reply.stall_at])
        if reply.stall_at is not None:
            self.server.stalled.set()
            self.rfile.read()
        self.close_connection = reply.cut_at is not None or reply.stall_at is not None

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class CannedServer(ThreadingHTTPServer):
    """`routes` maps a path, or "path#skiptoken", to a reply or to a list of replies that are given in turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = {}
        self.requests = []
        self.peers = set()
        self.stalled = threading.Event()


@contextlib.contextmanager
def default_system(monkeypatch, tls=None):
    """Runs a server as the system named default."""
    with CannedServer() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        for name in [name for name in os.environ if name.startswith("ODP_") and name != "ODP_BUILD"]:
            monkeypatch.delenv(name)
        settings = {"URL": f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", "USER": "ANNA",
                    "PASSWORD": "hunter2", "RETRIES": "2", "RETRY_DELAY": "1ms"}
        for name, value in settings.items():
            monkeypatch.setenv(f"ODP_{name}", value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def connect(path=":memory:"):
    db = sqlite3.connect(path, isolation_level=None)
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    return db
