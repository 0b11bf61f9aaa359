"""A small mirror with a field of each type, for the tests of the tool's output."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios
import tty

import pytest

from canned import SERVICES, default_system, metadata, page
from tool import BINARY, Tool

TEXT = 'Type="Edm.String"'
FIELDS = {
    "VBELN": 'Type="Edm.String" MaxLength="10" sap:label="Document"',
    "NOTE": TEXT,
    "NETWR": 'Type="Edm.Decimal" Precision="23" Scale="2" sap:label="Net value"',
    "COUNT": 'Type="Edm.Int64"',
    "OPEN": 'Type="Edm.Boolean"',
    "RATE": 'Type="Edm.Double"',
    "STAMP": 'Type="Edm.Decimal" Precision="21" Scale="7"',
    "ERDAT": 'Type="Edm.DateTime" sap:display-format="Date"',
    "RAW": 'Type="Edm.Binary"',
}
ROWS = [dict(zip(FIELDS, row)) for row in [
    ("0000004711", 'Größe, "XL"', "18.00", "9007199254740993", True, "0.30000000000000004", "20260131130509.1234560",
     "/Date(1769817600000)/", "+/8="),
    ("0000004712", "", "-123456789012345678901.20", "-1", False, "1e+300", "0.0000000", "/Date(-62135769600000)/", ""),
    ("0000004713", None, None, None, None, None, None, None, None),
]]


def load(folder, fields, rows, *options):
    """Mirrors the rows as `orders`, keyed by the first field. The server has gone when this returns."""
    with pytest.MonkeyPatch.context() as patch, default_system(patch) as server:
        server.routes = {f"{SERVICES}/ZSD/$metadata": metadata("Orders", fields, list(fields)[:1]),
                         f"{SERVICES}/ZSD/Orders": page(rows)}
        mirror = Tool(folder / "sap.db", {})
        mirror.load("ZSD/Orders", *options, name="orders")
    return mirror


def load_texts(folder, texts):
    return load(folder, {"K": 'Type="Edm.Int32"', "T": TEXT}, [{"K": k, "T": text} for k, text in enumerate(texts)])


def exported(mirror, name, *options):
    """The bytes of an export to a file, and what was said about it."""
    done = mirror("export", "orders", "-o", name, *options)
    assert done.stdout == ""
    return mirror.path.with_name(name).read_bytes(), done.stderr


def on_terminal(*arguments, columns=80):
    """What a successful command shows on a terminal of that width."""
    screen, device = pty.openpty()
    tty.setraw(device)
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = b""
    with subprocess.Popen([BINARY, *arguments], stdout=device, stderr=device) as process:
        os.close(device)
        with contextlib.suppress(OSError):  # how Linux reports the end of a terminal's output
            while chunk := os.read(screen, 1 << 16):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0, shown
    return shown.decode()
